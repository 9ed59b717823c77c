"""Why a URL gave no page, in the few plain words that summaries and reports group by."""

from __future__ import annotations

from scrapy import exceptions

from wiescrapy.errors import LimitExceeded
from wiescrapy.scrapy_internals import IGNORED_REQUEST_TEXTS
from wiescrapy.store import Outcome
from wiescrapy.store.lists import PAST_THE_END

NOT_HTML = "not HTML"
SITEMAP = "sitemap"
ROBOTS = "refused by robots.txt"
OUT_OF_SCOPE = "out of scope"
PRIVATE = "leads from a public site to a local address"
NOT_PUBLIC = "a private address"
SEEN = "redirects to a page fetched already"
REFUSED = "connection refused"
UNKNOWN_HOST = "host not found"
TIMED_OUT = "timed out"
BROKEN = "connection broken"
HOST_DOWN = "host stopped answering"
NO_FIT = "fits no wrapper"
UNTRUSTED = "TLS certificate not trusted"
LOGIN_REDIRECT = "redirects to a login page"
REDIRECT_LOOP = "too many redirects"
NEVER_CAME = "the element to wait for never came"
NO_ROBOTS = "robots.txt cannot be read"
TOO_MANY_SITEMAPS = "over the limit of sitemaps"
NOT_FOUND = frozenset({"HTTP 404", "HTTP 410", PAST_THE_END})
BLOCKED = frozenset({"HTTP 401", "HTTP 403", "HTTP 429", "HTTP 451", "HTTP 503"})


class Declined(exceptions.IgnoreRequest):
    """A request that we end ourselves."""

    def __init__(self, cause: str, outcome: Outcome = Outcome.SKIPPED) -> None:
        super().__init__(cause)
        self.cause = cause
        self.outcome = outcome


class Abandoned(exceptions.IgnoreRequest):
    """The crawl is stopping, and cannot wait for this page. Its URL goes back to the frontier."""


_BY_TYPE: dict[type[BaseException], str] = {
    exceptions.DownloadConnectionRefusedError: REFUSED,
    exceptions.CannotResolveHostError: UNKNOWN_HOST,
    exceptions.DownloadTimeoutError: TIMED_OUT,
    exceptions.DownloadCancelledError: "over the size limit",
    exceptions.ResponseDataLossError: "shorter than announced",
}
_BY_TEXT = {
    IGNORED_REQUEST_TEXTS["offsite"]: (Outcome.SKIPPED, OUT_OF_SCOPE),
    IGNORED_REQUEST_TEXTS["redirects"]: (Outcome.FAILED, REDIRECT_LOOP),
}


def explain(error: BaseException) -> tuple[Outcome, str]:
    if isinstance(error, Declined):
        return error.outcome, error.cause
    if isinstance(error, LimitExceeded):
        return Outcome.FAILED, str(error)
    for kind, cause in _BY_TYPE.items():
        if isinstance(error, kind):
            return Outcome.FAILED, cause
    if isinstance(error, exceptions.IgnoreRequest):
        known = (found for text, found in _BY_TEXT.items() if text in str(error))
        return next(known, (Outcome.SKIPPED, "ignored by a middleware"))
    if any(word in repr(error) for word in ("certificate", "VerificationError")):
        return Outcome.FAILED, UNTRUSTED
    if isinstance(error, exceptions.DownloadFailedError):
        return Outcome.FAILED, BROKEN
    return Outcome.FAILED, f"unreadable ({type(error).__name__})"
