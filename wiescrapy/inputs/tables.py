"""Tables as people save them (CSV, TSV, xlsx), and the cells of our own table feeds."""

from __future__ import annotations

import csv
import datetime
import io
import json
import os
import re
import warnings
import zipfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice, pairwise
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.files import MAX_FILE_BYTES, read_limited
from wiescrapy.page import collapse, decode_text

Row = tuple[int, list[str]]

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_REMARK = re.compile(r"sep=.?$|# ")
_HEADER_WITHIN_ROWS = 30
_MERGED = re.compile(r'mergeCell ref="([A-Z\d:]+)"')
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"-\d+(?:[.,]\d+)*")


def encode_cell(value: object) -> object:
    """Return `value` as a cell that no spreadsheet runs, and that `decode_cell` reads back."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    return f"'{value}" if _needs_guard(value) else value


def decode_cell(text: str) -> Any:
    if text.startswith("'") and _needs_guard(text[1:]):
        return text[1:]
    structure = _structure(text)
    return text if structure is None else structure


def _needs_guard(text: str) -> bool:
    bare = text.lstrip("'")
    if _FORMULA.match(bare):
        return not _PLAIN_NUMBER.fullmatch(bare)
    return _structure(bare) is not None


def _structure(text: str) -> Any:
    if text.startswith(("[", "{")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return None


def read_table(
    path: str | os.PathLike[str], required: Sequence[str]
) -> list[tuple[int, dict[str, str]]]:
    """Return each row's line number and cells by column.

    The header is the first row that has every `required` column, whatever its case or padding.
    With none required, it is the first below any title, under the delimiter that makes it widest.
    """
    data = read_limited(path, "table")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is in Excel's old format. Save it as .xlsx or CSV.")
    is_workbook = data.startswith(b"PK\x03\x04")
    wanted = {name.casefold(): name for name in required}
    headers = []
    for rows in _sheets(path, data) if is_workbook else _text_readings(path, data):
        rows = rows if required else _below_titles(list(rows))
        for line, cells in islice(rows, _HEADER_WITHIN_ROWS):
            names = [wanted.get(name.casefold(), name) for name in map(collapse, cells)]
            if set(required) <= set(names):
                headers.append((line, names, rows))
                break
    if not headers:
        columns = f" with these columns: {', '.join(required)}" * bool(required)
        raise InputError(f"{path} needs a header row{columns}.")
    if not (required or is_workbook):
        headers = [max(headers, key=lambda found: len(found[1]))]
    # Under a wrong delimiter, a later row may look like the header.
    return list(_records(path, *min(headers, key=lambda found: 0 if is_workbook else found[0])))


def _below_titles(rows: list[Row]) -> Iterator[Row]:
    """A title fills one cell, and has an empty line or a fuller row below it."""
    filled = [(line, cells) for line, cells in rows if any(map(str.strip, cells))]
    for place, ((line, cells), (below, following)) in enumerate(pairwise(filled)):
        is_single = sum(map(bool, cells)) == 1
        is_set_off = below > line + 1 and len(filled) > place + 2
        is_title = is_single and (is_set_off or (len(cells) > 1 and sum(map(bool, following)) > 1))
        if not (is_title or _REMARK.match(cells[0])):
            return iter(filled[place:])
    return iter(filled[-1:])


def _records(
    path: object, header_line: int, names: list[str], rows: Iterable[Row]
) -> Iterator[tuple[int, dict[str, str]]]:
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path}:{header_line}: two columns are named {name!r}. Rename one.")
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or [c.casefold() for c in cells] == [n.casefold() for n in names]:
            continue
        for column, cell in enumerate(cells):
            if cell and (column >= len(names) or not names[column]):
                raise InputError(
                    f"{path}:{line}: {cell[:40]!r} is in column {column + 1}, which has no name. "
                    "Name the column, or put quotes round a value that holds the separator."
                )
        cells += [""] * (len(names) - len(cells))
        yield line, {name: cell for name, cell in zip(names, cells, strict=False) if name}


def _text_readings(path: object, data: bytes) -> list[Iterator[Row]]:
    """Return the rows under each delimiter. The right one is that which gives the header."""
    text = decode_text(data).rstrip("\x1a")
    csv.field_size_limit(MAX_FILE_BYTES)
    used = [each for each in _DELIMITERS if each in text]
    # In a table of one column, commas need no quotes.
    return [_csv_rows(path, text, each) for each in (_NO_DELIMITER, *used)]


def _csv_rows(path: object, text: str, delimiter: str) -> Iterator[Row]:
    # A tab-separated file that never closes its quotes is using them as plain characters.
    unquoted = delimiter == "\t" and re.search(
        r'(?:^|\t)"(?!(?:[^"]|"")*"(?:[\t\r\n]|$))', text, re.M
    )
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: {error}. Save it again as CSV.") from error


def _sheets(path: object, data: bytes) -> list[Iterator[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > 4 * MAX_FILE_BYTES:
                raise ValueError("it unpacks to over 1 GiB")
            # Read-only, it makes no cell for each gap, but does not report merged cells either.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [
                _sheet_rows(sheet, _MERGED.findall(archive.read(sheet._worksheet_path).decode()))  # type: ignore[attr-defined]
                for sheet in book.worksheets
            ]
    except Exception as error:  # openpyxl lets its parsers' many errors through
        raise InputError(f"cannot read {path} as xlsx: {error}. Save it again.") from error


def _sheet_rows(sheet: Any, merged: list[str]) -> Iterator[Row]:
    """Return the rows that have a value. A cell merged downwards stands for each of its rows."""
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()
    rows: dict[int, dict[int, str]] = {}
    for cells in filter(None, sheet.iter_rows()):
        for cell in cells:
            if cell.value is not None:
                rows.setdefault(cell.row, {})[cell.column] = _shown(cell)
    numbers = sorted(rows)
    for column, top, _, bottom in map(range_boundaries, merged):
        if column and top and bottom and (value := rows.get(top, {}).get(column)):
            for number in numbers[bisect_left(numbers, top) : bisect_left(numbers, bottom + 1)]:
                rows[number][column] = value
    return ((n, [rows[n].get(at + 1, "") for at in range(max(rows[n]))]) for n in numbers)


def _shown(cell: Any) -> str:
    """Return a cell's value as text, with the decimals and leading zeros that it shows."""
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if shape := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format):
            shown = f"{value:0{len(shape[0])}.{len(shape[2] or '')}f}"
            if float(shown) == value:
                return shown
        return format(Decimal(repr(value)).normalize(), "f")
    return "" if value is None else str(value)
