import json
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.support import (
    crawl,
    crawl_words,
    finish,
    page,
    read_lines,
    run,
    start_crawl,
    summary_of,
    tree,
    wait_for,
)
from wiescrapy.crawl.content import Download
from wiescrapy.crawl.worker import seconds_for
from wiescrapy.options import Options

PLUGIN = {"settings": {"WIE_EXTRACTORS": "tests.plugins.Headings"}}
LARGE = "word " * 120_000

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")


def is_running(process):
    status = Path(f"/proc/{process}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_a_users_extractor_comes_before_ours_and_small_crawls_need_no_pool(
    serve, feed, book_wrapper
):
    from examples import shop

    book = shop.make_books()[0]
    skipped = shop.make_pages()[book.path].replace(
        f"{book.record['title']} | Harbour Books", "Skip"
    )
    site = serve({"/": page("Home", "/book"), "/book": skipped})
    process = start_crawl(start=site.url, wrapper=book_wrapper, feed=feed, **PLUGIN)
    finish(process)
    theirs, ours = read_lines(feed)
    assert theirs == {"heading": "Home", "process": process.pid, "_url": f"{site.url}/"}
    assert ours["title"] == book.record["title"]
    assert "cannot load the extractor" in crawl(start=site.url, extractors="no.Such", status=2)


def test_a_page_that_crashes_or_is_past_a_limit_costs_only_itself(serve, feed):
    bad = {f"/{title}": page(title) for title in ("Crash", "Slow", "Greedy")}
    site = serve({**tree(30), **bad, "/": page("Home", *bad, "/0")})
    crawl(start=site.url, processes=2, page_seconds=3, feed=feed, **PLUGIN)
    assert len(read_lines(feed)) == 31
    assert {row["url"]: row["cause"] for row in summary_of(feed)["failed_pages"]} == {
        f"{site.url}/Crash": "its analysis crashed",
        f"{site.url}/Slow": "over the time limit",
        f"{site.url}/Greedy": "over the memory limit",
    }


@pytest.mark.parametrize("processes", [1, 2])
def test_an_extractor_that_raises_is_named_and_costs_only_that_page(serve, feed, processes):
    site = serve(
        {"/": page("Home", "/faulty", "/fine"), "/faulty": page("Faulty"), "/fine": page("Fine")}
    )
    done = run(*crawl_words(start=site.url, processes=processes, feed=feed, **PLUGIN))
    assert (done.returncode, len(read_lines(feed))) == (1, 2)
    assert "the extractor Headings raised KeyError" in summary_of(feed)["problems"][0]
    assert 'raise KeyError("price")' in done.stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_a_slow_page_stalls_neither_the_others_nor_the_exit(serve, feed, tmp_path, how):
    pages = {"/": page("Home", "/slow", "/stall", "/0", text=LARGE), **tree(30)}
    pages |= {
        "/slow": page("Slow", text=LARGE),
        "/stall": lambda r: r.server.closing.wait(99) and None,
    }
    site = serve(pages)
    job = {"start": site.url, "state": tmp_path / "s", "page_seconds": 600, "feed": feed, **PLUGIN}
    process = start_crawl(**job)
    try:
        wait_for(lambda: feed.exists() and feed.read_text().count("\n") == 31)
        time.sleep(0.2)
    finally:
        process.send_signal(how)
        finish(process, seconds=30)
    worker = read_lines(feed)[0]["process"]
    assert worker != process.pid
    wait_for(lambda: not is_running(worker), seconds=10)
    pages |= {"/slow": page("Quick"), "/stall": page("Prompt")}
    crawl(**job)
    assert (len(read_lines(feed)), summary_of(feed)["errors"]) == (33, 0)


def test_a_long_start_file_is_streamed_and_refused_in_few_words(serve, feed, tmp_path):
    site, starts = serve(tree(3)), tmp_path / "starts.txt"
    urls = [f"{site.url}/{n}" for n in range(10_000)]
    starts.write_text("\n".join(urls))
    job = {"start": starts, "state": tmp_path / "s", "feed": feed}
    crawl(**job, settings={"CLOSESPIDER_PAGECOUNT": 2, "CONCURRENT_REQUESTS": 1})
    assert site.fetched[0] == "/0"
    starts.write_text("\n".join([*urls, f"{site.url}/new"]))
    said = crawl(**job, status=2)
    assert ("another start" in said, len(said) < 600) == (True, True)


def test_a_long_json_reply_is_within_the_limits(serve, feed):
    items = [
        {"id": n, "title": f"Tea {n}", "text": "fine " * 42, "links": [f"/{k}/{n}" for k in "abc"]}
        for n in range(10_000)
    ]
    body = json.dumps({"items": items, "next": "/more"})
    pages = {"/": body, "/more": json.dumps({"items": items[:3], "next": None}).replace("Tea", "B")}
    site = serve({k: (200, {"Content-Type": "application/json"}, v) for k, v in pages.items()})
    crawl(start=site.url, extract="auto", links="next", feed=feed)
    assert len(body) > 3_000_000 and len(read_lines(feed)) == 10_003
    kinds = (Download("", body.encode()), Download("", b"<p>" * 10**6), Download("", b"[]"))
    assert [round(seconds_for(each, Options())) for each in kinds] == [60, 20, 20]
