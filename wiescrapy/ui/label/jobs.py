"""One kind of page being labelled: what the user has said of it, its files, and its wrapper."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import msgspec

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited, write_atomically
from wiescrapy.ui.label.guess import Guess
from wiescrapy.ui.label.sheets import Labels, Sheet
from wiescrapy.wrapper import Example, Wrapper
from wiescrapy.wrapper.learning.learner import NotReadBack, Settings, learn_model
from wiescrapy.wrapper.model import Model
from wiescrapy.wrapper.places import with_places

_FORMAT = 1
_MOST_REMEMBERED = 24


@dataclass(frozen=True, eq=False)
class State:
    """All that the user has said. A change makes a new one, so that it can be undone."""

    labels: dict[Sheet, Labels] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    table: Guess | None = None
    by_hand: bool = False
    """Whether the user wants no guess."""

    def of(self, sheet: Sheet) -> Labels:
        return self.labels.get(sheet, Labels())

    def relabelled(self, sheet: Sheet, labels: Labels) -> State:
        return replace(self, labels={s: v for s, v in {**self.labels, sheet: labels}.items() if v})

    @property
    def fields(self) -> list[str]:
        labelled = (name for each in self.labels.values() for r in each.records for name in r)
        return list(dict.fromkeys([*(self.table.columns if self.table else ()), *labelled]))

    @property
    def is_open(self) -> bool:
        """Whether each page still shows a guess of its own."""
        return not (self.table or self.by_hand or self.fields)


class _Columns(msgspec.Struct):
    """What an examples file cannot hold."""

    format: int
    types: dict[str, str]
    table: Guess | None
    by_hand: bool


class Job:
    def __init__(self, examples: Path, output: Path, types: Mapping[str, str], own: bool) -> None:
        self.examples, self.output, self._own = examples, output, own
        self.columns = examples.with_suffix(".columns.json")
        self.state = State(types=dict(types))
        self._wrappers: dict[State, Wrapper | InputError | None] = {}
        self._models: dict[object, Model] = {}
        self._written: dict[Path, bytes] = {}

    def resume(self, labels: dict[Sheet, Labels]) -> None:
        saved = _Columns(_FORMAT, {}, None, False)
        if self.columns.is_file():
            self._written[self.columns] = data = read_limited(self.columns, "file of columns")
            try:
                saved = msgspec.json.decode(data, type=_Columns)
                if saved.format != _FORMAT:
                    raise ValueError(f"it has format {saved.format}")
            except (ValueError, msgspec.DecodeError) as error:
                advice = "Move it away to start from a new guess."
                raise InputError(f"cannot read {self.columns}: {error}. {advice}") from error
        elif labels:
            with suppress(InputError):  # version 0.1.0 kept the types in the wrapper alone
                saved.types = Wrapper.load(self.output).types
        if saved.table is None:  # only beside a table does a rejected row stand by itself
            labels = {
                s: replace(v, complete=v.complete or not v.records) for s, v in labels.items()
            }
        self.state = State(labels, saved.types | self.state.types, saved.table, saved.by_hand)

    def save(self, state: State) -> None:
        lines = (s.line(self.examples) | labels.line() for s, labels in state.labels.items())
        text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
        self.write(self.examples, text.encode(errors="replace"))
        columns = _Columns(_FORMAT, state.types, state.table, state.by_hand)
        self.write(self.columns, json.dumps(msgspec.to_builtins(columns)).encode())
        self.state = state

    def wrapper(self, state: State | None = None) -> Wrapper | None:
        """Return the wrapper of a state, or raise why there can be none."""
        state = state or self.state
        if state not in self._wrappers:
            try:
                self._wrappers[state] = self._make(state) if state.fields else None
            except NotReadBack as error:
                advice = "Label it in another record too, or undo."
                self._wrappers[state] = InputError(f"{error.fault} {advice}")
            except InputError as error:
                self._wrappers[state] = error
        made = self._wrappers[state]
        self._wrappers = dict(list(self._wrappers.items())[-_MOST_REMEMBERED:])
        if isinstance(made, InputError):
            raise made
        return made

    def _make(self, state: State) -> Wrapper:
        fields = state.fields
        types = {n: kind for n, kind in state.types.items() if n.partition(".")[0] in fields}
        if state.table:
            examples = [
                Example(sheet.page, own.records, reject=() if own.is_nothing else own.reject)
                for sheet, own in state.labels.items()
            ]
            return Wrapper(state.table.model(fields, types, examples, self._learn))
        # A rejected record says nothing on a page with no labelled one.
        said = ((s, own) for s, own in state.labels.items() if own.records or own.complete)
        wrapper = Wrapper.learn([sheet.example(own) for sheet, own in said], types=types)
        if self._own and wrapper.reads_lists:
            raise InputError(
                "a detail page gives one record. Tick “No other records here”, and label a list "
                "with “One of several values”."
            )
        return wrapper

    def _learn(self, examples: list[Example]) -> Model:
        """A change to one field does not learn the others again."""
        key = tuple((e.page, e.complete, str([*map(with_places, e.records)])) for e in examples)
        if key not in self._models:
            self._models = dict(list(self._models.items())[-_MOST_REMEMBERED:])
            self._models[key] = learn_model(examples, Settings())
        return self._models[key]

    def write(self, path: Path, data: bytes | None) -> None:
        """Write or remove a file. One that we did not write may hold more, so a copy is kept."""
        found = read_limited(path, "file") if path.is_file() else None
        if found and found.strip() and found not in (data, self._written.get(path)):
            # A crawl loads every wrapper in a folder but the hidden ones.
            name = f".{path.name}" if path.parent.suffix == ".wrappers" else path.name
            copies = (path.with_name(f"{name}.~{number}~") for number in count(1))
            write_atomically(next(copy for copy in copies if not copy.exists()), found)
        if data is None:
            path.unlink(missing_ok=True)
            return
        if data != found:
            write_atomically(path, data)
        self._written[path] = data
