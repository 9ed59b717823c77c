"""Runs the real command in a process forked from one that has imported Scrapy, to save a second.

The tests of installing and of scrapyd start it as a user does.
"""

import atexit
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.preloaded"])


def _main(words, folder, environment, outputs):
    from wiescrapy.__main__ import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), stream)
    sys.argv = ["wiescrapy", *words]
    try:
        main()
    finally:
        atexit._run_exitfuncs()


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, words, cwd=None):
        self._outputs = [tempfile.NamedTemporaryFile() for _ in range(2)]  # noqa: SIM115
        paths = [output.name for output in self._outputs]
        job = [str(word) for word in words], cwd or os.getcwd(), dict(os.environ), paths
        self._process = _context.Process(target=_main, args=job)
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()

    def communicate(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            self.kill()
            raise TimeoutError(Path(self._outputs[1].name).read_text(errors="replace"))
        return [Path(output.name).read_text(errors="replace") for output in self._outputs]
