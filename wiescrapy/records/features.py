"""What the page says of each candidate column: its label, its markup and its values' looks."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import fmean
from typing import Any

from wiescrapy.page import Element, Page, collapse
from wiescrapy.page.labels import LONGEST_LABEL, tidy_label
from wiescrapy.page.tree import around
from wiescrapy.page.visibility import is_struck
from wiescrapy.records.alignment import Slot
from wiescrapy.records.candidates import Candidates
from wiescrapy.records.columns import Column
from wiescrapy.records.markup import heading_at, meanings_of_markup, names_of
from wiescrapy.records.parts import AT_BRACKET, AT_DATE, PIECE, STRONG_SEPARATORS, TEXT, Part
from wiescrapy.records.template import HEADING, LABELLED, Rows
from wiescrapy.values.lexicon import meanings_in, meanings_of, terms_of, words_of
from wiescrapy.values.looks import looks_of
from wiescrapy.values.numbers import NUMBER
from wiescrapy.values.shapes import shape_of_text

Features = dict[str, float]

_CONTROLS = frozenset({"button", "option", "select", "label", "summary"})
_CONTROL_NAME = re.compile(r"btn|button|tooltip|share|cta\b|dropdown|modal|popup|swatch", re.I)
_MAIN_MEANINGS = ("title", "description", "author", "date", "price", "rating", "tags", "category")
_TYPED = frozenset(
    {"date", "age", "integer", "rating", "price", "percent", "count", "measure", "day"}
)
_ICON_NAMES = ("class", "alt", "title", "aria-label", "href", "xlink:href", "data-icon")
_RANKED = ("long", "is_date", "is_integer", "heading", "linked", "is_person", "is_rating")
_SEPARATOR_KINDS = {AT_DATE: "date", AT_BRACKET: "bracket", ", ": "comma", "、": "comma"}
_MARKS = dict.fromkeys(",、;|/·•", "comma") | dict.fromkeys("-–—~", "dash")
_DEEPEST_PROPERTY = 4


def describe(candidates: Candidates, rows: Rows) -> None:
    """Fill in each column's label, words and features."""
    pages = [record.page for record in rows.records[:6]] if rows.template.whole_pages else []
    properties = {page: _properties(page) for page in pages}
    briefs: dict[Slot, Features] = {}
    for readings in candidates.values():
        first = readings[0]
        setting = _setting(first, rows)
        for column in readings:
            _read_surroundings(column)
            column.features = setting | _looks(column, rows) | _makeup(column, rows, briefs)
            column.features |= _wording(column)
            if pages:
                column.features |= _against_head(column, properties)


def _own_elements(part: Part) -> tuple[list[Element], list[Element]]:
    """Return the elements that hold just a part's text, and the nearest ones round those."""
    texts = part.page.texts
    near = around(texts.holder(part.start, part.end), 7)
    own = [each for each in near if texts.spans[each] == (part.start, part.end)]
    return own, near[len(own) :][:3]


def _read_surroundings(column: Column) -> None:
    parts, source = column.parts, column.source
    part, texts = parts[0], parts[0].page.texts
    own, near = _own_elements(part)
    if part.tag == PIECE:
        own, near = [], own[:2] + near[:1]
    inner = [c.element for c in part.children()[:2] if c.tag[0] != "#"] if column.is_list else []
    keys = (slot.key.partition("#")[0] for slot in reversed(column.slots))
    column.label = next(filter(None, keys), "")
    before, after = zip(*(_neighbours(each) for each in parts), strict=True)
    short = [set(terms_of(text)) for text in column.sample() if len(text) < LONGEST_LABEL]
    shared = Counter([term for each in short for term in each if not term.isdigit()])
    link = next((e for e in (*inner, *own, *near[:1]) if e.tag == "a"), None)
    described = (e.get(name, "") for e in own[:2] + near[:1] for name in ("title", "aria-label"))
    column.words = {
        "own": " ".join([name for each in (*own, *inner) for name in names_of(each)]),
        "near": " ".join([name for each in near[:2] for name in names_of(each)]),
        "lead": source.prefix.strip() or _usual(before),
        "trail": _usual(after),
        "value": " ".join([t for t, n in shared.items() if 2 * n > len(column.sample())]),
        "icon": " ".join([*_icons(part, own, near), *(t for t in described if len(t) < 30)]),
        "href": "" if link is None else " ".join(link.get("href", "").split("/")[-4:-1])[-60:],
    }
    if column.words["lead"] and part.tag != PIECE and near:
        start, end = texts.spans[near[0]]
        column.words["opener"] = column.words["lead"] * (
            start == part.start - 1 and end == part.end
        )


