"""Where pages are analysed: in the crawl's own process at first, and in others once that pays."""

from __future__ import annotations

import asyncio
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic, thread_time

from wiescrapy.crawl.analysis import Analyser, Analysis, Task
from wiescrapy.crawl.causes import Abandoned
from wiescrapy.crawl.worker import LARGE_BYTES
from wiescrapy.documents import is_pdf
from wiescrapy.errors import LimitExceeded
from wiescrapy.processes import python_command

logger = logging.getLogger(__name__)

# Starting a process takes about half a second of an idle core. That pays once analysis has taken
# nearly as long, and more than this share of the time.
_SECONDS_TO_PAY = 0.4
_SHARE_TO_PAY = 0.2
# One learner keeps up with about this many.
_MOST_BY_DEFAULT = 8


class _Unavailable(Exception):
    """No process can be had, as when a user's extractor does not pickle."""


class _Worker:
    def __init__(self) -> None:
        command, environment = python_command("from wiescrapy.crawl.worker import serve; serve()")
        environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True
        )

    def ask(self, message: bytes) -> object:
        assert self.process.stdin is not None and self.process.stdout is not None
        self.process.stdin.write(message)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.__exit__(None, None, None)


class Pool:
    """Each process is fed by a thread of its own, and has one page at a time."""

    def __init__(self, analyser: Analyser, in_learner: Callable[..., Awaitable[Analysis]]) -> None:
        self._analyser, self._in_learner = analyser, in_learner
        asked = analyser.options.processes
        self._size = asked or min(_cores(), _MOST_BY_DEFAULT)
        self._feeders = ThreadPoolExecutor(self._size, "wiescrapy-analysis")
        self._own = threading.local()
        self._workers: set[_Worker] = set()
        self._takes_all = bool(asked and asked > 1)
        self._is_starting = self._size == 1 or self._takes_all
        self._is_usable, self._is_closed = True, False
        self._spent, self._since = 0.0, monotonic()
        self._is_warm = False

    async def analyse(self, task: Task) -> Analysis:
        body = task.download.body
        # Only a process can be stopped in mid-page, and PDFium can crash the one that it runs in.
        is_risky = len(body) >= LARGE_BYTES or (self._analyser.options.documents and is_pdf(body))
        if self._is_usable and (self._takes_all or is_risky):
            with suppress(_Unavailable):
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._feeders, self._in_process, task)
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
                    self._feeders.submit(self._take_over)

    def _take_over(self) -> None:
        with suppress(_Unavailable, Abandoned):
            self._worker()
            self._takes_all = True

    def _worker(self) -> _Worker:
        worker: _Worker | None = getattr(self._own, "worker", None)
        if worker is not None and worker.process.poll() is None:
            return worker
        if worker is not None:
            self._workers.discard(worker)
            worker.end()
        if self._is_closed:
            raise Abandoned
        try:
            setup = pickle.dumps(self._analyser)
            worker = self._own.worker = _Worker()
            self._workers.add(worker)
            fault = worker.ask(setup)
        except Exception as error:  # pickling raises many kinds
            fault = f"{type(error).__name__}: {error}"
        if self._is_closed:
            raise Abandoned
        if fault or worker is None:
            if self._is_usable:
                logger.warning("Pages are analysed in one process, with no time limit: %s", fault)
            self._is_usable = False
            raise _Unavailable
        return worker

    def _in_process(self, task: Task) -> Analysis:
        worker, began = self._worker(), monotonic()
        try:
            reply = worker.ask(pickle.dumps(task))
        except (EOFError, OSError, pickle.UnpicklingError):
            worker.end()
            if self._is_closed:
                raise Abandoned from None
            late = monotonic() - began >= self._analyser.options.page_seconds
            raise LimitExceeded("over the time limit" if late else "its analysis crashed") from None
        assert isinstance(reply, bytes)
        answer: Analysis | Exception = pickle.loads(reply)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def interrupt(self) -> None:
        """End the processes. The pages that they have, or wait for them, raise `Abandoned`."""
        self._is_closed = True
        for worker in list(self._workers):
            worker.process.kill()

    def close(self) -> None:
        self.interrupt()
        self._feeders.shutdown()
        for worker in self._workers:
            worker.end()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
