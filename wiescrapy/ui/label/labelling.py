"""The labels being made: each change is saved at once, can be undone, and teaches the wrapper."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from wiescrapy.errors import InputError
from wiescrapy.fetch import fetch_pages
from wiescrapy.files import check_writable, read_limited, write_atomically
from wiescrapy.options import is_web_url
from wiescrapy.ui.label.sheets import Labels, Record, Sheet, saved_sheets
from wiescrapy.wrapper import Wrapper, read_examples
from wiescrapy.wrapper.examples import tidy_records


class Labelling:
    def __init__(
        self, examples: Path, output: Path, types: Mapping[str, str], *, render: bool = False
    ) -> None:
        check_writable(examples, "examples file")
        check_writable(output, "wrapper")
        self.examples, self.output = examples, output
        self._types, self._render = types, render
        self.sheets: list[Sheet] = []
        self.revision = 0
        self.wrapper_is_written = False
        self._history: list[dict[Sheet, Labels]] = []
        self._learned: tuple[int, Wrapper | None] = (-1, None)
        self._written: bytes | None = None

    def reopen(self, path: Path) -> None:
        if read_limited(path, "examples file").strip():
            examples = read_examples(path, lambda urls: fetch_pages(urls, self._render))
            self.sheets += [Sheet.of_example(example, path.parent) for example in examples]

    def add(self, sources: Sequence[str]) -> None:
        """Offer URLs, files and folders, but for the pages that are there already."""
        urls = [url for url in sources if is_web_url(url) and self.find(url) is None]
        fetched = fetch_pages(urls, self._render)
        for source in sources:
            if not is_web_url(source):
                known = {sheet.path for sheet in self.sheets}
                self.sheets += [s for s in saved_sheets(Path(source)) if s.path not in known]
            elif source in fetched and self.find(fetched[source].url or source) is None:
                self.sheets.append(Sheet.of_url(source, fetched[source]))

    def find(self, url: str) -> int | None:
        return next((n for n, sheet in enumerate(self.sheets) if sheet.url == url), None)

    @property
    def fields(self) -> list[str]:
        records = (record for sheet in self.sheets for record in sheet.labels.records)
        return list(dict.fromkeys(name for record in records for name in record))

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def relabel(self, sheet: Sheet, records: object, reject: object, complete: bool) -> None:
        labels = Labels(
            tidy_records(records, sheet.name), tidy_records(reject, sheet.name), complete
        )
        self._history.append(self._apply({sheet: labels if labels else Labels()}))

    def rename(self, old: str, new: str) -> None:
        """Rename a field on every page; with no new name, remove it."""
        if new in self.fields or new.startswith("_"):
            raise InputError(f"a field cannot be called {new!r}: that name is taken.")

        def renamed(records: Iterable[Record]) -> list[Record]:
            changed = ({new if k == old else k: v for k, v in each.items()} for each in records)
            return [kept for each in changed if (kept := {k: v for k, v in each.items() if k})]

        changes = {}
        for sheet in self.sheets:
            if records := sheet.labels.records:
                labels = replace(
                    sheet.labels, records=renamed(records), reject=renamed(sheet.labels.reject)
                )
                changes[sheet] = labels if labels.records else Labels()
        self._history.append(self._apply(changes))

    def undo(self) -> Sheet | None:
        """Take the last change back. Return its page, if it was to one page."""
        if not self._history:
            return None
        self._apply(self._history[-1])
        changed = list(self._history.pop())
        return changed[0] if len(changed) == 1 else None

    def _apply(self, changes: Mapping[Sheet, Labels]) -> dict[Sheet, Labels]:
        before = {sheet: sheet.labels for sheet in changes}
        try:
            for sheet, labels in changes.items():
                sheet.labels = labels
            self._save()
        except InputError:
            for sheet, labels in before.items():
                sheet.labels = labels
            raise
        self.revision += 1
        self.wrapper_is_written = False
        return before

    def _save(self) -> None:
        lines = (sheet.line(self.examples) for sheet in self.sheets if sheet.labels)
        data = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines).encode(
            errors="replace"
        )
        self._keep_what_others_wrote()
        write_atomically(self.examples, data)
        self._written = data

    def _keep_what_others_wrote(self) -> None:
        """The file may hold keys that we do not know, or have been edited meanwhile."""
        if self.examples.is_file():
            found = read_limited(self.examples, "examples file")
            if found.strip() and found != self._written:
                copies = (Path(f"{self.examples}.~{number}~") for number in count(1))
                write_atomically(next(copy for copy in copies if not copy.exists()), found)

    def wrapper(self) -> Wrapper | None:
        """Return the wrapper for the labels as they are. After a change it is written too."""
        if self._learned[0] != self.revision:
            examples = [sheet.example() for sheet in self.sheets if sheet.labels]
            types = {k: v for k, v in self._types.items() if k.partition(".")[0] in self.fields}
            wrapper = Wrapper.learn(examples, types=types) if self.fields else None
            if wrapper and (self.revision or not self.output.exists()):
                wrapper.save(self.output)
                self.wrapper_is_written = True
            self._learned = (self.revision, wrapper)
        return self._learned[1]