def _neighbours(part: Part) -> tuple[str, str]:
    """Return the texts before and after a part."""
    strings = part.page.texts.strings
    before = strings[part.start - 1] if part.start and part.start - 1 not in part.taken else ""
    after = "" if part.end in part.taken else "".join(strings[part.end : part.end + 1])
    if part.tag == PIECE:
        head, _, tail = strings[part.start].partition(part.text)
        return head.strip(" |·•") or before, tail.strip(" |·•") or after
    return before, after


def _usual(texts: Sequence[str]) -> str:
    """Return the short text that most records have, allowing for its plural."""
    by_terms = {terms_of(text): text for text in texts if len(text) <= LONGEST_LABEL}
    counts = Counter([terms_of(text) for text in texts if len(text) <= LONGEST_LABEL])
    for terms, times in counts.most_common(1):
        is_alone = len(texts) == 1 and bool(meanings_in(by_terms[terms]))
        if words_of(by_terms[terms]) and (is_alone or times >= max(2, 0.6 * len(texts))):
            return tidy_label(by_terms[terms])
    return ""


def _icons(part: Part, own: list[Element], near: list[Element]) -> Iterator[str]:
    """Yield the names of the pictures and empty elements just before a text."""
    spans = part.page.texts.spans
    holders = own + [each for each in near[:2] if spans[each][1] - spans[each][0] < 9]
    for holder in holders[-1:]:
        for element in islice(holder.iter("i", "img", "svg", "span", "em"), 30):
            if spans.get(element) == (part.start, part.start):
                for each in islice(element.iter(), 3):
                    yield from (each.get(name, "")[-50:] for name in _ICON_NAMES if each.get(name))
                    yield (each.text or "")[:30] if each.tag == "title" else ""


def _setting(column: Column, rows: Rows) -> Features:
    part, slots = column.parts[0], column.slots
    page, texts = part.page, part.page.texts
    own, near = _own_elements(part)
    elements = own + near
    tags = [each.tag for each in elements]
    record = rows.records[next(iter(column.values))]
    inside = [e.tag for e in elements if record.start <= texts.spans[e][0]][: len(own) + 2]
    levels = [int(tag[1]) for tag in inside if len(tag) == 2 and tag[1] in "123456"]
    nodes = [each.end - each.start for each in column.parts]
    separator = slots[-2].separator if part.tag == PIECE else ""
    pair = rows.pairs.get(slots[0].number)
    features: Features = {
        "whole_page": rows.template.whole_pages,
        "heading": 7 - min(levels, default=7),
        "linked": "a" in tags[: len(own) + 1],
        "in_link": "a" in tags,
        "main_link": _shares_link(elements, record) if not rows.template.whole_pages else 0,
        "bold": "b" in tags[:2] or "strong" in tags[:2],
        "time": "time" in tags[:3],
        "cell": any(slot.tag == "td" and slot.key for slot in slots[:2]),
        "header_cell": "th" in tags[: len(own) + 1],
        "whole_cell": any(each.tag in {"td", "th"} for each in own),
        "paragraph": "p" in tags[: len(own) + 1],
        "list_item": "li" in tags[:3],
        "button": "button" in tags[: len(own) + 1],
        "control": not _CONTROLS.isdisjoint(tags[: len(own) + 2])
        or any(_CONTROL_NAME.search(each.get("class", "")) for each in elements[: len(own) + 1]),
        "aside": "others" in meanings_of_markup(around(elements[0], 12)[:-2]),
        "struck": is_struck(elements[0], page.striking_classes),
        "unseen": fmean(0 not in p.page.texts.unseen[p.start : p.end] for p in column.parts),
        "boilerplate": page.regions[elements[0]] != "content",
        "itemprop": any(each.get("itemprop") for each in own),
        "classed": bool(slots[-1].classes),
        "bare_text": slots[-1].tag == TEXT,
        "inline": slots[-1].is_inline,
        "line": slots[-1].tag == "#line",
        "is_root": len(slots) == 1,
        "group_heading": slots[0].tag == HEADING,
        "under_label": len(slots) if slots[0].tag == LABELLED else 0,
        "nodes": fmean(nodes),
        "node_spread": max(nodes) - min(nodes),
        "siblings": len(slots[-2].children) if len(slots) > 1 else 0,
        "twins": _twins(slots[-3:]),
        "far_twins": _twins(slots),
        "offset": part.start - record.start,
        "position": (part.start - record.start) / (record.end - record.start),
        "record_nodes": record.end - record.start,
        f"piece_{_separator_kind(separator)}": bool(separator),
        f"splits_{_separator_kind(slots[-1].separator)}": bool(slots[-1].separator),
    }
    if pair is not None:
        features[f"label_{pair.form}"] = 1
    return features


