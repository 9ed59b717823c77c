"""Which of a record's values go into its table: not buttons, page furniture or repetitions."""

from __future__ import annotations

import re
from collections import Counter

from wiescrapy.page import Element
from wiescrapy.records.columns import Column, Source, Value
from wiescrapy.records.models import MODELS
from wiescrapy.records.template import Rows
from wiescrapy.unlabelled.concepts import FAMILY_OF, head_of
from wiescrapy.values.lexicon import meanings_in, meanings_of
from wiescrapy.values.prices import PRICE

_LEAST_WORTH, _LEAST_WORTH_ON_A_PAGE = 0.03, 0.03
"""Of a column with no label."""
_LEAST_WORTH_IF_UNSEEN = 0.12
_LEAST_WORTH_LABELLED = 0.004
_LEAST_WORTH_IF_CONSTANT = 0.25
_LEAST_WORTH_IF_CONTAINED, _LEAST_WORTH_IF_NAMED = 0.5, 0.12
_LEAST_WORTH_IF_DULL, _LEAST_WORTH_IF_SAID = 0.1, 0.6
_DULL = re.compile(r"text|number|amount|subtitle|breadcrumb|\w+_\d+")
_NEAR_THE_HEADING = 40  # text nodes
_MOST_UNLABELLED = {False: 20, True: 14}
MOSTLY, _NEARLY_ALWAYS = 0.7, 0.85
_OF_THE_SITE = frozenset({"phone", "email", "place", "time", "website", "weekday", ""})
"""Families whose values, if they are the same on every page, are the site's own."""
_LEADS = {"by", "joining", "former", "regular", "current", "lowest", "tax", *FAMILY_OF}
_WORD = re.compile(r"\w+")


def rate(columns: list[Column]) -> None:
    for column, worth in zip(
        columns, MODELS["wanted"].predict([each.features for each in columns]), strict=True
    ):
        column.worth = worth


def select(columns: list[Column], rows: Rows, kept: list[Column]) -> list[Column]:
    """Return those of some rated columns that are to join the ones already `kept`."""
    whole_pages = rows.template.whole_pages
    blocks = _blocks_of_fields(columns, rows)
    # Of the columns that share a label, one is its value.
    main = {c.label: c for c in sorted(columns, key=lambda each: each.worth * len(each.values))}
    chosen, unlabelled = list(kept), 0
    for column in sorted(columns, key=lambda each: (not is_cell(each), -each.worth)):
        if is_cell(column):
            is_wanted = column.features.get("is_control", 0) < MOSTLY
        elif column.label and main[column.label] is column:
            is_wanted = _is_field(column, rows, blocks)
        else:
            is_wanted = unlabelled < _MOST_UNLABELLED[whole_pages] and _is_likely(column)
            is_wanted = is_wanted and not any(_repeats(column, other) for other in chosen)
            unlabelled += is_wanted
        if is_wanted:
            chosen.append(column)
    wanted = set(chosen)
    return [column for column in columns if column in wanted]


def is_cell(column: Column) -> bool:
    """Whether a column is a whole cell of a table with headers."""
    slots = column.slots
    is_whole = len(slots) > 1 and all(len(slot.children) < 2 for slot in slots[1:-1])
    return is_whole and bool(column.features.get("cell") and column.label)


def _blocks_of_fields(columns: list[Column], rows: Rows) -> set[Element]:
    """Return the blocks of labelled rows of which one is plainly a field of the page's subject."""
    return {
        rows.pairs[column.slots[0].number].block
        for column in columns
        if column.slots[0].number in rows.pairs
        and column.worth >= _LEAST_WORTH_ON_A_PAGE
        and not column.features["constant"]
    }


def _is_field(column: Column, rows: Rows, blocks: set[Element]) -> bool:
    """The site itself calls it a field, so it stays unless it is part of a form or of the frame."""
    features, pair = column.features, rows.pairs.get(column.slots[0].number)
    if features.get("is_control", 0) > MOSTLY or features["control"] or features["label_control"]:
        return False
    if not rows.template.whole_pages or (pair is not None and pair.block in blocks):
        return True
    if features["constant"]:
        is_known = FAMILY_OF.get(head_of(column.label), "") not in _OF_THE_SITE
        return is_known and pair is not None and pair.is_marked and not features["unseen"]
    return column.worth >= _LEAST_WORTH_LABELLED


