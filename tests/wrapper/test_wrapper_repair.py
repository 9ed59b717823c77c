import re
from functools import partial

import pytest

from tests.wrapper.pages import assert_reads, detail, fill, framed, items, learn, listing
from wiescrapy import InputError, Page
from wiescrapy.feeds import read_feed, write_feed
from wiescrapy.wrapper.repair import repair

NEW_DETAIL = partial(detail, style="table")
NEW_LISTING = partial(listing, style="rows")


def feed_of(wrapper, make, count=6):
    return [
        {**record, "_url": f"http://a.test/{seed}", "_confidence": 0.9}
        for seed in range(count)
        for record in wrapper.extract(make(seed)[0])
    ]


def pages_of(make, change=lambda html, seed: html, count=6):
    return [Page(change(make(seed)[0], seed), f"http://a.test/new/{seed}") for seed in range(count)]


@pytest.mark.parametrize(("old", "new"), [(detail, NEW_DETAIL), (listing, NEW_LISTING)])
def test_a_redesign_with_new_urls_and_some_new_prices(old, new):
    def reprice(html, seed):
        return re.sub(r"\$\d", "$77", html, count=3) if seed % 2 else html

    wrapper = learn(old)
    others = [Page(framed("<h1>Sign in</h1>")), Page(new(99)[0])]
    repaired = repair(wrapper, feed_of(wrapper, old), others + pages_of(new, reprice))
    assert repaired.before.values.recall < 0.7
    assert repaired.after.values.recall == 1
    assert repaired.wrapper.fields == wrapper.fields
    assert repaired.wrapper.profiles["price"].always
    assert_reads(repaired.wrapper, new)


def test_pages_that_only_mention_records_are_not_examples():
    row = "<li>{title}, {maker}, {price}</li>"
    shelf = framed(f"<ul>{''.join(fill(row, items(seed, 1)[0]) for seed in range(6))}</ul>")
    wrapper = learn(detail)
    repaired = repair(wrapper, feed_of(wrapper, detail), [Page(shelf), *pages_of(NEW_DETAIL)])
    assert len(repaired.examples) == 6
    assert repaired.wrapper.extract(shelf) == []


@pytest.mark.parametrize("kind", ["jsonl", "json", "csv", "xlsx", "xml"])
def test_typed_values_from_a_feed_of_each_format(tmp_path, kind):
    wrapper = learn(detail, types={"price": "price"})
    with (tmp_path / f"feed.{kind}").open("wb") as file:
        write_feed(file, kind, feed_of(wrapper, detail, 3))
    repaired = repair(wrapper, read_feed(tmp_path / f"feed.{kind}"), pages_of(NEW_DETAIL))
    assert repaired.wrapper.extract(NEW_DETAIL(20)[0]) == wrapper.extract(detail(20)[0])


def test_a_field_that_is_gone_is_left_out():
    wrapper = learn(detail)
    pages = pages_of(NEW_DETAIL, lambda html, _: re.sub(r"\$[\d.]+", "", html))
    assert repair(wrapper, feed_of(wrapper, detail), pages).wrapper.fields == ["title", "maker"]


def test_pages_or_a_feed_of_something_else():
    wrapper = learn(detail)
    with pytest.raises(InputError, match="none of the feed's records"):
        repair(wrapper, feed_of(wrapper, detail), [Page(NEW_DETAIL(99)[0])])
    with pytest.raises(InputError, match="none of the wrapper's fields"):
        repair(wrapper, [{"name": "Lamp"}], pages_of(NEW_DETAIL))
