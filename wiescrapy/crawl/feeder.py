"""The crawl's end of one analysis process, which is started again whenever it dies.

Pools built on `multiprocessing` would run the user's script again in each process, and Scrapy's
scripts start their crawl at the top level.
"""

from __future__ import annotations

import pickle
import subprocess
import threading
from contextlib import suppress
from time import monotonic

from wiescrapy.crawl.analysis import Analyser, Analysis, Task
from wiescrapy.crawl.causes import Abandoned
from wiescrapy.crawl.processes import python_command
from wiescrapy.errors import LimitExceeded

Process = subprocess.Popen[bytes]


class Unavailable(Exception):
    """No process can be had, as when a user's extractor does not pickle."""


class Feeder:
    """Two threads may ask at once. The second page waits in the pipe, to keep the process busy."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._process: Process | None = None
        self._has_failed = self._is_closed = False
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def start(self) -> None:
        with self._sending:
            self._running()

    def analyse(self, task: Task) -> Analysis:
        message, reply = pickle.dumps(task), None
        while reply is None:
            with self._sending:
                process = self._running()
                _send(process, message)
                self._receiving.acquire()  # before the next sender can: answers come in order
            try:
                # If the page ahead ended the process, this one was never read.
                reply = None if self._has_failed else self._reply(process)
            finally:
                self._receiving.release()
        answer: Analysis | Exception = pickle.loads(reply)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _reply(self, process: Process) -> bytes:
        assert process.stdout is not None
        began = monotonic()
        try:
            reply: bytes = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._has_failed = True
            process.kill()
            if self._is_closed:
                raise Abandoned from None
            late = monotonic() - began >= self._analyser.options.page_seconds
            raise LimitExceeded("over the time limit" if late else "its analysis crashed") from None
        return reply

    def _running(self) -> Process:
        if self._process is None or self._has_failed or self._process.poll() is not None:
            with self._receiving:
                self.close()
                return self._launch()
        return self._process

    def _launch(self) -> Process:
        command, environment = python_command("from wiescrapy.crawl.worker import serve; serve()")
        environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        self._has_failed, fault, pipe = True, None, subprocess.PIPE
        try:
            if not self._is_closed:
                setup = pickle.dumps(self._analyser)
                # A group of its own keeps Ctrl-C from it. In a session of its own, Linux would
                # take no notice of its niceness.
                process = self._process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, env=environment, process_group=0
                )
                _send(process, setup)
                assert process.stdout is not None
                fault = pickle.load(process.stdout)
        except Exception as error:  # pickling raises many kinds
            fault = f"{type(error).__name__}: {error}"
        if self._is_closed:
            raise Abandoned
        if fault:
            raise Unavailable(fault)
        self._has_failed = False
        return process

    def interrupt(self) -> None:
        """End the process for good. The pages that it has, and later ones, raise `Abandoned`."""
        self._is_closed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(OSError):
                self._process.__exit__(None, None, None)
            self._process = None


def _send(process: Process, message: bytes) -> None:
    assert process.stdin is not None
    with suppress(OSError):  # a dead process shows when its answer is read
        process.stdin.write(message)
        process.stdin.flush()
