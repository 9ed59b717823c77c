import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import shop
from tests.support import crawl, page, read_lines, require
from wiescrapy.errors import InputError
from wiescrapy.relevance.search import search_results, search_url

ROOT = "http://site.test"
URL = f"{ROOT}/search?q=bird%20species"


def results_page(results):
    popular = "".join(f'<li><a href="/top/{n}">Popular page {n}</a>' for n in range(2))
    return (
        '<nav><a href="/">Home</a> <a href="/birds">Birds</a> <a href="/help">Help</a></nav>'
        f'<p>Results for bird species. <a href="/search?q=bird+species&sort=date">By date</a>'
        f'{results}<p><a href="/search?q=bird+species&page=2">More bird species</a>'
        f"<h2>Read by many other people</h2><ul>{popular}</ul>"
    ).encode()


def test_the_topic_stays_one_value_of_the_url():
    url = search_url(f"{ROOT}/s?q={{query}}&format=json", "C++ & Vögel/#1\n")
    assert url == f"{ROOT}/s?q=C%2B%2B%20%26%20V%C3%B6gel%2F%231&format=json"


@pytest.mark.parametrize(
    ("template", "message"),
    [(f"{ROOT}/s?q=", "no {query}"), ("site.test/{query}", "http"), ("http://{query}/", "http")],
)
def test_a_bad_template_says_why(template, message):
    with pytest.raises(InputError, match=message):
        search_url(template, "birds")


def test_searxngs_first_twelve_distinct_web_results_are_taken():
    urls = ["magnet:?xt=1", f"{ROOT}/0", *(f"{ROOT}/{n}" for n in range(20))]
    answer = {"query": "birds", "results": [{"title": "no URL"}, *({"url": u} for u in urls)]}
    assert search_results(json.dumps(answer).encode(), URL) == [f"{ROOT}/{n}" for n in range(12)]


@pytest.mark.parametrize("count", [1, 5, 20])
@pytest.mark.parametrize(
    "row",
    [
        '<div class="{zebra}"><h3><a href="/doc/{n}">Wren {n}</a></h3>A small bird.'
        '<p><a href="/author/{n}">Ann</a></p></div>',
        '<table><tr><td><a href="/doc/{n}"><img src="x"></a><td><b><a href="/doc/{n}">Birds {n}</a>'
        '</b><td><a href="/cache/{n}">cached</a></table>',
    ],
)
def test_a_sites_results_are_told_from_its_other_links(row, count):
    rows = "".join(row.format(n=n, zebra=("odd", "even")[n % 2]) for n in range(count))
    expected = [f"{ROOT}/doc/{n}" for n in range(min(count, 12))]
    assert search_results(results_page(rows), URL) == expected


@pytest.mark.parametrize("body", [results_page("Nothing was found."), b'{"results": []}', b"[]"])
def test_no_results_are_none(body):
    assert search_results(body, URL) == []


@pytest.mark.parametrize(
    ("said", "teaser", "count"),
    [("No results.", "", 0), ("We found these.", "", 3), ("We found these.", "No more rain", 3)],
)
def test_other_pages_are_no_results_where_the_search_says_that_it_has_none(said, teaser, count):
    listed = "".join(f'<li><a href="/doc/{n}">Harbour walk {n}</a> {teaser}' for n in range(3))
    assert len(search_results(results_page(f"<h2>{said}</h2><ol>{listed}</ol>"), URL)) == count


_JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["results", "url"]), inner),
    max_leaves=8,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.binary() | _JSON.map(lambda answer: json.dumps(answer).encode()))
def test_any_answer_gives_web_urls_or_none(body):
    assert all(url.startswith("http") for url in search_results(body, URL))


SEARXNG_RULES = "User-agent: *\nDisallow: /*?*q=*"


@pytest.mark.parametrize(
    ("rules", "more"), [(SEARXNG_RULES, ""), ("User-agent: *\nDisallow: /s", "&format=json")]
)
def test_a_search_obeys_robots_txt(serve, feed, rules, more):
    site = serve({"/robots.txt": rules})
    said = crawl(search=f"{site.url}/s?q={{query}}{more}", topic="owls", feed=feed, status=1)
    assert ("robots.txt" in said, site.fetched) == (True, [])


def test_ones_own_searxng_is_waited_for_and_its_silent_engines_are_named(serve, feed):
    silent = {"results": [], "unresponsive_engines": [["duckduckgo", "CAPTCHA"]]}
    partly = {**silent, "results": [{"url": "/owls"}]}
    answers = iter([(429, {"Retry-After": "1"}, ""), json.dumps(silent), json.dumps(partly)])
    site = serve({"/robots.txt": SEARXNG_RULES, "/owls": page("Owls", text="owls")})
    site.pages["/s?q=owls&format=json"] = lambda _: next(answers)
    job = {"search": f"{site.url}/s?q={{query}}&format=json", "topic": "owls", "feed": feed}
    assert "duckduckgo (CAPTCHA)" in crawl(**job, start=f"{site.url}/owls", status=1)
    first, second = (hit.time for hit in site.hits if hit.path.startswith("/s?"))
    assert second - first >= 1
    assert re.search("Warning: .*duckduckgo", crawl(**job))
    assert len(read_lines(feed)) == 1


OMEGA = Path("/usr/lib/cgi-bin/omega/omega")


@pytest.fixture
def omega(tmp_path):
    """The example shop's books, and Xapian Omega's own search page over them."""
    require(OMEGA.exists() and shutil.which("omindex"), "xapian-omega is not installed")
    pages = {f"{path}.html": html for path, html in shop.make_pages().items() if "/book/" in path}
    for path, html in pages.items():
        (file := tmp_path / "site" / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(html)
    index = ["omindex", "--db", tmp_path / "default", "--url", "/", tmp_path / "site"]
    subprocess.run(index, check=True, capture_output=True)
    config = tmp_path / "omega.conf"
    config.write_text(f"database_dir {tmp_path}\ntemplate_dir /var/lib/xapian-omega/templates\n")

    def answer(handler):
        query = handler.path.partition("?")[2]
        cgi = {"REQUEST_METHOD": "GET", "QUERY_STRING": query, "SCRIPT_NAME": "/omega"}
        cgi["OMEGA_CONFIG_FILE"] = str(config)
        output = subprocess.run([OMEGA], env=cgi, check=True, capture_output=True).stdout
        return output.partition(b"\n\n")[2]

    return pages | {
        f"/omega?P={query}&HITSPERPAGE=20": answer for query in ("bird%20species", "zebra")
    }


def test_a_real_search_programs_results_are_the_start_pages(serve, feed, omega):
    site = serve(omega)
    search = f"{site.url}/omega?P={{query}}&HITSPERPAGE=20"
    crawl(search=search, topic="bird species", depth=0, feed=feed)
    birds = {f"{site.url}{book.path}.html" for book in shop.make_books() if book.shelf == "birds"}
    found = {item["_url"] for item in read_lines(feed)}
    assert len(found) == 12 and found <= birds
    assert len(site.fetched) == 13
    nothing = search_url(search, "zebra")
    assert search_results(urlopen(nothing).read(), nothing) == []
