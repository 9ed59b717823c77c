"""`--site`: every thing of one kind, a row each."""

import signal

import pytest

import wiescrapy
from tests.paged_sites import scrape
from tests.support import crawl, page, read_lines, stop_after, summary_of, titles
from tests.whole_sites import Shop

QUICK = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}


@pytest.fixture
def shop():
    return Shop()


def test_from_the_home_page_it_finds_each_product_once_and_stays_out_of_traps(serve, feed, shop):
    site = serve(shop)
    done = scrape(site.url, feed, "--site")
    assert (done.returncode, titles(feed)) == (0, shop.names), done.stderr
    assert {"price", "sku", "weight", "material"} <= set.intersection(*map(set, read_lines(feed)))
    assert not [path for path in site.fetched if "basket" in path]
    assert summary_of(feed)["duplicates"] < 20  # though each product has a second URL
    assert len([path for path in site.fetched if "month" in path or "from=" in path]) < 8
    assert "also seen, as choice=2: about 14 pages like" in done.stderr


def test_a_sitemap_names_things_that_no_link_leads_to(serve, feed):
    shop = Shop(has_sitemap=True)
    shop._cards = lambda slugs, folder="": ""
    assert scrape(serve(shop).url, feed, "--site").returncode == 0
    assert titles(feed) == shop.names


@pytest.mark.parametrize(
    "words", [("-a", "choice=2"), ("--fields", "title author date"), ("-a", "topic=honey bees")]
)
def test_another_kind_can_be_asked_for(serve, feed, shop, words):
    done = scrape(serve(shop).url, feed, "--site", *words)
    assert (done.returncode, titles(feed)) == (0, shop.posts), done.stderr


def test_from_a_things_page_it_finds_the_pages_like_it(serve, shop):
    url = f"{serve(shop).url}/blog/{shop._slug(shop.posts[0])}"
    rows = wiescrapy.scrape(url, site=True, settings=QUICK)
    assert sorted(row["title"] for row in rows) == shop.posts


def test_a_run_that_is_killed_twice_gives_the_same_rows(serve, feed, tmp_path, shop):
    site = serve(shop, latency=0.01)
    job = {"start": site.url, "settings": {"WIE_SITE": True}, "extract": "auto", "feed": feed}
    crawl(**job)
    unbroken = read_lines(feed)
    for pages in 12, 70:
        assert stop_after(site, pages, signal.SIGKILL, state=tmp_path / "s", **job)[1] == -9
    crawl(state=tmp_path / "s", **job)

    def ordered(rows):
        return sorted(rows, key=lambda row: row["title"])

    assert ordered(read_lines(feed)) == ordered(unbroken)


def test_a_second_night_in_postgresql_gives_only_what_changed(serve, feed, shop, postgres):
    job = {"start": serve(shop).url, "site": True, "extract": "auto", "feed": feed}
    job |= {"state": postgres.new_database(), "changes": True, "key": "sku"}
    crawl(**job)
    assert titles(feed) == shop.names
    price, dearer = shop._price, shop.paths[40].rpartition("/")[2]
    shop._price = lambda slug: "£999.00" if slug == dearer else price(slug)
    crawl(**job)
    assert [(row["price"], row["_change"]) for row in read_lines(feed)] == [(999, "changed")]


def test_a_thing_behind_a_captcha_is_no_row_and_fails_the_run(serve, feed, shop):
    shop.blocked = {shop.paths[25]}
    site = serve(shop)
    done = scrape(site.url, feed, "--site")
    assert (done.returncode, len(titles(feed))) == (1, len(shop.names) - 1)
    assert f"{site.url}{shop.paths[25]}: a captcha" in done.stderr


def test_a_budget_says_that_there_is_more(serve, feed, shop):
    done = scrape(serve(shop).url, feed, "--site", "-a", "budget=60")
    assert (done.returncode, summary_of(feed)["pages"]) == (0, 60)
    assert set() < set(titles(feed)) < set(shop.names)
    assert "there is more" in done.stderr


def test_a_site_with_no_things_says_so(serve, feed):
    site = serve({"/": page("Home", "/about"), "/about": page("About us")})
    assert "no list or sitemap of the site" in scrape(site.url, feed, "--site").stderr


def test_things_whose_urls_end_alike_are_fetched_if_they_differ(serve, feed):
    shop = Shop(products=40)
    slugs = [path.rpartition("/")[2] for path in shop.paths]
    pages = {f"/item/{number}/details": shop._product(slug) for number, slug in enumerate(slugs)}
    pages["/"] = shop._framed("All", shop._cards(slugs))
    for number, slug in enumerate(slugs):
        pages = {
            p: h.replace(f"/product/{slug}", f"/item/{number}/details") for p, h in pages.items()
        }
    assert scrape(serve(pages).url, feed, "--site").returncode == 0
    assert titles(feed) == shop.names


def test_kinds_that_only_a_word_in_the_url_tells_apart_stay_apart(serve, feed):
    shop = Shop(products=20)
    slugs = [path.rpartition("/")[2] for path in shop.paths]
    pages = {"/": shop._framed("All", shop._cards(slugs))}
    for number, slug in enumerate(slugs):
        note = f"<p><a href=/note{number}>A note</a></p></main>"
        pages[f"/item{number}"] = shop._product(slug).replace("</main>", note)
        pages[f"/note{number}"] = shop._framed(f"Note {number}", shop._cards([slug]))
    for number, slug in enumerate(slugs):
        pages = {p: h.replace(f"/product/{slug}", f"/item{number}") for p, h in pages.items()}
    assert scrape(serve(pages).url, feed, "--site").returncode == 0
    assert titles(feed) == shop.names
