"""The labels being made: each change is saved at once, can be undone, and teaches the wrapper.

The pages that a list's records link to, their detail pages, have their own examples and wrapper.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.files import check_writable, read_limited, write_atomically
from wiescrapy.launch.fetch import Fetcher
from wiescrapy.page import Page
from wiescrapy.ui.label.jobs import Job, fields_of
from wiescrapy.ui.label.sheets import Labels, Record, Sheet, saved_sheets
from wiescrapy.urls import is_web_url
from wiescrapy.values.types import check_type
from wiescrapy.wrapper import Wrapper, read_examples
from wiescrapy.wrapper.examples import tidy_records


class _Change(NamedTuple):
    own: bool
    labels: dict[Sheet, Labels]
    types: dict[str, str]


class Labelling:
    def __init__(
        self,
        examples: Path,
        output: Path,
        types: Mapping[str, str],
        make_fetcher: Callable[[], Fetcher] = Fetcher,
    ) -> None:
        check_writable(examples, "examples file")
        check_writable(output, "wrapper")
        self.folder = output.with_name(f"{output.stem}.wrappers")
        """Where both wrappers go, once detail pages are labelled."""
        own_examples = examples.with_name(f"{examples.stem}-own{examples.suffix}")
        self.jobs = {
            False: Job(examples, output, types),
            True: Job(own_examples, self.folder / "page.wrapper", types),
        }
        """By whether their pages are records' own."""
        self.make_fetcher = make_fetcher
        self.sheets: list[Sheet] = []
        self.revision = 0
        self._history: list[_Change] = []

    def reopen(self, path: Path) -> None:
        for own, file in ((False, path), (True, self.jobs[True].examples)):
            if file.exists() and read_limited(file, "examples file").strip():
                for example in read_examples(file, self.make_fetcher()):
                    self.sheets.append(Sheet.of_example(example, file, own))
                self.jobs[own].resume()

    def add(self, sources: Sequence[str]) -> None:
        """Offer URLs, files and folders, but for the pages that are there already."""
        urls = [url for url in sources if is_web_url(url) and self.find(url) is None]
        fetched = self.make_fetcher()(urls)
        for source in sources:
            if not is_web_url(source):
                known = {sheet.path for sheet in self.sheets}
                self.sheets += [s for s in saved_sheets(Path(source)) if s.path not in known]
            elif source in fetched:
                self.add_fetched(source, fetched[source])

    def add_fetched(self, url: str, page: Page, own: bool = False) -> int:
        """Return the page's number."""
        if (known := self.find(page.url or url, own)) is None:
            self.sheets.append(Sheet(None, page.url or url, page, own=own, is_from_web=True))
            known = len(self.sheets) - 1
        self.sheets[known].asked = url
        return known

    def find(self, url: str, own: bool = False) -> int | None:
        found = (n for n, s in enumerate(self.sheets) if url in {s.url, s.asked} and s.own == own)
        return next(found, None)

    def of_kind(self, own: bool) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.own == own]

    def fields(self, own: bool) -> list[str]:
        return fields_of(self.of_kind(own))

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def relabel(self, sheet: Sheet, records: object, reject: object, complete: bool) -> None:
        labels = Labels(
            tidy_records(records, sheet.name), tidy_records(reject, sheet.name), complete
        )
        self._change(sheet.own, {sheet: labels if labels else Labels()})

    def rename(self, own: bool, old: str, new: str) -> None:
        """Rename a field on every page, with its type; with no new name, remove it."""
        if new in self.fields(own) or new.startswith("_"):
            raise InputError(f"a field cannot be called {new!r}: that name is taken.")

        def renamed(records: Iterable[Record]) -> list[Record]:
            changed = ({new if k == old else k: v for k, v in each.items()} for each in records)
            return [kept for each in changed if (kept := {k: v for k, v in each.items() if k})]

        changes = {}
        for sheet in self.of_kind(own):
            if labels := sheet.labels:
                edited = replace(
                    labels, records=renamed(labels.records), reject=renamed(labels.reject)
                )
                changes[sheet] = Labels() if labels.records and not edited.records else edited
        types = dict(self.jobs[own].types)
        for name in [name for name in types if name.partition(".")[0] == old]:
            types[new + name.removeprefix(old)] = types.pop(name)
        self._change(own, changes, types)

    def set_type(self, own: bool, field: str, kind: str) -> None:
        check_type(field, kind)
        types = {name: each for name, each in self.jobs[own].types.items() if name != field}
        self._change(own, {}, types if kind == "text" else {**types, field: kind})

    def undo(self) -> Sheet | None:
        """Take the last change back. Return its page, if it was to one page."""
        if not self._history:
            return None
        self._apply(self._history[-1])
        changed = list(self._history.pop().labels)
        return changed[0] if len(changed) == 1 else None

    def _change(
        self, own: bool, labels: dict[Sheet, Labels], types: dict[str, str] | None = None
    ) -> None:
        change = _Change(own, labels, self.jobs[own].types if types is None else types)
        self._history.append(self._apply(change))

    def _apply(self, change: _Change) -> _Change:
        """Return the change that takes this one back."""
        job = self.jobs[change.own]
        before = _Change(change.own, {sheet: sheet.labels for sheet in change.labels}, job.types)
        try:
            for sheet, labels in change.labels.items():
                sheet.labels = labels
            job.save(self.of_kind(change.own))
        except InputError:
            for sheet, labels in before.labels.items():
                sheet.labels = labels
            raise
        job.types = change.types
        self.revision += 1
        return before

    def wrapper(self, own: bool = False) -> Wrapper | None:
        """Return a wrapper for the labels as they are. Its files are kept up with it."""
        wrapper = self.jobs[own].wrapper(self.of_kind(own))
        if self.fields(own=True):
            listed = self.jobs[False].wrapper(self.of_kind(False))
            if listed:
                write_atomically(self.folder / "list.wrapper", listed.to_bytes())
        return wrapper
