"""The feed holds every record of a list once, or the run says what is missing and fails."""

import json

import pytest

import wiescrapy
from tests.paged_sites import JSON, PagedSite, fault_of, framed, scrape
from tests.support import read_lines, summary_of
from wiescrapy.crawl.progress import Counts, describe
from wiescrapy.errors import CrawlError


@pytest.mark.parametrize("seed", [*range(36), 1039, 1176, 1360, 1381, 1442, 2227])
def test_a_seeded_site_arrives_whole_or_the_run_fails(seed, tmp_path):
    site = PagedSite.draw(seed, spoiled=bool(seed % 3))
    assert fault_of(site, tmp_path) is None, site


def names(feed):
    return sorted(row["title"] for row in read_lines(feed))


@pytest.mark.parametrize(
    ("spoil", "cause", "pages_kept"),
    [
        ("captcha", "a captcha", 2),
        ("framed error", "an error page ('The list could not be loaded. Try again later.')", 2),
        ("503", "HTTP 503", 2),
        ("robots", "refused by robots.txt", 2),
        ("stale copy", "repeats an earlier page", 4),
    ],
)
def test_a_gap_is_named_and_filled_by_the_next_run(serve, feed, tmp_path, spoil, cause, pages_kept):
    paged = PagedSite(spoil=spoil)
    site, state = serve(paged), ("-a", f"state={tmp_path}/state")
    feed.write_text(earlier := '{"title": "Of last night"}\n')
    done = scrape(f"{site.url}/shop", feed, *state)
    assert done.returncode == 1
    assert f"the list is incomplete. {site.url}/shop?page=3: {cause}." in done.stderr
    assert feed.read_text() == earlier
    assert len(read_lines(f"{feed}.partial")) == pages_kept * paged.size

    paged.spoil, site.hits = None, []
    assert scrape(f"{site.url}/shop", feed, *state).returncode == 0
    assert names(feed) == paged.names
    assert site.fetched[0] == "/shop?page=3"


def test_a_stated_total_is_held_against_the_rows_unless_any_loss_is_accepted(serve, feed):
    paged = PagedSite(states_total=True)
    del paged.batches[-1]
    url = f"{serve(paged).url}/shop"
    rows, quick = [], {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}
    with pytest.raises(CrawlError, match="it states 30 records, and its pages had 24"):
        rows.extend(wiescrapy.scrape(url, settings=quick))
    assert len(rows) == 24
    done = scrape(url, feed, "-a", "max_loss=1")
    assert (done.returncode, "Warning: the list is incomplete" in done.stderr) == (0, True)


def test_a_budget_ends_a_list_and_says_that_there_is_more(serve, feed):
    site = serve(PagedSite(states_total=True))
    done = scrape(f"{site.url}/shop", feed, "-a", "budget=2")
    assert (done.returncode, len(names(feed)), summary_of(feed)["waiting"]) == (0, 12, 1)
    assert f"there is more: {site.url}/shop?page=3 is next" in done.stderr


@pytest.mark.parametrize("quirk", ["one record", "empty page", "shift"])
def test_a_wrapper_pages_in_the_same_way(serve, feed, tmp_path, quirk):
    paged = PagedSite(quirk=quirk, ending="repeats")
    site, first = serve(paged), paged.batches[0]
    example = paged._page(1, first), [{"title": n, "price": f"£{p:.2f}"} for n, p in first]
    wiescrapy.Wrapper.learn([example]).save(tmp_path / "w.wrapper")
    done = scrape(f"{site.url}/shop", feed, "-a", f"wrapper={tmp_path}/w.wrapper")
    assert (done.returncode, names(feed)) == (0, paged.names), done.stderr


def test_of_several_lists_each_keeps_its_rows_and_a_blocked_one_is_named(serve, feed):
    first, second = (serve(PagedSite(pages=2, is_table=each)) for each in (False, True))
    blocked = serve({"/shop": (403, {}, "No")})
    done = scrape(f"{first.url}/shop", feed, f"{second.url}/shop", f"{blocked.url}/shop")
    assert (done.returncode, len(names(feed))) == (1, 24)
    assert f"incomplete. {blocked.url}/shop: HTTP 403." in done.stderr


def test_a_ranked_list_that_shifts_gives_each_row_once(serve, feed):
    def ranked(start, birds, pager=""):
        row = "<tr><td>{}</td><td><a href='/{name}'>{name}</a></td></tr>"
        rows = "".join(row.format(n, name=name) for n, name in enumerate(birds.split(), start))
        return framed(f"<table><tr><th>Rank</th><th>Title</th></tr>{rows}</table>{pager}")

    site = serve(
        {
            "/top": ranked(1, "Wren Robin Swift Heron", "<a rel=next href='?page=2'>Next</a>"),
            "/top?page=2": ranked(5, "Heron Egret Crane"),
        }
    )
    assert scrape(f"{site.url}/top", feed).returncode == 0
    assert names(feed) == ["Crane", "Egret", "Heron", "Robin", "Swift", "Wren"]


