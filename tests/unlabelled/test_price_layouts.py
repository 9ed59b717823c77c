"""A template that has learned where its price stands still sees when a page is different."""

import pytest

from wiescrapy import Page
from wiescrapy.records import price_layouts
from wiescrapy.records.parts import Part
from wiescrapy.records.price_layouts import PriceLayouts


def offer_in(layouts, prices):
    page = Page(f"<title>Oak stool</title><h1>Oak stool</h1>{prices}<button>Add to cart</button>")
    offer = layouts.find_offers([Part.of(page, page.root)])[0]
    return offer.price.text, offer.former and offer.former.text


@pytest.fixture
def taught():
    layouts = PriceLayouts(whole_pages=True)
    for amount in range(20, 28):
        offer_in(layouts, f"<p><span class=price>${amount}.00</span></p>")
    return layouts


def test_a_known_layout_is_read_without_the_models(taught, monkeypatch):
    monkeypatch.setattr(price_layouts, "with_features", None)
    assert offer_in(taught, "<p><span class=price>$91.50</span></p>") == ("$91.50", None)


@pytest.mark.parametrize(
    "former",
    [
        '<span class=price style="text-decoration: line-through">$40.00</span>',
        '<span class="price old">$40.00</span>',
        "Was <span class=price>$40.00</span> Now",
        "<del><span class=price>$40.00</span></del>",
    ],
)
def test_a_sale_in_the_usual_place_is_noticed(taught, former):
    sale = f"<p>{former} <span class=price>$30.00</span></p>"
    assert offer_in(taught, sale) == ("$30.00", "$40.00")
