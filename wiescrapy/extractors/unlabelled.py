from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from wiescrapy.extractors.protocol import TeachingExtractor
from wiescrapy.options import Options
from wiescrapy.page import Page
from wiescrapy.records import Record

if TYPE_CHECKING:
    from wiescrapy.teaching import TemplateStream

_MOST_DESCRIBED = 4
_ANSWERS_COMPARED = 32


class UnlabelledExtractor(TeachingExtractor):
    """Lists, detail pages, schema.org data and articles, with no labels."""

    quorum = 8
    reads_json = True
    when_empty = "no page had a list, markup or text to give."

    @classmethod
    def from_options(cls, options: Options) -> Self | None:
        if options.extract:
            return cls(options)
        if not (options.follow and options.wrapper):
            return None
        from wiescrapy.wrapper import WrapperSet

        # It supplies the half of each record that the user has no wrapper for.
        has_lists = {
            each.reads_lists for each in WrapperSet.load(options.wrapper).wrappers.values()
        }
        extractor = cls(options)
        extractor.takes_own_pages = False not in has_lists
        extractor.takes_other_pages = True not in has_lists
        return extractor if len(has_lists) == 1 else None

    def make_stream(self, load: Callable[[int], Page], own_pages: bool) -> TemplateStream:
        from wiescrapy.teaching import TemplateStream
        from wiescrapy.teaching.one_table import OneTable, SearchResults
        from wiescrapy.unlabelled import UnlabelledTeacher

        options = self.options
        kind, fields = options.extract or "list", list(options.fields)
        if own_pages or options.site:
            teacher = UnlabelledTeacher("auto" if kind == "list" else kind, fields, lists=False)
            return (OneTable if options.site else TemplateStream)(teacher, load, self.quorum)
        if not options.follow:
            teacher = UnlabelledTeacher(kind, fields, options.choice)
            if options.form:
                return SearchResults(teacher, load, _ANSWERS_COMPARED)
            return TemplateStream(teacher, load, self.quorum)
        if fields:
            link = options.follow if isinstance(options.follow, str) else "link"
            fields += [link] * (link not in options.field_names)
        teacher = UnlabelledTeacher(kind if kind == "auto" else "list", fields, options.choice)
        # A list is read at once, so that the budget is not spent before its detail pages are known.
        return (SearchResults if options.form else TemplateStream)(teacher, load, quorum=1)

    def is_list(self, stream: TemplateStream, records: Sequence[Record]) -> bool:
        return getattr(stream.last_reader, "kind", None) == "list"

    def describe(self, stream: TemplateStream) -> list[str]:
        fits = [fit for fit in stream.fits if fit.has_records] or stream.fits[:1]
        by_lines = {tuple(getattr(fit.reader, "description", ())): fit.url for fit in fits[::-1]}
        lines = []
        for (first, *others), url in list(by_lines.items())[::-1][:_MOST_DESCRIBED]:
            lines += [f"On pages like {url}: {first}", *(f"  {line}" for line in others)]
        return lines