BIRDS = ["Dunnock", "Goldcrest", "Firecrest", "Nuthatch", "Treecreeper", "Brambling", "Redwing"]
CAPTCHA = "<title>One moment</title><h1>Please confirm that you are human</h1><p>Ray {}</p>"


def aviary(row="<tr><td><a href='/b/{0}'>{0}</a></td><td>{1}</td></tr>"):
    rows = "".join(row.format(bird, 10 + n) for n, bird in enumerate(BIRDS))
    facts = "<h2>{}</h2><dl><dt>Eggs</dt><dd>{}</dd><dt>Nest</dt><dd>Hedge {}</dd></dl>"
    return {
        "/": framed("<p>Welcome</p>"),
        "/birds": framed(f"<table><tr><th>Bird</th><th>Grams</th></tr>{rows}</table>"),
        **{f"/b/{b}": framed(facts.format(b, n + 3, n)) for n, b in enumerate(BIRDS)},
    }


def test_a_wrong_page_is_not_joined_and_can_be_fetched_again(serve, feed, tmp_path):
    wrong = {
        "/b/Nuthatch": CAPTCHA.format(1),
        "/b/Treecreeper": (302, {"Location": "/"}, ""),
        "/b/Brambling": (302, {"Location": "/gate"}, ""),
        "/b/Redwing": (302, {"Location": "/gate"}, ""),
        "/gate": "<title>Hlið</title><h1>Bíddu aðeins</h1><dl><dt>Kóði</dt><dd>7</dd></dl>",
        "/b/Goldcrest": framed("<h2>Oops</h2><p>Please try again later.</p>"),
    }
    site, words = serve(aviary() | wrong), ("--follow", "-a", f"state={tmp_path}/state")
    said = scrape(f"{site.url}/birds", feed, *words).stderr
    assert {row["bird"]: row.get("_unjoined") for row in read_lines(feed)} == {
        **dict.fromkeys(["Dunnock", "Firecrest"]),
        "Goldcrest": "an error page",
        "Nuthatch": "a captcha",
        "Treecreeper": "redirects to the home page",
        **dict.fromkeys(["Brambling", "Redwing"], "not its record's page"),
    }
    assert "5 records lack the detail page's values" in said
    site.pages = aviary()
    scrape(f"{site.url}/birds", feed, *words, "-a", "retry=true")
    eggs = {row["bird"]: row["eggs"] for row in read_lines(feed)}
    assert eggs == {bird: n + 3 for n, bird in enumerate(BIRDS)}


def test_rows_that_link_by_script_are_followed(serve, feed):
    site = serve(aviary("""<tr onclick="location.href='/b/{0}'"><td>{0}</td><td>{1}</td></tr>"""))
    scrape(f"{site.url}/birds", feed, "--follow")
    assert [row["eggs"] for row in read_lines(feed)] == list(range(3, 10))


def test_a_poor_table_or_none_is_not_passed_over(serve, feed):
    sparse = [{"id": n, f"key_{n}": n} for n in range(8)]
    site = serve(
        {
            "/sparse": (200, JSON, json.dumps(sparse)),
            "/down": "<title>Woodshop</title><h1>Down for maintenance</h1>",
            "/gate": CAPTCHA.format(2) + "<div class=g-recaptcha></div>",
        }
    )
    said = scrape(f"{site.url}/down", feed).stderr
    assert "no records: " in said
    assert "'Woodshop' and a text of 20 characters, and says 'Down for maintenance'" in said
    done = scrape(f"{site.url}/gate", feed)
    assert (done.returncode, f"{site.url}/gate: a captcha" in done.stderr) == (1, True)
    assert "78% of the table's cells are empty" in scrape(f"{site.url}/sparse", feed).stderr


def test_progress_counts_the_records_that_wait_too():
    counts = Counts(None, pages=3, exported=5, held={1: 10, 2: 10}, unjoined=2)
    assert "27 records" in describe(counts, 1.0)


@pytest.mark.parametrize(
    ("control", "status"),
    [
        ('<a href="javascript:turn(2)">Next</a>', 1),
        ('<button onclick="grid.submit()">Next</button>', 1),
        ('<a href="javascript:void(0)">Next</a>', 0),
        ('<button disabled onclick="turn(2)">Next</button>', 0),
    ],
)
def test_a_next_page_that_only_a_script_loads_is_missing(serve, feed, control, status):
    paged = PagedSite()
    paged._controls = lambda *_: f"<div class=pager>{control}</div>"
    done = scrape(f"{serve(paged).url}/shop", feed)
    assert (done.returncode, "only a script" in done.stderr) == (status, bool(status))
