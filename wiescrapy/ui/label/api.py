"""What the labelling page may ask, each as a method that takes and returns JSON."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.options import is_web_url
from wiescrapy.ui.label import guesses, view
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.sheets import Record, Sheet


class Api:
    def __init__(self, labelling: Labelling) -> None:
        self._labelling = labelling
        self.lock = threading.Lock()
        self._waiting: list[object] = []
        self._changes: dict[str, Callable[[Record], Record]] = {
            "relabel": self._relabel,
            "rename": self._rename,
            "undo": self._undo,
        }
        self._questions: dict[str, Callable[[Record], Record]] = {
            "state": lambda asked: self._state(asked.get("page")),
            "add": self._add,
            "choices": self._choices,
            "guesses": self._guesses,
            "least-sure": self._least_sure,
        }

    def answer(self, name: str, asked: Record) -> Record:
        self._waiting.append(name)
        with self.lock:
            self._waiting.remove(name)
            if name not in self._changes:
                return self._questions[name](asked)
            if asked["revision"] != self._labelling.revision:
                raise InputError("the labels were changed in another tab. Reload this one.")
            return self._changes[name](asked)

    def _sheet(self, asked: Record) -> Sheet:
        return self._labelling.sheets[asked["page"]]

    def _state(self, number: int | None) -> Record:
        labelling = self._labelling
        if number is None or not 0 <= number < len(labelling.sheets):
            number = 0
        sheet = labelling.sheets[number]
        records = [record for each in labelling.sheets for record in each.labels.records]
        return {
            "page": number,
            "pages": [
                {"name": each.name, "labelled": bool(each.labels)} for each in labelling.sheets
            ],
            "wasFetched": sheet.fetched is not None,
            "labels": vars(sheet.labels),
            "fields": labelling.fields,
            "lists": [k for record in records for k, v in record.items() if isinstance(v, list)],
            "labelled": len(records),
            "revision": labelling.revision,
            "canUndo": labelling.can_undo,
            "examples": str(labelling.examples),
        }

    def _relabel(self, asked: Record) -> Record:
        labels = asked["records"], asked["reject"], bool(asked["complete"])
        self._labelling.relabel(self._sheet(asked), *labels)
        return self._state(asked["page"])

    def _rename(self, asked: Record) -> Record:
        self._labelling.rename(str(asked["old"]), str(asked["new"]).strip())
        return self._state(asked["page"])

    def _undo(self, asked: Record) -> Record:
        sheet = self._labelling.undo()
        return self._state(self._labelling.sheets.index(sheet) if sheet else asked["page"])

    def _add(self, asked: Record) -> Record:
        url = str(asked["url"]).strip()
        if not is_web_url(url):  # files are opened from the command line only
            raise InputError("give a URL that begins with http:// or https://.")
        self._labelling.add([url])
        found = self._labelling.find(url)
        return self._state(len(self._labelling.sheets) - 1 if found is None else found)

    def _choices(self, asked: Record) -> Record:
        return {"choices": view.choices(self._sheet(asked).page, asked["element"])}

    def _guesses(self, asked: Record) -> Record:
        labelling = self._labelling
        wrapper, sheets = labelling.wrapper(), labelling.sheets
        following = (asked["page"] + 1) % len(sheets)
        answer: dict[str, Any] = {"here": [], "next": None, "revision": labelling.revision}
        if wrapper:
            answer["here"] = guesses.guess(wrapper, self._sheet(asked))
            answer["wrapper"] = str(labelling.output) if labelling.wrapper_is_written else None
            if following != asked["page"]:
                records = wrapper.read(sheets[following].page, typed=False).records
                answer["next"] = {"page": following, "records": records}
        return answer

    def _least_sure(self, asked: Record) -> Record:
        wrapper = self._labelling.wrapper()
        if wrapper is None:
            return {"page": None}
        # It gives way to whatever the user does next.
        sheets = self._labelling.sheets
        return {"page": guesses.least_sure(wrapper, sheets, lambda: bool(self._waiting))}
