"""robots.txt by RFC 9309: a site whose file cannot be read is closed, until it can."""

from __future__ import annotations

import asyncio
import logging
from collections import defaultdict
from dataclasses import dataclass, field
from time import monotonic

from scrapy import Request, signals
from scrapy.exceptions import NotConfigured
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler, load_object

from wiescrapy.crawl import causes
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.robots import BY_PATH, product_token, rules_for
from wiescrapy.crawl.run import Run
from wiescrapy.middlewares.politeness import retry_after
from wiescrapy.store import Outcome

logger = logging.getLogger(__name__)

FRESH_SECONDS = 24 * 3600  # section 2.4
_MOST_BYTES = 512 * 1024  # section 2.5
_TRIES = 3
_SECONDS_BETWEEN_ROUNDS = 30
# These say that the site cannot be reached at all, and so are the cause for its pages too.
_UNREACHABLE = {causes.REFUSED, causes.UNKNOWN_HOST, causes.UNTRUSTED}


@dataclass
class _Origin:
    rules: RobotParser | None = None
    fault: str | None = None
    expires: float = 0.0
    fetching: asyncio.Lock = field(default_factory=asyncio.Lock)


class RobotsMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        settings = run.crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._parser = load_object(settings["ROBOTSTXT_PARSER"])
        self._token = product_token(settings)
        self._origins: defaultdict[str, _Origin] = defaultdict(_Origin)

    async def process_request(self, request: Request) -> None:
        url = urlparse_cached(request)
        if request.meta.get("dont_obey_robotstxt") or url.scheme not in {"http", "https"}:
            return
        name = f"{url.scheme}://{url.netloc}"
        origin = self._origins[name]
        if monotonic() >= origin.expires:
            async with origin.fetching:
                if monotonic() >= origin.expires:
                    await self._refresh(name, origin, request)
        if origin.rules is None:  # an older copy still holds while the file cannot be read
            raise causes.Declined(str(origin.fault), Outcome.FAILED)
        asked = name + url.path if request.meta.get(BY_PATH) else request.url
        if not origin.rules.allowed(asked, self._token):
            self.run.crawler.stats.inc_value("robotstxt/forbidden")
            raise causes.Declined(causes.ROBOTS)

    async def _refresh(self, name: str, origin: _Origin, request: Request) -> None:
        crawler = self.run.crawler
        for attempt in range(1, _TRIES + 1):
            body, fault, wait = await self._fetch(name)
            if fault is None:
                origin.rules = build_from_crawler(
                    self._parser, crawler, rules_for(self._token, body)
                )
                origin.expires = monotonic() + FRESH_SECONDS
                await crawler.signals.send_catch_log_async(
                    signals.robots_parsed, robotparser=origin.rules, request=request
                )
                return
            if fault in _UNREACHABLE:
                origin.fault = fault
                return
            if attempt < _TRIES:
                await asyncio.sleep(attempt if wait is None else wait)
        origin.fault = f"{causes.NO_ROBOTS} ({fault})"
        origin.expires = monotonic() + max(wait or 0, _SECONDS_BETWEEN_ROUNDS)
        if origin.rules is None and self.run.has_reached_a_page:
            logger.warning("%s is closed to the crawl for now: its %s.", name, origin.fault)

    async def _fetch(self, name: str) -> tuple[bytes, str | None, float | None]:
        """Return the file, or why it is unreachable and how long the site asks us to wait."""
        crawler = self.run.crawler
        meta = {"dont_obey_robotstxt": True, "dont_retry": True}
        request = Request(f"{name}/robots.txt", NO_CALLBACK, meta=meta, priority=1000)
        crawler.stats.inc_value("robotstxt/request_count")
        try:
            response = await crawler.engine.download_async(request)
        except causes.Abandoned:
            raise
        except Exception as error:
            outcome, cause = causes.explain(error)
            # After endless redirects the file counts as missing (section 2.3.1.2).
            is_missing = outcome is Outcome.SKIPPED or cause == causes.REDIRECT_LOOP
            return b"", None if is_missing else cause, None
        if response.status >= 500 or response.status == 429:
            return b"", f"HTTP {response.status}", retry_after(response)
        return response.body[:_MOST_BYTES] if response.status < 300 else b"", None, None
