"""Decides, whenever the frontier has run out, which of a site's leads are worth a request next.

First a survey fetches some of the site's navigation, and samples of what its lists link to. Once
the kind is chosen, links to things go straight to the frontier. Other links wait in the store, and
are tried a few at a time for as long as their family leads to new things.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from urllib.parse import urljoin, urlsplit

import msgspec

from wiescrapy.crawl.navigator import SITEMAP_DEPTH
from wiescrapy.errors import InputError
from wiescrapy.options import Options
from wiescrapy.site.families import family_of, parameters_of
from wiescrapy.site.kinds import Kind, Sample, rank_kinds
from wiescrapy.store import Entry, Store
from wiescrapy.store.frontier import FOLLOW_BOOST
from wiescrapy.store.leads import Lead, Source, Yield
from wiescrapy.urls import locate

KINDS = "run/site/kinds"
"""The name under which the kinds are saved, the chosen one first."""

NAMESAKES = "other URLs of known things"
"""The family of links that end as a thing's URL does. Trying some shows if they are the same."""

SITEMAPS = ("/robots.txt", "/sitemap.xml")
_MOST_SURVEYED, _SHARE_OF_BUDGET_SURVEYED = 60, 3
_NAVIGATION_A_ROUND, _NAVIGATION_A_FAMILY = 16, 3
_FAMILIES_SAMPLED, _SAMPLES = 4, 3
_ENOUGH_THINGS = 10
_FIRST_THINGS = 8
_LEADS_A_ROUND = 4
# A family is tried this often, and again for each of its pages that led to new things.
_TRIES, _TRIES_IF_NUMBERED, _TRIES_OF_A_PARAMETER, _TRIES_A_HIT = 12, 4, 2, 3
_FREE_PAGES, _PAGES_A_THING = 40, 0.15


def entry_of(lead: Lead, boost: float = 0.0) -> Entry:
    request = json.dumps({"meta": {}, "site": {"family": lead.family}})
    host = locate(lead.url).host
    return Entry(lead.key, host, lead.url, 0.0, boost, lead.depth, lead.parent, None, request)


def saved_kinds(store: Store) -> list[Kind] | None:
    """Return None while the survey lasts."""
    saved = store.runs.load(KINDS)
    return None if saved is None else msgspec.json.decode(saved, type=list[Kind])


def has_requests_to_spare(store: Store) -> bool:
    things, other_pages, _ = store.leads.totals()
    return other_pages < _FREE_PAGES + _PAGES_A_THING * things


