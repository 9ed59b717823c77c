"""Names for columns: after their headers and labels, their content, or their markup."""

from __future__ import annotations

import re
from itertools import chain, count, islice

from wiescrapy.unlabelled.columns import Column
from wiescrapy.unlabelled.concepts import concept_of
from wiescrapy.unlabelled.fields import assign
from wiescrapy.unlabelled.values import words_of

_COMMON_NAMES = ("title", "price", "old_price", "date", "author", "description", "rating")
_SURE = 0.4
_SHORTEST_DESCRIPTION = 60
_NEEDED_KINDS = {"price": "price", "date": "date"}
_NAMED_KINDS = ("price", "date", "age", "year", "percent", "phone", "url", "email", "address")
_ENDINGS = {"affixes": "value", "split": "list", "each": "list", "title": "full", "label": "value"}
_NOT_IN_A_NAME = re.compile(r"[\W_]+")
_PLAIN_NAME = re.compile(r"[a-z]+(?:[-_]+[a-z]+)*")
_PRONOUNCEABLE = re.compile(r"[^aeiouy]{0,3}(?:[aeiouy]++[^aeiouy]{0,3}+)+")
# Words in class names that say how a thing looks or is built, not what it is.
_STYLING = frozenset(
    """text item items card inner outer wrap wrapper container content block link list info meta
    value values data field cell small large bold left right center bottom flex grid font color
    primary secondary muted span body main line clamp inline hidden base normal medium product
    result results search post entry default dark light gray grey black white truncate nowrap
    relative absolute full none auto leading tracking semibold label group align view image
    column pull float badge button icon section element component module style styled typography
    kind user between justify start width size weight overflow""".split()  # noqa: SIM905
)


def name_columns(columns: list[Column], taken: set[str]) -> dict[Column, str]:
    """Return a name for each column that is none of `taken`."""
    labels = {_from_label(column) for column in columns}
    wanted = [name for name in _COMMON_NAMES if name not in labels | taken]
    free = [each for each in columns if not each.label and each.source.take != "title"]
    names = {column: name for name, column in assign(wanted, free, _SURE, _bears_out).items()}
    if "old_price" in names.values() and "price" not in {*names.values(), *labels, *taken}:
        names = {column: name.removeprefix("old_") for column, name in names.items()}
    if "title" in wanted and "title" not in names.values():
        headings = (c for c in free if c.features["heading"] and c.features["distinct"] > 0.7)
        names |= dict.fromkeys(islice((c for c in headings if c not in names), 1), "title")
    taken = {*taken, *names.values()}
    stems = {column.source.slot: name for column, name in names.items()}
    for column in sorted(columns, key=_precedence):
        if column not in names:
            source = column.source
            stem = _from_label(column) or (not source.kind and stems.get(source.slot)) or ""
            if source.take == "title":
                shown = (n for c, n in names.items() if c.part.start == column.part.start)
                stem = next(shown, stem)
            stem = stem or _from_markup(column) or _from_values(column)
            stems.setdefault(source.slot, stem)
            form = source.cut or source.take
            endings = [] if form == "text" else [f"{stem}_{_ENDINGS.get(form, form)}"]
            numbered = (f"{stem}_{number}" for number in count(2))
            names[column] = next(n for n in chain([stem], endings, numbered) if n not in taken)
            taken.add(names[column])
    return names


def _precedence(column: Column) -> tuple[bool, bool, int]:
    """A plain name goes to the value itself, not to a piece of it or to its labelled line."""
    is_piece = column.source.cut not in {"", "label"} or column.source.take == "title"
    return bool(column.features["holds_label"]), is_piece, column.number


def _bears_out(column: Column, name: str) -> bool:
    """A page need not have any of the common fields, so a likely column is not enough."""
    features = column.features
    if name == "title" and features["holds_constant"]:
        return False
    if name == "title" and (features["filled"] < 0.8 or column.sample(1)[0][0] in "/|,-"):
        return False
    if name == "title" and (features["heading"] or features["bold"] or not features["offset"]):
        return True
    if name == "old_price":
        return bool(features["former"] and features["digits"])
    if any(concept_of(word) == name for word in column.near_words):
        return True
    if name == "title":
        return bool(features["linked"] or features["holds_link"]) and features["distinct"] > 0.7
    if name == "description":
        return features["length"] > _SHORTEST_DESCRIPTION
    if name == "author":
        return column.lead.lower() == "by"
    return name in _NEEDED_KINDS and features.get(f"is_{_NEEDED_KINDS[name]}", 0) > 0.5


def _from_label(column: Column) -> str:
    return _NOT_IN_A_NAME.sub("_", column.label.lower()).strip("_")


def _from_markup(column: Column) -> str:
    part = column.part
    holder = part.page.texts.nodes[part.start].element
    inner = holder if part.end - part.start == 1 else part.element
    for element in (inner, *islice(inner.iterancestors(), 2)):
        start, end = part.page.texts.spans[element]
        if end - start > part.end - part.start + 1:
            break
        names = [element.get(each, "") for each in ("itemprop", "data-testid")]
        classes = element.get("class", "").split()
        for name in (*names, *reversed(classes)):
            words = [word for word in words_of(name) if len(word) > 3 and word not in _STYLING]
            # Generated names seldom are words, and frameworks give an element many.
            is_chosen = (len(classes) < 2 or name in names) and _PLAIN_NAME.fullmatch(name)
            for word in reversed(words):
                if concept_of(word) or (is_chosen and _PRONOUNCEABLE.fullmatch(word)):
                    return word
    return ""


def _from_values(column: Column) -> str:
    features = column.features
    for kind in _NAMED_KINDS:
        if features.get(f"is_{kind}", 0) > 0.7:
            return kind
    if features["length"] > _SHORTEST_DESCRIPTION and features["sentence"] > 0.5:
        return "description"
    if features["counts_up"]:
        return "rank"
    is_number = features["digits"] > 0.5
    units = words_of(" ".join((*column.source.marks, column.trail))) if is_number else ()
    return "_".join(units) if 0 < len(units) < 3 else "number" if is_number else "text"
