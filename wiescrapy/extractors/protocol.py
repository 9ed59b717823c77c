"""What a crawl asks of an extractor."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from wiescrapy.options import Options
from wiescrapy.page import Page
from wiescrapy.records import Record

if TYPE_CHECKING:
    from wiescrapy.teaching import Teacher, TemplateStream


@dataclass
class Found:
    """A page's records, with what else an extractor can tell."""

    records: list[Record]
    is_list: bool = False
    """Whether the records are items of a list, which may have detail pages and a next page."""
    observation: Any = None
    """Anything that pickles, for `Extractor.observe`."""


class Extractor(ABC):
    """Turns pages into records. It is pickled and sent to the processes that analyse pages.

    `extract` runs there, so it must change nothing. The other methods run in the crawl's process.
    """

    columns: Sequence[str] | None = None
    """Every field that a record can have, if that is known before the crawl."""
    fingerprint: str = ""
    """Must differ when the extractor's model does: an unfinished run is then not resumed."""
    reads_json: bool = False
    """Whether JSON responses are pages to it."""
    when_empty: str = "the extractor found none."
    """The likely reason if a crawl gives no records."""

    def __init__(self, options: Options) -> None:
        self.options = options

    @classmethod
    def from_options(cls, options: Options) -> Self | None:
        """Return the extractor, or None if this crawl has no use for it. May raise `InputError`."""
        return cls(options)

    @abstractmethod
    def extract(self, page: Page) -> Found | Iterable[Record] | None:
        """Return a page's records, or None to leave the page to the next extractor."""

    def extract_own_page(self, page: Page) -> Found | Iterable[Record] | None:
        """As `extract`, for a page that `follow` reached from a list's record."""
        return self.extract(page)

    def observe(self, found: Found, notes: Counter[str]) -> None:  # noqa: B027
        """Take note of a page that it has read. The summary lists the counts in `notes`."""

    def state(self) -> bytes | None:
        """Return what `observe` has gathered, to be kept for as long as the run lasts."""
        return None

    def restore(self, state: bytes) -> None:  # noqa: B027
        """Take up a `state`, as a run is resumed."""

    def warnings(self) -> list[str]:
        return []

    def problems(self) -> list[str]:
        """Return why the crawl must count as failed, if it must."""
        return []


class TeachingExtractor(Extractor):
    """Needs several pages of a template. The crawl holds them, and has a `Teacher` compare them."""

    quorum: int = 32
    """The pages of a template that are held before the first gives its records."""
    takes_own_pages: bool = True
    takes_other_pages: bool = True

    def extract(self, page: Page) -> None:
        return None

    def make_teacher(self) -> Teacher:
        raise NotImplementedError(f"{type(self).__name__} must define make_teacher.")

    def make_stream(self, load: Callable[[int], Page], own_pages: bool) -> TemplateStream:
        """Return the stream for the pages that `follow` reached, or for all others."""
        from wiescrapy.teaching import TemplateStream

        return TemplateStream(self.make_teacher(), load, self.quorum)

    def is_list(self, stream: TemplateStream, records: Sequence[Record]) -> bool:
        """Return whether the records that a stream gave last are items of a list."""
        return len(records) > 1

    def describe(self, stream: TemplateStream) -> list[str]:
        """Return lines that tell the user what was chosen."""
        return []

    def corrections(self, stream: TemplateStream) -> list[Record]:
        """Return, for the report, a sample of what comparing pages has changed."""
        return []
