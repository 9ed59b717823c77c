"""A labelling session, driven through the API that its page calls."""

import csv
import io
import shlex
from pathlib import Path

from wiescrapy.launch.fetch import Fetcher
from wiescrapy.ui.label.api import Api
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.view import number_elements


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def in_order(rows):
    """A crawl gives the rows of several pages as they come."""
    return sorted(sorted(row.items()) for row in rows)


class Session:
    """Its files go into the current folder."""

    def __init__(self, *sources, fetcher=Fetcher):
        self.labelling = Labelling(Path("examples.jsonl"), Path("site.wrapper"), {}, fetcher)
        self.labelling.reopen(Path("examples.jsonl"))
        self.labelling.add([str(source) for source in sources])
        self._api, self.view, self._current = Api(self.labelling), {}, None
        self.ask("state")

    def ask(self, what, **asked):
        known = {name: self.view.get(name) for name in ("page", "revision")}
        answer = self._api.answer(what, known | asked)
        if "columns" in answer:
            is_same = answer["page"] == known["page"]
            self.view, self._current = (
                answer,
                answer.get("current", self._current if is_same else None),
            )
        return answer

    def go(self, page):
        return self.ask("state", page=page)

    @property
    def page(self):
        return self.labelling.sheets[self.view["page"]].page

    @property
    def rows(self):
        return [row["values"] for row in self.view["rows"]]

    @property
    def types(self):
        return {column["name"]: column["type"] for column in self.view["columns"]}

    def click(self, target, field, kind=None, nth=0, selected="", before="", **how):
        """Label an element, or the `nth` that a CSS selector finds."""
        element = self.page.selector.css(target)[nth].root if isinstance(target, str) else target
        number = number_elements(self.page)[element]
        choices = self.ask("choices", element=number, selected=selected, before=before)["choices"]
        return self.label(next(c for c in choices if kind in (None, c["kind"])), field, **how)

    def label(self, choice, field, **how):
        return self.ask("label", **choice, field=field, current=self._current, **how)

    def download(self):
        return read_csv(self.ask("rows")["csv"])

    def command(self):
        return shlex.split(self.ask("command")["command"])[1:]
