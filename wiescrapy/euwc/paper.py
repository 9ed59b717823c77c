"""EUWC as published (SUDIR, section III-C), and the tagger with no vote at all."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from wiescrapy.euwc.opinions import NAME, Opinions
from wiescrapy.euwc.records import Corrections, Texts, record_of
from wiescrapy.page import Element, Page
from wiescrapy.page.paths import Paths
from wiescrapy.records import Record
from wiescrapy.records.templates.clustering import cluster
from wiescrapy.records.templates.matching import TreeMatcher
from wiescrapy.teaching import Settled

RADIUS = 0.02
LEAST_POINTS = 15
THRESHOLD = 0.9

_BATCH = 300


class _Label(NamedTuple):
    text: str
    role: str
    source: str
    confidence: float


class _Text(NamedTuple):
    tag: str
    """The exact path of the element that holds it."""
    text: str


def tagger_alone(page: Page, opinions: Opinions) -> list[Record]:
    """Every span that the tagger finds in any text node is a value."""
    return _records(_labels(_texts(page), {}, opinions.on(page)))


class PaperVote:
    """A tag with one label on more than `threshold` of a cluster's pages has it on all."""

    def __init__(
        self,
        opinions: Opinions,
        load: Callable[[int], Page],
        corrections: Corrections,
        threshold: float = THRESHOLD,
    ) -> None:
        self._opinions, self._load, self._corrections = opinions, load, corrections
        self._threshold = threshold
        self._held: list[int] = []

    def hold(self, key: int) -> list[Settled]:
        self._held.append(key)
        return list(self.drain()) if len(self._held) >= _BATCH else []

    def drain(self) -> Iterator[Settled]:
        keys, self._held = self._held, []
        matcher = TreeMatcher()
        trees = [matcher.read(self._load(key).root) for key in keys]
        clusters, noise = cluster(
            trees, lambda a, b: matcher.distance(a, b, RADIUS), RADIUS, LEAST_POINTS
        )
        for members in clusters:
            yield from self.settle([keys[index] for index in members])
        for index in noise:
            yield Settled(keys[index], tagger_alone(self._load(keys[index]), self._opinions))

    def settle(self, keys: list[int]) -> Iterator[Settled]:
        """Vote on the pages of one cluster."""
        pages = [(p.url, _texts(p), self._opinions.on(p)) for p in map(self._load, keys)]
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for _, texts, tagger in pages:
            opinions = tagger.of(text for _, text in texts)
            for tag, role in {(tag, s.label) for tag, text in texts for s in opinions[text].spans}:
                votes[tag][role] += 1
        winners = {
            tag: (role, count / len(pages))
            for tag, counts in votes.items()
            for role, count in [max(sorted(counts.items()), key=lambda item: item[1])]
            if count > self._threshold * len(pages)
        }
        for key, (url, texts, tagger) in zip(keys, pages, strict=True):
            labels = list(_labels(texts, winners, tagger))
            for label in labels:
                if label.source == "vote":
                    before = tagger.of([label.text])[label.text].whole
                    self._corrections.add(str(keys[0]), url, label.text, before, label.role)
            yield Settled(key, _records(labels))


def _texts(page: Page) -> list[_Text]:
    texts = page.texts
    places: dict[Element | None, int] = {}
    like: dict[Element, int] = {}
    for parent in page.root.iter():
        seen: Counter[str] = Counter()
        for place, child in enumerate(parent):
            seen[child.tag] += 1
            places[child], like[child] = place, seen[child.tag]
    paths = Paths(page.root, lambda element: f"{element.tag}[{like[element]}]")
    return [
        _Text(f"{paths[node.element]}/{places.get(node.after)}", text)
        for node, text, unseen in zip(texts.nodes, texts.strings, texts.unseen, strict=True)
        if not unseen
    ]


def _labels(
    texts: Sequence[_Text], winners: dict[str, tuple[str, float]], tagger: Opinions
) -> Iterator[_Label]:
    opinions = tagger.of(text for _, text in texts)
    for tag, text in texts:
        if tag in winners and opinions[text].whole != winners[tag][0]:
            yield _Label(text, winners[tag][0], "vote", winners[tag][1])
        else:
            for span in opinions[text].spans:
                yield _Label(span.text, span.label, "tagger", span.score)


def _records(labels: Iterable[_Label]) -> list[Record]:
    """The paper has no records, so a name takes the address that follows it."""
    records: dict[Texts, Record] = {}

    def add(name: _Label | None, address: _Label | None) -> None:
        if parts := [label for label in (name, address) if label]:
            texts = (name.text if name else None, address.text if address else None)
            source = "vote" if any(part.source == "vote" for part in parts) else "tagger"
            records.setdefault(texts, record_of(texts, source, min(p.confidence for p in parts)))

    waiting = None
    for label in labels:
        add(waiting, None if label.role == NAME else label)
        waiting = label if label.role == NAME else None
    add(waiting, None)
    return list(records.values())
