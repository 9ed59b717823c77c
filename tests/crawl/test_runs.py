import json

from examples import shop
from tests.support import crawl, read_lines, run, summary_of
from wiescrapy.feeds import read_feed


def test_later_runs_export_only_what_changed(serve, feed, tmp_path, book_wrapper):
    site, books = serve(shop.make_pages()), shop.make_books()
    job = {"start": site.url, "wrapper": book_wrapper, "state": tmp_path / "s", "feed": feed}
    added = site.pages.pop(books[1].path)
    crawl(**job, changes=True)
    assert [record["_change"] for record in read_lines(feed)] == ["new"] * 119

    job |= {"changes": True, "key": "title"}  # a key that the last run did not have
    site.pages[books[1].path] = added
    site.pages[books[0].path] = site.pages[books[0].path].replace(books[0].record["price"], "£1.00")
    crawl(**job)
    assert {(r["title"], r["price"], r["_change"]) for r in read_lines(feed)} == {
        (books[0].record["title"], "£1.00", "changed"),
        (books[1].record["title"], books[1].record["price"], "new"),
    }
    assert len(run("export", job["state"], "--all").stdout.splitlines()) == 120
    assert len(run("export", job["state"], "--previous").stdout.splitlines()) == 119

    assert "nothing changed" in crawl(**job)
    assert (read_lines(feed), summary_of(feed)["run"]) == ([], 3)


def test_a_new_run_keeps_what_was_learned(serve, feed, tmp_path, book_wrapper):
    site, found = serve(shop.make_pages()), []
    job = {"start": site.url, "wrapper": book_wrapper, "state": tmp_path / "s", "feed": feed}
    for _ in range(2):
        crawl(**job, budget=30, settings={"CONCURRENT_REQUESTS": 1})
        found.append(site.fetched[-30:])
    assert found[0] != found[1]
    assert sum("/book/" in path for path in found[1]) >= sum("/book/" in p for p in found[0])


def test_export_writes_the_crawls_feed_in_any_format(serve, feed, tmp_path, book_wrapper):
    state = tmp_path / "s"
    site = serve(shop.make_pages())
    crawl(start=site.url, wrapper=book_wrapper, state=state, budget=30, feed=feed)
    records = read_lines(feed)
    assert [json.loads(line) for line in run("export", state).stdout.splitlines()] == records
    for kind in ("csv", "xlsx", "xml", "json"):
        assert run("export", state, "-O", tmp_path / f"again.{kind}").returncode == 0
        again = read_feed(tmp_path / f"again.{kind}")
        assert [(r["title"], r["formats"]) for r in again] == [
            (r["title"], r["formats"]) for r in records
        ]
    refused = run("export", tmp_path / "nowhere")
    assert (refused.returncode, "holds no crawl" in refused.stderr) == (2, True)
