"""What the page says of each candidate column: its label, its markup and its values' looks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from wiescrapy.page import Element, Page, collapse
from wiescrapy.page.labels import LONGEST_LABEL, label_before, tidy_label
from wiescrapy.page.visibility import is_struck
from wiescrapy.unlabelled.alignment import Alignment, Slot
from wiescrapy.unlabelled.columns import STRONG_SEPARATORS, Column, Source
from wiescrapy.unlabelled.parts import Part
from wiescrapy.unlabelled.values import NUMBER, kinds_of, shape_of_text, words_of

LONGEST_SHORT_VALUE = 100

_NEAR_ELEMENTS = 4
_SAMPLE_PARTS = 6
_NAMING_ATTRIBUTES = ("class", "id", "itemprop", "data-testid", "data-test", "data-qa", "rel")
_CONTROLS = frozenset({"button", "option", "select", "label"})
_CONTROL_WORDS = frozenset({"btn", "button", "sr", "visually", "tooltip", "share", "cart"})
_ASIDE_WORDS = frozenset({"comment", "comments", "related", "sidebar", "ad", "widget", "similar"})
_RANKED = ("length", "is_price", "is_date", "is_integer", "heading", "linked", "is_person")


def describe(columns: list[Column], alignment: Alignment, whole_pages: bool) -> None:
    """Fill in each column's label, words and features."""
    pages = [record.page for record in alignment.records] if whole_pages else []
    properties = [_properties(page) for page in pages[:_SAMPLE_PARTS]]
    settings: dict[tuple[int, int], dict[str, float]] = {}
    for column in columns:
        own = alignment.parts[column.source.slot]
        rows = list(islice((row for row in column.values if row in own), _SAMPLE_PARTS))
        parts = [own[row] for row in rows] or [column.part]
        _read_surroundings(column, parts, whole_pages)
        key = column.source.slot, column.slots[-1].number
        if key not in settings:
            settings[key] = _setting(column, parts, [alignment.records[row] for row in rows])
        column.features = settings[key] | _looks(column, len(alignment.records), whole_pages)
        if whole_pages:
            _compare_with_head(column, pages, properties)
    _compare(columns)


def _near(part: Part) -> list[Element]:
    """Return the elements round a part's text, innermost first."""
    inner = (
        part.page.texts.nodes[part.start].element if part.end - part.start == 1 else part.element
    )
    return [inner, *islice(inner.iterancestors(), _NEAR_ELEMENTS)]


def _names(element: Element) -> tuple[str, ...]:
    if not len(element.attrib):
        return ()
    return words_of(" ".join([element.get(name, "") for name in _NAMING_ATTRIBUTES]))


def _read_surroundings(column: Column, parts: list[Part], whole_pages: bool) -> None:
    part = column.part
    page, texts = part.page, part.page.texts
    spans, near = texts.spans, _near(part)
    own = [each for each in near if spans[each] == (part.start, part.end)] or near[:1]
    if column.source.take == "each":
        own += [child.element for child in part.children()[:2]]
    column.own_words = {word for each in own for word in _names(each)}
    column.near_words = {word for each in near[: len(own) + 2] for word in _names(each)}
    if part.element.get("data-label") or part.tag == "a":
        column.label = column.label or next(filter(None, (e.get("data-label") for e in own)), "")
    if any(slot.key.startswith("#") for slot in column.slots):
        column.label = column.label or page.header(part.element)
    # A label in its own element has become the key of the parts that hold or follow it.
    keys = (slot.key for slot in reversed(column.slots[-3:]) if slot.key[:1] not in {"", "#"})
    column.label = column.label or next(keys, "")
    if whole_pages and not column.label and column.source.take == "text":
        column.label = label_before(texts.nodes[part.start])
    before = Counter([each.page.texts.strings[each.start - 1] for each in parts if each.start])
    after = Counter(["".join(each.page.texts.strings[each.end : each.end + 1]) for each in parts])
    column.lead, column.trail = (_constant(each, len(parts)) for each in (before, after))
    # A constant text that opens the same small element is a label, though not written as one.
    pair = next((spans[each] for each in near if spans[each][0] < part.start), (0, 0))
    if pair[0] == part.start - 1 and pair[1] - part.end < 2 and words_of(column.lead):
        column.label = column.label or column.lead


def _constant(texts: Counter[str], total: int) -> str:
    for text, times in texts.most_common(1):
        if times >= max(2, 0.8 * total) and len(text) <= LONGEST_LABEL:
            return tidy_label(text)
    return ""


