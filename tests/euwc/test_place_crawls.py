import csv

from tests.places import hotel_site
from tests.support import crawl, read_lines


def test_saved_pages_give_places_and_a_wrapper_that_needs_no_tagger(tmp_path, feed):
    pages, places = hotel_site(90)
    (folder := tmp_path / "pages").mkdir()
    for number, html in enumerate(pages.values()):
        (folder / f"{number}.html").write_bytes(html.replace("utf-8", "gbk").encode("gbk"))
    table, taught = tmp_path / "out.csv", tmp_path / "taught"

    crawl("saved", path=folder, tagger="places-zh", taught=taught, feed=table)
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert sorted((row["name"], row["address"]) for row in rows) == sorted(places.values())
    assert {"tagger", "wrapper"} <= {row["_source"] for row in rows}

    crawl("saved", path=folder, wrapper=taught, feed=feed)
    assert sorted((r["name"], r["address"]) for r in read_lines(feed)) == sorted(places.values())


def test_pages_still_held_when_the_budget_ends_are_exported(serve, feed):
    pages, places = hotel_site(30)
    site = serve(pages)
    crawl(start=site.url, tagger="places-zh", budget=6, feed=feed)
    found = {r["_url"].removeprefix(site.url): (r["name"], r["address"]) for r in read_lines(feed)}
    assert found == {path: places[path] for path in site.fetched if path in places}
    assert len(found) == 5