def _shares_link(elements: list[Element], record: Part) -> int:
    """Return how many of a record's links lead where a text's does, as its picture's may."""
    target = next((each.get("href") for each in elements if each.tag == "a"), None)
    links = (a for top in record.run or (record.element,) for a in top.iter("a"))
    return sum([each.get("href") == target for each in islice(links, 40)]) if target else 0


def _separator_kind(separator: str) -> str:
    return "bar" if separator in STRONG_SEPARATORS else _SEPARATOR_KINDS.get(separator, "dash")


def _twins(slots: list[Slot]) -> int:
    """The most siblings of one kind that a slot above has: many mark an entry of an inner list."""
    return max(
        (
            sum([(s.tag, s.classes, s.key) == (slot.tag, slot.classes, "") for s in above.children])
            for above, slot in pairwise(slots)
            if slot.tag != "td"
        ),
        default=0,
    )


def looks_of_values(column: Column, rows: int) -> Features:
    texts, values = column.sample(), column.values.values()
    joined, count = "".join(texts), len(texts)
    sizes = [1 if isinstance(value, str) else len(value) for value in values]
    looks = Counter([look for text in texts for look in looks_of(text)])
    distinct = len(set(map(str, values)))
    wide = sum([letter > "\u2e80" for letter in joined[:200]]) / len(joined[:200])
    return {
        "rows": min(rows, 3),
        "filled": len(values) / rows,
        "distinct": distinct / len(values),
        "constant": distinct == 1 < len(values),
        "length": len(joined) / count * (1 + 1.5 * wide),
        "long": len(joined) * (1 + wide) > 15 * count,
        "length_spread": min(map(len, texts)) / max(map(len, texts)),
        "words": joined.count(" ") / count + 1,
        "digits": sum(map(joined.count, "0123456789")) / len(joined),
        "numbers": sum([len(NUMBER.findall(text[:100])) for text in texts]) / count,
        "counts_up": [str(v).strip("#.") for v in islice(values, 1, 3)] == ["2", "3"],
        "shapes": len(set(map(shape_of_text, texts))) / count,
        "capitals": sum([text[0].isupper() for text in texts]) / count,
        "lower": sum([text[0].islower() for text in texts]) / count,
        "sentence": sum([text[-1] in ".!?…。”]" for text in texts]) / count,
        "colons": joined.count(":") / count,
        "commas": joined.count(",") / count,
        "bars": sum(map(joined.count, STRONG_SEPARATORS)) / count,
        "unbalanced": sum([text.count("(") != text.count(")") for text in texts]) / count,
        "entries": fmean(sizes),
        "entries_vary": len(set(sizes)),
        "typed": sum([not _TYPED.isdisjoint(looks_of(text)) for text in texts]) / count,
        **{f"is_{look}": times / count for look, times in looks.items()},
    }


def _looks(column: Column, rows: Rows) -> Features:
    source = column.source
    return looks_of_values(column, len(rows.records)) | {
        f"take_{source.take}": 1,
        "skips": len(source.skip),
        "prefixed": bool(source.prefix),
    }


