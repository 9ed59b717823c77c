"""Labelled pages, and the files in which people write them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote, urlsplit

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited
from wiescrapy.inputs.tables import decode_cell, read_table
from wiescrapy.page import Page, collapse, decode_text
from wiescrapy.records import Record
from wiescrapy.wrapper.places import Picked, in_places

Fetch: TypeAlias = Callable[[list[str]], Mapping[str, Page]]

_KEYS = ("page", "url", "records", "complete", "reject")
_MOST_NESTING = 32


@dataclass
class Example:
    """A page and some or all of its records. With no records, it is a page to give nothing for."""

    html: bytes | str | Page
    records: Sequence[Mapping[str, Any]]
    url: str | None = None
    complete: bool = False
    """Whether the page has no other records."""
    reject: Sequence[Mapping[str, Any]] = ()
    """Records that must not be extracted."""
    name: str | None = None
    """What messages call the page."""

    @property
    def has_page(self) -> bool:
        return isinstance(self.html, bytes | str | Page)

    @cached_property
    def page(self) -> Page:
        if not isinstance(self.html, Page):
            return Page(self.html, self.url)
        return Page(self.html.html, self.url) if self.url and not self.html.url else self.html


def tidy_records(records: object, where: str, depth: int = 0) -> list[Record]:
    """Return records whose values are text, lists or records, none empty and none the product's."""
    if not isinstance(records, list | tuple) or not all(isinstance(r, Mapping) for r in records):
        raise InputError(f'{where}: records must be a list such as [{{"title": "Emma"}}].')
    if depth > _MOST_NESTING:
        raise InputError(f"{where}: records are nested over {_MOST_NESTING} deep. Flatten them.")
    tidied = (
        {
            str(name): value
            for name, held in in_places(record).items()
            if not str(name).startswith("_")
            and (value := _tidy(held, f"{where}, field {name!r}", depth))
        }
        for record in records
    )
    return [record for record in tidied if record]


def _tidy(held: object, where: str, depth: int) -> Any:
    if isinstance(held, Mapping):
        return next(iter(tidy_records([held], where, depth + 1)), None)
    if isinstance(held, list | tuple):
        if any(isinstance(item, Mapping) for item in held):
            return tidy_records(held, where, depth + 1)
        if any(isinstance(item, list | tuple) for item in held):
            raise InputError(f"{where}: a list holds another list. Use a list of records.")
        return [text for item in held if (text := _tidy(item, where, depth))]
    if isinstance(held, bool):
        return str(held).lower()
    text = "" if held is None else collapse(str(held))
    text = text.encode("utf-8", "replace").decode()
    return Picked(text, held.place) if isinstance(held, Picked) else text


@dataclass
class _Entry:
    line: int
    url: str | None
    records: list[Record] = field(default_factory=list)
    reject: list[Record] = field(default_factory=list)
    complete: bool = False


def read_examples(path: str | os.PathLike[str], fetch: Fetch | None = None) -> list[Example]:
    """Read a JSON Lines, CSV or xlsx file of examples. `fetch` gets the pages named by URL."""
    entries: dict[str, _Entry] = {}
    for line, given in _read_lines(Path(path)):
        where = f"{path}:{line}"
        page, url = given.get("page"), given.get("url")
        if not isinstance(page, str) or not page.strip() or not isinstance(url, str | None):
            raise InputError(f'{where}: "page" must be the path or URL of a page.')
        if not isinstance(given.get("complete", False), bool):
            raise InputError(f'{where}: "complete" must be true or false.')
        entry = entries.setdefault(page.strip(), _Entry(line, url or None))
        entry.records += tidy_records(given.get("records"), where)
        entry.reject += tidy_records(given.get("reject") or [], where)
        entry.complete |= given.get("complete", False)
    if not entries:
        raise InputError(f"{path} holds no examples. Add a page and the values on it.")
    urls = [name for name in entries if name.lower().startswith(("http://", "https://"))]
    if urls and fetch is None:
        raise InputError(f"{path} names {urls[0]}, but no pages are fetched here. Save the page.")
    fetched = fetch(urls) if urls and fetch else {}
    return [
        Example(
            fetched[name] if name in fetched else _read_page(Path(path), name, entry.line),
            entry.records,
            entry.url,
            entry.complete,
            entry.reject,
            name,
        )
        for name, entry in entries.items()
    ]


def _read_page(source: Path, name: str, line: int) -> bytes:
    path = source.parent / (unquote(urlsplit(name).path) if name.startswith("file:") else name)
    if not os.path.exists(path) and "\\" in name:
        path = source.parent / name.replace("\\", "/")
    try:
        return read_limited(path, "page")
    except ValueError as error:
        raise InputError(f"{source}:{line}: {error}") from error


def _read_lines(path: Path) -> Iterator[tuple[int, Record]]:
    data = read_limited(path, "examples file")
    text = "" if data.startswith((b"PK\x03\x04", b"\xd0\xcf")) else decode_text(data)
    as_json = path.suffix.lower() in {".jsonl", ".json", ".jl", ".ndjson"}
    if as_json or text.lstrip().startswith(("{", "[{")):
        yield from _read_json(path, text)
        return
    page = None
    for line, cells in read_table(path, ["page"]):
        # People leave a cell empty, or merge it, to mean the same page as above.
        page = cells.pop("page") or page
        record = {name: decode_cell(cell) for name, cell in cells.items()}
        yield line, {"page": page, "url": cells.get("_url"), "records": [record]}


def _read_json(path: Path, text: str) -> Iterator[tuple[int, Record]]:
    """Yield each object, whether they stand one a line, indented or in an array."""
    # Numbers stay as typed: 4.50 on a page is not 4.5.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    offset, line = 0, 1
    while True:
        start = offset
        while start < len(text) and (text[start].isspace() or text[start] in ",\ufeff\x1a"):
            start += 1
        if start == len(text):
            return
        line += text.count("\n", offset, start)
        try:
            value, offset = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"{path}:{line}: this is not JSON ({cause}). Mend the line."
            ) from error
        for given in value if isinstance(value, list) else [value]:
            yield line, _known_keys(given, f"{path}:{line}")
        line += text.count("\n", start, offset)


def _known_keys(given: object, where: str) -> Record:
    if not isinstance(given, dict):
        raise InputError(f'{where}: expected {{"page": ..., "records": [...]}}.')
    keys = {name.strip().lower(): value for name, value in given.items()}
    if "records" not in keys:
        raise InputError(f'{where}: "records" is missing. The keys are {", ".join(_KEYS)}.')
    return keys