def _setting(column: Column, parts: list[Part], records: list[Part]) -> dict[str, float]:
    part, slots = column.part, column.slots
    page, near = part.page, _near(part)
    tags = [each.tag for each in near]
    inside = {each.tag for each in islice(part.element.iter(), 8)} if part.tag[0] != "#" else set()
    levels = [int(tag[1]) for tag in (*tags, *inside) if len(tag) == 2 and tag[1] in "123456"]
    record = records[0] if records else part
    nodes = [each.end - each.start for each in parts]
    return {
        "heading": 7 - min(levels, default=7),
        "linked": "a" in tags,
        "holds_link": "a" in inside,
        "bold": "b" in tags[:2] or "strong" in tags[:2],
        "time": "time" in tags,
        "cell": slots[-1].tag == "td" or tags[0] == "td",
        "paragraph": "p" in tags[:2],
        "list_item": "li" in tags[:3] or "li" in inside,
        "control": not _CONTROLS.isdisjoint(tags)
        or not _CONTROL_WORDS.isdisjoint(column.own_words),
        "aside": any(
            not _ASIDE_WORDS.isdisjoint(words_of(" ".join(s.classes))) for s in slots[2:][-4:]
        ),
        "former": any(slot.is_former for slot in slots[-3:]) or is_struck(near[0]),
        "hidden": page.texts.hidden[part.start] & page.texts.hidden[part.end - 1],
        "boilerplate": page.regions[near[0]] != "content",
        "itemprop": any(each.get("itemprop") for each in near[:2]),
        "classed": bool(slots[-1].classes),
        "bare_text": slots[-1].tag == "#text",
        "line": slots[-1].tag == "#line",
        "nodes": sum(nodes) / len(nodes),
        "least_nodes": min(nodes),
        "holds_constant": min(nodes) > 1 and any(_is_constant_word(parts, at) for at in (0, -1)),
        "blocks": sum([not (s.tag[0] == "#" or s.is_inline) for s in slots[-1].children]),
        "whole": slots[-1].mode == "whole",
        "siblings": len(slots[-2].children) if len(slots) > 1 else 0,
        "twins": _twins(slots[-5:]),
        "far_twins": _twins(slots),
        "depth": len(slots),
        "offset": parts[0].start - record.start,
        "position": (parts[0].start - record.start) / (record.end - record.start),
    }


def _is_constant_word(parts: list[Part], at: int) -> bool:
    texts = {each.page.texts.strings[each.end - 1 if at else each.start] for each in parts}
    return len(texts) == 1 < len(parts) and len("".join(words_of(texts.pop()))) > 2


def _twins(slots: list[Slot]) -> int:
    """The most siblings of one kind that a slot above has: many mark an entry of an inner list."""
    pairs = pairwise(slots)
    return max(
        (
            sum([(s.tag, s.classes, s.key) == (slot.tag, slot.classes, "") for s in above.children])
            for above, slot in pairs
            if slot.tag != "td"
        ),
        default=0,
    )


def _looks(column: Column, rows: int, whole_pages: bool) -> dict[str, float]:
    texts, source, values = column.sample(), column.source, column.values.values()
    joined, count = "".join(texts), len(texts)
    sizes = [1 if isinstance(value, str) else len(value) for value in values]
    kinds = Counter([kind for text in texts for kind in kinds_of(text)])
    at_bar = bool(source.marks) and source.marks[0] in STRONG_SEPARATORS
    is_cut = source.cut not in {"", "label"} and not at_bar
    distinct = len(set(map(str, values)))
    numbers = [match[0] for text in texts if (match := NUMBER.search(text))]
    return {
        "rows": min(rows, 3),
        "full": len(values) == rows,
        "tiny": len(joined) < 4 * count,
        "filled": len(values) / rows,
        "distinct": distinct / len(values),
        "constant": distinct == 1 < len(values),
        "length": len(joined) / count,
        "length_spread": min(map(len, texts)) / max(map(len, texts)),
        "words": joined.count(" ") / count + 1,
        "digits": sum(map(joined.count, "0123456789")) / len(joined),
        "numbers": len(numbers) / count,
        "number_length": len("".join(numbers)) / count,
        "counts_up": list(values)[1:3] in (["2", "3"], ["2.", "3."]),
        "shapes": len(set(map(shape_of_text, texts))) / count,
        "capitals": sum([text[0].isupper() for text in texts]) / count,
        "sentence": sum([text[-1] in ".!?…。" for text in texts]) / count,
        "loose_edge": sum([text[0] in ",:;|-–·)" or text[-1] in ",:;|-–·(" for text in texts])
        / count,
        "colons": joined.count(":") / count,
        "commas": joined.count(",") / count,
        "brackets": sum([text[0] in "([" for text in texts]) / count,
        "entries": sum(sizes) / len(sizes),
        "entries_vary": len(set(sizes)) > 1,
        "labelled": bool(column.label),
        "lead": bool(column.lead),
        "trail": bool(column.trail),
        "merged": len(column.sources),
        "cut": is_cut,
        "holds_label": bool(column.label) and all(text.startswith(column.label) for text in texts),
        "cuts_at_bar": at_bar,
        "holds_bar": sum([any(map(text.__contains__, STRONG_SEPARATORS)) for text in texts])
        / count,
        "cuts_words": source.cut == "affixes" and len(words_of(" ".join(source.marks))),
        f"take_{source.take}": 1,
        f"cut_{source.cut}": is_cut or source.cut == "split",
        "cut_label": source.cut == "label" and not whole_pages,
        **{f"is_{kind}": times / count for kind, times in kinds.items()},
    }


