"""The errors that reach users as one plain message."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and what to do."""


class LimitExceeded(ValueError):
    """A page is past one of the documented limits, and is skipped."""


class CutShort(LimitExceeded):
    """A page ends early or is damaged. Like one past a limit, it fails and gives no record."""


class StoreError(Exception):
    """The store cannot be read or written. What it held before is intact."""


class CrawlError(RuntimeError):
    """A crawl has failed. `summary` is its JSON summary, as a dict."""

    def __init__(self, message: str, summary: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.summary = summary or {}


class ExtractorError(Exception):
    """A user's own extractor has raised. The message names it, and a note has the traceback."""


class StateInUse(InputError):
    """Another process is crawling with this state."""
