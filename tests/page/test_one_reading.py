"""Wrappers, tables with no labels and places all read a page's text as its reader sees it."""

import pytest

from wiescrapy import Example, Page, Tagger, Wrapper, find_records
from wiescrapy.euwc import PlaceFinder

SHOPS = [
    ("Harbor Light Bakery", "12 Elm Street", "Salem, OR 97301", 619),
    ("Northgate Animal Hospital", "4410 Alder Avenue", "Tacoma, WA 98407", 48),
    ("Blue Heron Books", "77 Mill Road", "Concord, NH 03301", 125),
    ("Riverside Community Center", "905 Pine Street", "Boise, ID 83702", 30),
    ("Copper Kettle Cafe", "3 Quarry Lane", "Dover, DE 19901", 274),
]
PLAIN = {"name": "{0}", "address": "{1} {2}", "price": "${3}.50"}
AWKWARD = {
    "raised cents": {"price": "${3}<sup>50</sup>"},
    "hidden text": {
        "name": '{0}<span style="display:none">Sponsored</span>',
        "address": "<span hidden>Work</span>{1} {2}",
    },
    "text for screen readers": {"name": '{0}<span class="sr-only"> opens a new window</span>'},
    "line break": {"address": "{1}<br>{2}"},
    "label in the value": {"address": "Address: {1} {2}", "price": "<b>Price:</b> ${3}.50"},
}
ITEM = '<li><h3>{name}</h3><p class="address">{address}</p><p class="price">{price}</p></li>'


def listed(markup, shops):
    items = "".join(ITEM.format(**PLAIN | markup).format(*shop) for shop in shops)
    return f"<html lang=en><title>Members</title><h1>Our members</h1><ul>{items}</ul></html>"


def as_seen(shops, *names):
    rows = [{"name": s[0], "address": f"{s[1]} {s[2]}", "price": s[3] + 0.5} for s in shops]
    return only(rows, *names)


def only(records, *names):
    return [{name: record.get(name) for name in names or PLAIN} for record in records]


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load("places", threads=1)


@pytest.mark.parametrize("markup", AWKWARD.values(), ids=AWKWARD)
class TestAwkwardPages:
    def test_with_no_labels(self, markup):
        found = find_records(listed(markup, SHOPS), fields="name address price:number")
        assert only(found) == as_seen(SHOPS)

    def test_by_a_wrapper(self, markup):
        shown = [row | {"price": f"${row['price']:.2f}"} for row in as_seen(SHOPS[:3])]
        wrapper = Wrapper.learn(
            [Example(listed(markup, SHOPS[:3]), shown)], types={"price": "number"}
        )
        assert only(wrapper.read(Page(listed(markup, SHOPS))).records) == as_seen(SHOPS)

    def test_as_places(self, markup, tagger):
        page = Page(listed(markup, SHOPS))
        finder = PlaceFinder(tagger, lambda key: page)
        [(_, found)] = [*finder.add(0, page), *finder.drain()]
        assert only(found, "name", "address") == as_seen(SHOPS, "name", "address")
