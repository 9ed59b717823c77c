"""Puts the user's cookies into Scrapy's jar before the first request."""

from __future__ import annotations

from http.cookiejar import DefaultCookiePolicy

from scrapy import signals

from wiescrapy.crawl.component import Component
from wiescrapy.crawl.run import Run
from wiescrapy.scrapy_internals import cookie_jar


class SignInMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        run.crawler.signals.connect(self._fill_jar, signals.spider_opened)

    def _fill_jar(self) -> None:
        jar = cookie_jar(self.run.crawler)
        assert jar is not None and self.run.sign_in is not None
        # By default the jar would also send a host's own cookies to its subdomains.
        jar.policy.strict_ns_domain = DefaultCookiePolicy.DomainStrictNonDomain  # type: ignore[attr-defined]
        for cookie in self.run.sign_in.cookies:
            jar.set_cookie(cookie.for_jar())