def _is_likely(column: Column) -> bool:
    features = column.features
    if features.get("is_control", 0) > MOSTLY:
        return False
    if features["button"] and features["words"] > 2 and not features["typed"]:
        return False
    text = column.sample(1)[0]
    if features["constant"] and features["words"] < 5 and "control" in meanings_in(text):
        return False
    if _leads_to_a_name(column):
        return False
    # A sentence for screen readers says again what the record shows.
    if features["unseen"] > MOSTLY and features["words"] > 5 and PRICE.search(text):
        return False
    if features["whole_page"]:
        is_near = 0 < features["from_heading"] < _NEAR_THE_HEADING and not features["unseen"]
        if features["boilerplate"] or features["header_cell"]:
            return False
        # With no other page to compare, the template's own words cannot be told from values.
        least = _LEAST_WORTH_IF_CONSTANT if features["rows"] == 1 else _LEAST_WORTH_ON_A_PAGE
        return column.worth >= least or bool(is_near and features.get("is_stock"))
    if features["group_heading"] or features.get("is_stock"):
        return True
    is_shown = not (features["unseen"] > MOSTLY or features["control"])
    if features["constant"]:
        # A badge tells by being there, and a field may be the same throughout one page.
        tells = features["filled"] < MOSTLY or features["own_known"] or features["unit_known"]
        is_word = is_shown and tells and not _only_leads(column)
        return column.worth >= (_LEAST_WORTH if is_word else _LEAST_WORTH_IF_CONSTANT)
    is_steady = is_shown and features["filled"] > 0.3 and features["twins"] < 4
    return is_steady or column.worth >= (_LEAST_WORTH if is_shown else _LEAST_WORTH_IF_UNSEEN)


def is_plain_text(column: Column) -> bool:
    """Whether a column is a slot's whole text, which is shown and is no button or leading word."""
    features = column.features
    if not column.slots or column.sources != [Source(column.source.slot)]:
        return False
    is_control = features["control"] or features["button"] or features.get("is_control", 0) > 0
    leads = _only_leads(column) or _leads_to_a_name(column)
    return not (is_control or features["unseen"] > MOSTLY or leads)


def _leads_to_a_name(column: Column) -> bool:
    """As "Started by" and "Last reply by" do."""
    return all(len(each) < 20 and "by" in meanings_of(each.split()[-1]) for each in column.sample())


def _only_leads(column: Column) -> bool:
    """Whether a constant text is a word such as "by" or "reviews", which belongs to a value."""
    return not meanings_of(column.sample(1)[0]).isdisjoint(_LEADS)


def _repeats(column: Column, other: Column) -> bool:
    """Whether a column adds nothing to a likelier one, or holds it with little more."""
    inside, around = containment(column.values, other.values)
    is_in_head = column.features.get("in_head") and other.features.get("in_title", 0) >= MOSTLY
    if is_in_head or (inside >= _NEARLY_ALWAYS and around >= MOSTLY):
        return True
    is_short = other.features.get("length", 0) < column.features["length"] / 3
    is_wrapper = around >= _NEARLY_ALWAYS and not is_short and bool(other.slots)
    is_part = inside >= _NEARLY_ALWAYS and (
        column.features["length"] > 3 or not column.features["digits"]
    )
    is_part = is_part and not (
        column.features["own_known"] and column.worth >= _LEAST_WORTH_IF_NAMED
    )
    return (is_part or is_wrapper) and column.worth < _LEAST_WORTH_IF_CONTAINED


def is_stray(column: Column, name: str, names: dict[Column, str]) -> bool:
    """Whether a text of a whole page is nothing that can be named, and unlikely or said already."""
    if column.label or not _DULL.fullmatch(name):
        return False
    namesake = next((other for other in names if names[other] == name.rpartition("_")[0]), None)
    if namesake and containment(column.values, namesake.values)[0] >= MOSTLY:
        return True
    others = (other for other in names if other is not column and other.worth > column.worth)
    is_said = any(max(containment(column.values, other.values)) >= MOSTLY for other in others)
    return column.worth < (_LEAST_WORTH_IF_SAID if is_said else _LEAST_WORTH_IF_DULL)


def containment(first: dict[int, Value], second: dict[int, Value]) -> tuple[float, float]:
    """Return the share of each column's values whose words all stand in the other's."""
    rows = list(first.keys() & second.keys())[:24]
    pairs = [(_words(first[row]), _words(second[row])) for row in rows]
    if not rows:
        return 0, 0
    shared = len(first.keys() & second.keys()) / len(rows)
    inside = shared * sum([bool(one) and one <= other for one, other in pairs])
    around = shared * sum([bool(other) and other <= one for one, other in pairs])
    return inside / len(first), around / len(second)


def _words(value: Value) -> Counter[str]:
    text = value if isinstance(value, str) else " ".join(value)
    # The last word of a text that is cut short may be half of one.
    words = _WORD.findall(text.casefold())
    return Counter(words[:-1] if len(words) > 3 and text.endswith(("…", "...")) else words)
