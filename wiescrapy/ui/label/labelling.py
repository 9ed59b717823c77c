"""The pages on offer and the changes made: each is saved at once, with its wrapper, and undoable.

The pages that a list's records link to, their detail pages, have their own examples and wrapper.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wiescrapy.archives import LISTING, read_listing
from wiescrapy.errors import InputError
from wiescrapy.files import check_writable, read_limited, write_atomically
from wiescrapy.launch.fetch import Fetcher
from wiescrapy.page import Page
from wiescrapy.ui.label import joins
from wiescrapy.ui.label.guess import Guess, guess_for
from wiescrapy.ui.label.jobs import Job, State
from wiescrapy.ui.label.sheets import Labels, Sheet, saved_sheets
from wiescrapy.urls import hide_passwords, is_web_url
from wiescrapy.wrapper import Wrapper, read_examples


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
        self.listing = examples.with_suffix(LISTING)
        own_examples = examples.with_name(f"{examples.stem}-own{examples.suffix}")
        self.jobs = {
            False: Job(examples, output, types, own=False),
            True: Job(own_examples, self.folder / "page.wrapper", types, own=True),
        }
        """By whether their pages are records' own."""
        self.make_fetcher = make_fetcher
        self.sheets: list[Sheet] = []
        self.paths: list[str] = []
        """The files and folders that the user has named."""
        self.revision = 0
        self.before: tuple[bool, Wrapper] | None = None
        """The wrapper that the last change replaced, with the kind of its pages."""
        self.undone: list[tuple[Sheet, State]] = []
        self.done: list[tuple[Sheet, State]] = []
        self._has_changed_fields = False
        self._guesses: dict[Sheet, tuple[object, Guess | None]] = {}
        self._drafts: dict[Sheet, tuple[State, State]] = {}

    def reopen(self, path: Path) -> None:
        for file, url, line in read_listing(self.listing) if self.listing.is_file() else ():
            if file.is_file():
                own = bool(line.get("detail"))
                self.sheets.append(Sheet.of_file(file, url, self.jobs[own].examples, own))
        for own, file in ((False, path), (True, self.jobs[True].examples)):
            labels, known = {}, {sheet.path: sheet for sheet in self.of_kind(own)}
            if file.exists() and read_limited(file, "examples file").strip():
                for example in read_examples(file, self.make_fetcher()):
                    sheet = Sheet.of_example(example, file, own)
                    if listed := known.get(sheet.path):
                        listed.asked, listed.url = listed.url, sheet.url
                    else:
                        self.sheets.append(sheet)
                    labels[listed or sheet] = Labels.of_example(example)
            self.jobs[own].resume(labels)

    def add(self, sources: Sequence[str]) -> None:
        """Offer URLs, files and folders. A page that has labels stays as it was saved."""
        labelled = self.jobs[False].state.labels
        urls = [url for url in sources if is_web_url(url) and self.find(url) not in labelled]
        fetched = self.make_fetcher()(urls)
        for source in sources:
            if not is_web_url(source):
                known = {sheet.path for sheet in self.sheets}
                self.sheets += [s for s in saved_sheets(Path(source)) if s.path not in known]
                self.paths.append(source)
            elif source in fetched:
                self.add_fetched(source, fetched[source])

    def add_fetched(self, url: str, page: Page, own: bool = False) -> Sheet:
        if (sheet := self.find(page.url or url, own)) is None:
            self.sheets.append(sheet := Sheet(None, page.url or url, own=own))
        if sheet not in self.jobs[own].state.labels:
            sheet.path, sheet.fetched, sheet.is_from_web = None, page, True
        sheet.asked = url
        return sheet

    def find(self, url: str, own: bool = False) -> Sheet | None:
        return next((sheet for sheet in self.of_kind(own) if sheet.is_at(url)), None)

    def of_kind(self, own: bool) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.own == own]

    def guess(self, sheet: Sheet, choice: int | None = None) -> Guess | None:
        state = self.jobs[sheet.own].state
        others = [each for each in self.of_kind(sheet.own) if not state.of(each).is_nothing]
        if (known := self._guesses.get(sheet)) is None or known[0] != (others, choice):
            guess = guess_for(sheet, others, choice)
            if guess and sheet.own:
                rows = joins.halves(self, Wrapper(guess.found))
                names = joins.names_beside(self, list(guess.columns), rows)
                guess = replace(guess, columns={names[n]: n for n in guess.columns})
            known = self._guesses[sheet] = (others, choice), guess
        return known[1]

    def state(self, sheet: Sheet) -> State:
        """Return what a page shows. Until the user has changed or accepted one, it is its guess."""
        state = self.jobs[sheet.own].state
        if not state.is_open or state.of(sheet).is_nothing:
            return state
        guess, known = self.guess(sheet), self._drafts.get(sheet)
        if known is None or known[0] is not state or known[1].table is not guess:
            known = self._drafts[sheet] = state, replace(state, table=guess)
        return known[1]

    def wrapper(self, own: bool = False) -> Wrapper | None:
        """Return the wrapper that is in its file, or None."""
        with suppress(InputError):
            return self.jobs[own].wrapper()
        return None

    def change(self, sheet: Sheet, state: State) -> None:
        if state is not self.jobs[sheet.own].state:
            self.done.append(self._apply(sheet, state))
            self.undone.clear()

    def undo(self, redo: bool = False) -> Sheet | None:
        """Take the last change back, or make it again. Return the page on which it was made."""
        source, target = (self.undone, self.done) if redo else (self.done, self.undone)
        if not source:
            return None
        target.append(self._apply(*source[-1]))
        return source.pop()[0]

    def _apply(self, sheet: Sheet, state: State) -> tuple[Sheet, State]:
        job = self.jobs[sheet.own]
        earlier = job.state
        with suppress(InputError):
            if shown := job.wrapper(self.state(sheet)):
                self.before = sheet.own, shown
        job.save(state)
        self.revision += 1
        self._has_changed_fields |= bool(earlier.fields or state.fields)
        self.write_files()
        return sheet, earlier

    def write_files(self) -> None:
        """Make the wrappers' files those of the labels, and list the pages on offer."""
        main, own = self.jobs[False], self.jobs[True]
        if not (self.revision or main.state.fields):
            return
        sheets = self.sheets if own.state.fields else self.of_kind(False)
        listing = "".join(map(self._listed, sheets)).encode(errors="replace")
        write_atomically(self.listing, listing)
        listed, detail = (w.to_bytes() if w else None for w in map(self.wrapper, (False, True)))
        files = {main.output: listed, own.output: detail}
        files[self.folder / "list.wrapper"] = listed if detail else None
        for path, data in files.items():
            # A wrapper that was there goes only when its labels do, or no longer give it.
            if data or self._has_changed_fields:
                main.write(path, data)

    def _listed(self, sheet: Sheet) -> str:
        line = sheet.line(self.jobs[sheet.own].examples)
        if sheet.own:  # under the URL that its record links to
            line |= {"detail": True} | ({"url": hide_passwords(sheet.asked)} if sheet.asked else {})
        return f"{json.dumps(line, ensure_ascii=False)}\n"
