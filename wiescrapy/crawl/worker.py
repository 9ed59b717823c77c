"""A process that analyses pages for a crawl. Pickles pass through its input and output."""

from __future__ import annotations

import ctypes
import faulthandler
import gc
import os
import pickle
import signal
import sys
import traceback
from pathlib import Path
from typing import IO

from wiescrapy.crawl.analysis import Analyser, Analysis, Task
from wiescrapy.crawl.content import Download
from wiescrapy.errors import ExtractorError, LimitExceeded
from wiescrapy.options import Options

LARGE_BYTES = 500_000
"""A smaller page is through in a second or two at worst, so the crawl's own process may take it."""
OVER_THE_MEMORY_LIMIT = "over the memory limit"

_PR_SET_PDEATHSIG = 1
# All pages pass through the crawl's own process, so it must never wait for a core.
_NICENESS = 5
_WARM_UP = Download("http://localhost/", b"<title>A page</title><p>It has <a href=a>a link</a>.")


class AnalysisError(Exception):
    """A fault in our own code. The message is its traceback."""


def serve() -> None:
    tasks, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that an extractor's `print` does not land among the answers
    for number in (signal.SIGINT, signal.SIGTERM):  # stopping is the crawl's to decide
        signal.signal(number, signal.SIG_IGN)
    if sys.platform == "linux":  # elsewhere it ends with its input, or at the time limit
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    try:
        analyser: Analyser = pickle.load(tasks)
    except Exception as error:
        _send(answers, f"{type(error).__name__}: {error}")
        return
    _answer(analyser, Task(_WARM_UP))  # loads what is lazy, outside any page's limits
    if sys.platform != "win32":
        os.nice(_NICENESS)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # or a `print` to a terminal could stop it
    _limit_memory(analyser.options.page_megabytes)
    gc.freeze()
    gc.set_threshold(20_000)
    with open(os.devnull, "w") as nowhere:
        _send(answers, None)
        while tasks.peek(1):
            task = pickle.load(tasks)
            # A watchdog outside the interpreter, which a long call into C cannot hold up.
            seconds = seconds_for(task.download, analyser.options)
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            answer = _answer(analyser, task)
            faulthandler.cancel_dump_traceback_later()
            _send(answers, answer)


def seconds_for(download: Download, options: Options) -> float:
    """JSON has the limit for each megabyte, as a reply is often a whole table."""
    return options.page_seconds * max(1, download.may_be_json * len(download.body) / 10**6)


def _answer(analyser: Analyser, task: Task) -> bytes:
    try:
        analysis: Analysis = analyser.analyse(task)
        if analysis.page is not None and len(task.download.body) >= LARGE_BYTES:
            analyser.rehearse(analysis.page)
        return pickle.dumps(analysis)
    except MemoryError:
        return pickle.dumps(LimitExceeded(OVER_THE_MEMORY_LIMIT))
    except (LimitExceeded, ExtractorError) as error:
        return pickle.dumps(error)
    except Exception:
        return pickle.dumps(AnalysisError(traceback.format_exc()))


def _send(answers: IO[bytes], answer: object) -> None:
    try:
        pickle.dump(answer, answers)
        answers.flush()
    except BrokenPipeError:  # the crawl was killed
        os._exit(0)


def _limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        limit = used + megabytes * 2**20
        resource.setrlimit(resource.RLIMIT_DATA, (limit if most < 0 else min(limit, most), most))
