import csv
import gzip
import json

import pytest

from examples import shop
from tests.support import crawl, page, read_lines, summary_of, titles, tree


def test_every_page_is_exported_once_as_a_page_item(serve, feed):
    site = serve(tree(30))
    said = crawl(start=f"{site.url}/0", feed=feed)
    assert sorted(site.fetched) == sorted(site.pages)
    first, *others = read_lines(feed)
    assert list(first.items())[:3] == [
        ("_url", f"{site.url}/0"),
        ("_relevance", 1),
        ("title", "Page 0"),
    ]
    assert len(others) == 29
    assert "30 pages, 30 relevant, 30 records, 0 errors" in said
    assert said.endswith(f"Feed: {feed}\n")
    assert len(said.splitlines()) == 2
    assert site.hits[-1].headers["User-Agent"].startswith("wiescrapy/")
    assert site.hits[-1].headers["Referer"].startswith(site.url)


def test_the_main_job_finds_the_records_on_a_topic(serve, tmp_path, book_wrapper):
    site, feed = serve(shop.make_pages()), tmp_path / "books.csv"
    crawl(start=f"{site.url}/", topic="bird species", wrapper=book_wrapper, budget=45, feed=feed)
    with feed.open(encoding="utf-8") as file:
        rows = {row["_url"].removeprefix(site.url): row for row in csv.DictReader(file)}
    birds = {book.path: book.record for book in shop.make_books() if book.shelf == "birds"}
    assert len(site.fetched) == 45
    assert rows.keys() <= birds.keys()
    assert len(rows) >= 20
    for path, row in rows.items():
        assert {**row, **birds[path]} == {**row, "formats": json.loads(row["formats"])}
        assert 0 < float(row["_confidence"]) <= 1


def test_the_budget_counts_final_responses_alone(serve, feed):
    pages = tree(200)
    tries = iter([(500, {}, ""), pages["/2"]])
    pages |= {
        "/1": (302, {"Location": "/199"}, ""),
        "/2": lambda _: next(tries),
        "/3": (404, {}, ""),
    }
    site = serve(pages)
    crawl(start=f"{site.url}/0", budget=20, feed=feed)
    assert len(site.fetched) == 20 + 2
    assert len(read_lines(feed)) == 19


def test_one_page_under_many_names_is_exported_once(serve, feed):
    links = [
        "/a?x=1&y=2",
        "/a?y=2&x=1#top",
        "/a?x=1&y=2&utm_source=z",
        "/copy",
        "/moved",
        "/b?z=1&a",
    ]
    pages = {"/": page("Home", *links), "/moved": (301, {"Location": "/"}, "")}
    site = serve({**pages, "/a?x=1&y=2": page("A"), "/copy": page("A"), "/b?z=1&a": page("B")})
    crawl(start=site.url, feed=feed)
    assert titles(feed) == ["A", "B", "Home"]
    assert sorted(site.fetched) == ["/", "/a?x=1&y=2", "/b?z=1&a", "/copy", "/moved"]


def test_other_content_is_counted_and_skipped(serve, feed):
    site = serve(
        {
            "/": page("Home", "/paper.pdf", "/disguised", "/Node.js", "/untyped"),
            "/paper.pdf": (200, {"Content-Type": "application/pdf"}, b"%PDF-1.4" * 9999),
            "/disguised": b"\x89PNG\r\n",
            "/Node.js": page("Node"),
            "/untyped": (200, {"Content-Type": ""}, page("Untyped")),
        }
    )
    crawl(start=site.url, feed=feed)
    assert titles(feed) == ["Home", "Node", "Untyped"]
    assert summary_of(feed)["skipped"] == {"not HTML": 2}


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ("", ["Near"]),
        ("any", ["Far", "Moved", "Near"]),
        ("127.0.0.1 127.0.0.2", ["Far", "Moved", "Near"]),
        ("127.0.0.2", ["Far"]),
    ],
)
def test_only_scope_leads_off_the_start_hosts(serve, feed, tmp_path, scope, expected):
    (local := tmp_path / "local.html").write_text(page("Local"))
    other = serve({"/": page("Far"), "/moved": page("Moved")}, host="127.0.0.2")
    away = (302, {"Location": f"{other.url}/moved"}, "")
    site = serve({"/": page("Home", other.url, "/away", "/near", local.as_uri()), "/away": away})
    site.pages["/near"] = page("Near")
    crawl(start=site.url, scope=scope, feed=feed)
    assert titles(feed) == sorted(["Home", *expected])
    assert bool(other.hits) == bool(scope)


