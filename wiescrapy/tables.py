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
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.files import MAX_FILE_BYTES, read_limited
from wiescrapy.page import collapse, decode_text

Row = tuple[int, list[str]]

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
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
    """
    data = read_limited(path, "table")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is in Excel's old format. Save it as .xlsx or CSV.")
    readings = _sheets(path, data) if data.startswith(b"PK\x03\x04") else _splits(path, data)
    wanted = {name.casefold(): name for name in required}
    for rows in readings:
        for line, cells in islice(rows, _HEADER_WITHIN_ROWS):
            names = [wanted.get(name.casefold(), name) for name in map(collapse, cells)]
            if set(required) <= set(names):
                return list(_records(path, line, names, rows))
    raise InputError(f"{path} needs a header row with these columns: {', '.join(required)}.")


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


def _splits(path: object, data: bytes) -> Iterator[Iterator[Row]]:
    """Yield the rows as each likely separator would split them, the likeliest first."""
    text = decode_text(data).rstrip("\x1a")
    head = text[:2000]
    csv.field_size_limit(MAX_FILE_BYTES)
    for delimiter in sorted(_DELIMITERS, key=head.count, reverse=True):
        yield _csv_rows(path, text, delimiter)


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


def _sheets(path: object, data: bytes) -> Iterator[Iterator[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > 4 * MAX_FILE_BYTES:
                raise ValueError("it unpacks to over 1 GiB")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except Exception as error:  # openpyxl lets its parsers' many errors through
        raise InputError(f"cannot read {path} as xlsx: {error}. Save it again.") from error
    for sheet in book.worksheets:
        for merged in list(sheet.merged_cells.ranges):
            # A cell merged downwards stands for each of its rows.
            value = sheet.cell(merged.min_row, merged.min_col).value
            sheet.unmerge_cells(merged.coord)
            for row in range(merged.min_row, min(merged.max_row, sheet.max_row) + 1):
                sheet.cell(row, merged.min_col, value)
        yield enumerate(([_shown(cell) for cell in row] for row in sheet.iter_rows()), 1)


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
