"""Feed files outside a crawl: reading one back, and writing one from stored records."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from lxml import etree
from scrapy.exporters import JsonItemExporter, JsonLinesItemExporter

from wiescrapy.errors import InputError
from wiescrapy.exporters import CsvExporter, TableExporter, XlsxExporter, XmlExporter
from wiescrapy.files import read_limited
from wiescrapy.page import Element, decode_text
from wiescrapy.tables import decode_cell, read_table

Record = dict[str, Any]

_NOT_BLANK = re.compile(r"[^\s\x1a]")

EXPORTERS: dict[str, Any] = {
    **dict.fromkeys(("jsonl", "jsonlines", "jl"), JsonLinesItemExporter),
    "json": JsonItemExporter,
    "xml": XmlExporter,
    "csv": CsvExporter,
    "xlsx": XlsxExporter,
}


def format_of(path: str | os.PathLike[str]) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in EXPORTERS:
        raise InputError(f"{path} must end in .jsonl, .json, .xml, .csv or .xlsx.")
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


def read_feed(path: str | os.PathLike[str]) -> list[Record]:
    """Return the records of a feed in any of our formats. Empty cells are left out."""
    kind = format_of(path)
    if kind in {"csv", "xlsx"}:
        return [_from_cells(cells) for _, cells in read_table(path, ["_url"])]
    data = read_limited(path, "feed")
    try:
        if kind == "xml":
            root = etree.fromstring(data, etree.XMLParser(resolve_entities=False))
            records = [_from_xml(item) or {} for item in root.iterchildren("*")]
        else:
            records = _from_json(decode_text(data))
    except (ValueError, RecursionError, etree.XMLSyntaxError) as error:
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
        if continued and len(joined.get(continued[1], "")) > 30_000:
            joined[continued[1]] += text
        else:
            joined[name] = text
    return {name: decode_cell(text) for name, text in joined.items() if text}


def _from_xml(element: Element) -> Any:
    children = list(element.iterchildren("*"))
    if not children:
        return element.text
    if all(child.tag == "value" for child in children):
        return [_from_xml(child) for child in children]
    return {
        re.sub(r"_x([0-9A-F]{4,5})_", lambda code: chr(int(code[1], 16)), child.tag): _from_xml(
            child
        )
        for child in children
    }
