"""Says what to install when an optional package is missing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from wiescrapy.errors import InputError


@contextmanager
def training_extra(purpose: str) -> Iterator[None]:
    """Wraps the imports that need torch, transformers or another package of the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs the package {error.name}, which is not installed. "
            "Run: pip install 'wiescrapy[train]'"
        ) from error
