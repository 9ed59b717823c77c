"""Judges each page and turns its links into entries of the frontier. Runs in the worker thread."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import urlsplit

from scrapy.http import Response
from scrapy.linkextractors import IGNORED_EXTENSIONS

from wiescrapy.crawl import causes, content
from wiescrapy.crawl.requests import START_BOOST
from wiescrapy.crawl.scope import Scope, digest, locate
from wiescrapy.crawl.visit import Visit
from wiescrapy.options import Options
from wiescrapy.page import Link
from wiescrapy.relevance import STRATEGIES, Guide, Target
from wiescrapy.store import Entry, Fetched, Outcome, Store
from wiescrapy.templates.index import TemplateIndex
from wiescrapy.templates.shape import shape_of

# A link that looks like a download goes last. It is not dropped, as `/wiki/Node.js` is a page.
_DOWNLOAD_BOOST = -1e6
_DOWNLOAD_ENDINGS = frozenset(IGNORED_EXTENSIONS) | {"gz", "txt", "json", "csv"}


def make_guide(options: Options) -> Guide:
    return Guide(
        topic=options.topic,
        references=options.references,
        classifier=options.classifier,
        strategy=options.strategy or STRATEGIES[0],
        wants_records=bool(options.wrapper),
    )


class Navigator:
    def __init__(
        self, options: Options, scope: Scope, guide: Guide, store: Store, *, follows_links: bool
    ) -> None:
        self._options = options
        self._scope = scope
        self._store = store
        self._follows_links = follows_links
        self._reportable = bool(options.state or options.report)
        self._bodies_under_way: set[bytes] = set()
        self.guide = guide
        self.templates = TemplateIndex()
        default = guide.default_threshold if options.has_topic else 0.0
        self.threshold = default if options.threshold is None else options.threshold
        self.max_in_flight = guide.max_in_flight()

    def judge(self, visit: Visit, response: Response) -> None:
        if not content.is_html(response):
            if self._follows_links and visit.lease.depth == 0:
                visit.sitemap = content.read_sitemap(response)
            visit.end(Outcome.SKIPPED, causes.SITEMAP if visit.sitemap else causes.NOT_HTML)
            return
        page, row = visit.page or content.page_of(response), visit.row
        content.check_limits(page)
        judgement = self.guide.judge(page)
        visit.page, visit.judgement = page, judgement
        row.relevance = round(judgement.relevance, 4)
        if self._reportable:
            row.title = page.title[:300]
            host = locate(response.url).host
            row.template = self.templates.assign(host, shape_of(page.root), response.url)
        body = digest(response.body)
        if body in self._bodies_under_way or self._store.results.has_body(body):
            visit.end(Outcome.DUPLICATE)
        else:
            self._bodies_under_way.add(body)
            row.digest = body
            visit.end(Outcome.RELEVANT if row.relevance >= self.threshold else Outcome.IRRELEVANT)

    def commit(self, visit: Visit) -> None:
        """Learn from a visit, and store it."""
        lease, row = visit.lease, visit.row
        fetched = Fetched(row, lease.host, None, visit.requests, {}, visit.harvest, visit.held)
        if self._reportable and lease.evidence and row.outcome is Outcome.RELEVANT:
            row.evidence = self.guide.explain(lease.evidence)
        if visit.judgement is not None:
            fetched.links = self._learn(visit)
            fetched.value = visit.judgement.value
            fetched.scores = self._rescore()
        elif visit.sitemap is not None:
            fetched.links = self._suggest(row.url, *visit.sitemap)
        elif row.counted and lease.evidence:
            self.guide.miss(lease.evidence)
            fetched.scores = self._rescore()
        row.records = visit.harvest.count
        self.max_in_flight = self.guide.max_in_flight()
        self._store.commit(fetched)
        self._bodies_under_way.discard(row.digest or b"")

    def _learn(self, visit: Visit) -> list[Entry]:
        assert visit.page is not None and visit.judgement is not None
        offers = self._offers(visit)
        known = self._store.frontier.look_up(list(offers))
        targets = [
            Target(entry.url, links, old.evidence, old.fetched, old.value)
            if (old := known.get(key))
            else Target(entry.url, links, None, False, None)
            for key, (entry, links) in offers.items()
        ]
        scores = self.guide.learn(
            visit.page, visit.judgement, visit.lease.evidence, targets, visit.found
        )
        entries = []
        for (key, (entry, _)), scored in zip(offers.items(), scores, strict=True):
            old = known.get(key)
            if scored is not None and not (old and old.fetched):
                depth = min(entry.depth, old.depth) if old else entry.depth
                entries.append(
                    entry._replace(score=scored.priority, evidence=scored.evidence, depth=depth)
                )
            elif old is None:
                entries.append(entry)
        return entries

    def _offers(self, visit: Visit) -> dict[bytes, tuple[Entry, list[Link]]]:
        """Return, by key, each URL that the page leads on to, with its links there."""
        page, depth = visit.page, visit.lease.depth + 1
        assert page is not None and visit.response is not None
        if not (self._follows_links or visit.requests):
            return {}
        links: dict[bytes, list[Link]] = {}
        for link in page.links:
            if not link.nofollow:
                links.setdefault(locate(link.url).key, []).append(link)
        if not self._follows_links:
            offers: dict[bytes, tuple[Entry, list[Link]]] = {}
            for entry in visit.requests:
                found = links.get(locate(entry.url).key) or [Link(entry.url)]
                offers.setdefault(entry.key, (entry, found))
            return offers
        limit = self._options.depth
        if (limit is not None and depth > limit) or content.forbids_following(visit.response):
            return {}
        return {
            key: (_entry(found[0].url, depth, page.url), found)
            for key, found in links.items()
            if self._scope.follows(found[0].url)
        }

    def _suggest(self, sitemap: str, urls: Sequence[str], nested: bool) -> list[Entry]:
        if nested:
            inside = (url for url in urls if self._scope.covers(locate(url)))
            return [_entry(url, 0, sitemap)._replace(boost=START_BOOST) for url in inside]
        urls = [url for url in urls if self._scope.follows(url)]
        known = self._store.frontier.look_up([locate(url).key for url in urls])
        urls = [url for url in urls if locate(url).key not in known]
        return [
            _entry(url, 0, sitemap)._replace(score=scored.priority, evidence=scored.evidence)
            for url, scored in zip(urls, self.guide.suggest(urls), strict=True)
        ]

    def _rescore(self) -> dict[int, float]:
        count = self.guide.rescore_due()
        due = self._store.frontier.due_for_rescoring(count) if count else {}
        scores = self.guide.rescore(list(due.values())) if due else []
        return dict(zip(due, map(float, scores), strict=True))


def _entry(url: str, depth: int, parent: str | None) -> Entry:
    address = locate(url)
    ending = url.rpartition(".")[2].lower()
    download = ending in _DOWNLOAD_ENDINGS and urlsplit(url).path.lower().endswith(ending)
    return Entry(address.key, address.host, url, 0.0, _DOWNLOAD_BOOST * download, depth, parent)
