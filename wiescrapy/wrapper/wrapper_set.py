"""Several wrappers, of which each page goes to the one that fits."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.wrapper.extraction import Extraction
from wiescrapy.wrapper.storage import looks_like_wrapper
from wiescrapy.wrapper.wrapper import Wrapper


class WrapperSet:
    def __init__(self, wrappers: Mapping[str, Wrapper]):
        self.wrappers = dict(wrappers)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> WrapperSet:
        """Load a wrapper, or those in a folder. Each is named after its file."""
        source = Path(path)
        if not os.path.isdir(source):
            return cls({source.stem: Wrapper.load(source)})
        try:
            files = [file for file in sorted(source.iterdir()) if is_wrapper_file(file)]
        except OSError as error:
            raise InputError(f"cannot read the folder {path}: {error.strerror}.") from error
        files = [file for file in files if not file.name.startswith(".")]
        if not files:
            raise InputError(f"{path} holds no wrapper. Make one with `wiescrapy learn`.")
        distinct = len({file.stem for file in files}) == len(files)
        return cls({file.stem if distinct else file.name: Wrapper.load(file) for file in files})

    @property
    def fields(self) -> list[str]:
        """Every field that a record can have."""
        return list(dict.fromkeys(name for w in self.wrappers.values() for name in w.fields))

    def best(self, page: Page, typed: bool = True) -> tuple[str, Extraction] | None:
        """Return the name and the extraction of the wrapper that fits best, if any fits."""
        extractions = ((name, each.read(page, typed)) for name, each in self.wrappers.items())
        fitting = [pair for pair in extractions if pair[1].fits]
        return max(fitting, key=lambda pair: (bool(pair[1].records), pair[1].fit), default=None)


def is_wrapper_file(path: Path) -> bool:
    """Whether a file is named or begins like a wrapper, sound or not."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return path.suffix == ".wrapper" or looks_like_wrapper(file.read(64))
    except OSError:
        return path.suffix == ".wrapper"
