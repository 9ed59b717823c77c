"""Installs wiescrapy with no pins, outside the checkout, and runs the README's jobs with it."""

import os
import subprocess
import tempfile
import venv
from pathlib import Path

from tests.postgres import Postgres
from tests.project.readme import copy_checkout, share_a_crawl, try_it


def main(folder):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    checkout = copy_checkout(Path(tempfile.mkdtemp(dir=folder)))
    venv.create(folder / "venv", with_pip=True)
    program = [folder / "venv" / "bin" / "wiescrapy"]

    def pip(action, *words):
        quiet = [action, "--quiet", "--disable-pip-version-check"]
        subprocess.run([program[0].with_name("pip"), *quiet, *words], cwd=folder, check=True)

    pip("wheel", "--no-deps", checkout)
    (wheel,) = folder.glob("*.whl")
    pip("install", "--no-compile", wheel)
    try_it(program, Path(tempfile.mkdtemp(dir=folder)))
    print("The README's jobs run from the wheel.")

    pip("uninstall", "--yes", "wiescrapy")
    # Older pips refuse a requirement whose URL has no host.
    pip("install", "--no-compile", f"wiescrapy[postgres] @ git+file://localhost{checkout}")
    try_it(program, Path(tempfile.mkdtemp(dir=folder)))
    with Postgres() as server:
        share_a_crawl(program, folder, server.new_database())
    print("The README's jobs run from a git URL.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
