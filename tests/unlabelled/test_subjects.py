import json

import pytest

from examples import shop
from wiescrapy import Page
from wiescrapy.unlabelled import UnlabelledTeacher, find_records

URL = "http://shop.test/p/kettle-48213"
PROSE = (
    "The wren is among the smallest of our birds, and yet its song carries further than that of "
    "most, which has puzzled the people who study it for as long as they have kept notes. "
)


def marked(thing, body="<h1>Kettle</h1>"):
    text = thing if isinstance(thing, str) else json.dumps(thing)
    return f"<title>Kettle</title><script type=application/ld+json>{text}</script>{body}"


def test_pages_of_one_template_give_what_varies_by_its_labels():
    page = "<title>{0}</title><nav><a href=/>Home</a></nav><h1>{0}</h1><p>All our birds are wild."
    page += "<dl><dt>Family<dd>{1}<dt>Mass<dd>{2}</dl><p><b>Eggs:</b> {3} <b>Broods:</b> {3}</p>"
    birds = [("Wren", "Troglodytidae", "9 g", "2"), ("Owl", "Tytonidae", "330 g", "4")]
    birds += [("Swift", "Apodidae", "40 g", "1")]
    pages = [Page(page.format(*bird)) for bird in birds]
    reader = UnlabelledTeacher("detail").fit(pages[:2])
    names = ("title", "family", "mass", "eggs", "broods")
    assert reader.read(pages[2]) == [dict(zip(names, (*birds[2][:3], 1, 1), strict=True))]


def test_a_records_own_page_is_never_a_list():
    books, pages = shop.make_books()[:4], shop.make_pages()
    own = [Page(pages[book.path]) for book in books]
    reader = UnlabelledTeacher("auto", ["title", "price"], lists=False).fit(own)
    assert [reader.read_member(page)[0]["title"] for page in own] == [
        b.record["title"] for b in books
    ]


def test_a_product_in_a_broken_graph():
    graph = """{"@graph": [{"@type": "WebSite", "name": "Shop"}, {"@id": "#b", "name": "Acme"},
        {"@type": ["Product"], "name": "Kettle &amp; lid", "brand": {"@id": "#b"}, "color": "red",
        "image": ["/k.jpg"], "gtin13": "4006381333931", "sku": 48213,
        "offers": {"price": "1,299.50", "priceCurrency": "EUR",
        "availability": "https://schema.org/SoldOut",}},]}"""
    first, second = find_records(marked(graph), URL, kind="schema")
    assert first == {
        "_type": "Product",
        "name": "Kettle & lid",
        "price": 1299.5,
        "currency": "EUR",
        "availability": "OutOfStock",
        "sku": "48213",
        "gtin": "4006381333931",
        "brand": "Acme",
        "image": "http://shop.test/k.jpg",
        "color": "red",
    }
    assert second == {"_type": "WebSite", "name": "Shop"}


def test_what_a_products_markup_lacks_is_read_from_the_page():
    body = """<h1>Kettle</h1><p><del class=price>£30.00</del> <span class=price>£24.50</span>
        <p>SKU: 48213<p>In stock<button>Add to basket</button>"""
    (record,) = find_records(marked({"@type": "Product", "name": "Kettle"}, body), URL)
    assert [record[key] for key in ("price", "sku", "availability")] == [24.5, "48213", "InStock"]
    assert find_records(
        marked({"@type": "Product", "name": "Kettle"}, body), URL, fields="title price"
    ) == [{"title": "Kettle", "price": 24.5}]


@pytest.mark.parametrize(
    "html",
    [
        marked(
            {
                "@type": "Recipe",
                "name": "Kettle",
                "recipeIngredient": ["200 g oats", "500 ml milk"],
                "recipeInstructions": [{"text": "<p>Boil the milk.</p>"}, {"text": "Stir."}],
            }
        ),
        """<div itemscope itemtype=http://schema.org/Recipe><h1 itemprop=name>Kettle</h1>
        <h2>Ingredients</h2><ul><li>200 g oats<li>500 ml milk</ul>
        <h2>Method</h2><ol><li>Boil the milk.<li>Stir.</ol>
        <h2>Comments</h2><p>Good.<p>Bad.</div>""",
    ],
)
def test_a_recipe(html):
    assert find_records(html) == [
        {
            "_type": "Recipe",
            "name": "Kettle",
            "ingredients": ["200 g oats", "500 ml milk"],
            "instructions": ["Boil the milk.", "Stir."],
        }
    ]


def test_other_things_are_flat_and_open_graph_serves_alone():
    place = {"@type": "Place", "name": "Hall", "address": {"postalCode": "N1"}}
    assert find_records(
        marked({"@type": "Event", "name": "Kettle", "location": place}), kind="schema"
    ) == [
        {
            "_type": "Event",
            "name": "Kettle",
            "location": "Hall",
            "location.address.postalCode": "N1",
        }
    ]
    html = "<meta property=og:type content=book><meta property=og:title content=Wrens>"
    assert find_records(html, kind="schema") == [{"_type": "Book", "name": "Wrens"}]


def test_a_product_teaches_its_price_as_the_page_writes_it():
    thing = {"@type": "Product", "name": "Kettle", "offers": {"price": 1299.5}}
    page = Page(marked(thing, "<h1>Kettle</h1><p>1.299,50 €"))
    reader = UnlabelledTeacher("schema").fit([page])
    assert reader.as_examples(reader.read_member(page)) == [{"name": "Kettle", "price": "1.299,50"}]


def test_an_article_is_markdown():
    (record,) = find_records(
        f"""<title>Small birds</title><meta name=author content="Ada Marsh">
        <meta property=article:published_time content=2024-03-05T10:00:00Z>
        <nav><a href=/>Home</a></nav><article><h1>Small birds</h1>
        <p>{PROSE}</p><p>First. {PROSE}</p>
        <h2>Counts</h2><p>Second. {PROSE}</p><ul><li>In hedges</li><li>In walls</li></ul>
        <table><tr><th>Year</th><th>Pairs</th></tr><tr><td>2023</td><td>41</td></tr></table>
        <pre><code>for bird in birds:\n    count(bird)</code></pre>
        </article><footer>Imprint</footer>"""
    )
    text = record.pop("text")
    assert record == {"title": "Small birds", "author": "Ada Marsh", "date": "2024-03-05"}
    for part in (
        "## Counts\n",
        "- In hedges\n- In walls",
        "| 2023 | 41 |",
        "birds:\n    count(bird)",
    ):
        assert part in text
    assert "Imprint" not in text


def test_a_label_with_a_number_of_its_own_makes_no_column():
    pages = [
        Page(
            f"<h1>Fault in {word}</h1><p><b>Status:</b> {word} open</p><p>PM10: {n} µg</p>"
            f"<pre>Seen {n + 2} times: it fails in {word}.</pre>"
        )
        for n, word in enumerate(["export", "search", "upload", "print", "login"])
    ]
    reader = UnlabelledTeacher("detail").fit(pages[:3])
    columns = {name for page in pages for name in reader.read_member(page)[0]}
    assert {name for name in columns if any(map(str.isdigit, name))} <= {"pm10", "text_2"}
    assert {"status", "pm10"} <= columns
