"""Scrapy's exporters, mended so that no field is lost and no page's text becomes code."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import shutil
import tempfile
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from itemadapter import ItemAdapter, is_item
from scrapy import exporters
from scrapy.utils.serialize import ScrapyJSONEncoder

from wiescrapy.files import MAX_FILE_BYTES, replacing
from wiescrapy.inputs.tables import decode_cell, encode_cell

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_CELL = 32_000  # of Excel's 32,767, which it counts in UTF-16 units
_LARGEST_NUMBER = 10**15  # Excel keeps 15 digits
_NOT_DIALECT = {
    *("fields_to_export", "encoding", "export_empty_fields", "indent", "columns", "added_last"),
    *("errors", "join_multivalued", "include_headers_line"),
}
_MOST_ROWS = 1_048_575


def csv_dialect(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of an exporter's options that are for the `csv` module."""
    return {name: value for name, value in options.items() if name not in _NOT_DIALECT}


def csv_header(path: str | Path, encoding: str | None = None, **dialect: Any) -> list[str] | None:
    """Return the names in a file's first row, unless that is plainly no header in this dialect."""
    csv.field_size_limit(MAX_FILE_BYTES)
    with (
        suppress(OSError, ValueError, csv.Error),
        open(path, encoding=encoding or "utf-8", newline="") as file,
    ):
        lines = chain([file.readline().removeprefix("\ufeff")], file)
        rows = csv.reader(lines, **dialect)
        header = [str(decode_cell(name)) for name in next(rows)]
        is_other_dialect = len(header) == 1 and re.search("[,;\t|]", header[0])
        is_title = len(next(rows, ())) > len(header) or not any(header) or header.count("") > 1
        return None if is_other_dialect or is_title else header
    return None


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        if isinstance(o, bytes):
            return o.decode(errors="replace")
        try:
            return super().default(o)
        except TypeError:
            return str(o)


class TableExporter(exporters.BaseItemExporter):
    """Spools rows to a temporary file until every column is known."""

    def __init__(
        self,
        file: IO[bytes],
        columns: Sequence[str] | None = None,
        added_last: bool = False,
        **options: Any,
    ):
        """With `added_last`, the columns that begin with `_` go after all others."""
        super().__init__(dont_fail=True, **options)
        self.file, self._added_last = file, added_last
        chosen = self.fields_to_export
        chosen = list(chosen.values() if isinstance(chosen, Mapping) else chosen or ())
        self.columns = dict.fromkeys(chosen or columns or ())
        self._spool = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        self._encoder = _Encoder(ensure_ascii=False)

    def ordered_columns(self) -> list[str]:
        return sorted(self.columns, key=lambda name: self._added_last and name.startswith("_"))

    def _encoded(self, item: Any) -> str:
        row = {str(name): value for name, value in self.get_serialized_fields(item)}
        self.columns.update(dict.fromkeys(row))
        return _SURROGATE.sub("\ufffd", self._encoder.encode(row))

    def export_item(self, item: Any) -> None:
        self._spool.write(self._encoded(item) + "\n")

    def _rows(self) -> Iterator[dict[str, Any]]:
        self._spool.seek(0)
        return map(json.loads, self._spool)

    def finish_exporting(self) -> None:
        with self._spool:
            self._write_table()
        self.file.flush()

    @abstractmethod
    def _write_table(self) -> None: ...


