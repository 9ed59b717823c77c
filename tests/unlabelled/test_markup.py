"""JSON-LD and microdata as their standards have them, checked against what the page shows."""

import json

import pytest

from wiescrapy.unlabelled import find_records

URL = "http://shop.test/p/jug"
IN, OUT = "https://schema.org/InStock", "https://schema.org/OutOfStock"


def thing_of(*things, body="", url=URL):
    scripts = "".join(f"<script type=application/ld+json>{json.dumps(t)}</script>" for t in things)
    return find_records(f"<title>Jug</title>{scripts}<h1>Jug</h1>{body}", url, kind="schema")[0]


def jug(offers, **more):
    return {"@type": "Product", "name": "Jug", "offers": offers, **more}


def test_an_id_joins_nodes_and_may_be_relative():
    record = thing_of(
        {"@id": "#jug", "@type": "Product", "name": "Jug", "offers": {"@id": f"{URL}#offer"}},
        {"@id": "/p/jug#jug", "sku": "J-1", "brand": {"@id": "/#tern"}},
        {"@id": "#offer", "@type": "Offer", "price": 9.5},
        {"@type": "WebSite", "publisher": {"@id": "http://shop.test/#tern", "name": "Tern"}},
    )
    assert [record[key] for key in ("sku", "price", "brand")] == ["J-1", 9.5, "Tern"]


def test_repeated_offers_and_opening_hours_stay_whole():
    hours = [{"dayOfWeek": "Monday", "opens": "09:00"}, {"dayOfWeek": "Sunday", "opens": "11:00"}]
    tickets = [{"name": "Stalls", "price": 30}, {"name": "Gallery", "price": 12}]
    record = thing_of(
        {"@type": "Museum", "name": "Jug", "openingHoursSpecification": hours, "offers": tickets}
    )
    assert (record["openingHoursSpecification"], record["offers"]) == (hours, tickets)


def test_itemref_even_in_a_circle():
    body = """<div itemscope itemtype=https://schema.org/Product itemref="n o" id=p></div>
        <p id=n><b itemprop=name>Tin jug</b></p><p id=o itemprop=offers itemscope itemref="p o">
        <meta itemprop=price content=4.50></p>"""
    record = thing_of(body=body)
    assert (record["name"], record["price"]) == ("Tin jug", 4.5)


def test_a_price_of_nothing_is_a_price():
    assert thing_of(jug({"price": 0, "priceCurrency": "EUR"}))["price"] == 0


def test_a_members_price_is_not_the_price():
    prices = [{"price": 8, "validForMemberTier": {"@id": "#gold"}}, {"price": 10}]
    assert thing_of(jug({"priceSpecification": prices}))["price"] == 10


VARIANTS = [
    {"price": 24, "availability": OUT, "url": "/p/jug?v=1", "sku": "J-1"},
    {"price": 31, "availability": IN, "url": "/p/jug?v=2", "sku": "J-2"},
]


def test_one_offer_gives_the_price_and_the_stock():
    record = thing_of(jug(VARIANTS))
    assert (record["price"], record["availability"]) == (24, "OutOfStock")


@pytest.mark.parametrize("query", ["v=2&from=mail", "item=J-2"])
def test_the_variant_that_the_url_names(query):
    group = {"@type": "ProductGroup", "name": "Jug"}
    group["hasVariant"] = [{"sku": each["sku"], "offers": each} for each in VARIANTS]
    for thing in (jug(VARIANTS), group):
        record = thing_of(thing, url=f"{URL}?{query}")
        assert [record[key] for key in ("price", "availability", "sku")] == [31, "InStock", "J-2"]


@pytest.mark.parametrize(
    ("marked", "body", "expected"),
    [
        (None, "", None),
        (None, "<p>Unavailable</p>", "OutOfStock"),
        (None, "<button>Add to basket</button>", "InStock"),
        (None, "<button disabled>Add to basket</button>", None),
        (IN, "<p>Ausverkauft</p><button disabled>In den Warenkorb</button>", "OutOfStock"),
        (IN, "<p hidden>Sold out</p>", "InStock"),
        (IN, "<p>Size S: sold out</p><button>Add to basket</button>", "InStock"),
        (IN, "<div class=related><a href=/mug>Mug</a> <b>Sold out</b></div>", "InStock"),
        (OUT, "<p>In stock</p><button>Add to basket</button>", "InStock"),
        (OUT, "<button>Add to basket</button>", "OutOfStock"),
    ],
)
def test_availability_needs_evidence_and_the_page_beats_stale_markup(marked, body, expected):
    record = thing_of(jug({"price": 9, "availability": marked}), body=body)
    assert record.get("availability") == expected


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_json_ld_inside_a_script(depth):
    code = json.dumps({"@context": "https://schema.org", "@type": "Book", "name": "Tides"})
    for _ in range(depth):
        code = json.dumps({"children": code})
    assert thing_of(body=f"<script>queue.push([1, {code}])</script>") == {
        "_type": "Book",
        "name": "Tides",
    }


def test_the_address_of_any_things_picture_is_whole():
    book = '{"@type": "Book", "name": "Tides", "image": "/cover/7"}'
    page = f'<h1>Tides</h1><script type="application/ld+json">{book}</script>'
    [record] = find_records(page, "http://a.test/book/7", kind="schema")
    assert record["image"] == "http://a.test/cover/7"
