"""Each model's examples from one site. A model's features come from the held-out earlier ones."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from benchmarks.unlabelled_sites import Site, use_fold
from training.unlabelled.fitting import Row
from training.unlabelled.labels import (
    Agreement,
    agreement,
    amount_in,
    list_qualities,
    matched_records,
)
from wiescrapy.records.candidates import find_candidates
from wiescrapy.records.features import describe
from wiescrapy.records.groups import Survey
from wiescrapy.records.lists import Locator
from wiescrapy.records.parts import Part
from wiescrapy.records.prices import former_candidates, price_candidates
from wiescrapy.records.template import Rows, Template
from wiescrapy.unlabelled.choosing import divided_columns
from wiescrapy.unlabelled.concepts import FAMILY_OF, head_of, price_role
from wiescrapy.unlabelled.division import divide
from wiescrapy.unlabelled.kinds import template_features
from wiescrapy.unlabelled.matching import pair_features
from wiescrapy.unlabelled.merging import merge_candidates
from wiescrapy.unlabelled.offers import sku_candidates
from wiescrapy.unlabelled.selection import rate

RIGHT = 0.6
"""The precision at which a column is a true field."""
ABSENT_NAMES = (
    *("author", "date", "description", "category", "rating", "location", "brand"),
    *("phone", "isbn", "wingspan", "year", "discount", "review_count", "color", "weight"),
)
NOTHING_FOR_SALE = ("job", "movie", "nbaplayer", "news", "university")
"""The topics of sites none of whose amounts is a price."""
WRONG_COLUMNS_A_SITE = 60

Examples = Iterator[tuple[str, Row]]


class View(NamedTuple):
    """Some pages of a site, as one kind."""

    site: Site
    kind: str
    pages: int
    weight: float = 1.0

    @property
    def lines(self) -> list[dict]:
        return self.site.truth[: self.pages]

    def row(
        self, features: dict[str, float], target: float, weight: float = 1, choice: object = ""
    ) -> Row:
        among = f"{self.site.name} {self.kind} {self.pages} {choice}"
        return Row(self.site.fold, features, target, weight * self.weight, among)

    def records(self) -> tuple[list[Part], dict[int, dict]]:
        """Return the records as parts, and the truth of each by its number."""
        use_fold(self.site.fold)
        parts, truths = [], {}
        for line in self.lines:
            page = self.site.page(line)
            if self.kind != "list":
                truths[len(parts)] = line["records"][0] if line["records"] else {}
                parts.append(Part.of(page, page.root))
            elif candidates := Survey(page).candidates():
                qualities = list_qualities(page, line, candidates)
                best = candidates[qualities.index(max(qualities))]
                matched = matched_records(page, line, best) if max(qualities) > 0.4 else {}
                truths |= {len(parts) + n: record for n, (record, _) in matched.items()}
                parts += Locator.of(best).parts(page, best.items)[-len(best.items) :] * bool(
                    matched
                )
        return parts, truths

    def aligned(self) -> tuple[Rows, dict[int, dict]]:
        parts, truths = self.records()
        return Rows(Template(self.kind != "list"), parts), truths


def lists(view: View) -> Examples:
    for line in view.lines:
        page = view.site.page(line)
        candidates = Survey(page).candidates()
        qualities = list_qualities(page, line, candidates)
        if max(qualities, default=0) >= 0.6:
            for candidate, quality in zip(candidates, qualities, strict=True):
                target = (quality / max(qualities)) ** 6
                yield (
                    "lists",
                    view.row(candidate.features, target, len(view.lines) ** -0.5, line.get("page")),
                )


def offers(view: View) -> Examples:
    parts, truths = view.records()
    fields = {field for truth in truths.values() for field in truth}
    is_priceless = view.kind == "article" or view.site.name.startswith(NOTHING_FOR_SALE)
    for row, truth in list(truths.items())[:40]:
        weight = 3 * min(len(truths), 40) ** -0.7
        accepted = view.lines[row].get("accept") if view.kind != "list" else None
        prices = {amount_in(truth.get("price"))}
        if accepted is not None:
            prices = set(map(float, accepted.get("price", [])))
            for code, features in sku_candidates(parts[row].page):
                yield "sku", view.row(features, code in accepted.get("sku", []), weight / 3, row)
        others = {amount_in(truth[name]) for name in truth if name == "salary"}
        candidates = price_candidates(parts[row], view.kind != "list")
        for mention, features in candidates:
            # A site whose price is not labelled may still have one.
            if (
                "price" in fields
                or accepted is not None
                or is_priceless
                or mention.amount in others
            ):
                model = "item_price" if view.kind == "list" else "page_price"
                share = 1 if view.kind == "list" else 1 / 3
                yield model, view.row(features, mention.amount in prices, weight * share, row)
        price = next((each for each, _ in candidates if each.amount in prices), None)
        for mention, features in former_candidates(candidates, price) if price else ():
            if "old_price" in fields or not features["seems_former"]:
                is_former = mention.amount == amount_in(truth.get("old_price"))
                share = 1 if "old_price" in fields else 0.3
                yield "old_price", view.row(features, is_former, weight * share)


def whole(view: View) -> Examples:
    """A reading is wrong if another of its slot, or one inside it, is a true field."""
    rows, truths = view.aligned()
    candidates = find_candidates(rows)
    describe(candidates, rows)
    agreements = {c: agreement(c, truths) for readings in candidates.values() for c in readings}
    # A value also stands where it is no field, as a title does in a breadcrumb; and a slot that
    # few records have agrees by chance. So only a field's fullest columns count.
    fullest = Counter[str]()
    for each in agreements.values():
        fullest[each.field] = max(fullest[each.field], each.recall)
    for column, each in agreements.items():
        is_copy = (
            column.features["unseen"]
            or column.features.get("in_head")
            or column.features["twins"] > 2
        )
        if each.recall < (0.4 if not is_copy else 1) * fullest[each.field]:
            agreements[column] = Agreement()
    best = {slot: max(agreements[c].precision for c in each) for slot, each in candidates.items()}

    def visit(slot) -> Examples:
        own, inner = best.get(slot, 0), max(best.get(s, 0) for s in slot.walk())
        if inner < RIGHT:
            return
        # Of a slot and its child that are both right, the one with more of the field counts.
        below = [c for s in list(slot.walk())[1:] for c in candidates.get(s, ())]
        inside = max((sum(agreements[c][1:]) for c in below), default=0)
        readings = [c for c in candidates.get(slot, ()) if c.covers]
        top = max((sum(agreements[c][1:]) for c in readings), default=0)
        right = [c for c in readings if own >= RIGHT and sum(agreements[c][1:]) == top >= inside]
        weight = min(1, len(rows.parts[slot.number]) / min(3, len(rows.records)))
        for column in readings:
            yield (
                "whole",
                view.row(column.features, column in right, weight * (1 + (column in right))),
            )
        for child in slot.children:
            if not (right and child in right[0].covers):
                yield from visit(child)

    for root in rows.template.roots:
        yield from visit(root)


def same(view: View) -> Examples:
    rows, truths = view.aligned()
    candidates = find_candidates(rows)
    describe(candidates, rows)
    columns = divide(candidates, rows)
    agreements = {column: agreement(column, truths) for column in columns}
    fields = {c: each.field for c, each in agreements.items() if each.precision >= RIGHT}
    pairs = [
        (features, fields.get(one) == fields.get(other))
        for one, other, features in merge_candidates(columns, len(rows.records))
        if one in fields or other in fields
    ]
    for features, is_same in pairs:
        yield "same", view.row(features, is_same, min(1, (20 / len(pairs)) ** 0.5))


def _rated(view: View):
    rows, truths = view.aligned()
    columns = divided_columns(rows)
    agreements = {column: agreement(column, truths) for column in columns}
    fields = {
        column: each.field
        for column, each in agreements.items()
        if each.precision >= RIGHT and each.recall >= 0.3
    }
    return columns, fields, agreements


def wanted(view: View) -> Examples:
    columns, fields, _ = _rated(view)
    # Of a long page's many wrong columns a sample is enough, at a greater weight.
    stride = 1 + len(columns) // (3 * WRONG_COLUMNS_A_SITE)
    for number, column in enumerate(columns if fields else ()):
        if column in fields or number % stride == 0:
            is_field = column in fields
            yield "wanted", view.row(column.features, is_field, 1 if is_field else stride)


def names(view: View) -> Examples:
    columns, fields, agreements = _rated(view)
    rate(columns)
    likeliest = sorted(columns, key=lambda each: -each.worth)[:250]
    columns = [column for column in columns if column in likeliest]
    present = [name for name in view.site.fields if not price_role(name)]
    families = {FAMILY_OF.get(head_of(name), "") for name in present}
    # A name that the site lacks teaches the model to leave it out.
    absent = [name for name in ABSENT_NAMES if FAMILY_OF.get(head_of(name), "") not in families]
    stride = 1 + 4 * len(columns) // WRONG_COLUMNS_A_SITE
    for name in present + absent if fields else ():
        for column, features in zip(columns, pair_features(name, columns), strict=True):
            is_plain = column not in fields and column.worth < 0.1 and not features["said"]
            step = (stride if is_plain else 1) * (
                1 if name in present or features["evidence"] else 3
            )
            if crc32(f"{name}{column.source}".encode()) % step:
                continue
            weight = step**0.5
            if name in absent:
                # Only some fields are labelled, so a column that says it is one may well be.
                is_open = column not in fields
                if is_open and (features["said"] or features["looks_right"] > 0.5):
                    continue
                weight *= 0.15 if is_open else 0.4
            found = agreements[column]
            target = min(1, found.precision / 0.9) * (found.field == name and found.recall > 0.2)
            yield "names", view.row(features, target, weight, name)


def kinds(view: View) -> Examples:
    for line in view.lines:
        fold, page = view.site.fold_of(line), view.site.page(line)
        use_fold(fold)
        kind, features = line.get("kind", view.kind), template_features([Survey(page)])[0]
        yield "is_list", Row(fold, features, kind == "list", view.weight)
        if kind != "list":
            yield "is_article", Row(fold, features, kind == "article", view.weight)
    if view.kind in {"list", "detail"} and len(view.site.truth) > 1:
        surveys = [Survey(view.site.page(line)) for line in view.site.truth[:4]]
        for features in template_features(surveys)[:3]:
            yield "is_list", view.row(features, view.kind == "list", 1 + (view.kind == "detail"))
    if view.kind == "list" and view.site.fields:
        # The data has few sites' categories, whose headings vary as those of detail pages do.
        varying = {"headings_vary": 1, "headings_vary_in_title": 1, "others_vary": 0.1}
        yield "is_list", view.row(features | varying, 1, 0.2)
