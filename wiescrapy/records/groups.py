"""Which of a page's repeated groups is its list: their features, and a model's ranking."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from math import log1p
from statistics import median

from wiescrapy.page import Element, Page
from wiescrapy.page.grids import group_of
from wiescrapy.page.paths import class_step
from wiescrapy.page.repeats import Item, Repeat, find_repeats
from wiescrapy.page.texts import Texts
from wiescrapy.records.models import MODELS
from wiescrapy.records.parts import Part
from wiescrapy.values.looks import looks_of

Profile = dict[str, float]
"""For each kind of text node, the share of a list's items that have one."""

_MOST_CANDIDATES = 24
_SAMPLE_ITEMS = 10
_LONG_TEXT = 200
"""A text counts as no longer than this, so that prose does not outweigh records."""
_CORE_SHARE = 0.5
_LEAST_LIKENESS, _LEAST_LIKENESS_IN_A_CLASS = 0.35, 0.2
"""The share of a list's usual kinds of text that an item needs; less if their class is one."""
_RECORD_NAME = re.compile(r"result|product|item|card|post|article|listing|entry|row|tile|teaser")
_ASIDE_NAME = re.compile(
    r"nav|menu|foot|side|filter|facet|related|recommend|slide|carousel|swiper|comment|banner|promo"
    r"|cookie|faq|widget|modal|popular"
)
_CURRENCY = re.compile(r"[$¢-¥₠-₿]")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_COMPARED = ("size", "count", "nodes", "weight", "varied_size", "likeness")


@dataclass
class Candidate:
    page: Page
    repeat: Repeat
    items: list[Item]
    """The repeat's items, less those that are unlike the rest, such as a row of headers."""
    profile: Profile
    features: dict[str, float]
    score: float = 0.0


