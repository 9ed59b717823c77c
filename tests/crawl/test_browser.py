import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support import (
    crawl,
    finish,
    page,
    read_lines,
    run,
    start_crawl,
    summary_of,
    titles,
    wait_for,
)

pytestmark = pytest.mark.usefixtures("chromium")

SCRIPT = (
    200,
    {"Content-Type": "text/javascript"},
    """fetch('/api' + location.pathname).then(answer => answer.json()).then(book => {
        document.querySelector('#app').innerHTML = `<h1>${book.title}</h1><b>${book.price}`})""",
)


def scripted_site(size):
    pages = {"/app.js": SCRIPT}
    for n in range(size):
        pages[f"/live/{n}"] = '<title>Live</title><div id=app></div><script src="/app.js"></script>'
        book = json.dumps({"title": f"Book {n}", "price": f"£{n + 5}"})
        pages[f"/api/live/{n}"] = (200, {"Content-Type": "application/json"}, book)
    return {**pages, "/": page("Home", *(f"/live/{n}" for n in range(size)))}


def texts(feed):
    return sorted((record["_url"], record["text"]) for record in read_lines(feed))


def test_auto_gives_what_always_gives_and_renders_few_static_pages(serve, feed):
    counted = "<script>fetch('/rendered' + location.pathname)</script>"
    static = {f"/still/{n}": page(f"Still {n}", text="plain " * 30) + counted for n in range(24)}
    pages = {**scripted_site(5), **static, **{f"/rendered{path}": "" for path in static}}
    pages["/"] += "".join(f'<a href="{path}">more</a>' for path in static)
    site = serve(pages)
    crawl(start=site.url, render="auto", feed=feed)
    found = texts(feed)
    assert sum(path.startswith("/rendered") for path in site.fetched) < len(static) / 10
    assert (f"{site.url}/live/3", "Book 3 £8") in found
    crawl(start=site.url, render="always", feed=feed)
    assert texts(feed) == found
    assert len(found) == 30


def test_learn_renders_its_example_urls(serve, feed, tmp_path):
    site = serve(scripted_site(4))
    examples, wrapper = tmp_path / "examples.csv", tmp_path / "live.wrapper"
    examples.write_text(f"page,title,price\n{site.url}/live/0,Book 0,£5\n")
    done = run("learn", examples, "-o", wrapper, "--render")
    assert done.returncode == 0, done.stderr
    crawl(start=site.url, render="auto", wrapper=wrapper, feed=feed)
    assert titles(feed) == [f"Book {n}" for n in range(4)]


def test_a_missing_browser_is_told_before_the_crawl(serve, feed, tmp_path):
    site = serve(scripted_site(1))
    said = crawl(start=site.url, render="auto", browser=tmp_path / "none", feed=feed, status=1)
    assert "was not found" in said
    assert site.hits == []


def test_scope_and_limits_hold_for_the_browser(serve, feed):
    other = serve({"/far.js": "document.write('far')"}, host="127.0.0.2")
    away, socket = other.url, other.url.replace("http", "ws")
    site = serve(
        {
            "/": f'<p>near</p><script src="{away}/far.js"></script><script src="/big.js"></script>'
            f'<script src="/hop.js"></script><img src="{away}/i"><iframe src="{away}/f"></iframe>'
            f"<script>new WebSocket('{socket}/'); navigator.sendBeacon('{away}/b')</script>",
            "/big.js": "document.write('big');" + " " * 60_000,
            "/hop.js": (302, {"Location": f"{away}/far.js"}, ""),
        }
    )
    crawl(start=site.url, render="always", settings={"DOWNLOAD_MAXSIZE": 50_000}, feed=feed)
    assert [text for _, text in texts(feed)] == ["near"]
    assert other.hits == []
    assert "browser requests to 127.0.0.2: out of scope" in summary_of(feed)["notes"]


def test_a_page_that_never_loads_costs_only_itself(serve, feed):
    pages = scripted_site(2)
    pages["/"] += '<a href="/spin">spin</a>'
    site = serve({**pages, "/spin": "<p>busy</p><script>for (;;);</script>"})
    crawl(start=site.url, render="always", settings={"DOWNLOAD_TIMEOUT": 8}, feed=feed)
    assert len(read_lines(feed)) == 3
    assert summary_of(feed)["failed"] == {"never finished rendering": 1}


def descendants(process):
    tasks = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return children + [each for child in children for each in descendants(child)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")
@pytest.mark.parametrize("generation", [0, 1], ids=["driver", "browser"])
def test_a_killed_browser_is_replaced(serve, feed, generation):
    site = serve(scripted_site(8))
    process = start_crawl(start=site.url, render="always", feed=feed)
    try:
        wait_for(lambda: any(path.startswith("/api") for path in site.fetched))
        os.kill(descendants(process.pid)[generation], signal.SIGKILL)
    finally:
        said = finish(process)
    assert (process.returncode, "Traceback" in said) == (0, False), said
    assert [text for _, text in texts(feed)[1:]] == [f"Book {n} £{n + 5}" for n in range(8)]