class CsvExporter(TableExporter):
    """Writes each row at once when the columns are known beforehand.

    A file that is added to keeps its one header, which is widened within `rewriting(path)`.
    """

    def __init__(
        self,
        file: IO[bytes],
        include_headers_line: bool = True,
        rewriting: Callable[[Path], AbstractContextManager[object]] = nullcontext,
        **options: Any,
    ):
        super().__init__(file, **options)
        self._dialect, self._rewriting = csv_dialect(options), rewriting
        self._errors = options.get("errors") or "xmlcharrefreplace"
        self._join = options.get("join_multivalued")
        self._streams = bool(self.columns)
        self._wants_header = include_headers_line
        self._encoding = self.encoding or "utf-8"
        adds = getattr(file, "mode", "") == "ab" and os.path.isfile(file.name)
        self._earlier = csv_header(file.name, self._encoding, **self._dialect) if adds else None
        self._stream: io.TextIOWrapper | None = None

    def export_item(self, item: Any) -> None:
        if self._streams:
            self._write(json.loads(self._encoded(item)))
        else:
            super().export_item(item)

    def _open(self) -> None:
        self._stream = io.TextIOWrapper(
            self.file, self._encoding, self._errors, newline="", write_through=True
        )
        self._writer = csv.writer(self._stream, **self._dialect)
        self._header = self.ordered_columns()
        if self._earlier and set(self._header) <= set(self._earlier):
            self._header = self._earlier
        elif self._wants_header and self._header:
            self._writer.writerow(map(encode_cell, self._header))

    def _write(self, row: Mapping[str, Any]) -> None:
        if self._stream is None:
            self._open()
        values = [row.get(name) for name in self._header]
        if self._join is not None:
            values = [self._join.join(map(str, v)) if isinstance(v, list) else v for v in values]
        self._writer.writerow(map(encode_cell, values))

    def _write_table(self) -> None:
        added = [name for name in self.ordered_columns() if name not in (self._earlier or ())]
        if self._earlier and added and self._wants_header and not self._streams:
            self._widen(self._earlier, added)
        for row in self._rows():
            self._write(row)
        if self._stream is None:
            self._open()
        assert self._stream is not None
        self._stream.detach()

    def _widen(self, header: list[str], added: list[str]) -> None:
        path = Path(self.file.name)
        text: dict[str, Any] = {"encoding": self._encoding, "errors": "surrogateescape"}
        self.file.close()
        with self._rewriting(path), replacing(path.resolve()) as file:
            with path.open(newline="", **text) as old:
                new = io.TextIOWrapper(file, newline="", **text)
                start = old.readline()
                new.write("\ufeff" * start.startswith("\ufeff"))
                rows = csv.reader(chain([start.removeprefix("\ufeff")], old), **self._dialect)
                writer, header = csv.writer(new, **self._dialect), [*header, *added]
                writer.writerow([*next(rows), *map(encode_cell, added)])
                writer.writerows(row + [""] * (len(header) - len(row)) for row in rows if row)
            new.detach()
        self.file, self._earlier = path.open("ab"), header
        weakref.finalize(self, self.file.close)


class XlsxExporter(TableExporter):
    """Text too long for a cell goes on in columns named `text (2)`; rows go on in a new sheet."""

    def _write_table(self) -> None:
        from openpyxl import Workbook

        parts = dict.fromkeys(self.ordered_columns(), 1)
        for row in self._rows():
            for name, value in row.items():
                parts[name] = max(parts[name], len(_pieces(value)))
        header = [
            f"{name} ({part + 1})" if part else name
            for name in parts
            for part in range(parts[name])
        ]
        book = Workbook(write_only=True)
        sheet = _add_sheet(book, header)
        for number, row in enumerate(self._rows()):
            if number and number % _MOST_ROWS == 0:
                sheet = _add_sheet(book, header)
            values: list[Any] = []
            for name, width in parts.items():
                pieces = _pieces(row.get(name))
                values += pieces + [None] * (width - len(pieces))
            sheet.append([_cell(sheet, value) for value in values])
        with tempfile.TemporaryFile() as archive:  # a zip file needs to seek
            book.save(archive)
            archive.seek(0)
            shutil.copyfileobj(archive, self.file)


def _pieces(value: Any) -> list[Any]:
    # A cell typed as text is never run, so it needs the apostrophe only to read back the same.
    if not isinstance(value, str) or decode_cell(value) != value:
        value = encode_cell(value)
    if isinstance(value, int) and abs(value) >= _LARGEST_NUMBER:
        value = str(value)
    if not isinstance(value, str) or 2 * len(value) <= _LONGEST_CELL:
        return [value]
    pieces = []
    while value:
        units = value[:_LONGEST_CELL].encode("utf-16-le")[: 2 * _LONGEST_CELL]
        pieces.append(units.decode("utf-16-le", "ignore"))  # drops half a pair at its end
        value = value[len(pieces[-1]) :]
    return pieces


def _add_sheet(book: Any, header: list[str]) -> Any:
    sheet = book.create_sheet("records")
    sheet.freeze_panes = "A2"
    sheet.append([_cell(sheet, name) for name in header])
    return sheet


def _cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", value))
    cell.data_type = "s"
    return cell


class XmlExporter(exporters.XmlItemExporter):
    """Stays well-formed whatever the fields are named and hold."""

    def get_serialized_fields(self, item: Any, *arguments: Any, **options: Any) -> Any:
        return _well_formed(
            dict(super().get_serialized_fields(item, *arguments, **options))
        ).items()


def _well_formed(value: Any) -> Any:
    if isinstance(value, Mapping) or is_item(value):
        pairs = value.items() if isinstance(value, Mapping) else ItemAdapter(value).items()
        return {_element_name(str(name)): _well_formed(held) for name, held in pairs}
    if isinstance(value, list | tuple | set):
        return [_well_formed(each) for each in value]
    return (
        _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else "" if value is None else value
    )


def _element_name(name: str) -> str:
    """Return `name` with what XML forbids there written as `_x0020_`, as spreadsheets do."""

    def allowed(position: int, character: str) -> bool:
        if character in "-.0123456789":
            return position > 0
        return character == "_" or (character.isalpha() and character not in "ªµº")

    escaped = (s if allowed(n, s) else f"_x{ord(s):04X}_" for n, s in enumerate(name))
    return "".join(escaped) or "_"
