"""Why a URL gave no page, in the few plain words that summaries and reports group by."""

from __future__ import annotations

from scrapy import exceptions

from wiescrapy.errors import LimitExceeded
from wiescrapy.store import Outcome

NOT_HTML = "not HTML"
SITEMAP = "sitemap"
ROBOTS = "refused by robots.txt"
OUT_OF_SCOPE = "out of scope"
PRIVATE = "leads from a public site to a local address"
SEEN = "redirects to a page fetched already"
REFUSED = "connection refused"
UNKNOWN_HOST = "host not found"
TIMED_OUT = "timed out"
BROKEN = "connection broken"
HOST_DOWN = "host stopped answering"
NO_FIT = "fits no wrapper"


class Declined(exceptions.IgnoreRequest):
    """A request that we end ourselves."""

    def __init__(self, cause: str, outcome: Outcome = Outcome.SKIPPED) -> None:
        super().__init__(cause)
        self.cause = cause
        self.outcome = outcome


_BY_TYPE: dict[type[BaseException], str] = {
    exceptions.DownloadConnectionRefusedError: REFUSED,
    exceptions.CannotResolveHostError: UNKNOWN_HOST,
    exceptions.DownloadTimeoutError: TIMED_OUT,
    exceptions.DownloadCancelledError: "over the size limit",
    exceptions.ResponseDataLossError: "shorter than announced",
}
# Scrapy tells these apart only by their text.
_BY_TEXT = {
    "robots.txt": (Outcome.SKIPPED, ROBOTS),
    "offsite": (Outcome.SKIPPED, OUT_OF_SCOPE),
    "max redirections": (Outcome.FAILED, "too many redirects"),
    "DOWNLOAD_MAXSIZE": (Outcome.FAILED, "over the size limit"),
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
    if any(sign in repr(error) for sign in ("certificate", "VerificationError")):
        return Outcome.FAILED, "TLS certificate not trusted"
    if isinstance(error, exceptions.DownloadFailedError):
        return Outcome.FAILED, BROKEN
    return Outcome.FAILED, f"unreadable ({type(error).__name__})"
