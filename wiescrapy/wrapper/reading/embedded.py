"""Reading fields from JSON: a response, or the JSON-LD, microdata and scripts of a page."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Literal

from wiescrapy.page import Page, collapse, text_in
from wiescrapy.records import Record, as_list
from wiescrapy.wrapper.reading.analysis import FOREIGN, Analysis, FoundRecord, Given
from wiescrapy.wrapper.reading.boilerplate import is_foreign
from wiescrapy.wrapper.reading.cutter import Cutter
from wiescrapy.wrapper.reading.values import absolute_link
from wiescrapy.wrapper.schema import put, values_at

RESPONSE, JSON_LD, MICRODATA = "response", "json-ld", "microdata"
SECTION = "itemListElement"
"""schema.org's key for the items of a group, such as a section of a recipe's steps."""
ANY_KEY = "*"

Form = Literal["raw", "html", "link"]

# schema.org lets a thing stand for its name, and a name for the thing.
_OWN_TEXT_KEYS = ("text", "name", "@value", "url")
_IDENTIFIER = re.compile(r"\d{3,}|(?<=:).+|(?<=\().+")
_NUMBERED_SCRIPT = re.compile(r" \d+$")


@dataclass
class Step:
    """From objects to one member of each. An array gives all its items, unless one is chosen."""

    key: str
    where: tuple[str, str] | None = None
    """A member and its text, as `@type` and `Recipe`, that the items must have."""
    index: int | None = None

    def __str__(self) -> str:
        chosen = f"[{self.where[0]}={self.where[1]}]" if self.where else ""
        return self.key + chosen + ("" if self.index is None else f"[{self.index}]")


@dataclass
class DataField:
    path: list[str]
    """Empty for the page's records."""
    many: bool
    required: bool
    route: list[Step]
    """From the enclosing record's object. From a page, the first key names the source."""
    form: Form = "raw"
    cutter: Cutter | None = None
    headings: bool = False
    """Whether the names of a list's sections are items too."""
    inner: list[DataField] = field(default_factory=list)
    constant: str = ""
    """What a witness said on each of several example pages, which may be the site's own name."""

    def __post_init__(self) -> None:
        if not self.route or not (self.path or self.inner):
            raise ValueError("a field in embedded data has no route")

    @property
    def name(self) -> str:
        return ".".join(self.path)

    def read(self, page: Page, node: Any = None) -> list[Any]:
        """Return the field's texts or records, under `node` or else anywhere in the page's data."""
        start = source(page, self.route[0].key) if node is None else node
        found = follow(start, self.route, self.headings)
        if self.inner:
            records = (read_record(self.inner, page, each) for each in found if each is not None)
            return [record for record in records if record]
        texts = [text for each in found if (text := self._text(each, page))]
        return texts if self.many else texts[:1]

    def places(self, prefix: str = "") -> Iterator[tuple[str, str]]:
        route = ".".join(map(str, self.route))
        if not self.inner:
            yield prefix + self.name, route
        for inner in self.inner:
            for name, place in inner.places(f"{prefix}{self.name}." if self.path else prefix):
                yield name, f"{route}.{place}"

    def _text(self, value: Any, page: Page) -> str:
        text = leaf_text(value, self.form, page)
        return collapse(self.cutter.cut(text)) if self.cutter else text


def read_record(fields: Sequence[DataField], page: Page, node: Any = None) -> Record:
    """Return a record, or an empty one if it lacks most of what every example had."""
    record: Record = {}
    missing = 0
    for each in fields:
        if values := each.read(page, node):
            put(record, each.path, values, each.many)
        missing += each.required and not values
    return record if 3 * missing <= 2 * sum(each.required for each in fields) else {}


def source(page: Page, name: str) -> dict[str, Any]:
    """Return an object with one source of a page's data as its member. Only that one is parsed."""
    if name == RESPONSE:
        return {name: page.json}
    if name in {JSON_LD, MICRODATA}:
        return {name: page.data.json_ld if name == JSON_LD else page.data.microdata}
    scripts = page.data.scripts.items()
    return {
        name: [item for n, value in scripts if script_name(n) == name for item in as_list(value)]
    }