def _properties(page: Page) -> dict[str, set[str]]:
    """Return the words of the JSON-LD properties that have each text."""
    found: dict[str, set[str]] = {}
    for path, text in islice(_leaves(page.data.json_ld, ()), 1000):
        found.setdefault(collapse(text), set()).update(words_of(" ".join(path[-2:])))
    return found


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if len(path) > _NEAR_ELEMENTS:
        return
    for inner in value if isinstance(value, list) else [value]:
        if isinstance(inner, dict):
            for name, held in inner.items():
                yield from _leaves(held, (*path, name))
        else:
            yield path, str(inner)


def _compare_with_head(
    column: Column, pages: list[Page], properties: list[dict[str, set[str]]]
) -> None:
    """A page's subject is what its title, its description and its JSON-LD repeat."""
    rows = [row for row in column.values if row < len(properties)]
    texts = [(row, v if isinstance(v := column.values[row], str) else v[0]) for row in rows]
    named = [properties[row][text] for row, text in texts if text in properties[row]]
    if 2 * len(named) > len(texts):
        column.own_words = column.own_words | set.intersection(*named)
    count = len(texts) or 1
    titled = [len(text) / len(pages[row].title) for row, text in texts if text in pages[row].title]
    part = column.part
    heading = next(part.page.root.iter("h1"), part.page.root)
    column.features |= {
        "in_json_ld": len(named) / count,
        "in_title": len(titled) / count,
        "share_of_title": sum(titled) / count,
        "opens_title": sum([pages[row].title.startswith(text) for row, text in texts]) / count,
        "in_head": part.element.tag in {"html", "head", "title"},
        "from_h1": part.start - part.page.texts.spans.get(heading, (0, 0))[0],
    }


def _compare(columns: list[Column]) -> None:
    """Add how each column stands among the others."""
    longest = max((each.features["length"] for each in columns), default=1)
    earlier = Counter[str]()
    uncut: dict[int, dict[str, float]] = {}
    pieces = Counter([each.source.slot for each in columns if each.source.cut])
    holders = {
        each.source.slot: each for each in columns if each.source == Source(each.source.slot)
    }
    paths = {each: each.part.page.class_paths[each.part.element] for each in columns}
    crowds = Counter([path for each, path in paths.items() if not each.source.cut])
    for column in columns:
        features = column.features
        is_named = bool(column.label) and not features["holds_label"] and not features["blocks"]
        is_named = is_named and features["length"] < LONGEST_SHORT_VALUE
        features["named"] = is_named * features["filled"]
        features["named_and_distinct"] = features["named"] * features["distinct"]
        features["unlabelled_crowd"] = 0 if column.label else crowds[paths[column]]
        features["unnamed_from_h1"] = 0 if is_named else features.get("from_h1", 0)
        features["before_h1"] = features.get("from_h1", 0) < 0
        features["relative_length"] = features["length"] / longest
        features["pieces"] = pieces[column.source.slot]
        above = (holders.get(slot.number) for slot in reversed(column.slots[:-1]))
        if holder := next((each for each in above if each and each is not column), None):
            features["share_of_holder"] = features["length"] / holder.features["length"]
            features["holder_blocks"] = holder.features["blocks"]
            features["holder_is_price"] = holder.features.get("is_price", 0)
            features["holder_filled"] = holder.features["filled"] - features["filled"]
        if features["cut"]:
            whole = uncut.get(column.source.slot, features)
            features["share_of_uncut"] = features["length"] / whole["length"]
            features["uncut_is_price"] = whole.get("is_price", 0)
        else:
            uncut[column.source.slot] = features
        for name in _RANKED:
            features[f"earlier_{name}"] = earlier[name]
            is_plain = not (column.source.cut or features["blocks"] or features["hidden"])
            least = 15 if name == "length" else 0.5
            earlier[name] += is_plain and features.get(name, 0) > least and not features["constant"]
