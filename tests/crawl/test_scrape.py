import asyncio
import json
import signal
import time

import pytest

import wiescrapy
from examples import shop
from tests.places import hotel_site
from tests.support import (
    FAST,
    crawl,
    exported,
    finish,
    page,
    read_lines,
    run,
    start_crawl,
    stop_after,
)
from wiescrapy.extractors.joining import joined, place_columns
from wiescrapy.feeds import read_feed

BIRDS = [book for book in shop.make_books() if book.shelf == "birds"]
TITLES = [book.record["title"] for book in BIRDS]
QUICK = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}


@pytest.fixture
def site(serve):
    site = serve(shop.make_pages())
    site.shelf = f"{site.url}/shelf/birds/1"
    return site


@pytest.fixture(scope="module")
def wrappers(tmp_path_factory):
    folder, pages = tmp_path_factory.mktemp("wrappers"), shop.make_pages()
    cards = [{"title": b.record["title"], "url": f"http://a.test{b.path}"} for b in BIRDS[:10]]
    example = wiescrapy.Example(wiescrapy.Page(pages["/shelf/birds/1"], "http://a.test/"), cards)
    wiescrapy.Wrapper.learn([example]).save(folder / "shelf.wrapper")
    books = [(pages[book.path], [book.record]) for book in shop.make_books()[::45]]
    wiescrapy.Wrapper.learn(books).save(folder / "book.wrapper")
    return folder


def scrape(*words):
    done = run("scrape", *words, *FAST)
    assert done.returncode == 0, done.stderr
    return done


def test_scrape_follows_a_lists_next_pages_and_no_other_link(site, tmp_path):
    said = scrape(
        site.shelf, "-O", tmp_path / "books.csv", "-a", f"taught={tmp_path}/taught"
    ).stderr
    assert [row["title"] for row in read_feed(tmp_path / "books.csv")] == TITLES
    assert site.fetched == [f"/shelf/birds/{n}" for n in (1, 2, 3)]
    assert "a list of 10" in said
    scrape(site.shelf, "-O", tmp_path / "again.csv", "-a", f"wrapper={tmp_path}/taught")
    again = [
        {name: value for name, value in row.items() if name not in {"_wrapper", "_confidence"}}
        for row in read_feed(tmp_path / "again.csv")
    ]
    assert again == read_feed(tmp_path / "books.csv")


def test_without_a_feed_the_fields_asked_for_are_a_table(site):
    done = scrape(site.shelf, "--fields", "title price isbn")
    header, first, *others = done.stdout.splitlines()
    assert (header.split(), len(others)) == (["title", "price"], 23)
    assert first.split() == [*TITLES[0].split(), str(float(BIRDS[0].record["price"][1:]))]
    assert ("isbn is left out" in done.stderr, "No feed" in done.stderr) == (True, False)


def test_json_is_read_through_its_next_pages_with_a_wrapper_or_without(serve, feed, tmp_path):
    records = [{name: book.record[name] for name in ("title", "price")} for book in BIRDS]
    batches = [
        {"page": n + 1, "total_pages": 3, "books": records[8 * n : 8 * n + 8]} for n in range(3)
    ]
    headers = {"Content-Type": "application/json"}
    site = serve({f"/api?page={b['page']}": (200, headers, json.dumps(b)) for b in batches})
    wiescrapy.Wrapper.learn([(json.dumps(batches[0]), records[:8])]).save(tmp_path / "w.wrapper")
    scrape(f"{site.url}/api?page=1", "-O", feed)
    assert [row["title"] for row in read_lines(feed)] == TITLES
    crawl(start=f"{site.url}/api?page=1", wrapper=tmp_path / "w.wrapper", feed=feed)
    assert [row["title"] for row in read_lines(feed)] == TITLES


def test_a_page_with_nothing_to_give_says_so(serve, feed):
    assert "no records" in scrape(serve({"/": "<p>Hello."}).url, "-O", feed).stderr
    assert read_lines(feed) == []


@pytest.mark.parametrize(
    ("body", "is_saved", "is_advised"),
    [
        ("<div id=app></div><script src=app.js></script>", False, True),
        ("<div id=app></div><script src=app.js></script>", True, False),
        ("<p>Hello.<script type=application/ld+json>{}</script>", False, False),
        ("[]", False, False),
    ],
)
def test_a_browser_is_advised_only_where_it_can_help(serve, feed, body, is_saved, is_advised):
    (saved := feed.with_name("page.html")).write_text(body)
    said = scrape(saved if is_saved else serve({"/": body}).url, "-O", feed).stderr
    assert ("no records" in said, "render=" in said) == (True, is_advised), said


def test_follow_gives_one_row_for_each_record_and_marks_those_not_joined(site, feed):
    site.pages[BIRDS[1].path] = (404, {}, "")
    scrape(site.shelf, "--follow", "-O", feed, "-a", "budget=20")
    rows = {row["title"]: row for row in read_lines(feed)}
    assert sorted(row["title"] for row in read_lines(feed)) == sorted(TITLES[:20])
    causes = [rows[title].get("_unjoined") for title in TITLES[:20]]
    assert causes == [None, "HTTP 404", *[None] * 16, "not fetched", "not fetched"]
    first = rows[TITLES[0]]
    assert (first["_url"], first["_list_url"]) == (site.url + BIRDS[0].path, site.shelf)
    assert BIRDS[0].blurb in str(first)


