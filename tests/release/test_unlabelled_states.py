"""States of crawls with no labels, which a later release reads otherwise."""

from pathlib import Path

import pytest

from tests.support import crawl, exported, read_lines

STORE = "http://store.test"

pytestmark = pytest.mark.parametrize(
    "release",
    [Path(__file__).with_name("51f860f")],
    ids=["51f860f"],
    indirect=True,
    scope="session",
)


@pytest.mark.parametrize("name", ["list", "joined"])
def test_the_upgrade_alone_changes_no_record(thaw, feed, name):
    job, _ = thaw(name)
    for _ in range(2):
        assert "24 records unchanged" in crawl(**job | {"changes": "all"}, feed=feed)
        assert read_lines(feed) == []


def test_what_changes_on_the_night_of_the_upgrade_is_reported(thaw, expected, feed):
    (job, site), (first, second, *_) = thaw("list"), expected["states"]["list"]["records"]
    page = site.pages[f"{STORE}/list/1"]
    page = page.replace(first["price_2"], "£2", 1)
    site.pages[f"{STORE}/list/1"] = page.replace("Unavailable", "In stock", 1)
    crawl(**job, feed=feed)
    changes = read_lines(feed)
    assert [(each["title"], each["_change"]) for each in changes] == [
        (first["title"], "changed"),
        (second["title"], "changed"),
    ]
    assert changes[0]["price"] == "£2." + first["price_3"]


def test_a_killed_run_goes_on_with_its_columns(thaw, expected, feed):
    (job, site), records = thaw("joining"), expected["states"]["joining"]["records"]
    assert "Resuming run 1" in crawl(**job, feed=feed)
    found = exported(job["state"])
    assert sorted(each["_url"] for each in found) == sorted(each["_url"] for each in records)
    assert all(each.keys() >= {"title", "price", "stock", "pages", "link"} for each in found)
    assert all(isinstance(each["price"], str) for each in found)
    assert len(site.fetched) < 12
