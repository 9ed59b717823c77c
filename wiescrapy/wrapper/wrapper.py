"""The wrapper: learned from a few labelled pages, it extracts records from others like them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wiescrapy.files import read_limited, write_atomically
from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.records.networks import NetworkName
from wiescrapy.values.types import convert
from wiescrapy.wrapper import storage
from wiescrapy.wrapper.examples import Example
from wiescrapy.wrapper.extraction import Extraction
from wiescrapy.wrapper.learning.compact import restore
from wiescrapy.wrapper.learning.learner import Settings, learn_model
from wiescrapy.wrapper.model import Model
from wiescrapy.wrapper.other_kinds import is_of_other_kind
from wiescrapy.wrapper.profile import Profile
from wiescrapy.wrapper.schema import leaves
from wiescrapy.wrapper.table_edits import apply_edits

MAX_WRAPPER_BYTES = 64 * 2**20


class Wrapper:
    """Extracts one site's records.

    >>> page = "<h1>{}</h1><p>Price: <b>{}</b></p>"
    >>> wrapper = Wrapper.learn([(page.format("Emma", "£4"), [{"title": "Emma", "price": "£4"}])])
    >>> wrapper.extract(page.format("Kim", "£12"))
    [{'title': 'Kim', 'price': '£12'}]
    """

    def __init__(self, model: Model, stored: bytes | None = None):
        self._model = model
        self._stored = stored

    def __reduce__(self) -> tuple[Any, ...]:
        # The model caches compiled XPaths, which cannot be pickled.
        return type(self).from_bytes, (self.to_bytes(),)

    @classmethod
    def learn(
        cls,
        examples: Iterable[Example | tuple[bytes | str, Sequence[Mapping[str, Any]]]],
        *,
        types: Mapping[str, str] | None = None,
        network: NetworkName | None = None,
        method: str = "best-path",
        selectors: Mapping[str, str] | None = None,
    ) -> Wrapper:
        """Learn from examples, or from pairs of a page and its records.

        `types` gives fields a type: `number`, `price` or `date`. `network` is `logistic`, `mlp`,
        `rbf` or `perceptron`. `method` is `best-path`, or `published` for the paper's own.
        `selectors` pins fields to CSS or XPath. Raises `InputError` if the examples cannot be
        learned, or if the wrapper does not read them back.
        """
        return cls(learn_model(examples, Settings(types or {}, network, method, selectors or {})))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Wrapper:
        return cls.from_bytes(read_limited(path, "wrapper", MAX_WRAPPER_BYTES), str(path))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "the wrapper") -> Wrapper:
        return cls(*storage.load(data, name))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """Return the file. A loaded wrapper keeps its version: a crawl knows it by its bytes."""
        return self._stored or storage.dump(self._model)

    @property
    def fields(self) -> list[str]:
        return list(self._model.fields)

    @property
    def types(self) -> dict[str, str]:
        return dict(self._model.types)

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """What each field's values looked like in the examples."""
        return self._model.profiles

    @property
    def network(self) -> NetworkName:
        return self._model.network

    @property
    def method(self) -> str:
        return "published" if self._model.published else "best-path"

    @property
    def reads_lists(self) -> bool:
        """Whether a page may have several records."""
        return self._model.reads_lists

    @property
    def places(self) -> dict[str, str]:
        """Where each field stands, such as `span.price`, for people to read."""
        method = self._model.best_path or self._model.data or self._model.table
        places = dict(method.places()) if method else {}
        return self._model.edits.places(places) if self._model.edits else places

    @property
    def selectors(self) -> dict[str, str]:
        """The fields that are pinned, each with its selector."""
        method = self._model.best_path
        return {pin.name: pin.selector for pin in method.pins} if method else {}

    @property
    def is_table(self) -> bool:
        """Whether it is a table that was found with no labels. Its records may lack or add keys."""
        return self._model.table is not None

    @property
    def reads_json(self) -> bool:
        """Whether the examples were JSON responses, and not HTML."""
        return self._model.reads_json

    @property
    def examples(self) -> list[Example]:
        """What the wrapper was learned from, to learn it again. A version 1 file kept none."""
        return [restore(stored, n) for n, stored in enumerate(self._model.examples, 1)]

    def succeeding(self, old: Wrapper) -> Wrapper:
        """Return this wrapper with `old`'s order of fields, and watching the same ones."""
        fields = [name for name in dict.fromkeys(old.fields + self.fields) if name in self.fields]
        profiles = {
            name: replace(profile, always=old.profiles.get(name, profile).always)
            for name, profile in self.profiles.items()
        }
        return Wrapper(replace(self._model, fields=fields, profiles=profiles))

    def extract(self, html: bytes | str | Page, url: str | None = None) -> list[Record]:
        """Return a page's records: none if it is of another kind. `url` makes links absolute."""
        return self.read(html if isinstance(html, Page) else Page(html, url)).records

    def read(self, page: Page, typed: bool = True, force: bool = False) -> Extraction:
        """Return a page's records with the evidence for them; all text unless `typed`.

        With `force`, the records are given even if the page does not fit.
        """
        model = self._model
        if (page.json is not None) != model.reads_json:
            return Extraction(reason=f"the examples were {'JSON' if model.reads_json else 'HTML'}")
        if not is_of_other_kind(page, model.other_kinds):
            return self._read(page, typed, force)
        refused = self._read(page, typed, force) if force else Extraction()
        reason = "it is like a page that the examples give nothing for"
        return replace(refused, fits=False, fit=0.0, reason=reason)

    def _read(self, page: Page, typed: bool, force: bool) -> Extraction:
        model = self._model
        if model.table:
            found, texts = model.table.read(page, force)
            if model.edits:
                found, texts = apply_edits(model.edits, page, found, texts, model.reads_lists)
            return found if typed else replace(found, records=texts)
        extraction = model.read(page, 0.0) if force else model.read(page)
        records = [
            {name: record[name] for name in model.fields if name in record}
            for record in extraction.records
        ]
        extraction.texts = [pair for record in records for pair in leaves(record)]
        if typed and model.types:
            unparsed = Counter[str]()
            records = [self._typed(record, "", unparsed) for record in records]
            extraction.unparsed = dict(unparsed)
        for name in model.maps:
            for record in (record for record in records if name in record):
                record[name] = {p["key"]: p["value"] for p in record[name] if len(p) == 2}
        extraction.records = records
        return extraction

    def _typed(self, value: Any, name: str, unparsed: Counter[str]) -> Any:
        if isinstance(value, dict):
            prefix = f"{name}." if name else ""
            return {k: self._typed(held, prefix + k, unparsed) for k, held in value.items()}
        if isinstance(value, list):
            return [self._typed(item, name, unparsed) for item in value]
        converted = convert(value, self._model.types.get(name, "text"))
        if converted is None:
            unparsed[name] += 1
        return value if converted is None else converted
