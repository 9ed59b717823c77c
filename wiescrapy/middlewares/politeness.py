"""Does what a site asks of a crawler's pace: `Crawl-delay` and `Retry-After`."""

from __future__ import annotations

import logging
import math
import time
from email.utils import parsedate_to_datetime

from scrapy import Request, signals
from scrapy.http import Response
from scrapy.robotstxt import RobotParser

from wiescrapy.crawl.component import Component
from wiescrapy.crawl.robots import product_token
from wiescrapy.crawl.run import Run
from wiescrapy.scrapy_internals import download_slot
from wiescrapy.urls import locate

logger = logging.getLogger(__name__)

_LONGEST_WAIT = 3600
_WORTH_TELLING = 10
_LEAST_DELAY = 1e-6  # Scrapy holds no request back for a host that has none
_TRIES_WHEN_ASKED_TO_WAIT = 5


class PolitenessMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._agent = product_token(run.crawler.settings)
        connect = run.crawler.signals.connect
        connect(self._on_robots, signals.robots_parsed)
        # The second comes after AutoThrottle has had its say.
        connect(self._hold_back, signals.request_reached_downloader)
        connect(self._on_response, signals.response_downloaded)

    def _on_robots(self, robotparser: RobotParser, request: Request) -> None:
        delay = robotparser.crawl_delay(self._agent) or 0
        if delay > 0:
            host = locate(request.url).host
            self.run.pacing.hosts[host].crawl_delay = min(delay, _LONGEST_WAIT)
            if delay >= _WORTH_TELLING:
                logger.warning("%s asks for %g s between requests.", host, delay)

    def _hold_back(self, request: Request) -> None:
        host = self.run.pacing.hosts[locate(request.url).host]
        slot = download_slot(self.run.crawler, request.meta["download_slot"])
        if host.crawl_delay and slot:
            slot.delay, slot.jitter = max(slot.delay, host.crawl_delay), 0
        if host.paused_until > time.monotonic() and slot:
            # For the requests that pass no scheduler, as a rendered page's do, and those queued.
            slot.delay, slot.lastseen = slot.delay or _LEAST_DELAY, host.paused_until

    def _on_response(self, request: Request, response: Response) -> None:
        """A signal comes before the host's next request is sent, and a middleware after."""
        if response.status in (429, 503):
            wait = retry_after(response)
            if wait is not None:
                request.meta.setdefault("max_retry_times", _TRIES_WHEN_ASKED_TO_WAIT)
            elif response.status == 429:
                wait = 2.0 ** request.meta.get("retry_times", 0)
            if wait:
                host = locate(request.url).host
                self.run.pacing.hosts[host].pause(wait)
                if wait >= _WORTH_TELLING:
                    logger.warning("%s asks for a pause of %.0f s.", host, wait)
        self._hold_back(request)


def retry_after(response: Response) -> float | None:
    """Return the seconds that the header asks for, given as a number or as a date."""
    asked = (response.headers.get(b"Retry-After") or b"").decode("latin-1")
    try:
        seconds = float(asked)
    except ValueError:
        try:
            sent = (response.headers.get(b"Date") or b"").decode("latin-1")
            now = parsedate_to_datetime(sent).timestamp() if sent else time.time()
            seconds = parsedate_to_datetime(asked).timestamp() - now
        except (ValueError, OverflowError):
            return None
    return None if math.isnan(seconds) else min(max(seconds, 0), _LONGEST_WAIT)
