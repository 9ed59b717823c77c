"""The pool alone, where the order of pages in a process's pipe can be set."""

import asyncio
import os
import signal
import sys

import pytest
from scrapy.settings import Settings

from tests.plugins import Headings
from tests.support import page, wait_for
from wiescrapy.crawl.analysis import Analyser, Task
from wiescrapy.crawl.causes import Abandoned
from wiescrapy.crawl.content import Download
from wiescrapy.crawl.navigator import make_guide
from wiescrapy.crawl.pool import Pool
from wiescrapy.crawl.scope import Scope
from wiescrapy.options import Options

LARGE = "word " * 120_000

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals")


@pytest.fixture
def pool():
    options = Options.parse(Settings(), {"start": "http://localhost/", "processes": 2})
    extractors = [Headings(options)]
    pool = Pool(
        Analyser(options, Scope(options), extractors, make_guide(options).analyser, ""), None
    )
    yield pool
    pool.close()


async def record_of(pool, title, text=""):
    download = Download("http://localhost/", page(title, text=text).encode(), "text/html")
    return (await pool.analyse(Task(download))).found[1].records[0]


def test_each_page_gets_its_own_answer_and_a_crash_spares_the_page_behind_it(pool):
    titles = ["Crash" if n % 9 == 2 else f"Page {n}" for n in range(30)]

    async def analyse_all():
        # Some are too long for a pipe, so that their senders wait.
        texts = ["word " * 30_000 * (n % 2) for n in range(len(titles))]
        pages = map(record_of, [pool] * len(titles), titles, texts)
        return await asyncio.gather(*pages, return_exceptions=True)

    answers = asyncio.run(analyse_all())
    told = [each["heading"] if isinstance(each, dict) else str(each) for each in answers]
    assert told == [title.replace("Crash", "its analysis crashed") for title in titles]


def test_no_page_waits_behind_a_large_one(pool):
    async def analyse_all():
        slow = asyncio.create_task(record_of(pool, "Slow", LARGE))
        await asyncio.sleep(0.2)
        others = await asyncio.gather(*(record_of(pool, f"Page {n}") for n in range(8)))
        assert (len({each["process"] for each in others}), slow.done()) == (1, False)
        pool.interrupt()
        with pytest.raises(Abandoned):
            await slow

    asyncio.run(analyse_all())


def test_a_process_that_dies_between_pages_costs_none(pool):
    first = asyncio.run(record_of(pool, "One"))["process"]
    os.kill(first, signal.SIGKILL)
    wait_for(lambda: os.waitid(os.P_PID, first, os.WEXITED | os.WNOHANG | os.WNOWAIT))
    assert asyncio.run(record_of(pool, "Two"))["process"] != first
