import shutil

import pytest

from tests import nights
from tests.support import crawl, exported, read_lines, run, summary_of

STOCK = {f"Tea {n:04}": f"£{n % 9 + 3}.50" for n in range(100, 112)}


@pytest.fixture(scope="module")
def wrapper(tmp_path_factory):
    return nights.learn("detail", tmp_path_factory.mktemp("teas") / "teas.wrapper")


@pytest.fixture
def shop(serve, wrapper, feed, tmp_path):
    site = serve(nights.make_pages(STOCK))
    site.job = {"start": site.url, "wrapper": wrapper, "state": tmp_path / "state", "feed": feed}
    site.job["settings"] = {"RETRY_TIMES": 0}
    return site


def spoil(site, how):
    pages = nights.make_pages(STOCK)
    site.pages = pages | {p: nights.BAD_NIGHTS[how](pages[p]) for p in pages if "/tea/" in p}


def changes(feed):
    return {record["title"]: record["_change"] for record in read_lines(feed)}


def test_a_collapse_fails_with_its_cause_and_keeps_the_last_good_run(shop, feed):
    crawl(**shop.job)
    good = feed.read_bytes()
    causes = {"captcha": "a captcha", "login": "a login page", "outage": "HTTP 503"}
    for how, cause in {**causes, "redesign": "the same page"}.items():
        spoil(shop, how)
        said = crawl(**shop.job, status=1)
        assert ("collapsed: 0 records, where run 1 had 12" in said, cause in said) == (True, True)
        assert (feed.read_bytes(), summary_of(feed)["outcome"]) == (good, "failed")
    assert exported(shop.job["state"], "--previous") == read_lines(feed)
    assert "collapsed" in run("export", shop.job["state"]).stderr
    shop.pages = nights.make_pages(STOCK)
    crawl(**shop.job, changes="all")
    assert read_lines(feed) == []
    assert not list(feed.parent.glob("*.partial"))


def test_a_real_drop_can_be_accepted(shop, feed):
    crawl(**shop.job)
    shop.pages = nights.make_pages(dict(list(STOCK.items())[:8]))
    crawl(**shop.job, max_loss=0.25, status=1)
    shop.pages = nights.make_pages(dict(list(STOCK.items())[:2]))
    crawl(**shop.job, max_loss=1)
    assert len(read_lines(feed)) == 2
    crawl(**shop.job)


def test_a_bad_night_adds_nothing_to_an_appended_feed(shop, feed):
    crawl(**shop.job, mode="-o")
    good = feed.read_bytes()
    shop.pages = nights.make_pages(dict(list(STOCK.items())[:2]))
    crawl(**shop.job, mode="-o", status=1)
    assert feed.read_bytes() == good


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_without_a_state_no_records_empty_a_feed_only_if_asked(shop, tmp_path, name):
    job = {**shop.job, "state": "", "feed": tmp_path / name}
    crawl(**job)
    good = job["feed"].read_bytes()
    spoil(shop, "captcha")
    assert "a captcha" in crawl(**job, status=1)
    assert job["feed"].read_bytes() == good
    crawl(**job, max_loss=1)
    assert job["feed"].read_bytes() != good
    crawl(**job)


def test_a_page_that_fails_or_is_not_reached_says_nothing(shop, feed):
    job = {**shop.job, "changes": "all", "key": "title"}
    crawl(**job)
    shop.pages |= {"/tea/0100": (500, {}, ""), "/teas/1": (500, {}, "")}
    crawl(**job)
    assert changes(feed) == {}
    shop.pages = nights.make_pages(STOCK)
    crawl(**job, budget=6)
    assert changes(feed) == {}
    shop.pages = nights.make_pages({**dict(list(STOCK.items())[1:]), "Tea 0101": "£1.50"})
    crawl(**job)
    assert changes(feed) == {"Tea 0100": "gone", "Tea 0101": "changed"}
    assert [r["_was"] for r in read_lines(feed) if "_was" in r] == [{"price": STOCK["Tea 0101"]}]


@pytest.mark.parametrize("moves", [False, True])
def test_a_list_with_a_failed_page_loses_only_records_that_cannot_have_moved(
    shop, feed, tmp_path, moves
):
    job = {**shop.job, "changes": "all", "wrapper": nights.learn("list", tmp_path / "list.wrapper")}
    crawl(**job)
    first = sorted(STOCK.items(), reverse=True)[:6]
    first = [("Tea 0999", "£4.50"), *first[:5]] if moves else first[:5]
    shop.pages |= {"/teas/1": nights.list_page(first, "/teas/2"), "/teas/2": (500, {}, "")}
    assert "HTTP 500" in crawl(**job, max_loss=0.1, status=1).splitlines()[-1]
    said = crawl(**job, max_loss=0.9)
    assert changes(feed) == ({"Tea 0999": "new"} if moves else {"Tea 0106": "gone"})
    assert ("not called gone" in said) == moves


def test_a_page_that_stays_empty_is_believed_in_the_end(shop, feed):
    job = {**shop.job, "changes": "all", "key": "title"}
    crawl(**job)
    shop.pages["/tea/0100"] = "<p>We stock this no more."
    told = []
    for _ in range(4):
        crawl(**job)
        told.append(changes(feed))
    assert told == [{}, {}, {"Tea 0100": "gone"}, {}]


def test_a_304_keeps_a_pages_records_and_links(shop, feed):
    def dated(html):
        headers = {"Last-Modified": "Mon, 02 Mar 2020 10:00:00 GMT"}
        return lambda asked: (
            (304, {}, "") if asked.headers["If-Modified-Since"] else (200, headers, html)
        )

    pages = nights.make_pages(STOCK)
    shop.pages = {p: (nights.with_etag if "/tea/" in p else dated)(h) for p, h in pages.items()}
    crawl(**shop.job)
    first = sorted(feed.read_text().splitlines())
    for _ in range(2):
        assert f"{len(pages)} pages not modified" in crawl(**shop.job)
        assert sorted(feed.read_text().splitlines()) == first
    assert "not modified" not in crawl(**shop.job, revalidate="false")


def test_a_state_moves_with_its_wrapper_and_its_appended_feed(shop, wrapper, tmp_path):
    def job(folder):
        files = {"wrapper": "teas.wrapper", "state": "state", "feed": "teas.jsonl"}
        return {**shop.job, **{name: folder / file for name, file in files.items()}, "mode": "-o"}

    (here := tmp_path / "here").mkdir()
    shutil.copy(wrapper, here)
    crawl(**job(here), budget=6)
    there = here.rename(tmp_path / "there")
    assert "Resuming" in crawl(**job(there))
    assert sorted(record["title"] for record in read_lines(there / "teas.jsonl")) == sorted(STOCK)


@pytest.mark.parametrize("kind", ["detail", "list"])
def test_the_changes_of_many_nights_replay_into_the_site(tmp_path, kind):
    seen = nights.simulate(tmp_path, 10, seed=3, kind=kind)
    assert all(seen[name] for name in ("new", "changed", "gone", "bad nights", "patchy nights"))