def script_name(name: str) -> str:
    """Scripts of one name are numbered in page order, which need not hold on the next page."""
    return _NUMBERED_SCRIPT.sub("", name)


def key_pattern(key: str) -> str:
    """Return a key with `*` for any identifier in it: `Product:17` gives `Product:*`."""
    return _IDENTIFIER.sub(ANY_KEY, key)


def members(node: Any) -> dict[str, Any]:
    """An array inside an array is a row, whose members are known by their places."""
    if isinstance(node, list):
        return {str(place): item for place, item in enumerate(node)}
    return node if isinstance(node, dict) else {}


def follow(node: Any, route: Sequence[Step], headings: bool = False) -> list[Any]:
    nodes = [node]
    for step in route:
        nodes = [found for each in nodes for found in _step(each, step, headings)]
    return nodes


def _step(node: Any, step: Step, headings: bool) -> list[Any]:
    if isinstance(node, str):
        return [node] if step.key in _OWN_TEXT_KEYS else []
    held = members(node)
    if step.key in _OWN_TEXT_KEYS and SECTION in held:
        inner = [found for item in as_list(held[SECTION]) for found in _step(item, step, headings)]
        return [held.get("name")] * headings + inner
    if step.key in held or ANY_KEY not in step.key:
        items = as_list(held.get(step.key, []))
    else:
        keys = (key for key in held if step.key in {ANY_KEY, key_pattern(key)})
        items = [item for key in keys for item in as_list(held[key])]
    if step.where:
        member, text = step.where
        items = [item for item in items if text in as_list(members(item).get(member))]
    return items if step.index is None else items[step.index : step.index + 1]


def leaf_text(value: Any, form: Form, page: Page) -> str:
    if isinstance(value, dict):
        value = next((value[key] for key in _OWN_TEXT_KEYS if key in value), None)
    if not isinstance(value, str):
        return json.dumps(value) if isinstance(value, int | float) else ""
    text = collapse(value.encode(errors="replace").decode())
    if form == "link" and text:
        return absolute_link(page, text)
    if form == "html" and ("<" in text or "&" in text):
        # Some sites escape their JSON-LD twice.
        return text_in(Page(f"<div>{html.unescape(text)}").root)
    return text


@dataclass
class DataMethod:
    """Reads records that stand wholly in JSON."""

    fields: list[DataField]
    """Those of the page's one record, or else a single one, with no path, for its records."""
    boilerplate: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.fields:
            raise ValueError("it has no fields")

    @property
    def reads_lists(self) -> bool:
        return not self.fields[0].path

    @cached_property
    def required(self) -> dict[str, bool]:
        """Each field of a record, and whether every example had it."""
        fields = self.fields[0].inner if self.reads_lists else self.fields
        return {each.name: each.required for each in fields}

    def places(self) -> Iterator[tuple[str, str]]:
        return chain.from_iterable(each.places() for each in self.fields)

    def records(self, page: Page) -> list[Record]:
        if self.reads_lists:
            return self.fields[0].read(page)
        return [record] if (record := read_record(self.fields, page)) else []

    def analyse(self, page: Page) -> Analysis:
        fields = self.fields[0].inner if self.reads_lists else self.fields
        found = []
        for record in self.records(page):
            given = {
                each.name: Given(each.path, each.many, values, "data", [page.root])
                for each in fields
                if (values := values_at(record, each.path))
            }
            found.append(FoundRecord([], page.root, 1.0, given))
        if not found:
            return Analysis([], 0.0, "its data holds no record where the examples' did")
        if is_foreign(page, self.boilerplate, self.hosts):
            return Analysis(found, 0.0, FOREIGN)
        return Analysis(found, 1.0, "its data holds records where the examples' did")