def _brief(slot: Slot, rows: Rows) -> Features:
    """Return what the reading of a slot depends on in each of its children."""
    parts = list(islice(rows.parts[slot.number].values(), 6))
    texts = [part.text[:200] for part in parts]
    looks = [looks_of(text) for text in texts]
    tags = {e.tag for e in islice(parts[0].element.iter(), 12)} if slot.tag[0] != "#" else set()
    said = meanings_in(" ".join(slot.classes))
    page_texts = parts[0].page.texts
    filled = ((each, len(rows.parts[each.number])) for each in slot.walk())
    leaves = [n for each, n in filled if n and not any(rows.parts[c.number] for c in each.children)]
    return {
        "length": fmean(map(len, texts)),
        "constant": len(set(texts)) == 1 < len(texts) and bool(words_of(texts[0])),
        "typed": fmean([not _TYPED.isdisjoint(each) for each in looks]),
        "dated": fmean(["date" in each or "age" in each for each in looks]),
        "control": fmean(["control" in each for each in looks]) or "button" in tags,
        "block": not slot.is_inline,
        "bare": slot.tag == TEXT,
        "link": "a" in tags,
        "heading": not tags.isdisjoint(("h1", "h2", "h3", "h4", "h5")),
        "named": not said.isdisjoint(_MAIN_MEANINGS),
        "classed": bool(slot.classes),
        "unseen": 0 not in page_texts.unseen[parts[0].start : parts[0].end],
        "filled": len(rows.parts[slot.number]),
        "divided": len(slot.children) > 1,
        "leaves": len(leaves),
        "leaf_parts": sum(leaves),
    }


def _makeup(column: Column, rows: Rows, briefs: dict[Slot, Features]) -> Features:
    """Return what a column is made of, and what it leaves out of its slot."""
    slot, covers = column.slots[-1], column.covers
    if not covers:
        return {}
    children = [child for child in slot.children if rows.parts[child.number]]
    for child in children:
        if child not in briefs:
            briefs[child] = _brief(child, rows)
    kept = [briefs[child] for child in covers]
    left = [briefs[child] for child in children if child not in covers]
    count = len(rows.parts[slot.number])
    features: Features = {
        "children": len(covers),
        "parts_a_value": sum([each["filled"] for each in kept]) / count,
        "steady_children": sum([each["filled"] > 0.7 * count for each in kept]),
        "child_kinds": len({(child.tag, child.classes) for child in covers}),
        "longest_child": max(e["length"] for e in kept) / (sum(e["length"] for e in kept) or 1),
        "child_length": fmean([each["length"] for each in kept]),
        "constant_edge": kept[0]["constant"] + kept[-1]["constant"],
        "first_filled": kept[0]["filled"] / count,
        "last_filled": kept[-1]["filled"] / count,
        # Prose aligns badly: its texts scatter over many slots, each of which few records have.
        "scatter": sum([e["leaves"] for e in kept]) * count / sum([e["leaf_parts"] for e in kept]),
        "leaves": sum([each["leaves"] for each in kept]),
        **_punctuation(column, rows),
    }
    for name in kept[0].keys() - {"length", "filled", "leaves", "leaf_parts"}:
        features[f"kept_{name}"] = fmean([each[name] for each in kept])
        if left and name in {"constant", "typed", "control", "bare", "unseen", "block", "link"}:
            features[f"left_{name}"] = fmean([each[name] for each in left])
    if left:
        features["left_length"] = max(each["length"] for each in left)
        features["left_filled"] = max(each["filled"] for each in left) / count
        kinds = {(child.tag, child.classes) for child in covers}
        features["left_alike"] = any(
            (c.tag, c.classes) in kinds for c in children if c not in covers
        )
    return features


def _punctuation(column: Column, rows: Rows) -> Features:
    """Return what stands between a slot's children, and how like a list of entries they are."""
    slot, marks, counts = column.slots[-1], Counter[str](), set[int]()
    for inner in islice(rows.contents[slot.number].values(), 12):
        counts.add(len(inner))
        for one, other in islice(pairwise(inner), 4):
            between = "".join(one.page.texts.strings[one.end : other.start]) or slot.separator
            marks[_MARKS.get(between.strip(), "other") if between else "none"] += 1
    are_alike = len({child.tag for child in column.covers}) == 1 and column.covers[0].tag != TEXT
    is_short = max(map(len, column.sample()), default=0) < 60

    def is_typed(child: Slot) -> bool:
        return not _TYPED.isdisjoint(looks_of(next(iter(rows.parts[child.number].values())).text))

    evidence = (
        (len(counts) > 1) + (marks["comma"] > marks["none"]) + (column.covers[0].tag in {"a", "li"})
    )
    return {
        **{f"between_{mark}": times / marks.total() for mark, times in marks.items()},
        "child_counts": len(counts),
        "shapes_of_entries": len({is_typed(child) for child in column.covers}),
        "entries_alike": are_alike * (1 + evidence),
        "listing": (are_alike and is_short and column.is_list) * (1 + evidence),
        "run_together": (are_alike and not column.is_list) * evidence,
    }


