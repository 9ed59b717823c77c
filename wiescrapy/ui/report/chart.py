"""The geometry of the harvest rate's chart."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate
from math import ceil, floor, log10
from typing import ClassVar

_POINTS = 240
_MOST_TICKS = 6


@dataclass
class Chart:
    """Across, it is measured in hundredths of its width; down, in pixels."""

    top: ClassVar[int] = 10
    bottom: ClassVar[int] = 190

    overall: str
    """The points of the rate since the start, as SVG writes them."""
    recent: str
    window: int
    """How many pages the recent rate covers."""
    ticks: list[tuple[float, int]]
    rate: float

    @classmethod
    def y(cls, rate: float) -> float:
        return round(cls.bottom - rate * (cls.bottom - cls.top), 1)


def harvest_chart(hits: bytearray) -> Chart | None:
    """Return the chart for pages that were hits or not, or None if there are too few."""
    pages = len(hits)
    if pages < 2:
        return None
    found, window = [0, *accumulate(hits)], max(5, pages // 20)

    def x(page: int) -> float:
        return round(100 * page / pages, 2)

    def line(span: int) -> str:
        shown = [*range(1, pages, ceil(pages / _POINTS)), pages]
        rates = ((found[page] - found[max(0, page - span)]) / min(page, span) for page in shown)
        return " ".join(f"{x(p)},{Chart.y(rate)}" for p, rate in zip(shown, rates, strict=True))

    unit = 10 ** max(0, floor(log10(pages / _MOST_TICKS)))
    step = next(unit * times for times in (1, 2, 5, 10) if pages / (unit * times) <= _MOST_TICKS)
    ticks = [(x(page), page) for page in range(0, pages + 1, step)]
    return Chart(line(pages), line(window), window, ticks, found[-1] / pages)
