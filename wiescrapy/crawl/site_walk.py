"""Sorts a page's links in a crawl of a whole site: to things, to the next page, or in reserve."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec
from scrapy.linkextractors import IGNORED_EXTENSIONS

from wiescrapy.crawl import causes
from wiescrapy.crawl.navigator import SITEMAP_DEPTH
from wiescrapy.crawl.paging import SitePlace, entry_for
from wiescrapy.crawl.scope import Scope
from wiescrapy.crawl.site_rounds import NAMESAKES, entry_of, has_requests_to_spare, saved_kinds
from wiescrapy.crawl.visit import Visit
from wiescrapy.options import Options
from wiescrapy.site.families import family_of
from wiescrapy.site.kinds import Kind
from wiescrapy.store import Outcome, Store
from wiescrapy.store.frontier import FOLLOW_BOOST
from wiescrapy.store.leads import Lead, SitePage, Source
from wiescrapy.store.lists import ListPage
from wiescrapy.urls import digest, locate
from wiescrapy.values.lexicon import meanings_in

if TYPE_CHECKING:
    from wiescrapy.site.views import SiteView

NO_SITEMAP = "no sitemap there"

_DOWNLOADS = tuple(f".{ending}" for ending in (*IGNORED_EXTENSIONS, "json", "csv", "xml", "txt"))
_ACTIONS = frozenset({"basket", "buy", "change", "account"})
_OF_NO_MATTER = {*causes.NOT_FOUND, causes.LOGIN_REDIRECT}
"""For a link that was only tried."""
_FRUITLESS_PAGES = 3
_MOST_FAMILIES_NAMED = 4


class SiteWalk:
    """Its methods run in the store's thread."""

    def __init__(self, options: Options, scope: Scope, store: Store) -> None:
        self._options, self._scope, self._store = options, scope, store
        self._kind = next(iter(saved_kinds(store) or ()), None)

    def advance(self, visit: Visit) -> None:
        analysis, row = visit.analysis, visit.row
        place = visit.site_place or SitePlace(family_of(row.url))
        if visit.lease.depth == SITEMAP_DEPTH or (analysis and analysis.sitemap):
            self._read_sitemap(visit)
        elif analysis and analysis.site and visit.judgement:
            self._read_page(visit, analysis.site, place)
        else:
            visit.site_page = SitePage(place.family, not place.number, False, 0)
            is_wanted = self._kind and (place.number or self._kind.link_to(visit.lease.url))
            if is_wanted and row.outcome is Outcome.FAILED and row.cause not in causes.NOT_FOUND:
                visit.list_page = ListPage(0, is_gap=True)
            elif visit.site_place and not is_wanted and row.cause in _OF_NO_MATTER:
                visit.end(Outcome.SKIPPED, row.cause)

    def _read_sitemap(self, visit: Visit) -> None:
        sitemap = visit.analysis.sitemap if visit.analysis else None
        if sitemap is None and visit.lease.parent is None:
            visit.end(Outcome.SKIPPED, NO_SITEMAP)  # it was only a guess
            visit.row.counted = 0
        elif sitemap and not sitemap.nested:
            urls = filter(self._scope.follows, sitemap.urls)
            visit.leads = [_lead(url, family_of(url), Source.SITEMAP, visit) for url in urls]

    def _read_page(self, visit: Visit, view: SiteView, place: SitePlace) -> None:
        assert visit.analysis is not None
        kind, paging = self._kind, visit.paging
        limit = self._options.depth
        offered = [] if visit.lease.depth == limit else [e.url for e in visit.analysis.offers]
        allowed = {locate(url).key for url in offered}
        listed = [url for url in view.listed if locate(url).key in allowed]
        if 2 * sum(map(_acts, listed)) < len(listed):  # "Baskets" may be what a shop sells
            listed = [url for url in listed if not _acts(url) or family_of(url) != "/*"]
        total = paging.counts.total(len(view.listed)) if paging and listed else None
        pages = 1 + max(paging.counts.pages_left, paging.pager.pages_left) if paging else 1
        reach = total or len(listed) * max(pages, 2 if paging and paging.pager.requests else 1)
        things = {locate(url).key: url for url in map(kind.link_to, offered) if url} if kind else {}
        others = [url for url in listed if not (kind and kind.link_to(url))]
        known = self._store.leads.known([*things, *(locate(url).key for url in others)])
        new = [_lead(url, family_of(url), Source.LIST, visit) for url in things.values()]
        new = [lead for lead in new if lead.key not in known]
        namesakes = self._store.leads.namesakes(new, claim=True) if new else set()
        visit.things = [entry_of(e, FOLLOW_BOOST) for e in new if e.key not in namesakes]
        visit.leads = [_lead(url, view.family, Source.LIST, visit, reach) for url in others]
        visit.leads += [e._replace(family=NAMESAKES) for e in new if e.key in namesakes]
        is_thing = view.identity is not None
        if visit.things or "?" not in place.family:
            visit.leads += self._links(visit, offered, is_thing)
        # Things of the kind may stand in other folders too, as far down as those known.
        depths = {family.count("/") for family in kind.families} if kind else set()
        unsure = others if view.family.count("/") in depths else []
        fruit = len(new) + sum(locate(url).key not in known for url in unsure)
        sample = view.sample and msgspec.structs.replace(view.sample, reach=reach)
        if sample and visit.judgement and self._options.has_topic:
            sample.merit *= max(visit.judgement.relevance, 0.0) ** 0.5
        lists_things = bool(kind and listed and not others)
        visit.site_page = SitePage(
            place.family,
            not place.number,
            is_thing and visit.row.outcome is not Outcome.DUPLICATE,
            0 if sample else fruit,
            total if lists_things else None,
            msgspec.json.encode(sample).decode() if sample else None,
        )
        if kind and not is_thing and (things or unsure) and offered:
            self._turn_page(
                visit, place, fruit, reach, digest(" ".join([*things.values(), *unsure]))
            )

    def _links(self, visit: Visit, offered: list[str], is_thing: bool) -> Iterator[Lead]:
        paging, own = visit.paging, urlsplit(visit.row.url).path.rstrip("/")
        following = (
            family_of(paging.pager.requests[0].url) if paging and paging.pager.requests else ""
        )
        for url in offered:
            parts, family = urlsplit(url), family_of(url)
            is_part_of_it = is_thing and f"{parts.path}/".startswith(f"{own}/") and own
            # A list's later pages are reached through its pager.
            is_later_page = family == following and family != family_of(visit.row.url)
            is_file = parts.path.lower().endswith(_DOWNLOADS)
            is_a_thing = self._kind and self._kind.link_to(url)
            if not (is_part_of_it or _acts(url) or is_later_page or is_file or is_a_thing):
                yield _lead(url, family, Source.LINK, visit)

    def _turn_page(
        self, visit: Visit, place: SitePlace, fruit: int, reach: int, rows: bytes
    ) -> None:
        paging = visit.paging
        if not (paging and paging.pager.requests and paging.may_follow) or rows.hex() == place.rows:
            return
        fruitless = 0 if fruit else place.fruitless + 1
        if fruitless:
            # Things that another list had may stand first, and new ones only after them.
            is_plain = "?" not in place.family and has_requests_to_spare(self._store)
            is_longer = reach > self._store.leads.totals()[0]
            may_have_more = is_plain and not self._is_all_known()
            if not (is_longer or may_have_more or (place.number and fruitless < _FRUITLESS_PAGES)):
                return
        request = paging.pager.requests[0]
        if self._scope.follows(request.url):
            following = SitePlace(place.family, place.number + 1, fruitless, rows.hex())
            visit.onward = entry_for(request, visit.lease, visit.row.url, "site", following)

    def _is_all_known(self) -> bool:
        """Whether a sitemap has named the things."""
        return self._kind is not None and self._kind.is_in_sitemap


