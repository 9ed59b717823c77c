import csv
import random
import resource
import signal
import subprocess
import time

import pytest

from examples import shop
from tests.places import hotel_site
from tests.support import (
    command,
    crawl,
    crawl_words,
    finish,
    read_lines,
    run,
    start_crawl,
    stop_after,
    summary_of,
    titles,
    tree,
    wait_for,
)

IN_FLIGHT = 2


def kill_twenty_times(site, **job):
    draw, job = random.Random(7), {**job, "settings": {"CONCURRENT_REQUESTS": IN_FLIGHT}}
    for _ in range(20):
        before = set(site.fetched), len(site.fetched)
        _, status = stop_after(site, draw.randint(1, 7), signal.SIGKILL, draw.random() / 30, **job)
        assert status == -signal.SIGKILL
        assert len(before[0].intersection(site.fetched[before[1] :])) <= IN_FLIGHT
    assert summary_of(job["feed"])["outcome"] == "running"
    crawl(**job)
    assert len(site.fetched) <= len(site.pages) + 20 * IN_FLIGHT


def test_twenty_kills_with_a_wrapper_lose_and_double_nothing(serve, feed, tmp_path, book_wrapper):
    site = serve(shop.make_pages(), latency=0.03)
    kill_twenty_times(site, start=site.url, wrapper=book_wrapper, state=tmp_path / "s", feed=feed)
    assert titles(feed) == sorted(book.record["title"] for book in shop.make_books())


def test_twenty_kills_with_a_tagger_lose_and_double_nothing(serve, feed, tmp_path):
    pages, places = hotel_site(160)
    site = serve(pages, latency=0.03)
    kill_twenty_times(site, start=site.url, tagger="places-zh", state=tmp_path / "s", feed=feed)
    found = [(record["name"], record["address"]) for record in read_lines(feed)]
    assert sorted(found) == sorted(places.values())


def test_ctrl_c_exports_held_pages_even_without_a_state(serve, feed):
    site = serve(hotel_site(160)[0], latency=0.2)
    job = {"start": site.url, "tagger": "places-zh", "settings": {"CONCURRENT_REQUESTS": 1}}
    said, status = stop_after(site, 4, signal.SIGINT, **job, feed=feed)
    assert (status, "Interrupted" in said) == (1, True)
    assert [record["_url"].removeprefix(site.url) for record in read_lines(feed)] == site.fetched[
        1:
    ]


def test_an_appended_feed_and_the_budget_survive_ctrl_c_and_a_kill(serve, tmp_path):
    site, feed = serve(tree(200), latency=0.05), tmp_path / "pages.csv"
    feed.write_text("_url,_relevance,title,text\r\nold,1,Earlier,kept\r\n")
    job = {"start": f"{site.url}/0", "budget": 90, "state": tmp_path / "s", "feed": feed}
    said, status = stop_after(site, 10, signal.SIGINT, **job, mode="-o")
    assert (status, "Run the same command again" in said) == (1, True)
    assert len(set(site.fetched)) == len(site.fetched) == summary_of(feed)["pages"]
    stop_after(site, 20, signal.SIGKILL, **job, mode="-o")
    assert "Resuming" in crawl(**job, mode="-o")
    with feed.open() as file:
        found = [row["title"] for row in csv.DictReader(file)]
    assert (found[0], len(found), len(set(found))) == ("Earlier", 91, 91)


@pytest.mark.parametrize("pause", [0, 0.03])
def test_a_kill_after_the_last_line_loses_no_change(serve, feed, tmp_path, pause):
    job = {"start": f"{serve(tree(3)).url}/0", "state": tmp_path / "s", "changes": True}
    words = command(*crawl_words(**job, feed=feed))  # a forked one would end more quickly
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Finished"))
        time.sleep(pause)
        process.kill()
    if process.returncode:
        crawl(**job, feed=feed)
    assert len(read_lines(feed)) == 3


def test_a_full_disk_is_told_and_the_crawl_goes_on_later(serve, feed, tmp_path):
    site = serve({path: html + "filler " * 500 for path, html in tree(120).items()})
    job = {"start": f"{site.url}/0", "state": tmp_path / "s", "feed": feed}

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    done = run(*crawl_words(**job), preexec_fn=fill_disk)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert "If the disk is full" in done.stderr
    crawl(**job)
    assert titles(feed) == sorted(f"Page {n}" for n in range(120))


def test_a_busy_state_and_another_job_are_refused(serve, feed, tmp_path):
    site = serve(tree(500), latency=0.3)
    job = {"start": f"{site.url}/0", "topic": "page", "state": tmp_path / "s", "feed": feed}
    first = start_crawl(**job)
    try:
        wait_for(lambda: len(site.fetched) > 2)
        assert "another crawl is using" in crawl(**job, status=1)
        assert summary_of(feed)["outcome"] == "running"
    finally:
        first.kill()
        finish(first)
    written = feed.read_bytes()
    assert "another topic (it was 'page')" in crawl(**{**job, "topic": "owls"}, status=1)
    assert feed.read_bytes() == written


@pytest.mark.parametrize("keeper", ["state", "JOBDIR"])
def test_a_larger_budget_continues_a_run(serve, feed, tmp_path, keeper):
    site = serve(tree(50))
    job = {"state": tmp_path / "s"} if keeper == "state" else {"settings": {keeper: tmp_path / "s"}}
    for budget in (10, 25):
        crawl(start=f"{site.url}/0", budget=budget, feed=feed, **job)
        assert len(read_lines(feed)) == len(site.fetched) == budget
