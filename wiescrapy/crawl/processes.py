"""Starts another Python that can import whatever this one can, scrapyd's eggs included."""

from __future__ import annotations

import os
import sys


def python_command(code: str) -> tuple[list[str], dict[str, str]]:
    """Return the command and the environment that run `code`."""
    folders = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    return [sys.executable, "-P", "-c", code], {**os.environ, "PYTHONPATH": folders}