def _acts(url: str) -> bool:
    """Whether a link may do something, such as fill a basket, and not only show a page."""
    parts = urlsplit(url)
    return not _ACTIONS.isdisjoint(meanings_in(f"{parts.path} {parts.query}"))


def _lead(url: str, family: str, source: Source, visit: Visit, reach: int = 0) -> Lead:
    depth = max(visit.lease.depth, 0) + 1
    return Lead(locate(url).key, url, family, int(source), depth, visit.row.url, reach)


def account(store: Store) -> tuple[list[str], list[str]]:
    """Return what a crawl of a site has chosen, and what it thinks that it has missed."""
    kinds: list[Kind] | None = saved_kinds(store)
    if not kinds:
        nothing = "no list or sitemap of the site leads to pages of one kind. Start at such a page"
        return [], [f"{nothing}, or leave out --site to read a list's own rows."] * (kinds == [])
    things = sum(each.things for each in store.leads.yields().values())
    choices = [f"The things are {kinds[0].describe()}."]
    choices += [
        f"  also seen, as choice={kind.choice}: about {kind.size:,} {kind.describe()}."
        for kind in kinds[1:]
    ]
    missed, stated = [], store.leads.totals()[2]
    if stated > things:
        missed.append(f"a list of the site states {stated:,} things, and {things:,} were found.")
    left = Counter(store.leads.families())
    named = ", ".join(family for family, _ in left.most_common(_MOST_FAMILIES_NAMED))
    if left and store.frontier.is_budget_taken():
        missed.append(f"the budget ended with {left.total():,} links untried: {named}")
    elif left:
        choices.append(f"Left {left.total():,} links whose like led to nothing new: {named}")
    return choices, missed