def _wording(column: Column) -> Features:
    words = column.words
    own = frozenset().union(*map(meanings_in, words["own"].split()))
    label = meanings_in(column.label)
    return {
        "labelled": bool(column.label),
        "label_words": len(terms_of(column.label)),
        "label_known": bool(label),
        "label_control": "control" in meanings_of(column.label) or "basket" in label,
        "led": bool(words["lead"]),
        "lead_known": bool(meanings_in(words["lead"])),
        "trailed": bool(words["trail"]),
        "unit_known": bool(meanings_in(f"{words['trail']} {words['value']}")),
        "has_icon": bool(words["icon"].strip()),
        "own_known": len(own),
        "plural": any(name.endswith("s") for name in (column.label, *words["own"].split()[:2])),
        **{f"called_{name}": 1 for name in _MAIN_MEANINGS if name in own or name in label},
    }


def _properties(page: Page) -> dict[str, str]:
    """Return the names of the JSON-LD properties that have each text."""
    found: dict[str, str] = {}
    for path, text in islice(_leaves(page.data.json_ld, ()), 1000):
        found.setdefault(collapse(text), " ".join(path[-2:]))
    return found


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if len(path) > _DEEPEST_PROPERTY:
        return
    for inner in value if isinstance(value, list) else [value]:
        if isinstance(inner, dict):
            for name, held in inner.items():
                yield from _leaves(held, (*path, name))
        else:
            yield path, str(inner)


def _against_head(column: Column, properties: dict[Page, dict[str, str]]) -> Features:
    """A page's subject is what its title, its description and its JSON-LD repeat."""
    values = (value if isinstance(value, str) else value[0] for value in column.values.values())
    texts = [(part.page, text) for part, text in zip(column.parts, values, strict=False)]
    named = [properties[p][text] for p, text in texts if text in properties.get(p, ())]
    if 2 * len(named) > len(texts):
        column.words["own"] += " " + named[0]
    part, count = column.parts[0], len(texts)
    summaries = (p.data.open_graph.get("og:description", "")[:30] for p, _ in texts)
    distance = part.start - heading_at(part.page)
    return {
        "in_json_ld": len(named) / count,
        "in_title": sum([text in page.title for page, text in texts]) / count,
        "share_of_title": sum([len(t) / len(p.title) for p, t in texts if t in p.title]) / count,
        "opens_title": sum([page.title.startswith(text[:30]) for page, text in texts]) / count,
        "is_summary": fmean(
            [bool(s) and s in t for s, (_, t) in zip(summaries, texts, strict=True)]
        ),
        "in_head": any(slot.tag == "head" for slot in column.slots),
        "from_heading": distance,
        "to_heading": abs(distance),
    }


def compare(columns: Sequence[Column]) -> None:
    """Add how each of a table's columns, in page order, stands among the others."""
    shown = [each.features for each in columns if each.features["unseen"] < 0.5]
    longest = max((each["length"] * each["filled"] for each in shown), default=1)
    paths = [each.parts[0].page.class_paths[each.parts[0].element] for each in columns]
    crowds, earlier = Counter(paths), Counter[str]()
    main = [each for each in shown if each["filled"] > 0.5 and each["distinct"] > 0.7]
    lengths = sorted(each["length"] for each in main)
    top_heading = max((each["heading"] for each in main), default=0)
    for column, path in zip(columns, paths, strict=True):
        features = column.features
        features["below_top_heading"] = top_heading - features["heading"]
        features["longer"] = len(lengths) - bisect_right(lengths, features["length"])
        is_text = features["distinct"] > 0.7 and features["typed"] < 0.5
        features["earlier_text"], features["earlier_link"] = earlier["text"], earlier["link"]
        features["relative_length"] = features["length"] / longest
        features["crowd"] = 0 if column.label else crowds[path]
        features["wholeness"] = column.wholeness
        is_main = features["filled"] > 0.5 and not (features["unseen"] or features["constant"])
        is_main = is_main and not features["boilerplate"] and features.get("from_heading", 0) >= 0
        earlier["text"] += is_main and is_text
        earlier["link"] += is_main and is_text and bool(features["linked"])
        for name in _RANKED:
            features[f"earlier_{name}"] = earlier[name]
            earlier[name] += is_main and features.get(name, 0) > 0.5
