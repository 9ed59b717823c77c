"""One kind of page being labelled: its examples file, its types, and its wrapper."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited, write_atomically
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.wrapper import Wrapper


class Job:
    def __init__(self, examples: Path, output: Path, types: Mapping[str, str]) -> None:
        self.examples, self.output = examples, output
        self.types = dict(types)
        self._learned: tuple[object, Wrapper | None] | None = None
        self._written: dict[Path, bytes] = {}
        self._has_had_labels = False

    def resume(self) -> None:
        """Take the types that were set before from the wrapper, which keeps them."""
        self._has_had_labels = True
        with suppress(InputError):
            self.types = Wrapper.load(self.output).types | self.types

    def save(self, sheets: Sequence[Sheet]) -> None:
        lines = (sheet.line(self.examples) for sheet in sheets if sheet.labels)
        text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
        if text or self.examples.exists():
            self._keep_what_others_wrote(self.examples)
            self._write(self.examples, text.encode(errors="replace"))

    def wrapper(self, sheets: Sequence[Sheet]) -> Wrapper | None:
        """Return the wrapper for the labels as they are, and make the file that wrapper too."""
        labelled = [sheet for sheet in sheets if sheet.labels]
        fields = fields_of(labelled)
        types = {
            name: kind for name, kind in self.types.items() if name.partition(".")[0] in fields
        }
        state = [(sheet, sheet.labels) for sheet in labelled], types
        if self._learned is None or self._learned[0] != state:
            examples = [sheet.example() for sheet in labelled]
            wrapper = Wrapper.learn(examples, types=types) if fields else None
            self._replace_wrapper(wrapper.to_bytes() if wrapper else None)
            self._learned = state, wrapper
        return self._learned[1]

    def _replace_wrapper(self, data: bytes | None) -> None:
        if data is not None:
            self._has_had_labels = True
            if not self.output.is_file() or self.output.read_bytes() != data:
                self._keep_what_others_wrote(self.output)
            self._write(self.output, data)
        elif self._has_had_labels:
            self._keep_what_others_wrote(self.output)
            self.output.unlink(missing_ok=True)

    def _write(self, path: Path, data: bytes) -> None:
        write_atomically(path, data)
        self._written[path] = data

    def _keep_what_others_wrote(self, path: Path) -> None:
        """A file may hold keys that we do not know, or have been edited meanwhile."""
        found = read_limited(path, "file") if path.is_file() else b""
        if found.strip() and found != self._written.get(path):
            # A crawl loads every wrapper in a folder but the hidden ones.
            name = f".{path.name}" if path.parent.suffix == ".wrappers" else path.name
            copies = (path.with_name(f"{name}.~{number}~") for number in count(1))
            write_atomically(next(copy for copy in copies if not copy.exists()), found)


def fields_of(sheets: Sequence[Sheet]) -> list[str]:
    return list(dict.fromkeys(n for each in sheets for r in each.labels.records for n in r))