class Survey:
    """What the groups of one page are measured by, each worked out once."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._kinds: dict[Element, str] = {}
        self._kinds_in: dict[tuple[int, int], set[str]] = {}

    @cached_property
    def texts(self) -> Texts:
        return self.page.texts  # which JSON never needs

    @cached_property
    def sizes(self) -> list[int]:
        """`sizes[end] - sizes[start]` is the amount of text in a range of nodes."""
        return [0, *accumulate([min(len(text), _LONG_TEXT) for text in self.texts.strings])]

    def kinds(self, item: Item) -> set[str]:
        """Return the tag and class of each text's element, and of that element's parent."""
        if item[1:] in self._kinds_in:
            return self._kinds_in[item[1:]]
        known, found = self._kinds, self._kinds_in.setdefault(item[1:], set())
        for element, _, _ in self.texts.nodes[item.start : item.end]:
            kind = known.get(element)
            if kind is None:
                parent = element.getparent()
                kind = known[element] = (
                    f"{'' if parent is None else parent.tag}/{class_step(element)}"
                )
            found.add(kind)
        return found

    def profile(self, items: list[Item]) -> Profile:
        sample = _sample(items)
        counts = Counter([kind for item in sample for kind in self.kinds(item)])
        return {kind: count / len(sample) for kind, count in counts.items()}

    def like(self, items: list[Item], profile: Profile) -> list[Item]:
        """Return those of `items` that are built as a list's records are."""
        core = {kind for kind, share in profile.items() if share >= _CORE_SHARE}
        steps = {class_step(item.elements[0]) for item in items[:_SAMPLE_ITEMS]}
        is_classed = len(steps) == 1 and "." in steps.pop()
        least = (_LEAST_LIKENESS_IN_A_CLASS if is_classed else _LEAST_LIKENESS) * len(core)
        kept = [item for item in items if len(self.kinds(item) & core) >= least]
        if kept and kept[0].elements[0].tag == "tr" and len(kept[0].elements) == 1:
            width = median(len(item.elements[0]) for item in kept)
            # Rows with the same cells are alike, however their texts are marked up.
            is_grid = width > 2 and bool(Part.of(self.page, kept[-1].elements[0]).cells())
            kept = [
                item
                for item in (items if is_grid else kept)
                if not self._is_header(item.elements[0]) and 2 * len(item.elements[0]) > width
            ]
        return self._without_copies(kept)

    def _without_copies(self, items: list[Item]) -> list[Item]:
        """A page may hold its whole list several times, once for each size of screen."""
        if len(items) < 6:
            return items
        strings, copies = self.texts.strings, dict[object, list[Item]]()
        for item in items:
            longest = max(strings[item.start : item.end], key=len)
            copies.setdefault((_first_link(item) or item.start, longest), []).append(item)
        if len(copies) < 3 or sum([len(each) == 1 for each in copies.values()]) > len(copies) / 10:
            return items
        shown = (min(each, key=lambda i: self.texts.unseen[i.start]) for each in copies.values())
        return sorted(shown, key=lambda item: item.start)

    def _is_header(self, row: Element) -> bool:
        if not len(row) or (found := self.page.cell(row[0])) is None:
            return False
        grid, cell = found
        if (cell.row < grid.header_rows.stop and grid.header_rows) or group_of(row) == "tfoot":
            return True
        return len(row) > 1 and all(each.tag == "th" for each in row)

    @cached_property
    def ranked(self) -> list[Candidate]:
        """The page's groups, the likeliest to be its main list first."""
        candidates = self.candidates()
        scores = MODELS["lists"].predict([each.features for each in candidates])
        for candidate, score in zip(candidates, scores, strict=True):
            candidate.score = score
        ranked = sorted(candidates, key=lambda each: -each.score)
        if inner := next((each for each in ranked[1:] if _are_grouped(each, ranked[0])), None):
            inner.score, ranked[0].score = ranked[0].score, inner.score
        return sorted(ranked, key=lambda each: -each.score)

    @property
    def best(self) -> Candidate | None:
        return next(iter(self.ranked), None)

    def candidates(self) -> list[Candidate]:
        """Return the groups with the most text, each with its features."""
        sizes = self.sizes

        def promise(repeat: Repeat) -> float:
            first = repeat.items[0]
            aside = (
                self.page.regions[first.elements[0]] != "content" or self.texts.hidden[first.start]
            )
            return amount(repeat) * (0.2 if aside else 1)

        def amount(repeat: Repeat) -> int:
            """A list's text is spread over its items; a layout's lies in one or two."""
            amounts = [sizes[end] - sizes[start] for _, start, end in repeat.items]
            return sum(amounts) - max(amounts)

        # Menus are half of many a page. A <nav> that was left open holds the heading.
        menus = (e for e in self.page.root.iter("nav", "select") if e.find(".//h1") is None)
        repeats = find_repeats(self.texts, self.page.class_paths, menus)
        largest = sorted(repeats, key=amount, reverse=True)[: 10 * _MOST_CANDIDATES]
        found: dict[tuple[tuple[int, int], ...], Candidate] = {}
        for repeat in sorted(largest, key=promise, reverse=True):
            items = self.like(repeat.items, self.profile(repeat.items))
            key = tuple([item[1:] for item in items])
            if len(items) > 1 and key not in found and not self._are_values(items):
                profile = self.profile(items)
                found[key] = Candidate(
                    self.page, repeat, items, profile, self._features(repeat, items, profile)
                )
                if len(found) == _MOST_CANDIDATES:
                    break
        for repeat in self._tables_of_one_row():
            profile = self.profile(repeat.items)
            features = self._features(repeat, repeat.items, profile)
            found[(repeat.items[0][1:],)] = Candidate(
                self.page, repeat, repeat.items, profile, features
            )
        _compare(list(found.values()))
        return list(found.values())

    def _are_values(self, items: list[Item]) -> bool:
        """Cells under headers are values, as are labelled lines whose labels come round again."""
        sample = items[: 2 * _SAMPLE_ITEMS]
        if all(self._pairs.get(item.start) == item.end for item in sample):
            labels = {self.texts.strings[item.start].split(":")[0] for item in sample}
            if 1 < len(labels) <= len(sample) / 2:
                return True
        first = items[0].elements[0]
        found = self.page.cell(first) if first.tag in {"td", "th"} else None
        return found is not None and bool(found[0].header_rows)

    def _tables_of_one_row(self) -> list[Repeat]:
        """Headers make a list of a single row."""
        tables = dict.fromkeys(pair.block for pair in self.page.pairs if pair.form == "header")
        rows = [self.page.grid(table).row_elements[-1] for table in islice(tables, 3)]
        return [
            Repeat(
                [Item((row,), *self.texts.spans[row])],
                self.page.class_paths[parent],
                "tr*",
                False,
                1,
            )
            for row in rows
            if (parent := row.getparent()) is not None and row.tag == "tr"
        ]

    def _features(self, repeat: Repeat, items: list[Item], profile: Profile) -> dict[str, float]:
        sizes, sample, first = self.sizes, _sample(items), items[0].elements[0]
        amounts = [sizes[item.end] - sizes[item.start] for item in items]
        counts = [item.end - item.start for item in items]
        size, extent = sum(amounts), sizes[items[-1].end] - sizes[items[0].start]
        shares = profile.values()
        above = " ".join(
            f"{each.get('class', '')} {each.get('id', '')} {each.tag}"
            for each in first.iterancestors()
            if each.tag not in {"body", "html"}
        ).lower()
        own = f"{first.get('class', '')} {first.tag}".lower()
        features = {
            "count": len(items),
            "kept": len(items) / len(repeat.items),
            "size": size,
            "share_of_page": size / sizes[-1],
            "density": size / max(extent, 1),
            "item_size": median(amounts),
            "smallest": min(amounts) / median(amounts),
            "largest": max(amounts) / median(amounts),
            "nodes": median(counts),
            "node_spread": sum([abs(n - counts[len(counts) // 2]) for n in counts]) / sum(counts),
            "last_size": amounts[-1] / median(amounts),
            "first_size": amounts[0] / median(amounts),
            "core_kinds": sum([share >= _CORE_SHARE for share in shares]),
            "sure_kinds": sum([share == 1 for share in shares]),
            "likeness": sum([share * share for share in shares]) / sum(shares),
            "start": sizes[items[0].start] / sizes[-1],
            "end": sizes[items[-1].end] / sizes[-1],
            "runs": repeat.runs,
            "run_length": median(len(item.elements) for item in sample),
            "opens_with_text": self._opens_with_text(sample),
            "parents": repeat.parents,
            "anywhere": not repeat.path,
            "any_class": repeat.step.endswith("*"),
            "depth": self.page.paths[first].count("/"),
            "boilerplate": self.page.regions[first] != "content",
            "hidden": sum([self.texts.hidden[item.start] for item in sample]) / len(sample),
            "record_name": bool(_RECORD_NAME.search(own)),
            "results_above": "result" in above or "search" in above,
            "main_above": "main" in above,
            "asides_above": len(_ASIDE_NAME.findall(above)),
            "aside_name": bool(_ASIDE_NAME.search(own)),
            "after_h1": items[0].start >= self._h1 >= 0,
            "from_h1": (sizes[items[0].start] - sizes[self._h1]) / sizes[-1]
            if self._h1 >= 0
            else 1,
            **{
                f"tag_{tag}": first.tag == tag
                for tag in ("tr", "li", "p", "td", "a", "div", "article")
            },
            **self._content(sample),
            **self._meaning(items, sample),
        }
        features["varied_size"] = size * features["variety"]
        features["weight"] = features["varied_size"] * features["likeness"] * log1p(median(counts))
        return features

    @cached_property
    def _h1(self) -> int:
        spans = (self.texts.spans.get(each, (0, 0)) for each in self.page.root.iter("h1"))
        return next((start for start, end in spans if start < end), -1)

    def _opens_with_text(self, sample: list[Item]) -> float:
        spans = [self.texts.spans[item.elements[0]] for item in sample]
        return sum([start < end for start, end in spans]) / len(spans)

    def _content(self, sample: list[Item]) -> dict[str, float]:
        strings, spans = self.texts.strings, self.texts.spans
        texts = [text for item in sample for text in strings[item.start : item.end]]
        joined = " ".join(texts)
        linked = targets = pictured = headings = opened_by_link = 0
        for item in sample:
            hrefs: set[str | None] = set()
            tags = []
            for top in item.elements:
                for inner in top.iter("a", "img", *_HEADINGS):
                    tags.append(inner.tag)
                    if tags[-1] == "a" and (span := spans.get(inner)):
                        hrefs.add(inner.get("href"))
                        linked += self.sizes[span[1]] - self.sizes[span[0]]
                        opened_by_link += span[0] == item.start < span[1]
            targets += len(hrefs)
            pictured += "img" in tags
            headings += len(tags) - tags.count("a") - tags.count("img")
        size = sum([self.sizes[item.end] - self.sizes[item.start] for item in sample])
        kinds = Counter([self._kinds[node[0]] for node in self.texts.nodes[slice(*sample[0][1:])]])
        return {
            "variety": sum(map(len, set(texts))) / sum(map(len, texts)),
            "constant_texts": sum([2 * n > len(sample) for n in Counter(texts).values()]),
            "varied_openings": len({strings[item.start] for item in sample}) / len(sample),
            "text_length": len(joined) / len(texts),
            "digits": sum(map(joined.count, "0123456789")) / len(joined),
            "prices": len(_CURRENCY.findall(joined)) / len(sample),
            "linked": linked / size,
            "targets": targets / len(sample),
            "opened_by_link": opened_by_link / len(sample),
            "pictured": pictured / len(sample),
            "headings": headings / len(sample),
            "inner_repeats": kinds.total() / len(kinds),
        }

    @cached_property
    def _pairs(self) -> dict[int, int]:
        """Where each marked label's value ends, by where the label starts."""
        return {
            pair.label_start: pair.end
            for pair in self.page.pairs
            if pair.form not in {"row", "header"}
        }

    def _meaning(self, items: list[Item], sample: list[Item]) -> dict[str, float]:
        """Return what the items say: dates, questions, labelled values, links of their own."""
        strings, count = self.texts.strings, len(sample)
        looks = [
            {look for text in strings[item.start : item.end][:12] for look in looks_of(text)}
            for item in sample
        ]
        links = [
            {a.get("href", "#") for top in item.elements for a in islice(top.iter("a"), 8)}
            for item in sample
        ]
        times = Counter([href for each in links for href in each if href[:1] != "#"])
        labelled = (item for item in sample if self._pairs.get(item.start) == item.end)
        longest = [max(map(len, strings[item.start : item.end])) for item in sample]
        return {
            "dated": sum(["date" in each or "age" in each for each in looks]) / count,
            "priced": sum(["price" in each for each in looks]) / count,
            "own_links": sum([any(times[href] == 1 for href in each) for each in links]) / count,
            "questions": sum([strings[item.start].endswith("?") for item in sample]) / count,
            "labelled": len({strings[item.start].split(":")[0] for item in labelled}) / count,
            "distinct_items": len({hash(tuple(strings[i.start : i.end])) for i in items})
            / len(items),
            "distinct_links": len({_first_link(item) for item in items}) / len(items),
            "longest_text": median(longest),
            "unseen": sum([0 not in self.texts.unseen[i.start : i.end] for i in sample]) / count,
        }


def _are_grouped(inner: Candidate, outer: Candidate) -> bool:
    """Whether each of a group's items is just a plain heading and some of another's."""
    if (
        len(inner.items) <= len(outer.items)
        or inner.features["core_kinds"] < 2
        or inner.repeat.runs
    ):
        return False
    starts, nodes = [item.start for item in inner.items], outer.page.texts.nodes
    for _, start, end in outer.items:
        held = inner.items[bisect_left(starts, start) : bisect_left(starts, end)]
        if not held or held[0].start != start + 1 or nodes[start].element.tag == "a":
            return False
        if sum([item.end - item.start for item in held]) != end - start - 1:
            return False
    return inner.features["labelled"] < 0.5 and inner.features["likeness"] > 0.7


def _first_link(item: Item) -> str | None:
    return next((a.get("href") for top in item.elements for a in top.iter("a")), None)


def _sample(items: list[Item]) -> list[Item]:
    if len(items) <= _SAMPLE_ITEMS:
        return items
    # Neighbours are taken in pairs, so that items of alternating kinds are both seen.
    stride = 2 * len(items) // _SAMPLE_ITEMS
    return [item for n in range(0, len(items), stride) for item in items[n : n + 2]]


def _compare(candidates: list[Candidate]) -> None:
    """Add how each group stands to the page's others, and to those that overlap it."""
    most = {name: max((c.features[name] for c in candidates), default=0) for name in _COMPARED}
    extents = [(each.items[0].start, each.items[-1].end, each.features) for each in candidates]
    for start, end, features in extents:
        for name in _COMPARED:
            features[f"relative_{name}"] = features[name] / most[name]
        rivals = [
            other
            for other_start, other_end, other in extents
            if other is not features
            and 2 * (min(end, other_end) - max(start, other_start)) > end - start
            and 2 * other["size"] > features["size"]
        ]
        features["rivals"] = len(rivals)
        features["rank"] = sum([other["weight"] > features["weight"] for *_, other in extents])
        for name in (*_COMPARED, "sure_kinds"):
            best = max((other[name] for other in rivals), default=0)
            features[f"over_rivals_{name}"] = features[name] / (best + features[name] or 1)
    for candidate in candidates:
        _compare_items(candidate, candidates)


def _compare_items(candidate: Candidate, candidates: list[Candidate]) -> None:
    """Add whether another group has these very records and more, or several in each of them."""
    features, items = candidate.features, candidate.items
    starts = [item.start for item in items]
    for other in candidates:
        if other is candidate or 3 * other.features["item_size"] < min(60, features["item_size"]):
            continue
        inside = Counter[int]()
        for item in other.items:
            at = bisect_right(starts, (item.start + item.end) // 2) - 1
            inside[at] += at >= 0 and item.start < items[at].end
        are_distinct = other.features["distinct_items"] * other.features["likeness"]
        if sum([times == 1 for times in inside.values()]) >= 0.9 * len(items):
            more = (len(other.items) - inside.total()) / len(other.items) * are_distinct
            features["misses"] = max(features.get("misses", 0), more)
            other.features["adds"] = max(other.features.get("adds", 0), more)
        several = sum([times > 1 for times in inside.values()]) / len(items)
        holds = several * other.features["own_links"] * min(other.features["core_kinds"], 3)
        features["holds_records"] = max(features.get("holds_records", 0), holds)
