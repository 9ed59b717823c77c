"""What the labelling page may ask, each as a method that takes and returns JSON."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.launch.fetch import Fetcher
from wiescrapy.ui.label import guesses, results, view
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.sheets import Record, Sheet
from wiescrapy.urls import is_web_url

_PAGES_TRIED = 2


class Api:
    def __init__(self, labelling: Labelling, fetch_words: Sequence[str] = ()) -> None:
        """`fetch_words` are the arguments by which a crawl would fetch as `labelling` does."""
        self._labelling, self._fetch_words = labelling, list(fetch_words)
        self.lock = threading.Lock()
        self._waiting: list[object] = []
        self._fetchers: list[Fetcher] = []
        self._changes: dict[str, Callable[[Record], Record]] = {
            "relabel": self._relabel,
            "rename": self._rename,
            "type": self._set_type,
            "undo": self._undo,
        }
        self._questions: dict[str, Callable[[Record], Record]] = {
            "state": lambda asked: self._state(asked.get("page")),
            "choices": self._choices,
            "embedded": lambda asked: {"choices": view.embedded(self._sheet(asked).page)},
            "found": self._found,
            "guesses": self._guesses,
            "least-sure": self._least_sure,
            "rows": lambda _: {"csv": results.as_csv(results.rows(labelling))},
            "command": lambda _: {"command": results.crawl_command(labelling, self._fetch_words)},
        }
        # These wait for the web, and so take the lock only when they need it.
        self._fetches: dict[str, Callable[[Record], Record]] = {
            "add": self._add,
            "try-next": self._try_next,
            "cancel": self._cancel,
        }

    def answer(self, name: str, asked: Record) -> Record:
        if name in self._fetches:
            return self._fetches[name](asked)
        with self._turn():
            if name not in self._changes:
                return self._questions[name](asked)
            if asked["revision"] != self._labelling.revision:
                raise InputError("the labels were changed in another tab. Reload this one.")
            return self._changes[name](asked)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self._waiting.append(None)
        with self.lock:
            self._waiting.pop()
            yield

    def _sheet(self, asked: Record) -> Sheet:
        return self._labelling.sheets[asked["page"]]

    def _state(self, number: int | None) -> Record:
        labelling = self._labelling
        if number is None or not 0 <= number < len(labelling.sheets):
            number = 0
        sheet = labelling.sheets[number]
        job = labelling.jobs[sheet.own]
        records = [r for each in labelling.of_kind(sheet.own) for r in each.labels.records]
        return {
            "page": number,
            "pages": [
                {"name": each.name, "labelled": bool(each.labels), "own": each.own}
                for each in labelling.sheets
            ],
            "wasFetched": sheet.is_from_web,
            "labels": vars(sheet.labels),
            "fields": labelling.fields(sheet.own),
            "types": job.types,
            "lists": [k for record in records for k, v in record.items() if isinstance(v, list)],
            "labelled": len(records),
            "revision": labelling.revision,
            "canUndo": labelling.can_undo,
            "canFinish": bool(labelling.fields(own=False)),
            "examples": str(job.examples),
        }

    def _relabel(self, asked: Record) -> Record:
        labels = asked["records"], asked["reject"], bool(asked["complete"])
        self._labelling.relabel(self._sheet(asked), *labels)
        return self._state(asked["page"])

    def _rename(self, asked: Record) -> Record:
        self._labelling.rename(self._sheet(asked).own, str(asked["old"]), str(asked["new"]).strip())
        return self._state(asked["page"])

    def _set_type(self, asked: Record) -> Record:
        self._labelling.set_type(self._sheet(asked).own, str(asked["field"]), str(asked["type"]))
        return self._state(asked["page"])

    def _undo(self, asked: Record) -> Record:
        sheet = self._labelling.undo()
        return self._state(self._labelling.sheets.index(sheet) if sheet else asked["page"])

    def _fetch(self, url: str, own: bool = False) -> int:
        """Return the number of the page at a URL, which is fetched unless it is there already."""
        if not is_web_url(url):  # files are opened from the command line only
            raise InputError("give a URL that begins with http:// or https://.")
        if (known := self._labelling.find(url, own)) is not None:
            return known
        self._fetchers.append(fetch := self._labelling.make_fetcher())
        try:
            page = fetch([url])[url]
        except InputError:
            if fetch in self._fetchers:
                raise
        finally:
            is_cancelled = fetch not in self._fetchers
            self._fetchers = [other for other in self._fetchers if other is not fetch]
        if is_cancelled:
            raise InputError("the fetch was cancelled.")
        with self._turn():
            return self._labelling.add_fetched(url, page, own)

    def _add(self, asked: Record) -> Record:
        return {"page": self._fetch(str(asked["url"]).strip(), bool(asked.get("own")))}

    def _try_next(self, asked: Record) -> Record:
        """Add the list's next pages, and count what the wrapper reads on each."""
        sheet, counts = self._sheet(asked), []
        for _ in range(_PAGES_TRIED):
            with self._turn():
                url = sheet.page.next_url
            if not url or not is_web_url(url):
                break
            sheet = self._labelling.sheets[self._fetch(url)]
            with self._turn():
                wrapper = self._labelling.wrapper()
                counts.append(len(wrapper.extract(sheet.page)) if wrapper else 0)
        if not counts:
            raise InputError("this page links to no next page on the web. Add one by its URL.")
        return {"page": asked["page"], "counts": counts}

    def _cancel(self, asked: Record) -> Record:
        cancelled, self._fetchers = self._fetchers, []
        for fetch in cancelled:
            fetch.cancel()
        return {}

    def _choices(self, asked: Record) -> Record:
        return {"choices": view.choices(self._sheet(asked).page, asked["element"])}

    def _found(self, asked: Record) -> Record:
        sheet = self._sheet(asked)
        return guesses.found(sheet, self._labelling.of_kind(sheet.own), int(asked["choice"]))

    def _guesses(self, asked: Record) -> Record:
        labelling, sheet = self._labelling, self._sheet(asked)
        wrapper, sheets = labelling.wrapper(sheet.own), labelling.of_kind(sheet.own)
        following = sheets[(sheets.index(sheet) + 1) % len(sheets)]
        answer: dict[str, Any] = {"here": [], "next": None, "joined": [], "wrapper": None}
        if wrapper:
            answer["here"] = guesses.guess(wrapper, sheet)
            answer["wrapper"] = str(labelling.jobs[sheet.own].output)
            if following is not sheet:
                records = wrapper.read(following.page, typed=False).records
                answer["next"] = {"page": labelling.sheets.index(following), "records": records}
            if sheet.own:
                answer["joined"] = results.rows(labelling, joined_only=True)
        return answer

    def _least_sure(self, asked: Record) -> Record:
        labelling, own = self._labelling, self._sheet(asked).own
        wrapper, sheets = labelling.wrapper(own), labelling.of_kind(own)
        # It gives way to whatever the user does next.
        sheet = wrapper and guesses.least_sure(wrapper, sheets, lambda: bool(self._waiting))
        if not (wrapper and sheet):
            return {"page": None}
        return {
            "page": labelling.sheets.index(sheet),
            "doubt": guesses.doubt(wrapper, sheet, sheets),
        }
