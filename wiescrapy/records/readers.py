"""What a method must offer that needs several pages of a template, but no labels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from wiescrapy.page import Page
from wiescrapy.records import Record, own_fields


class Reader(ABC):
    """What a teacher has found out about one template."""

    hands_over: bool = True
    """Whether a wrapper that agrees with this reader may read later pages in its place."""

    @property
    def stands_alone(self) -> bool:
        """Whether one page was enough to fit it for later ones, whatever its teacher asks."""
        return False

    @abstractmethod
    def read(self, page: Page) -> list[Record] | None:
        """Return a page's records, or None if it is not of this template after all."""

    def read_member(self, page: Page) -> list[Record]:
        """Return the records of a page that this reader was fitted on."""
        return self.read(page) or []

    def as_examples(self, records: Sequence[Record]) -> list[Record]:
        """Return records as a person would label them: as the texts that stand on the page."""
        return [_as_text(own_fields(record)) for record in records]

    def adopt(self, records: list[Record]) -> list[Record] | None:
        """Return a taught wrapper's records in this reader's form, or None if they look wrong."""
        return records

    def catch_up(self, examples: Sequence[tuple[Page, list[Record]]]) -> None:  # noqa: B027
        """Called once restored, with some pages that it has read: an old format may need them."""

    @abstractmethod
    def to_json(self) -> Any:
        """Return plain data for `Teacher.restore`."""


class Teacher(ABC):
    least_pages: int = 3
    """A reader fitted on fewer pages serves those alone, and teaches no wrapper."""

    @abstractmethod
    def fit(self, pages: Sequence[Page], known: Sequence[Any]) -> Reader:
        """Compare one or more pages of a template. `known` has the site's earlier readers."""

    @abstractmethod
    def restore(self, data: Any) -> Reader:
        """Return the reader whose `to_json` gave `data`."""


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_text(held) for name, held in value.items() if held not in (None, "", [])}
    return [_as_text(item) for item in value] if isinstance(value, list) else str(value)
