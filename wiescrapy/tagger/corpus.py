"""Reads training files: labelled text as CoNLL or JSON Lines, and plain text."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby, pairwise
from typing import Any, TypeVar

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited
from wiescrapy.page.decoding import decode
from wiescrapy.tagger.spans import OUTSIDE, Mark, Sentence, marks_of, split_tag, trimmed

FilePath = str | os.PathLike[str]
T = TypeVar("T")

_LINE_END = re.compile(r"\r\n?|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
_COLUMN_GAP = re.compile(r"[ \t]+")
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]"
)
_JSON_EXAMPLE = '{"text": "在北京", "spans": [{"start": 1, "end": 3, "label": "LOC"}]}'


def read_lines(path: FilePath, kind: str) -> list[str]:
    """Return the lines of a UTF-8 file, or of a UTF-16 or UTF-32 one with a byte order mark."""
    data = read_limited(path, kind)
    text, encoding = decode(data, charset="utf-8")
    # Garbled text would be learned from in silence.
    if "\ufffd" in text and "\ufffd".encode(encoding) not in data:
        line = len(_LINE_END.split(text[: text.index("\ufffd")]))
        raise InputError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.")
    if "\0" in text:
        line = len(_LINE_END.split(text[: text.index("\0")]))
        raise InputError(f"{path}, line {line}: a NUL character. Save the file as UTF-8 text.")
    return _LINE_END.split(text)


def read_sentences(path: FilePath) -> list[Sentence]:
    """Read a file of labelled text. Its content, not its name, says which format it has."""
    lines = read_lines(path, "labelled data")
    first = next((line.strip() for line in lines if line.strip()), "")
    is_json = re.match(r'(\[\s*)?\{\s*["\'}]|[\[{]$', first)
    sentences = list(
        _json_lines(path, lines, _sentence, _JSON_EXAMPLE) if is_json else _conll(path, lines)
    )
    if not sentences:
        raise InputError(f"{path} has no labelled text. Give a CoNLL or JSON Lines file.")
    return sentences


def read_texts(path: FilePath) -> list[str]:
    """Read unlabelled paragraphs: a file's lines, or each "text" of a JSON Lines feed."""
    lines = read_lines(path, "text")
    if os.fspath(path).lower().endswith((".jsonl", ".jl", ".ndjson")):
        lines = list(_json_lines(path, lines, _text, '{"text": "a paragraph"}'))
    return [line.strip() for line in lines if line.strip()]


def _conll(path: FilePath, lines: list[str]) -> Iterator[Sentence]:
    blocks = []
    for blank, block in groupby(enumerate(lines, 1), lambda row: not row[1].strip()):
        if blank:
            continue
        rows = [
            _token_and_tag(path, number, line)
            for number, line in block
            if not line.startswith("-DOCSTART-") and not re.match(r"# \S+ ?=", line)
        ]
        if rows:
            blocks.append(rows)
    by_character = all(len(token) == 1 for rows in blocks for token, _ in rows)
    for rows in blocks:
        tokens = [token for token, _ in rows]
        gaps = [
            "" if by_character or _UNSPACED.search(a[-1] + b[0]) else " "
            for a, b in pairwise(tokens)
        ]
        pieces = [token + gap for token, gap in zip(tokens, [*gaps, ""], strict=True)]
        text, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
        marks = (
            Mark(*trimmed(text, starts[first], starts[last]), label)
            for first, last, label in marks_of([tag for _, tag in rows])
        )
        yield Sentence(text, tuple(mark for mark in marks if mark.start < mark.end))


def _token_and_tag(path: FilePath, number: int, line: str) -> tuple[str, str]:
    columns = _COLUMN_GAP.split(line.strip(" \t"))
    if len(columns) == 1 and line[0] in " \t":
        columns.insert(0, " ")
    if len(columns) == 1:
        raise InputError(
            f"{path}, line {number}: expected a token and its tag, such as `北 B-LOC`, but found "
            f"{line[:40]!r}. Put white space between them, and a blank line between sentences."
        )
    tag = columns[-1]
    if tag != OUTSIDE and split_tag(tag)[1] == tag:
        raise InputError(
            f"{path}, line {number}: {tag[:40]!r} is not a tag. "
            "Write O, or B-, I-, E- or S- and a label, such as B-LOC."
        )
    return columns[0], tag


def _json_lines(
    path: FilePath, lines: list[str], parse: Callable[[Any], T], example: str
) -> Iterator[T]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield parse(json.loads(line, parse_float=_number))
        except (ValueError, RecursionError) as error:
            cause = f"not JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{path}, line {number}: {cause}. Write each line like {example}"
            ) from error


def _number(digits: str) -> float:
    """Read 3.0 as 3, since data frames write offsets so."""
    return int(value) if (value := float(digits)).is_integer() else value


def _text(row: Any) -> str:
    if not isinstance(row, dict) or not isinstance(text := row.get("text"), str):
        raise ValueError('expected an object with a "text" string')
    return _SURROGATE.sub("\ufffd", text)


def _sentence(row: Any) -> Sentence:
    text = _text(row)
    spans = next((row[key] for key in ("spans", "entities", "label", "labels") if key in row), None)
    if not isinstance(spans, list):
        raise ValueError('expected a list of "spans", which may be empty')
    marks = sorted({_mark(text, span) for span in spans})
    for before, after in pairwise(marks):
        if after.start < before.end:
            raise ValueError(
                f"the spans {before.start}:{before.end} and {after.start}:{after.end} overlap"
            )
    return Sentence(text, tuple(marks))


def _mark(text: str, span: Any) -> Mark:
    match span:
        case {"start": int(start), "end": int(end), "label": str(label)} | [
            int(start),
            int(end),
            str(label),
        ] if label.strip() and bool not in (type(start), type(end)):
            pass
        case _:
            raise ValueError("a span needs a whole start and end, and a label")
    if not 0 <= start < end <= len(text):
        raise ValueError(f"the span {start}:{end} is empty or outside {len(text)} characters")
    found = text[start:end]
    if isinstance(span, dict) and span.get("text", found) != found:
        raise ValueError(f"the span {start}:{end} is {found!r}, not {span['text']!r}")
    if found.isspace():
        raise ValueError(f"the span {start}:{end} is only white space")
    return Mark(*trimmed(text, start, end), label)
