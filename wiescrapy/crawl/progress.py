"""One live line on a terminal; a plain line now and then anywhere else."""

from __future__ import annotations

import asyncio
from collections import deque
from dataclasses import dataclass, field
from time import monotonic

from wiescrapy.crawl import log

_LIVE_SECONDS = 0.25
_RATE_SAMPLES = 80


@dataclass
class Counts:
    budget: int | None
    pages: int = 0
    relevant: int = 0
    failed: int = 0
    exported_before: int = 0
    exported: int = 0
    """The records that this process has exported."""
    held: dict[int, int] = field(default_factory=dict)
    """By lease, how many records each held page seems to have."""
    unjoined: int = 0
    """The records of lists that wait for their detail pages."""

    @property
    def records(self) -> int:
        return self.exported_before + self.exported


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return (
        f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds} s".removeprefix("0 min ")
    )


def describe(counts: Counts, rate: float) -> str:
    pages = f"{counts.pages:,}" + (f"/{counts.budget:,}" if counts.budget else "")
    found = counts.records + sum(counts.held.values()) + max(counts.unjoined, 0)
    parts = [f"{pages} pages", f"{counts.relevant:,} relevant", f"{found:,} records"]
    parts += [f"{counts.failed:,} failed"] * bool(counts.failed)
    parts.append(f"{rate:.1f} pages/s")
    if counts.budget and rate:
        parts.append(f"{duration((counts.budget - counts.pages) / rate)} left")
    return ", ".join(parts)


async def show(counts: Counts, plain_interval: float) -> None:
    live = log.is_live()
    samples = deque([(monotonic(), counts.pages)], _RATE_SAMPLES if live else 2)
    while live or plain_interval:
        await asyncio.sleep(_LIVE_SECONDS if live else plain_interval)
        samples.append((monotonic(), counts.pages))
        (then, before), (now, after) = samples[0], samples[-1]
        (log.show_live if live else log.say)(describe(counts, (after - before) / (now - then)))
