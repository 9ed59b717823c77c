"""Feed files outside a crawl: reading one back, and writing one from stored records."""

from __future__ import annotations

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from lxml import etree
from scrapy.exporters import JsonItemExporter, JsonLinesItemExporter
from scrapy.utils.misc import load_object

from wiescrapy.crawl import defaults
from wiescrapy.errors import InputError
from wiescrapy.feeds.databases import check_parquet, read_parquet, read_sqlite
from wiescrapy.feeds.exporters import TableExporter, csv_header
from wiescrapy.files import read_limited, replacing
from wiescrapy.inputs.tables import decode_cell, read_table
from wiescrapy.page import Element, decode_text
from wiescrapy.records import Record

_LARGEST_EMPTY_FEED = 2**16
_ESCAPED = re.compile(r"_x([0-9A-F]{4,5})_")
_NOT_BLANK = re.compile(r"[^\s\x1a]")

EXPORTERS: dict[str, Any] = {
    **dict.fromkeys(("jsonl", "jsonlines", "jl"), JsonLinesItemExporter),
    "json": JsonItemExporter,
    **{kind: load_object(path) for kind, path in defaults.EXPORTERS.items()},
}


def format_of(path: str | os.PathLike[str]) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in EXPORTERS:
        raise InputError(
            f"{path} must end in .jsonl, .json, .xml, .csv, .xlsx, .sqlite or .parquet."
        )
    if kind == "parquet":
        check_parquet()
    return kind


def write_feed(
    file: IO[bytes], kind: str, records: Iterable[Record], columns: Sequence[str] | None = None
) -> int:
    """Write records as a crawl would. Return how many there were."""
    exporter = EXPORTERS[kind](file, encoding="utf-8", indent=0)
    if isinstance(exporter, TableExporter):
        exporter.columns.update(dict.fromkeys(columns or ()))
    exporter.start_exporting()
    count = 0
    for record in records:
        exporter.export_item(record)
        count += 1
    exporter.finish_exporting()
    return count


def append_feed(path: Path, records: Iterable[Record]) -> int:
    """Add records to a feed, which is replaced whole or not at all. Return how many there were."""
    kind, added = format_of(path), list(records)
    with replacing(path) as file:
        if EXPORTERS[kind] is JsonLinesItemExporter:
            with path.open("rb") as old:
                shutil.copyfileobj(old, file)
                old.seek(-1, os.SEEK_END)
                file.write(b"" if old.read() == b"\n" else b"\n")
            return write_feed(file, kind, added)
        if kind not in {"csv", "json"}:
            raise InputError(f"{path} cannot be added to. Add to a .jsonl, .json or .csv feed.")
        header = csv_header(path) if kind == "csv" else None
        rows = [_from_cells(cells) for _, cells in read_table(path, header)] if header else None
        write_feed(file, kind, [*(read_feed(path) if rows is None else rows), *added], header)
    return len(added)


def read_feed(path: str | os.PathLike[str]) -> list[Record]:
    """Return the records of a feed in any of our formats. Empty cells are left out."""
    kind = format_of(path)
    if kind in {"csv", "xlsx"}:
        return [_from_cells(cells) for _, cells in read_table(path, ["_url"])]
    data = read_limited(path, "feed")
    try:
        if issubclass(EXPORTERS[kind], TableExporter):
            rows = (read_parquet if kind == "parquet" else read_sqlite)(Path(path))
            records: list[Any] = [_from_typed_cells(row) for row in rows]
        elif kind == "xml":
            root = etree.fromstring(data, etree.XMLParser(resolve_entities=False))
            records = [_from_xml(item) or {} for item in root.iterchildren("*")]
        else:
            records = _from_json(decode_text(data))
    except (ValueError, OSError, RecursionError, etree.XMLSyntaxError, sqlite3.Error) as error:
        raise InputError(f"cannot read the feed {path} as {kind}: {error}.") from error
    if not all(isinstance(each, dict) for each in records):
        raise InputError(f"the feed {path} does not hold records. Give one that a crawl wrote.")
    return records


def _from_json(text: str) -> list[Any]:
    """Read one array, or values one after another. An error names its line in the file."""
    decoder, values, end = json.JSONDecoder(), [], 0
    while start := _NOT_BLANK.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values += value if isinstance(value, list) else [value]
    return values


def _from_cells(cells: dict[str, str]) -> Record:
    joined: dict[str, str] = {}
    for name, text in cells.items():
        continued = re.fullmatch(r"(.*) \(\d+\)", name)
        if continued and len(joined.get(continued[1], "").encode("utf-16")) > 60_000:
            joined[continued[1]] += text
        else:
            joined[name] = text
    return {name: decode_cell(text) for name, text in joined.items() if text}


def _from_typed_cells(row: Record) -> Record:
    def value_of(cell: Any) -> Any:
        is_json = isinstance(cell, str) and cell.startswith(("[", "{"))
        return decode_cell(cell) if is_json else cell

    return {name: value_of(cell) for name, cell in row.items() if cell is not None}


def has_records(path: Path, kind: str) -> bool:
    """Return whether replacing a file would lose records. One that cannot be read may have some."""
    if not path.is_file() or not (size := path.stat().st_size):
        return False
    try:
        return size > _LARGEST_EMPTY_FEED or bool(read_feed(path))
    except InputError:
        return path.read_bytes().strip().count(b"\n") > 0 or kind != "csv"


def _from_xml(element: Element) -> Any:
    children = list(element.iterchildren("*"))
    if not children:
        return element.text
    if all(child.tag == "value" for child in children):
        return [_from_xml(child) for child in children]
    names = (_ESCAPED.sub(lambda code: chr(int(code[1], 16)), child.tag) for child in children)
    return dict(zip(names, map(_from_xml, children), strict=True))
