"""The data that a page carries for programs: JSON-LD, microdata, Open Graph, scripts' JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from wiescrapy.page.json_tree import json_tree
from wiescrapy.page.links import resolve
from wiescrapy.page.texts import text_in
from wiescrapy.page.tree import Element

Thing = dict[str, Any]

_OPENING = re.compile(r"[{\[]")
_ASSIGNMENT = re.compile(
    r"""([\w$]{1,80})["']?\]?\s*=\s*(?:JSON\.parse\(\s*(?=")|(?=\{\s*["'\w]|\[\s*\{))"""
)
_STRING = re.compile(r'''"(?:[^"\\]++|\\.)*+"''')
_CONTEXT = re.compile(r"""\{\s*["']@context["']\s*:""")
_DEEPEST_QUOTING = _DEEPEST_ITEMREF = 2
_SHORTEST_SCRIPT_DATA = 40
_MOST_BROKEN_LITERALS = 20
_SCRIPT_TYPES = frozenset({"", "module", "text/javascript", "application/javascript"})
_OPEN_GRAPH = ("og:", "product:", "article:", "book:", "music:", "video:", "profile:")
_URL_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUE_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime"}


def read_json(text: str) -> Any:
    """Return the value in JSON as pages write it, or None.

    Comments, single quotes, bare keys, trailing commas and raw line breaks are allowed.
    """
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        return None
    except ValueError:
        start = _OPENING.search(text.replace("<![CDATA[", " " * 9))
        return _literal_at(text, start.start())[0] if start else None


def _literal_at(text: str, start: int) -> tuple[Any, int | None]:
    """Return the value of the JavaScript literal at `start`, and its end if it was JSON."""
    import chompjs

    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        try:
            return chompjs.parse_js_object(text[start:], loader_kwargs={"strict": False}), None
        except (ValueError, RecursionError):
            return None, None


class EmbeddedData:
    """Each kind is read when first asked for."""

    def __init__(self, root: Element, base_url: str) -> None:
        self._root = root
        self._base_url = base_url

    @cached_property
    def json_ld(self) -> list[Thing]:
        """The things at the top of each script, or of its `@graph`; then those inside code."""
        found, in_code = list[Thing](), list[Thing]()
        for script in self._root.iter("script"):
            if "ld+json" in script.get("type", "").lower():
                found += _top_things(read_json(script.text or ""))
            else:
                in_code += _top_things(list(_json_ld_in(script.text or "")))
        return found + [thing for thing in in_code if thing not in found]

    @cached_property
    def microdata(self) -> list[Thing]:
        """The items that are no other's property, in the form of JSON-LD."""
        scopes: list[Element] = self._root.xpath("descendant-or-self::*[@itemscope]")  # type: ignore[assignment]
        referred = {name for scope in scopes for name in scope.get("itemref", "").split()}

        def is_property(scope: Element) -> bool:
            is_referred = any(e.get("id") in referred for e in (scope, *scope.iterancestors()))
            return is_referred or bool(scope.xpath("ancestor::*[@itemscope]"))

        return [self._item(s) for s in scopes if not (s.get("itemprop") and is_property(s))]

    @cached_property
    def open_graph(self) -> dict[str, str]:
        """The first value of each property, such as `og:title` or `product:price:amount`."""
        found: dict[str, str] = {}
        for meta in self._root.iter("meta"):
            name = (meta.get("property") or meta.get("name") or "").strip().lower()
            if name.startswith(_OPEN_GRAPH) and (content := meta.get("content", "").strip()):
                found.setdefault(name, content)
        return found

    @cached_property
    def scripts(self) -> dict[str, Any]:
        """Other JSON, by its script's id, as `__NEXT_DATA__`, or the variable that it is put in."""
        found: dict[str, Any] = {}
        times: dict[str, int] = {}
        for script in self._root.iter("script"):
            for name, value in _script_values(script):
                if value and isinstance(value, dict | list):
                    times[name] = times.get(name, 0) + 1
                    found[name if times[name] == 1 else f"{name} {times[name]}"] = value
        return found

    @cached_property
    def tree(self) -> Element:
        """All of it as elements, to be read as a page is. See `json_tree`."""
        kinds = {"json-ld": self.json_ld, "microdata": self.microdata}
        return json_tree({**kinds, "open-graph": self.open_graph, **self.scripts})

    @cached_property
    def _by_id(self) -> dict[str, Element]:
        return {name: each for each in list(self._root.iter())[::-1] if (name := each.get("id"))}

    def _item(self, scope: Element, above: tuple[Element, ...] = ()) -> Thing:
        properties: dict[str, list[Any]] = {}
        if identity := scope.get("itemid"):
            properties["@id"] = [identity]
        if types := scope.get("itemtype", "").split():
            properties["@type"] = [name.rstrip("/").rpartition("/")[2] for name in types]
        # References may lead in circles, and far: they are followed from the outer items only.
        names = scope.get("itemref", "").split() if len(above) < _DEEPEST_ITEMREF else []
        referred = [self._by_id[name] for name in names if name in self._by_id]
        waiting, seen = [*scope, *referred][::-1], {scope, *above}
        while waiting:
            element = waiting.pop()
            if element in seen:
                continue
            seen.add(element)
            nested = element.get("itemscope") is not None
            if names := element.get("itemprop", "").split():
                value = self._item(element, (*above, scope)) if nested else self._value(element)
                for name in names:
                    properties.setdefault(name, []).append(value)
            if not nested:
                waiting += reversed(element)
        return {name: each[0] if len(each) == 1 else each for name, each in properties.items()}

    def _value(self, element: Element) -> str:
        if (content := element.get("content")) is not None:
            return content.strip()
        if target := element.get(_URL_ATTRIBUTES.get(element.tag, "content")):
            return resolve(self._base_url, target) or target
        attribute = _VALUE_ATTRIBUTES.get(element.tag, "content")
        return element.get(attribute) or text_in(element, hidden=True)


def _json_ld_in(code: str, depth: int = 0) -> Iterator[Any]:
    """Yield the JSON-LD that a script would add to its page, be it a literal or in a string."""
    if "@context" not in code or "schema.org" not in code:
        return
    for start in islice(_CONTEXT.finditer(code), _MOST_BROKEN_LITERALS):
        # Only JSON counts: the values of other literals are mostly names of variables.
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder(strict=False).raw_decode(code, start.start())[0]
    for string in _STRING.findall(code) if depth < _DEEPEST_QUOTING else ():
        if "@context" in string and isinstance(text := read_json(string), str):
            yield from _json_ld_in(text, depth + 1)


def _top_things(value: Any) -> Iterator[Thing]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            if "@graph" in value:
                waiting.append(value["@graph"])
            if "@graph" not in value or "@type" in value:
                yield {key: inner for key, inner in value.items() if key != "@graph"}


def _script_values(script: Element) -> Iterator[tuple[str, Any]]:
    kind, text = script.get("type", "").lower().strip(), script.text or ""
    if "json" in kind and "ld+json" not in kind:
        yield script.get("id") or "json", read_json(text)
    elif kind in _SCRIPT_TYPES and len(text) >= _SHORTEST_SCRIPT_DATA:
        place = broken = 0
        while broken < _MOST_BROKEN_LITERALS and (match := _ASSIGNMENT.search(text, place)):
            value, end = _literal_at(text, match.end())
            yield match[1], read_json(value) if isinstance(value, str) else value
            place, broken = end or match.end(), broken + (end is None)
