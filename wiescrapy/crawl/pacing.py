"""How many requests each host can take right now.

A URL is leased only when it can be sent, so that priorities stay fresh and no host's queue takes
up the places of the others. Scrapy's downloader still enforces the delay itself.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from time import monotonic

from scrapy.crawler import Crawler

from wiescrapy.crawl import causes
from wiescrapy.crawl.visit import Visit
from wiescrapy.scrapy_internals import download_slot

SLOW_SECONDS = 1.0
_LEASE_AHEAD_SECONDS = 0.1
_UNREACHABLE = {causes.REFUSED, causes.UNKNOWN_HOST}
_SILENT = {causes.TIMED_OUT, causes.BROKEN}
# A host is given up after this many pages in a row without an answer.
_MOST_UNREACHABLE = 12
_MOST_SILENT = 40


@dataclass
class Host:
    visits: set[Visit] = field(default_factory=set)
    crawl_delay: float = 0.0
    paused_until: float = 0.0
    has_answered: bool = False
    misses: int = 0
    given_up: bool = False

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, monotonic() + seconds)

    def answered(self) -> None:
        self.has_answered, self.misses = True, 0

    def missed(self, cause: str) -> None:
        if cause not in _UNREACHABLE | _SILENT:
            return
        self.misses += 1
        if self.has_answered and cause in _UNREACHABLE:
            # It may be restarting, or our own network may be down: don't burn through its pages.
            self.given_up = self.misses >= _MOST_UNREACHABLE
            self.pause(0 if self.given_up else min(2 ** (self.misses - 4), 60))
        else:
            self.given_up = self.misses >= (
                _MOST_SILENT if self.has_answered else _MOST_UNREACHABLE
            )


class Pacing:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._usual_delay = crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._usual_concurrency = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._total = crawler.settings.getint("CONCURRENT_REQUESTS") or 2**31
        self.hosts: defaultdict[str, Host] = defaultdict(Host)
        self._busy: set[str] = set()

    def begin(self, visit: Visit) -> None:
        self.hosts[visit.lease.host].visits.add(visit)
        self._busy.add(visit.lease.host)

    def end(self, visit: Visit) -> None:
        self.hosts[visit.lease.host].visits.discard(visit)

    def delay(self, name: str) -> float:
        slot = download_slot(self._crawler, name)
        return max(slot.delay if slot else self._usual_delay, self.hosts[name].crawl_delay)

    def rest(self, name: str) -> float:
        """Return how long another worker must leave a host alone."""
        return max(self.delay(name), self.hosts[name].paused_until - monotonic())

    def longest_rest(self) -> float:
        return max(map(self.rest, self._busy), default=self._usual_delay)

    def rooms(self, backlog: int = 0) -> dict[str, int]:
        """Return the room of each host that is in use or resting. Any other can take one.

        Up to `backlog` of a host's pages that are downloaded but not yet stored take no room.
        """
        rooms = {name: self._room(name, backlog) for name in self._busy}
        self._busy = {name for name, room in rooms.items() if room <= 0 or self.hosts[name].visits}
        return rooms

    def _room(self, name: str, backlog: int) -> int:
        host, now = self.hosts[name], monotonic()
        if now < host.paused_until:
            return 0
        slot = download_slot(self._crawler, name)
        most = slot.concurrency if slot else self._usual_concurrency
        if len(self._busy) > 1:  # hosts that stall together must leave a share for the next
            most = min(most, math.ceil(self._total / (len(self._busy) + 1)))
        room = (most if host.has_answered and not host.misses else 1) - len(host.visits)
        if most > 1:  # one at a time must give the same crawl each time
            room += min(backlog, sum(visit.response is not None for visit in host.visits))
        delay = self.delay(name)
        if not delay or not slot or host.given_up:
            return room
        idle = min(now - slot.lastseen, delay)
        unsent = sum(visit.response is None for visit in host.visits) - len(slot.transferring)
        return min(room, math.floor((idle + _LEASE_AHEAD_SECONDS) / delay) - max(unsent, 0))

    def is_responsive(self, name: str) -> bool:
        """Return whether a host will soon have room again."""
        host, now = self.hosts[name], monotonic()
        return (
            host.has_answered
            and not host.misses
            and now >= host.paused_until
            and self.delay(name) <= max(SLOW_SECONDS, self._usual_delay)
            and not any(is_slow(visit, now) for visit in host.visits)
        )


def is_slow(visit: Visit, now: float) -> bool:
    return visit.sent is not None and now - visit.sent > SLOW_SECONDS
