"""Judges pages, learns from them, and turns their links into entries of the frontier."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from scrapy.linkextractors import IGNORED_EXTENSIONS

from wiescrapy.crawl.analysis import Analysis
from wiescrapy.crawl.scope import Scope
from wiescrapy.crawl.sitemaps import Sitemap
from wiescrapy.crawl.visit import Visit
from wiescrapy.options import Options
from wiescrapy.page import Link
from wiescrapy.records.templates.index import TemplateIndex
from wiescrapy.relevance import STRATEGIES, Guide, Target
from wiescrapy.relevance.stopping import DrySpell
from wiescrapy.store import Entry, Fetched, Known, Outcome
from wiescrapy.store.frontier import FOLLOW_BOOST, SPARE_SITEMAP_BOOST, START_BOOST
from wiescrapy.urls import locate

SITEMAP_DEPTH = -1
"""The depth of a sitemap that another one lists. The pages that it lists have depth 0."""

# A link that looks like a download goes last. It is not dropped, as `/wiki/Node.js` is a page.
_DOWNLOAD_BOOST = -1e6
_DOWNLOAD_ENDINGS = frozenset(IGNORED_EXTENSIONS) | {"gz", "txt", "json", "csv"}
_UNLIMITED = 2**16
_IN_FLIGHT_TO_BACKLOG = 10

Offers = dict[bytes, tuple[Entry, list[Link]]]


def make_guide(options: Options, wants_records: bool | None = None) -> Guide:
    return Guide(
        topic=options.topic,
        references=options.references,
        classifier=options.classifier,
        strategy=options.strategy or STRATEGIES[0],
        wants_records=bool(options.wrapper) if wants_records is None else wants_records,
        encoder=options.encoder,
    )


def _as_target(known: Known | None) -> tuple[bytes | None, bool, float | None]:
    return (known.evidence, known.fetched, known.value) if known else (None, False, None)


class Navigator:
    """Its methods run in the learner's thread."""

    def __init__(
        self, options: Options, scope: Scope, *, follows_links: bool, wants_records: bool
    ) -> None:
        self._options, self._scope, self._follows_links = options, scope, follows_links
        self._reportable = bool(options.state or options.report)
        self._download_endings = _DOWNLOAD_ENDINGS - ({"pdf"} if options.documents else set())
        self._wants_records = wants_records
        # The order of pages matters only to a crawl that will not fetch them all.
        self.is_selective = bool(options.budget or options.stop_when_dry) and not (
            options.path or options.site
        )
        self.has_goal = (options.has_topic or wants_records) and not options.site
        self.guide = make_guide(options, wants_records)
        self.templates = TemplateIndex()
        self.dry_spell = DrySpell()
        default = self.guide.default_threshold if options.has_topic else 0.0
        self.threshold = default if options.threshold is None else options.threshold

    def max_in_flight(self) -> int:
        return self.guide.max_in_flight() if self.is_selective else _UNLIMITED

    def max_backlog(self) -> int:
        """Return how many pages may wait to be learned from while their host is asked for more."""
        return self.max_in_flight() // _IN_FLIGHT_TO_BACKLOG

    def judge(self, visit: Visit, analysis: Analysis, is_duplicate: bool) -> None:
        row = visit.row
        assert analysis.features is not None
        visit.judgement = self.guide.judge(analysis.features)
        row.relevance = round(visit.judgement.relevance, 4)
        if analysis.shape is not None:
            row.title = analysis.title
            row.template = self.templates.assign(locate(row.url).host, analysis.shape, row.url)
        if is_duplicate:
            visit.end(Outcome.DUPLICATE, analysis.block)
        else:
            wanted = row.relevance >= self.threshold or visit.is_detail_page
            wanted &= analysis.site is None or analysis.site.identity is not None
            visit.end(Outcome.RELEVANT if wanted else Outcome.IRRELEVANT, analysis.block)

    def offers(self, visit: Visit) -> Offers:
        """Return, by key, each URL that a visit leads on to, with its links there."""
        offers = self._linked(visit, visit.analysis) if visit.analysis else {}
        if onward := visit.onward:
            offers[onward.key] = onward, offers.get(onward.key, (onward, [Link(onward.url)]))[1]
        return offers

    def _linked(self, visit: Visit, analysis: Analysis) -> Offers:
        depth = visit.lease.depth + 1
        if self._options.site and not (analysis.sitemap and analysis.sitemap.nested):
            return {each.key: (each, []) for each in visit.things}
        if analysis.sitemap is not None:
            return {each.key: (each, []) for each in self._listed(analysis.sitemap, visit.row.url)}
        if visit.judgement is None:
            return {}
        if not self._follows_links:
            written = {offer.key: offer.url for offer in analysis.offers}
            offers: Offers = {}
            for entry in visit.requests:
                link = Link(written.get(locate(entry.url).key, entry.url))
                offers.setdefault(entry.key, (entry, [link]))
            return offers
        limit, parent = self._options.depth, visit.row.url
        if limit is not None and depth > limit:
            return {}
        return {
            key: (
                Entry(key, host, url, 0.0, self._boost(url), depth, parent),
                [route] if route else [],
            )
            for url, key, host, route in analysis.offers
        }

    def _listed(self, sitemap: Sitemap, parent: str) -> Iterator[Entry]:
        if not sitemap.nested:
            yield from (self._entry(u, 0, parent) for u in sitemap.urls if self._scope.follows(u))
            return
        # With no topic any page will do. With one, the best may be in any sitemap.
        boost = (
            START_BOOST if self._options.has_topic or self._options.site else SPARE_SITEMAP_BOOST
        )
        for url in sitemap.urls:
            address = locate(url)
            beside_it = address[1:] == locate(parent)[1:]
            if self._scope.covers(address) or beside_it or (sitemap.vouches and address.is_web):
                yield Entry(address.key, address.host, url, 0.0, boost, SITEMAP_DEPTH, parent)

    def learn(
        self, visits: Sequence[tuple[Visit, Offers]], known: dict[bytes, Known]
    ) -> list[Fetched]:
        """Learn from visits in turn. `known` has what the frontier holds of the URLs they offer."""
        self.guide.expect([visit.lease.evidence for visit, _ in visits if visit.row.counted])
        batch = []
        for visit, offers in visits:
            lease, row = visit.lease, visit.row
            row.records = visit.page_records.count
            fetched = Fetched(
                row, lease.host, None, visit.requests, {}, visit.page_records, visit.held
            )
            fetched.list_page, fetched.site_page = visit.list_page, visit.site_page
            fetched.leads = visit.leads
            if self._reportable and lease.evidence and row.outcome is Outcome.RELEVANT:
                row.evidence = self.guide.explain(lease.evidence)
            if self._options.site:  # what its links lead to is learned in the store
                fetched.links = [entry for key, (entry, _) in offers.items() if key not in known]
                fetched.copy = visit.copy
            elif visit.judgement is not None:
                links = (self._in_turn(e, visit) for e in self._describe(visit, offers, known))
                fetched.links = [*links, *self._detail_pages(visit)]
                fetched.value, fetched.copy = visit.judgement.value, visit.copy
            elif offers:
                fetched.links = self._suggest([e for e, _ in offers.values() if e.key not in known])
            elif row.counted and lease.evidence:
                self.guide.miss(lease.evidence)
            if row.counted and self.has_goal:
                has_records = bool(visit.found) or not self._wants_records
                self.dry_spell.add(row.outcome is Outcome.RELEVANT and has_records)
            # Later visits of the batch must see what the frontier is about to hold.
            known[lease.key] = Known(lease.id, True, lease.evidence, fetched.value, lease.depth)
            for entry in fetched.links:
                if entry.evidence is not None:
                    known[entry.key] = Known(0, False, entry.evidence, None, entry.depth)
            batch.append(fetched)
        self._score(batch)
        return batch

    def _score(self, batch: Sequence[Fetched]) -> None:
        """Score all links with new evidence in one pass, which costs little more than a page's."""
        blobs = [link.evidence for page in batch for link in page.links if link.evidence]
        scores = iter(self.guide.priorities(blobs))
        for page in batch:
            page.links = [
                link._replace(score=next(scores)) if link.evidence else link for link in page.links
            ]

    def _describe(self, visit: Visit, offers: Offers, known: dict[bytes, Known]) -> Iterator[Entry]:
        assert visit.judgement is not None
        targets = [
            Target(links[0].url if links else entry.url, links, *_as_target(known.get(key)))
            for key, (entry, links) in offers.items()
        ]
        blobs = self.guide.learn(visit.judgement, visit.lease.evidence, targets, visit.found)
        for (key, (entry, _)), blob in zip(offers.items(), blobs, strict=True):
            old = known.get(key)
            if blob is not None and not (old and old.fetched):
                depth = min(entry.depth, old.depth) if old else entry.depth
                yield entry._replace(evidence=blob, depth=depth)
            elif old is None or (entry is visit.onward and not old.fetched):
                yield entry

    def _in_turn(self, entry: Entry, visit: Visit) -> Entry:
        """A list's next page goes just before this one's detail pages, so that these never run out.

        Under a budget it waits for them, as its own rows might find no pages left.
        """
        is_next = visit.onward is not None and entry.key == visit.onward.key
        if is_next and visit.detail_pages and not (self.is_selective or self.has_goal):
            return entry._replace(boost=max(entry.boost, FOLLOW_BOOST), evidence=None)
        return entry

    def _detail_pages(self, visit: Visit) -> Iterator[Entry]:
        for url, clues in visit.detail_pages.items():
            entry = self._entry(url, visit.lease.depth + 1, visit.row.url)
            request = json.dumps({"meta": {}, "clues": clues})
            yield entry._replace(boost=FOLLOW_BOOST, request=request)

    def _suggest(self, entries: Sequence[Entry]) -> list[Entry]:
        if entries and entries[0].depth == SITEMAP_DEPTH:
            return list(entries)
        blobs = self.guide.describe_unlinked([entry.url for entry in entries])
        return [entry._replace(evidence=blob) for entry, blob in zip(entries, blobs, strict=True)]

    def rescore(self, due: dict[int, bytes]) -> dict[int, float]:
        return dict(zip(due, self.guide.rescore(list(due.values())), strict=True))

    def _entry(self, url: str, depth: int, parent: str) -> Entry:
        address = locate(url)
        return Entry(address.key, address.host, url, 0.0, self._boost(url), depth, parent)

    def _boost(self, url: str) -> float:
        ending = url.rpartition(".")[2].lower()
        download = ending in self._download_endings and urlsplit(url).path.lower().endswith(ending)
        return _DOWNLOAD_BOOST * download
