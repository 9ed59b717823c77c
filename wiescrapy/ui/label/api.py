"""What the labelling page may ask, each as a method that takes and returns JSON."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from wiescrapy.errors import InputError
from wiescrapy.launch.fetch import Fetcher
from wiescrapy.page import collapse
from wiescrapy.records import Record
from wiescrapy.ui.label import changes, choices, joins, results
from wiescrapy.ui.label.jobs import State
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.picking import Pick
from wiescrapy.ui.label.reading import Reading
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.ui.label.survey import survey
from wiescrapy.ui.label.table import shown
from wiescrapy.urls import is_web_url
from wiescrapy.wrapper.places import Picked

_PAGES_TRIED = 2
_DETAIL_PAGES_COMPARED = 3


class Api:
    def __init__(self, labelling: Labelling, fetch_words: Sequence[str] = ()) -> None:
        """`fetch_words` are the arguments by which a crawl would fetch as `labelling` does."""
        self._labelling, self._fetch_words = labelling, list(fetch_words)
        self.lock = threading.Lock()
        self._waiting: list[object] = []
        self._fetchers: list[Fetcher] = []
        self._last: Reading | None = None
        self._changes: dict[str, Callable[[Reading, Record], State]] = {
            "accept": lambda r, asked: changes.accept(r, asked.get("rows") or self._guessed(r)),
            "reject": lambda r, asked: changes.reject(r, asked["row"]),
            "take-back": lambda r, asked: changes.take_back(r, asked["number"]),
            "unlabel": lambda r, a: changes.unlabel(
                r, a["record"], a.get("field"), a.get("entry", 0)
            ),
            "rename": lambda r, asked: changes.rename(r, asked["old"], asked["new"].strip()),
            "type": lambda r, asked: changes.retype(r, asked["field"], asked["type"]),
            "add-column": lambda r, asked: changes.add_column(r, asked["name"], self._listed(r)),
            "choose": self._choose,
            "complete": self._complete,
        }
        self._moves: dict[str, Callable[[Record], Record]] = {
            "label": self._label,
            "undo": lambda asked: self._show(labelling.undo() or self._sheet(asked)),
            "redo": lambda asked: self._show(labelling.undo(redo=True) or self._sheet(asked)),
        }
        self._questions: dict[str, Callable[[Record], Record]] = {
            "state": lambda asked: self._show(self._sheet(asked)),
            "choices": self._choices,
            "embedded": self._embedded,
            # It gives way to whatever the user does next.
            "survey": lambda a: survey(labelling, self._sheet(a), lambda: bool(self._waiting)),
            "rows": lambda _: dict(zip(("csv", "note"), results.download(labelling), strict=True)),
            "command": lambda _: {"command": results.crawl_command(labelling, self._fetch_words)},
        }
        # These wait for the web, and so take the lock only when they need it.
        self._fetches: dict[str, Callable[[Record], Record]] = {
            "add": self._add,
            "follow": self._follow,
            "try-next": self._try_next,
            "cancel": self._cancel,
        }

    def answer(self, name: str, asked: Record) -> Record:
        if name in self._fetches:
            return self._fetches[name](asked)
        with self._turn():
            if name in self._questions:
                return self._questions[name](asked)
            if asked["revision"] != self._labelling.revision:
                raise InputError("the labels were changed in another tab. Reload this one.")
            if name in self._moves:
                return self._moves[name](asked)
            reading = self._reading(sheet := self._sheet(asked))
            self._labelling.change(sheet, self._changes[name](reading, asked))
            return self._show(sheet)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self._waiting.append(None)
        with self.lock:
            self._waiting.pop()
            yield

    def _sheet(self, asked: Record) -> Sheet:
        sheets, number = self._labelling.sheets, asked.get("page") or 0
        return sheets[number if 0 <= number < len(sheets) else 0]

    def _reading(self, sheet: Sheet) -> Reading:
        last = self._last
        if not (last and last.sheet is sheet and last.state is self._labelling.state(sheet)):
            last = self._last = Reading(self._labelling, sheet)
        return last

    def _show(self, sheet: Sheet) -> Record:
        return shown(self._labelling, self._reading(sheet))

    @staticmethod
    def _guessed(reading: Reading) -> list[int]:
        return sorted(set(range(len(reading.found.records))) - set(reading.row_of_record.values()))

    def _listed(self, reading: Reading) -> list[str]:
        """Return the list's fields, if this is a detail page."""
        return self._labelling.jobs[False].state.fields if reading.sheet.own else []

    def _choose(self, reading: Reading, asked: Record) -> State:
        """Read another of the page's lists or, with a choice of 0, only what is labelled."""
        table = self._labelling.guess(reading.sheet, asked["choice"]) if asked["choice"] else None
        if asked["choice"] and table is None:
            raise InputError("that has no values to give. Choose another.")
        state = reading.state
        types = {n: t for n, t in state.types.items() if table or t not in {"list", "boolean"}}
        return replace(state, table=table, by_hand=table is None, types=types)

    def _complete(self, reading: Reading, asked: Record) -> State:
        # To say that a page has no records is not to accept its guess.
        state = self._labelling.jobs[reading.sheet.own].state
        return state.relabelled(reading.sheet, replace(reading.labels, complete=asked["complete"]))

    def _label(self, asked: Record) -> Record:
        reading = self._reading(sheet := self._sheet(asked))
        field, picked = asked["field"].strip(), Picked(asked["value"], asked["place"])
        changes.check_name(field)
        labelled = (r for labels in reading.state.labels.values() for r in labels.records)
        is_list = bool(asked.get("many")) or any(
            isinstance(record.get(field), list) for record in (*labelled, *reading.found.records)
        )
        is_whole = is_list and asked.get("how") != "append"
        values = [
            reading.placed(each, at, each.offset) if (at := each.position(sheet.page)) else each
            for each in (choices.entries(sheet.page, picked) if is_whole else [picked])
        ]
        name = field
        if field in self._listed(reading) and field not in reading.state.fields:
            own = (link.row for link in joins.links(self._labelling) if link.detail is sheet)
            halves = [(row, [{field: picked}]) for row in own]
            name = joins.names_beside(self._labelling, [field], halves)[field]
        pick = Pick(reading, name, values, asked.get("current"))
        if not asked.get("how") and (clash := pick.clash(is_list)):
            return {"clash": clash._asdict()}
        labels = pick.labels(is_list, asked.get("how") or "replace")
        self._labelling.change(sheet, reading.state.relabelled(sheet, labels))
        note = f"the list has “{field}”, so this is “{name}”." * (name != field)
        return self._show(sheet) | {"current": pick.record, "note": note}

    def _choices(self, asked: Record) -> Record:
        selection = collapse(asked.get("selected", "")), asked.get("before", "")
        found = choices.clicked(self._sheet(asked).page, asked["element"], *selection)
        # Words that were typed to find a value more likely mean all of it.
        is_second = asked.get("isTyped") and found and found[0]["kind"] == "selection"
        return {"choices": found[1:2] + found[:1] + found[2:] if is_second else found}

    def _embedded(self, asked: Record) -> Record:
        found, count = choices.embedded(self._sheet(asked).page, asked.get("words", ""))
        return {"choices": found, "count": count}

    def _fetch(self, url: str, own: bool = False, others: Sequence[str] = ()) -> Sheet:
        """Return the page at a URL, fetched unless it is there. `others` are fetched with it."""
        labelling = self._labelling
        if known := labelling.find(url, own):
            return known
        if not is_web_url(url):  # files are opened from the command line only
            raise InputError("give a URL that begins with http:// or https://.")
        self._fetchers.append(fetch := labelling.make_fetcher())
        try:
            pages = fetch([url, *others], skip_failed=True)
            pages = pages if url in pages else fetch([url])  # which says why it failed
        except InputError:
            if fetch in self._fetchers:
                raise
        finally:
            is_cancelled = fetch not in self._fetchers
            self._fetchers = [other for other in self._fetchers if other is not fetch]
        if is_cancelled:
            raise InputError("the fetch was cancelled.")
        with self._turn():
            sheets = {each: labelling.add_fetched(each, page, own) for each, page in pages.items()}
            labelling.write_files()
            return sheets[url]

    def _add(self, asked: Record) -> Record:
        sheet = self._fetch(str(asked["url"]).strip(), self._sheet(asked).own)
        return {"page": self._labelling.sheets.index(sheet)}

    def _follow(self, asked: Record) -> Record:
        """Open a row's detail page. The first comes with a few others, to compare it with."""
        labelling = self._labelling
        with self._turn():
            reading = self._reading(self._sheet(asked))
            labelling.change(reading.sheet, reading.state)
            links = [str(row.get(asked["field"], "")) for row in reading.found.records]
            url, is_first = links[asked["row"]], not labelling.of_kind(own=True)
            others = (each for each in links if each and is_first)
            urls = list(dict.fromkeys([url, *others]))[:_DETAIL_PAGES_COMPARED]
            for each in urls:
                if (saved := labelling.find(each)) and not labelling.find(each, own=True):
                    labelling.sheets.append(replace(saved, own=True))
        if not (is_web_url(url) or labelling.find(url, own=True)):
            raise InputError("that page is not among the saved ones. Give `label` their folder.")
        wanted = [each for each in urls[1:] if is_web_url(each) and not labelling.find(each, True)]
        return {"page": labelling.sheets.index(self._fetch(url, True, wanted))}

    def _try_next(self, asked: Record) -> Record:
        """Add the list's next pages, and count what the wrapper reads on each."""
        sheet, counts = self._sheet(asked), []
        for _ in range(_PAGES_TRIED):
            with self._turn():
                url = sheet.page.next_url
            if not url or not is_web_url(url):
                break
            sheet = self._fetch(url)
            with self._turn():
                wrapper = self._labelling.wrapper()
                counts.append(len(wrapper.extract(sheet.page)) if wrapper else 0)
        if not counts:
            raise InputError("this page links to no next page on the web. Add one by its URL.")
        return {"counts": counts}

    def _cancel(self, asked: Record) -> Record:
        cancelled, self._fetchers = self._fetchers, []
        for fetch in cancelled:
            fetch.cancel()
        return {}
