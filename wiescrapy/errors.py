"""The errors that reach users as one plain message."""

from collections.abc import Iterator
from contextlib import contextmanager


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


class SignInError(Exception):
    """A site has not let the user in, or may not be given the password."""


class ExtractorError(Exception):
    """A user's own extractor has raised. The message names it, and a note has the traceback."""


class StateInUse(InputError):
    """Another process is crawling with this state."""


class MissingExtra(InputError):
    """An optional package is not installed. The message says how to install it."""


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of the packages that only one of wiescrapy's extras installs."""
    try:
        yield
    except ImportError as error:
        raise MissingExtra(
            f"{purpose} needs the package {error.name or error}, which is not installed. "
            f"Install wiescrapy's `{extra}` extra: in its checkout, run pip install '.[{extra}]'"
        ) from error