class SiteRounds:
    """All that it knows is in the store, so any worker can plan a round, also after a crash."""

    def __init__(self, options: Options, store: Store) -> None:
        self._options, self._store, self._leads = options, store, store.leads

    def add_round(self) -> bool:
        """Return whether the frontier has work now."""

        def plan() -> bool:
            frontier = self._store.frontier
            if frontier.has_work() or frontier.is_budget_taken():
                return frontier.has_work()
            kinds = saved_kinds(self._store)
            entries = self._survey() if kinds is None else []
            if not entries:
                kinds = self._choose() if kinds is None else kinds
                entries = (self._things(kinds[0]) or self._explore()) if kinds else []
            frontier.add(entries)
            return bool(entries)

        return self._store.db.transact(plan, write=True, alone=True)

    def _samples(self) -> list[tuple[int, str, Sample]]:
        rows = self._leads.samples()
        return [(n, family, msgspec.json.decode(data, type=Sample)) for n, family, data in rows]

    def _ranked(self) -> list[Kind]:
        samples = [(family, sample) for _, family, sample in self._samples()]
        start = samples[0][1] if samples else None
        return rank_kinds(samples, self._sizes(start), start)

    def _sizes(self, start: Sample | None) -> dict[str, int]:
        """No list need show the pages that are like the start page."""
        sizes = self._leads.sizes()
        if start and not start.is_list and urlsplit(start.url).path.strip("/"):
            family = family_of(start.url)
            like = sum(lead.family == family for lead in self._leads.waiting())
            like += sum(each == family for _, each, _ in self._samples())
            sizes[family] = max(sizes.get(family, 0), like)
        return sizes

    def _survey(self) -> list[Entry]:
        samples, budget = self._samples(), self._options.budget
        most = (
            min(_MOST_SURVEYED, budget // _SHARE_OF_BUDGET_SURVEYED) if budget else _MOST_SURVEYED
        )
        if not samples:
            return []
        leads = sorted(self._leads.waiting(), key=lambda lead: (lead.depth, lead.url))
        fetched = self._leads.totals()[1]
        taken = Counter(family for _, family, _ in samples)
        sizes = self._sizes(samples[0][2])
        largest = sorted(sizes, key=lambda family: (-sizes[family], family))[:_FAMILIES_SAMPLED]
        wanted = [
            lead
            for family in largest
            for lead in _spread([e for e in leads if e.family == family], _SAMPLES - taken[family])
        ]
        is_enough = sum(kind.size for kind in self._ranked()[:1]) >= _ENOUGH_THINGS
        if len(samples) <= len(self._options.start) or not (wanted or is_enough):
            wanted += _navigation((each for each in leads if each.source == Source.LINK), taken)
        entries = [entry_of(lead) for lead in wanted[: max(most, _SAMPLES + 1) - fetched]]
        return (entries if fetched < max(most, _SAMPLES + 1) else []) + self._sitemaps()

    def _sitemaps(self) -> list[Entry]:
        urls = {urljoin(start, path) for start in self._options.start for path in SITEMAPS}
        known = self._store.frontier.look_up([locate(url).key for url in urls])
        return [
            Entry(locate(url).key, locate(url).host, url, depth=SITEMAP_DEPTH)
            for url in sorted(urls)
            if locate(url).key not in known
        ]

    def _choose(self) -> list[Kind]:
        """Save the kinds, and have the survey's things and lists fetched again as such."""
        kinds, choice = self._ranked(), self._options.choice or 1
        if choice > max(len(kinds), 1):
            seen = "".join(f" Choice {n} is the {k.describe()}." for n, k in enumerate(kinds, 1))
            raise InputError(f"there is no choice {choice} on this site.{seen}")
        mapped = [lead.url for lead in self._leads.waiting() if lead.source == Source.SITEMAP]
        for number, kind in enumerate(kinds, 1):
            kind.choice = number
            kind.is_in_sitemap = 2 * sum(map(bool, map(kind.link_to, mapped))) > kind.size
        kinds.sort(key=lambda kind: kind.choice != choice)
        self._store.runs.save({KINDS: msgspec.json.encode(kinds)})
        again = [
            (lease, Lead(locate(each.url).key, each.url, family, Source.LINK, 1, None, each.reach))
            for lease, family, each in (self._samples() if kinds else ())
            if kinds[0].link_to(each.url) or each.listed in kinds[0].families
        ]
        # Its reviews or its pictures stand under a thing's URL, and may show the thing again.
        things = tuple(
            each.url.rstrip("/") + "/"
            for _, _, each in (self._samples() if kinds else ())
            if kinds[0].link_to(each.url) and kinds[0].has(each.look)
        )
        self._leads.remove([e.key for e in self._leads.waiting() if e.url.startswith(things)])
        self._leads.forget_visits([lease for lease, _ in again])
        self._leads.remove([lead.key for _, lead in again])
        self._leads.add([lead for _, lead in again])
        return kinds

    def _things(self, kind: Kind) -> list[Entry]:
        """The first few go alone: the table is fitted on them, and so is the same in every run."""
        waiting = self._leads.of_families(self._leads.families().keys() - {NAMESAKES})
        found = {lead: url for lead in waiting if (url := kind.link_to(lead.url))}
        leads = sorted(found, key=lambda lead: (-lead.source, lead.url))
        if not any(each.things for each in self._leads.yields().values()):
            leads = _spread([e for e in leads if e.source] or leads, _FIRST_THINGS)
        self._leads.remove([lead.key for lead in leads])
        plain = [lead._replace(key=locate(found[lead]).key, url=found[lead]) for lead in leads]
        known = self._store.frontier.look_up([lead.key for lead in plain])
        new = self._without_namesakes([lead for lead in plain if lead.key not in known], True)
        return [entry_of(e, FOLLOW_BOOST) for e in new] or (self._things(kind) if leads else [])

    def _without_namesakes(self, leads: list[Lead], are_things: bool) -> list[Lead]:
        listed = [e for e in leads if e.family != NAMESAKES and (are_things or e.source)]
        keys = self._leads.namesakes(listed, claim=are_things)
        self._leads.add([lead for lead in leads if lead.key in keys])
        self._leads.regroup(keys, NAMESAKES)
        return [lead for lead in leads if lead.key not in keys]

    def _explore(self) -> list[Entry]:
        yields, families = self._leads.yields(), self._leads.families()
        of_things = {family for family, each in yields.items() if 2 * each.things > each.taken}
        things = [e for e in self._leads.of_families(of_things) if e.family in of_things]
        if things := self._without_namesakes(things, True):
            return [entry_of(lead, FOLLOW_BOOST) for lead in things]
        by_parameter: dict[str, Yield] = {}
        for family, each in yields.items():
            for name in parameters_of(family):
                before = by_parameter.get(name, Yield())
                by_parameter[name] = Yield(before.taken + each.taken, before.hits + each.hits)
        is_free = has_requests_to_spare(self._store)

        def is_worth_a_try(family: str) -> bool:
            if names := parameters_of(family):
                own = (by_parameter.get(name, Yield()) for name in names)
                return all(_has_tries(each, _TRIES_OF_A_PARAMETER * is_free) for each in own)
            if family == NAMESAKES:
                return _has_tries(yields.get(family, Yield()), _TRIES)
            tries = _TRIES_IF_NUMBERED if "#" in family else _TRIES
            return _has_tries(yields.get(family, Yield()), tries if is_free else 1)

        def rank(lead: Lead) -> tuple[object, ...]:
            taken, hits, _ = yields.get(lead.family, Yield())
            is_listed = lead.source == Source.LIST and not taken
            chance = (hits + 1) / (taken + 2)
            return "?" in lead.family, -_reach(lead), not is_listed, -chance, lead.depth, lead.url

        leads = self._leads.of_families(list(filter(is_worth_a_try, families)))
        kept = self._without_namesakes(leads, False)
        if len(kept) < len(leads):
            return self._explore()
        leads.sort(key=rank)
        # Lists overlap, so a known one is read to its end before the next is begun.
        count = 1 if leads and (_reach(leads[0]) or "?" in leads[0].family) else _LEADS_A_ROUND
        return [entry_of(e) for e in leads[:count] if ("?" in e.family) == ("?" in leads[0].family)]


def _reach(lead: Lead) -> int:
    """Return the size of a list of things that the survey has seen at a lead."""
    return lead.reach if lead.source == Source.LINK else 0


def _has_tries(so_far: Yield, tries: int) -> bool:
    return so_far.taken - so_far.hits < tries + _TRIES_A_HIT * so_far.hits


def _spread(leads: Sequence[Lead], count: int) -> list[Lead]:
    return list(leads[:: max(len(leads) // count, 1)][:count]) if count > 0 else []


def _navigation(leads: Iterable[Lead], taken: Counter[str]) -> list[Lead]:
    """Return some links of each family, those without a query first."""
    places = Counter(taken)

    def place(lead: Lead) -> tuple[bool, int, int]:
        places[lead.family] += 1
        return "?" in lead.family, places[lead.family] // (_NAVIGATION_A_FAMILY + 1), lead.depth

    ranked = sorted((place(lead), lead) for lead in leads)
    is_shallow = (e for (_, turn, _), e in ranked if not turn or e.family in {"/*", "/*.html"})
    return list(islice(is_shallow, _NAVIGATION_A_ROUND))
