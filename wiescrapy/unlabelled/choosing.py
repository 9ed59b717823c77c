"""From aligned records to the named columns of their table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from wiescrapy.page.tree import around
from wiescrapy.records.candidates import find_candidates
from wiescrapy.records.columns import Column, Source
from wiescrapy.records.features import compare, describe
from wiescrapy.records.markup import meanings_of_markup
from wiescrapy.records.template import Rows
from wiescrapy.unlabelled.concepts import head_of, price_role
from wiescrapy.unlabelled.division import divide
from wiescrapy.unlabelled.merging import merge
from wiescrapy.unlabelled.naming import as_name, name_columns
from wiescrapy.unlabelled.selection import is_cell, is_stray, rate, select

_ROWS_LOOKED_AT = 8


def divided_columns(rows: Rows) -> list[Column]:
    """Return every value of the records once, in page order."""
    candidates = find_candidates(rows)
    describe(candidates, rows)
    columns = _in_page_order(merge(divide(candidates, rows), len(rows.records)), rows)
    compare(columns)
    return columns


def find_columns(rows: Rows) -> list[Column]:
    """Return the rated columns, with the price, the link and the picture."""
    columns = divided_columns(rows)
    rate(columns)
    prices = [Column([s], s.read(rows)) for s in (Source(0, "price"), Source(0, "old_price"))]
    if rows.offers:
        prices[0].label = _label_of_price(rows)
        # What stands under the same label in other records, such as "Free", is their price.
        for other in [c for c in columns if c.label and price_role(c.label) == "price"]:
            if other.values.keys().isdisjoint(rows.offers) and not other.is_list:
                prices[0].sources += other.sources
                prices[0].values |= other.values
                columns.remove(other)
        columns = _in_page_order(columns + prices, rows)
    titles = (
        c
        for c in columns
        if c.slots and c.features["linked"] and not (c.features["typed"] or c.is_list)
    )
    title = max(titles, key=_as_a_title, default=None)
    for source in (Source(title.source.slot if title else 0, "link"), Source(0, "image")):
        values = source.read(rows)
        # A link or picture that all records share is a button or an icon.
        if len(set(map(str, values.values()))) >= min(2, len(rows.records)):
            columns.append(Column([source], values))
    return columns


def _as_a_title(column: Column) -> float:
    features = column.features
    likeness = column.worth * features["filled"] * features["distinct"]
    return likeness * (1 + bool(features["heading"]) + features.get("called_title", 0))


def choose(columns: list[Column], rows: Rows) -> dict[str, Column]:
    """Return the default table's columns by name."""
    whole_pages = rows.template.whole_pages
    special = {_name_of_special(c): c for c in columns if not c.slots}
    if whole_pages:
        special.pop("link", None)
    kept = select([c for c in columns if c.slots], rows, list(special.values()))
    prices = {name for name, column in special.items() if column.source.take.endswith("price")}
    names = name_columns(kept, prices | ({"currency"} if prices else set()))
    if whole_pages:
        names = {
            column: name for column, name in names.items() if not is_stray(column, name, names)
        }
    for name, column in special.items():
        names[column] = name if name not in names.values() else f"{name}_url"
    ordered = [column for column in columns if column in names]
    if not any(map(is_cell, kept)):
        ordered.sort(key=lambda column: names[column] != "title")
    return {names[column]: column for column in ordered}


def _name_of_special(column: Column) -> str:
    is_other = (
        column.label and not price_role(column.label) and head_of(column.label) in {"salary", "fee"}
    )
    return as_name(column.label) if is_other else column.source.take


def _label_of_price(rows: Rows) -> str:
    """Return what most records call their price, as "Rent" or "Salary"."""
    labels = Counter[str]()
    looked_at = list(rows.offers.items())[:_ROWS_LOOKED_AT]
    for row, offer in looked_at:
        page, start = rows.records[row].page, offer.price.start
        label = next((pair.label for pair in page.pairs if pair.start <= start < pair.end), "")
        said = meanings_of_markup(around(page.texts.nodes[start].element, 1))
        labels[label or ("salary" if "salary" in said else "")] += 1
    label, times = labels.most_common(1)[0]
    return label if 2 * times > len(looked_at) else ""


def _in_page_order(columns: list[Column], rows: Rows) -> list[Column]:
    """The body's columns keep the order of their slots; the others go in where they stand."""

    def starts(column: Column) -> dict[int, int]:
        if not column.slots:
            return {row: offer.price.start for row, offer in rows.offers.items()}
        return {row: part.start for row, part in rows.parts[column.source.slot].items()}

    placed = [(c, starts(c)) for c in columns if c.slots and c.slots[0] is rows.template.body]
    for column in (c for c in columns if not c.slots or c.slots[0] is not rows.template.body):
        own = starts(column)
        row = next(iter(own))
        after = (n for n in reversed(range(len(placed))) if placed[n][1].get(row, 1e9) <= own[row])
        placed.insert(next(after, -1) + 1, (column, own))
    return [column for column, _ in placed]


def late_columns(
    rows: Rows, known_slots: int, owned: Collection[int], wants_all: bool
) -> tuple[dict[int, list[Source]], list[Column]]:
    """Return new places of old columns, by one of their `owned` slots, and the new columns."""
    columns = divided_columns(rows)
    rate(columns)
    moved: dict[int, list[Source]] = {}
    old, new = [], []
    for column in columns:
        fresh = [source for source in column.sources if source.slot >= known_slots]
        home = next((source.slot for source in column.sources if source.slot in owned), None)
        if home is not None:
            moved[home] = fresh
            old.append(column)
        elif len(fresh) == len(column.sources) and not any(s.number in owned for s in column.slots):
            is_labelled = column.slots[0].number in rows.pairs
            if is_labelled or not rows.template.whole_pages:
                new.append(column)
    chosen = new if wants_all else select(old + new, rows, [])
    return moved, [column for column in chosen if column in new]
