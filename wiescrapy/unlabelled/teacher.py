"""Looks at some pages of a template, chooses what to read from them, and says so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.page.labels import is_label, split_label
from wiescrapy.records import Record, own_fields
from wiescrapy.teaching.teacher import Teacher
from wiescrapy.unlabelled import kinds
from wiescrapy.unlabelled.candidates import Candidate, Survey
from wiescrapy.unlabelled.lists import LEAST_SCORE, Locator, offered_lists
from wiescrapy.unlabelled.offers import buy_buttons
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.readers import (
    FORMAT,
    Plan,
    UnlabelledReader,
    keys_for,
    marked_records,
    with_columns,
)
from wiescrapy.unlabelled.schema import schema_records
from wiescrapy.unlabelled.table import Table
from wiescrapy.unlabelled.values import kinds_of

KINDS = ("auto", *kinds.KINDS)

_PAGES_SURVEYED = 4
_MOST_PAGES_COMPARED = 12
_MOST_FIELDS_OF_A_FORM = 30
_SHORTEST_ARTICLE = 200
_SHOWN_CHARACTERS = 50


class Option(NamedTuple):
    kind: str
    summary: str
    candidate: Candidate | None = None


@dataclass
class UnlabelledTeacher(Teacher):
    """`choice` picks by its number one of the options that a reader's description lists.

    Without `lists`, each page gives one record, as a record's own page does.
    """

    kind: str = "auto"
    fields: Sequence[str] | None = None
    choice: int | None = None
    lists: bool = True

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"{self.kind!r} is no kind of record. Choose from {', '.join(KINDS)}.")
        names = (
            self.fields.replace(",", " ").split() if isinstance(self.fields, str) else self.fields
        )
        if any(not isinstance(name, str) or name[:1] in {"", "_"} for name in names or ()):
            raise InputError("each of fields must be a name that does not begin with _.")
        if self.choice is not None and self.choice < 1:
            raise InputError("choice counts from 1.")
        self.fields = list(dict.fromkeys(names or ()))
        # Detail pages are told by comparing them. Other kinds need one page only.
        self.least_pages = 1 if self.lists and self.kind in {"list", "schema", "article"} else 2

    def restore(self, data: Any) -> UnlabelledReader:
        plan = msgspec.convert(data, Plan)
        if plan.format != FORMAT:
            raise ValueError(plan.format)
        return UnlabelledReader(plan)

    def fit(self, pages: Sequence[Page], known: Sequence[Any] = ()) -> UnlabelledReader:
        surveys = [Survey(page) for page in pages]
        if self.lists and self.kind in {"auto", "list"}:
            # The same list in another design of page keeps its columns.
            for reader in known:
                locator = reader.plan.locator
                if locator and locator.find(surveys[0], in_place=self.kind == "auto"):
                    return UnlabelledReader(reader.plan)
        options = self.options(surveys[:_PAGES_SURVEYED])
        if self.choice and self.choice > len(options):
            plan = Plan(FORMAT, "none", [f"there is no choice {self.choice} on this page."])
            plan.description += _listed(options, None)
            return UnlabelledReader(plan)
        for option in options[self.choice - 1 : self.choice] if self.choice else options:
            plan = Plan(FORMAT, option.kind, fields=list(self.fields or ()))
            records = self._fit_option(plan, option, surveys)
            if any(records):
                first = next(filter(None, records))[0]
                plan.description[:0] = [f"{option.summary}, with {_named(plan, first)}."]
                plan.description += _listed(options, option)
                return UnlabelledReader(plan, dict(zip(pages, records, strict=False)))
        return UnlabelledReader(Plan(FORMAT, "none", [self._why_nothing(options)]))

    def options(self, surveys: list[Survey]) -> list[Option]:
        """Return what some pages offer, the likeliest first."""
        page = surveys[0].page
        found: dict[str, list[Option]] = {kind: [] for kind in kinds.KINDS}
        offered = offered_lists(surveys) if self.kind in {"auto", "list"} else []
        if self.lists:
            # A user who asks for a list knows that there is one.
            least = (
                LEAST_SCORE
                if self.kind == "auto"
                else min(LEAST_SCORE, offered[0][0] if offered else 0)
            )
            found["list"] = [
                Option("list", _summary(candidate), candidate)
                for score, candidate in offered
                if score >= least and (self.kind == "list" or not _is_form(candidate))
            ]
        if self.kind != "auto":
            return (
                found["list"] if self.kind == "list" else [Option(self.kind, _SUMMARIES[self.kind])]
            )
        if page.json is not None and found["list"]:
            return found["list"]
        things = schema_records(page, main_only=True)
        if things and things[0]["_type"] not in _NO_SUBJECTS:
            found["schema"] = [Option("schema", f"the page's {things[0]['_type']}")]
        if max(kinds.prose_length(each.page) for each in surveys) >= _SHORTEST_ARTICLE:
            found["article"] = [Option("article", _SUMMARIES["article"])]
        found["detail"] = [Option("detail", _SUMMARIES["detail"])]
        rates = kinds.rate_kinds([kinds.kind_features(each.page, each.best) for each in surveys])
        # A page that is like a product's, but marks up nothing, is still about one thing.
        rates["detail"] += 0 if found["schema"] else rates["schema"]
        # One that is for sale or for cooking is that thing, whatever prose surrounds it.
        subject = things[0]["_type"] if things else ""
        if subject == "Recipe" or (subject == "Product" and buy_buttons(page)):
            rates["schema"] += rates["detail"] + rates["article"]
        order = sorted(kinds.KINDS, key=lambda kind: -rates[kind])
        firsts = [option for kind in order for option in found[kind][:1]]
        return firsts + found["list"][1:]

    def _fit_option(self, plan: Plan, option: Option, surveys: list[Survey]) -> list[list[Record]]:
        """Complete the plan, and return the records of the first pages or of all."""
        if option.candidate:
            plan.locator = locator = Locator.of(option.candidate)
            groups = [
                locator.parts(
                    s.page,
                    option.candidate.items if option.candidate.page is s.page else locator.find(s),
                )
                for s in surveys
            ]
            parts = [part for group in groups for part in group]
            plan.table, records = Table.fit(parts, False, plan.fields)
            rows = iter(records)
            return [list(filter(None, [next(rows) for _ in group])) for group in groups]
        pages = [each.page for each in surveys[:_MOST_PAGES_COMPARED]]
        if option.kind == "detail":
            records = self._compare(plan, pages)
            if len(pages) == 1 and not plan.fields and not _shows_values(pages[0]):
                return []
            return [[record] if record else [] for record in records]
        plan.main_only = self.kind == "auto" or not self.lists or bool(plan.fields)
        marked = [marked_records(page, plan) for page in pages[:_PAGES_SURVEYED]]
        first = next(filter(None, marked), [{}])[0]
        keys = keys_for(plan.fields, first)
        plan.description = [f"{name} is its {key}." for name, key in keys.items()]
        unmarked = option.kind == "schema" and not (
            pages[0].data.json_ld or pages[0].data.microdata
        )
        lacks = len(keys) < len(plan.fields) if plan.fields else unmarked and len(pages) > 1
        extras = self._compare(plan, pages) if lacks and self.kind == "auto" else [{}] * len(pages)
        return [
            [with_columns(record, {} if n else extra, plan.fields) for n, record in enumerate(each)]
            for each, extra in zip(marked, extras, strict=False)
        ]

    @staticmethod
    def _compare(plan: Plan, pages: list[Page]) -> list[Record]:
        # Copies of a page would leave nothing that varies.
        distinct = {tuple(page.texts.strings): page for page in pages if page.texts.strings}
        if not distinct:
            return [{} for _ in pages]
        roots = [Part.of(page, page.root) for page in distinct.values()]
        plan.table, records = Table.fit(roots, True, plan.fields)
        by_text = dict(zip(distinct, records, strict=True))
        return [dict(by_text.get(tuple(page.texts.strings), {})) for page in pages]

    def _why_nothing(self, options: list[Option]) -> str:
        if options and self.fields:
            names = ", ".join(self.fields)
            return f"no records: no column looks like {names}. Leave out fields to see them all."
        wanted = {
            "auto": "list, schema.org data, article or labelled values",
            "list": "repeated records or table",
            "schema": "JSON-LD, microdata or Open Graph",
            "article": "main text",
            "detail": "values that vary or are labelled",
        }
        return f"no records: the page has no {wanted[self.kind]}."


_SUMMARIES = {
    "schema": "the page's schema.org things",
    "article": "the page's article",
    "detail": "the page's own values, one record a page",
}
_NO_SUBJECTS = frozenset({"WebPage", "WebSite", "BreadcrumbList", "Organization", "ListItem"})


def _is_form(candidate: Candidate) -> bool:
    """Whether each item is a label and its value: the fields of one record, and not records."""
    texts, items = candidate.page.texts, candidate.items
    labels = {
        texts.strings[item.start]
        for item in items
        if is_label(texts.nodes[item.start])
        and (len(item.elements) > 1 or len(item.elements[0]) < 3)
    }
    return len(labels) > 0.8 * len(items) and len(items) < _MOST_FIELDS_OF_A_FORM


def _shows_values(page: Page) -> bool:
    """Whether a page, with no other to compare it with, plainly has a price or labelled values."""
    texts, labelled = page.texts, 0
    for node, text in zip(texts.nodes, texts.strings, strict=True):
        if page.regions[node.element] == "content":
            labelled += is_label(node) or bool(split_label(text)[0])
            if labelled > 1 or "price" in kinds_of(text):
                return True
    return False


def _summary(candidate: Candidate) -> str:
    first = candidate.items[0]
    text = candidate.page.texts.join(first.start, first.end)
    return f"a list of {len(candidate.items)} that begins {_shown(text)}"


def _shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…")


def _named(plan: Plan, record: Record) -> str:
    """Return the columns' names, and add to the description what each of `fields` got."""
    names = (
        plan.table.order if plan.table and plan.kind in {"list", "detail"} else own_fields(record)
    )
    said = {line.partition(" is ")[0] for line in plan.description}
    for name in plan.fields:
        if name not in names:
            plan.description.append(f"{name} is left out: no column looks like it.")
        elif name not in said and plan.table:
            example = f", as in {_shown(record[name])}" if name in record else ""
            plan.description.append(f"{name} is {plan.table.origins.get(name, 'found')}{example}.")
    return ", ".join(names)


def _listed(options: list[Option], chosen: Option | None) -> list[str]:
    return [
        f"also seen, as choice={number}: {option.summary}."
        for number, option in enumerate(options, 1)
        if option is not chosen
    ]
