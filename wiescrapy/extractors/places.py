from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from wiescrapy.extractors.protocol import TeachingExtractor
from wiescrapy.options import Options
from wiescrapy.page import Page
from wiescrapy.records import Record

if TYPE_CHECKING:
    from wiescrapy.teaching import TemplateStream


class PlaceExtractor(TeachingExtractor):
    """Names and addresses, by a tagger and the vote among a template's pages."""

    when_empty = "the tagger found no place."

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        names = dict.fromkeys(["name", "address", *options.fields])
        self.columns = [*names, "_url", "_source", "_confidence"]

    @classmethod
    def from_options(cls, options: Options) -> Self | None:
        return cls(options) if options.tagger else None

    def make_stream(self, load: Callable[[int], Page], own_pages: bool) -> TemplateStream:
        from wiescrapy.euwc import VOTES, PlaceFinder
        from wiescrapy.tagger import Tagger

        options = self.options
        assert options.tagger is not None
        tagger, vote = Tagger.load(options.tagger), options.vote or VOTES[0]
        return PlaceFinder(tagger, load, vote, fields=options.fields)

    def corrections(self, stream: Any) -> list[Record]:
        return list(stream.corrections())