@pytest.mark.parametrize("given", ["", "shelf.wrapper", "book.wrapper"])
def test_follow_joins_with_either_wrapper_or_both(site, feed, wrappers, given):
    scrape(site.shelf, "--follow", "-O", feed, "-a", f"wrapper={wrappers / given}")
    rows = read_lines(feed)
    assert sorted(row["title"] for row in rows) == sorted(TITLES)
    assert not any("_unjoined" in row for row in rows)
    assert BIRDS[0].record["publisher"] in next(r for r in rows if r["title"] == TITLES[0]).values()


def test_the_join_survives_kills_and_a_larger_budget(site, feed, wrappers, tmp_path):
    job = {"start": site.url, "wrapper": wrappers, "follow": "url", "state": tmp_path / "s"}
    job |= {"feed": feed, "settings": {"CONCURRENT_REQUESTS": 2}}
    crawl(**job, budget=9)
    assert any(row.get("_unjoined") == "not fetched" for row in read_lines(feed))
    site.latency = 0.02
    for pages in (9, 17, 25):
        stop_after(site, pages, signal.SIGKILL, **job)
    crawl(**job)
    rows = sorted((row["title"], row["formats"], "url" in row) for row in read_lines(feed))
    assert rows == sorted((b.record["title"], b.record["formats"], True) for b in shop.make_books())


def test_workers_join_across_hosts(serve, wrappers, tmp_path, postgres):
    pages = shop.make_pages()
    books = serve(pages, host="127.0.0.2", latency=0.1)
    shelves = serve({p: h.replace('"/book/', f'"{books.url}/book/') for p, h in pages.items()})
    job = {"start": f"{shelves.url}/shelf/birds/1", "wrapper": wrappers, "follow": "url"}
    job |= {"links": "next", "scope": "any", "state": postgres.new_database()}
    workers = [start_crawl(**job, feed=tmp_path / f"{n}.jsonl") for n in range(2)]
    said = [finish(worker) for worker in workers]
    rows = exported(job["state"])
    assert sorted((r["title"], "formats" in r) for r in rows) == sorted(
        (t, True) for t in TITLES
    ), said


def test_a_detail_page_that_fails_changes_nothing(site, feed, wrappers, tmp_path):
    job = {"start": site.shelf, "wrapper": wrappers, "follow": "url", "links": "next", "feed": feed}
    job |= {"state": tmp_path / "s", "changes": "all", "settings": {"RETRY_TIMES": 0}}
    crawl(**job)
    whole, site.pages[BIRDS[0].path] = site.pages[BIRDS[0].path], (500, {}, "")
    for _ in range(2):
        crawl(**job)
        assert read_lines(feed) == []
        site.pages[BIRDS[0].path] = whole


def test_the_records_of_any_extractor_steer_the_crawl(serve, feed):
    hotels, places = hotel_site(40)
    posts = {f"/news/{n}": page(f"Post {n}", text="Nothing to see.") for n in range(120)}
    links = [path for three in zip(*[iter(posts)] * 3, places, strict=True) for path in three]
    site = serve({**hotels, **posts, "/": page("Home", *links)})
    crawl(start=site.url, tagger="places-zh", budget=40, feed=feed)
    assert len(read_lines(feed)) >= 25  # in the order of the links it would be 9


def test_a_join_keeps_both_of_two_different_values():
    listed = {"title": "A long ti…", "text": "Blurb", "price": "£4", "_url": "list"}
    own = {"title": "A long title", "text": "Chapter one", "price": None, "_url": "own"}
    assert joined(listed, [own], place_columns([(listed, [own])], {})) == {
        "title": "A long title",
        "text": "Blurb",
        "price": "£4",
        "page_text": "Chapter one",
        "_url": "own",
        "_list_url": "list",
    }


def test_python_scrapes_twice_and_inside_an_event_loop(site, wrappers):
    async def inside():
        wrapper = wiescrapy.Wrapper.load(wrappers / "shelf.wrapper")
        return list(wiescrapy.scrape(site.shelf, wrapper=wrapper, budget=1, settings=QUICK))

    assert [row["title"] for row in wiescrapy.scrape(site.shelf, settings=QUICK)] == TITLES
    assert [row["title"] for row in asyncio.run(inside())] == TITLES[:10]


def test_python_streams_and_stops_when_the_caller_does(site, wrappers):
    rows = wiescrapy.scrape(site.shelf, wrapper=wrappers, links="all")
    assert next(rows)["title"] == TITLES[0]
    rows.close()
    fetched = len(site.fetched)
    time.sleep(0.7)
    assert len(site.fetched) == fetched < 20


def test_python_raises_on_failure(site):
    with pytest.raises(wiescrapy.InputError, match="Did you mean budget"):
        list(wiescrapy.scrape(site.shelf, budgte=3))
    with pytest.raises(wiescrapy.CrawlError, match="HTTP 404"):
        list(wiescrapy.scrape(f"{site.url}/nothing", settings=QUICK))


def test_a_field_that_only_the_detail_pages_have_is_not_called_left_out(site):
    said = scrape(site.shelf, "--follow", "--fields", "title formats isbn").stderr
    assert ("formats is left out" in said, "isbn is left out" in said) == (False, True)