def test_allow_deny_and_depth_bound_the_crawl(serve, feed):
    site = serve(tree(100))
    crawl(start=f"{site.url}/0", allow=r"/\d$ /[12]\d$", deny="/2$ /19$", depth=2, feed=feed)
    assert sorted(int(path[1:]) for path in site.fetched) == [
        0,
        1,
        *range(3, 9),
        *range(13, 19),
        20,
    ]


def test_a_sitemap_serves_as_start(serve, feed):
    site = serve({"/a": page("A"), "/b": page("B")})
    xml = {"Content-Type": "application/xml"}
    entries = "".join(f"<url><loc>{site.url}/{name}</loc></url>" for name in "ab")
    index = f"<sitemapindex><sitemap><loc>{site.url}/part.xml.gz</loc></sitemap></sitemapindex>"
    site.pages["/sitemap.xml"] = (200, xml, f'<?xml version="1.0"?>{index}')
    site.pages["/part.xml.gz"] = (200, xml, gzip.compress(f"<urlset>{entries}</urlset>".encode()))
    crawl(start=f"{site.url}/sitemap.xml", feed=feed)
    assert titles(feed) == ["A", "B"]


def test_with_one_request_in_flight_the_crawl_repeats_itself(serve, feed):
    site = serve(shop.make_pages())
    for _ in range(2):
        crawl(
            start=site.url, topic="sails", budget=40, settings={"CONCURRENT_REQUESTS": 1}, feed=feed
        )
    assert site.fetched[:40] == site.fetched[40:]


def test_scrapys_headers_cookies_proxy_and_cache_still_work(serve, feed, tmp_path, monkeypatch):
    first = (200, {"Set-Cookie": "seen=1"}, page("Home", "/next"))
    proxy = serve({"http://shop.test/": first, "http://shop.test/next": page("Next")})
    monkeypatch.setenv("http_proxy", proxy.url)
    settings = {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": tmp_path / "cache"}
    settings["DEFAULT_REQUEST_HEADERS"] = '{"X-Team": "birds"}'
    for _ in range(2):
        crawl(start="http://shop.test/", settings=settings, feed=feed)
        assert titles(feed) == ["Home", "Next"]
        assert len(proxy.hits) == 3
    assert (proxy.hits[-1].headers["Cookie"], proxy.hits[-1].headers["X-Team"]) == (
        "seen=1",
        "birds",
    )


def test_a_field_that_empties_fails_the_crawl_and_keeps_the_records(serve, feed, book_wrapper):
    pages = shop.make_pages()
    for book in shop.make_books():
        pages[book.path] = pages[book.path].replace(
            f'<p class="price">{book.record["price"]}</p>', ""
        )
    said = crawl(start=serve(pages).url, wrapper=book_wrapper, feed=feed, status=1)
    assert "price came out empty" in said
    assert len(read_lines(feed)) == 120


def test_a_crawl_without_records_says_why(serve, feed, book_wrapper):
    site = serve(tree(5))
    assert "threshold" in crawl(start=f"{site.url}/0", topic="volcano", feed=feed)
    assert "like the wrapper's examples" in crawl(
        start=f"{site.url}/0", wrapper=book_wrapper, feed=feed
    )
    site.pages |= {f"/{n}": (403, {}, "") for n in range(1, 5)}
    assert "blocked" in crawl(start=f"{site.url}/0", wrapper=book_wrapper, feed=feed)
    assert feed.read_text() == ""
