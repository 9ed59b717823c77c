"""Where pages are analysed: in the crawl's own process at first, and in others once that pays."""

from __future__ import annotations

import asyncio
import logging
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic

from wiescrapy.crawl.analysis import Analyser, Analysis, Task
from wiescrapy.crawl.causes import Abandoned
from wiescrapy.crawl.feeder import Feeder, Unavailable
from wiescrapy.crawl.worker import LARGE_BYTES
from wiescrapy.inputs.documents import is_pdf

logger = logging.getLogger(__name__)

# Starting a process takes about half a second of an idle core. That pays once analysis has taken
# nearly as long, and more than a share of the time: the crawl's own, or that of each process.
_SECONDS_TO_PAY = 0.4
_SHARE_FOR_THE_FIRST, _SHARE_FOR_ANOTHER = 0.2, 0.7
_SECONDS_FOR_ANOTHER = 1.5  # longer than a burst of pages, as a process is never stopped again
# One learner keeps up with about this many.
_MOST_BY_DEFAULT = 8
# A process has one page in work, and the next in its pipe.
_PLACES = 2


class Pool:
    def __init__(self, analyser: Analyser, in_learner: Callable[..., Awaitable[Analysis]]) -> None:
        self._analyser, self._in_learner = analyser, in_learner
        asked = analyser.options.processes
        size = asked or min(_cores(), _MOST_BY_DEFAULT)
        self._places_taken = {Feeder(analyser): 0 for _ in range(size)}
        self._place_freed = threading.Condition()
        self._threads = ThreadPoolExecutor(_PLACES * size, "wiescrapy-analysis")
        self._in_use = list(self._places_taken) if asked and asked > 1 else []
        """The processes that take ordinary pages."""
        self._may_grow = size > 1 and not asked
        self._is_usable = True
        self._spent, self._since = 0.0, monotonic()
        self._is_warm = False

    async def analyse(self, task: Task) -> Analysis:
        body = task.download.body
        # Only a process can be stopped in mid-page, and PDFium can crash the one that it runs in.
        is_risky = len(body) >= LARGE_BYTES or (self._analyser.options.documents and is_pdf(body))
        analysis = None
        if self._is_usable and (self._in_use or is_risky):
            try:
                loop = asyncio.get_running_loop()
                analysis = await loop.run_in_executor(
                    self._threads, self._in_process, task, is_risky
                )
            except Unavailable as fault:
                self._give_up(fault)
        analysis = analysis or await self._in_learner(self._analyser.analyse, task)
        self._grow_if_busy(analysis.seconds * self._is_warm)  # the first page loads models
        self._is_warm = True
        return analysis

    def _grow_if_busy(self, seconds: float) -> None:
        """CPU time is counted, so processes that have to share a core are not joined by more."""
        self._spent += seconds
        if self._spent < (_SECONDS_FOR_ANOTHER if self._in_use else _SECONDS_TO_PAY):
            return
        least = _SHARE_FOR_ANOTHER * len(self._in_use) or _SHARE_FOR_THE_FIRST
        if self._may_grow and self._spent > least * (monotonic() - self._since):
            self._may_grow = False
            self._threads.submit(self._add_process)
        self._spent, self._since = 0.0, monotonic()

    def _add_process(self) -> None:
        try:
            with suppress(Abandoned):
                feeder = list(self._places_taken)[len(self._in_use)]
                feeder.start()
                with self._place_freed:
                    self._in_use.append(feeder)
                    self._place_freed.notify_all()
                self._may_grow = len(self._in_use) < len(self._places_taken)
        except Unavailable as fault:
            self._give_up(fault)

    def _give_up(self, fault: Unavailable) -> None:
        if self._is_usable:
            logger.warning("Pages are analysed in one process, with no time limit: %s", fault)
        self._is_usable = False

    def _in_process(self, task: Task, is_risky: bool) -> Analysis:
        taken = self._places_taken
        # No page is to wait behind a slow one, which takes a spare process if there is one.
        places, feeders = (_PLACES, [*reversed(taken)]) if is_risky else (1, self._in_use)
        with self._place_freed:
            self._place_freed.wait_for(lambda: min(map(taken.__getitem__, feeders)) < _PLACES)
            feeder = min(feeders, key=taken.__getitem__)
            taken[feeder] += places
        try:
            return feeder.analyse(task)
        finally:
            with self._place_freed:
                taken[feeder] -= places
                self._place_freed.notify_all()

    def interrupt(self) -> None:
        """End the processes. The pages that they have, or wait for them, raise `Abandoned`."""
        for feeder in self._places_taken:
            feeder.interrupt()

    def close(self) -> None:
        self.interrupt()
        self._threads.shutdown()
        for feeder in self._places_taken:
            feeder.close()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
