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
from time import monotonic, thread_time

from wiescrapy.crawl.analysis import Analyser, Analysis, Task
from wiescrapy.crawl.causes import Abandoned
from wiescrapy.crawl.feeder import Feeder, Unavailable
from wiescrapy.crawl.worker import LARGE_BYTES
from wiescrapy.inputs.documents import is_pdf

logger = logging.getLogger(__name__)

# Starting a process takes about half a second of an idle core. That pays once analysis has taken
# nearly as long, and more than this share of the time.
_SECONDS_TO_PAY = 0.4
_SHARE_TO_PAY = 0.2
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
        self._takes_all = bool(asked and asked > 1)
        self._is_starting = size == 1 or self._takes_all
        self._is_usable = True
        self._spent, self._since = 0.0, monotonic()
        self._is_warm = False

    async def analyse(self, task: Task) -> Analysis:
        body = task.download.body
        # Only a process can be stopped in mid-page, and PDFium can crash the one that it runs in.
        is_risky = len(body) >= LARGE_BYTES or (self._analyser.options.documents and is_pdf(body))
        if self._is_usable and (self._takes_all or is_risky):
            places = _PLACES if is_risky else 1  # no page is to wait behind a slow one
            try:
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._threads, self._in_process, task, places)
            except Unavailable as fault:
                self._give_up(fault)
        return await self._in_learner(self._here, task)

    def _here(self, task: Task) -> Analysis:
        began = thread_time()
        try:
            return self._analyser.analyse(task)
        finally:
            self._spent += (thread_time() - began) * self._is_warm  # the first page loads models
            self._is_warm = True
            if self._spent >= _SECONDS_TO_PAY and not self._is_starting:
                self._is_starting = self._spent > _SHARE_TO_PAY * (monotonic() - self._since)
                self._spent, self._since = 0.0, monotonic()
                if self._is_starting:
                    self._threads.submit(self._take_over)

    def _take_over(self) -> None:
        try:
            with suppress(Abandoned):
                next(iter(self._places_taken)).start()
                self._takes_all = True
        except Unavailable as fault:
            self._give_up(fault)

    def _give_up(self, fault: Unavailable) -> None:
        if self._is_usable:
            logger.warning("Pages are analysed in one process, with no time limit: %s", fault)
        self._is_usable = False

    def _in_process(self, task: Task, places: int) -> Analysis:
        taken = self._places_taken
        with self._place_freed:
            self._place_freed.wait_for(lambda: min(taken.values()) < _PLACES)
            feeder = min(taken, key=taken.__getitem__)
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
