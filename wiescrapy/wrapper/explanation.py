"""What a wrapper makes of one page, in words."""

from __future__ import annotations

from collections.abc import Iterator

from wiescrapy.page import Page
from wiescrapy.page.paths import css_selector
from wiescrapy.wrapper.wrapper import Wrapper

_LONGEST_SHOWN = 70


def explain(wrapper: Wrapper, page: Page) -> Iterator[str]:
    """Yield the lines that say whether a page fits, what is read where, and what is missing."""
    extraction = wrapper.read(page, force=True)
    verdict = "The page fits" if extraction.fits else "The page does not fit, and gives no records"
    yield f"{verdict} (fit {extraction.fit:.2f}): {extraction.reason}."
    if extraction.records and not extraction.fits:
        yield "If it did, it would give the following. To have that, add it to the examples."
    places, profiles = wrapper.places, wrapper.profiles
    names = list(places or profiles)
    width = max(map(len, names), default=0)
    records = zip(extraction.locations, extraction.confidences, strict=True)
    for number, (locations, confidence) in enumerate(records, 1):
        yield f"\nRecord {number} of {len(extraction.records)}, confidence {confidence:.2f}"
        for name, text, element, attribute in locations:
            is_data = element is page.root or page.json is not None
            where = places.get(name, "") if is_data else css_selector(element)
            shown = repr(text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN))
            yield f"  {name:<{width}}  {shown}  {where}{f'::attr({attribute})' * bool(attribute)}"
        for name in (name for name in names if all(name != each.field for each in locations)):
            had = "every example" if name in profiles and profiles[name].always else "some examples"
            yield f"  {name:<{width}}  missing; {had} had it at {places.get(name, 'its tokens')}"
    if not extraction.records:
        yield "Missing:"
        yield from (f"  {line}" for line in place_lines(wrapper))
    for name, times in extraction.unparsed.items():
        yield f"{name}: {times} kept as text, not clearly a {wrapper.types.get(name, 'value')}"


def place_lines(wrapper: Wrapper) -> list[str]:
    """Return a line for each field, that says where it stands."""
    places = wrapper.places
    width = max(map(len, places), default=0)
    order = {name: number for number, name in enumerate(wrapper.fields)}
    names = sorted(places, key=lambda name: order.get(name.partition(".")[0], 0))
    return [f"{name:<{width}}  {places[name]}" for name in names]
