import unicodedata

import pytest

from tests.wrapper.pages import detail, framed, learn
from wiescrapy import Example, InputError, Page, Wrapper
from wiescrapy.values.types import convert


def taught(template, example, value=None, **options):
    """Return what a wrapper for one value makes of the same template with other text."""
    page = framed(f"<h1>Lamp</h1>{template}<p>Sent within two days.</p>")
    record = {"title": "Lamp", "value": value or example}
    wrapper = Wrapper.learn(
        [Example(page.format(example), [record], "http://a.test/x/1")], **options
    )
    return lambda text: wrapper.read(Page(page.format(text), "http://a.test/y/2"))


@pytest.mark.parametrize(
    ("template", "example", "other"),
    [
        ("<p>Only {} left in stock</p>", "3", "1,250"),
        ("<p>Published by {} (2004)</p>", "Old Pier", "Lantern and Quill Ltd"),
        ("<p>{}人评价</p>", "1018", "74"),
        ('<a class="more" title="{}" href="/p">More</a>', "A long name", "Another"),
        ('<meta itemprop="sku" content="{}">', "AB-12", "Z-9"),
        ('<time datetime="{}">Today</time>', "2024-05-01", "2023-11-30"),
        ('<p class="stars {}"></p>', "Three", "One"),
    ],
)
def test_parts_of_texts_and_attributes(template, example, other):
    assert taught(template, example)(other).records[0]["value"] == other


def test_text_across_nodes():
    read = taught('<p class="v">{}</p>', "<b>12</b>.<sup>50</sup> <i>a kilo</i>", "12.50 a kilo")
    assert read("<b>7</b>.<sup>05</sup> <i>each</i>").records[0]["value"] == "7.05 each"


@pytest.mark.parametrize("template", ['<a class="v" href="{}">More</a>', '<img src="{}">'])
@pytest.mark.parametrize("labelled", ["big.png", "http://a.test/x/big.png"])
def test_links_are_made_absolute(template, labelled):
    read = taught(template, "big.png", labelled)
    assert read("../z/b.png?q=1").records[0]["value"] == "http://a.test/z/b.png?q=1"


def test_examples_match_across_entities_and_forms_but_output_keeps_the_page():
    typed = unicodedata.normalize("NFD", "Café & Bar 12 m2")
    read = taught('<p class="v">{}</p>', "Caf&eacute; &amp;&nbsp;Bar １２ m²", typed)
    assert read("Ｔé\u00a0\n½ m²").records[0]["value"] == "Ｔé ½ m²"


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        *(("1,250.50", typed) for typed in ("1250.5", "1.250,50", "1 250,5", "1.2505E+03")),
        *(("3 May 2024", typed) for typed in ("2024-05-03 00:00:00", "03/05/2024", "5/3/24")),
    ],
)
def test_numbers_and_dates_that_a_spreadsheet_has_retyped(written, typed):
    assert taught('<p class="v">{}</p>', written, typed)(written).records[0]["value"] == written


def test_several_values_in_one_cell_get_advice():
    with pytest.raises(InputError, match=r'as a list: \["Old", "Rare"\]'):
        Wrapper.learn([("<li>Old</li><li>Rare</li>", [{"tags": "Old; Rare"}])])


def test_a_value_that_is_not_on_its_page():
    html, [record] = detail(0)
    wrong = Example(html, [record | {"maker": record["maker"][:-2] + "xy"}], name="pages/1.html")
    with pytest.raises(InputError) as error:
        Wrapper.learn([wrong])
    for part in "pages/1.html", "'maker'", wrong.records[0]["maker"], repr(record["maker"]):
        assert part in str(error.value)


def test_a_value_that_does_not_parse_stays_text_and_is_counted():
    read = taught('<p class="v">{}</p>', "£1,250.50", types={"value": "price"})
    assert read("£3.10").records[0]["value"] == {"amount": 3.1, "currency": "£"}
    extraction = read("On request")
    assert (extraction.records[0]["value"], extraction.unparsed) == ("On request", {"value": 1})


def test_text_is_the_default_type():
    assert isinstance(learn(detail).extract(detail(9)[0])[0]["price"], str)


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("1,250", "number", 1250),
        ("−3,5 °C", "number", -3.5),
        ("1.234", "number", None),
        ("1.234", "number:comma", 1234),
        ("10 to 20", "number", None),
        ("1.5M", "number", None),
        ("1.299,00 €", "price", {"amount": 1299.0, "currency": "€"}),
        ("43 990", "price", {"amount": 43990.0, "currency": None}),
        ("Dec 10, 2016", "date", "2016-12-10"),
        ("2016年3月4日", "date", "2016-03-04"),
        ("01/02/2024", "date", None),
        ("01/02/2024", "date:dmy", "2024-02-01"),
        ("June 2010", "date", None),
    ],
)
def test_types(text, kind, value):
    assert convert(text, kind) == value


def test_words_beside_a_date_are_left_out():
    read = taught('<p class="v">{}</p>', "Dec 10, 2016")
    assert read("Aug 7, 2014 by Kim").records[0]["value"] == "Aug 7, 2014"


def test_commas_divide_a_list_whose_example_had_one_item():
    read = taught('<p class="v">{}</p>', "Modern", ["Modern"])
    assert read("Modern, Farm to table").records[0]["value"] == ["Modern", "Farm to table"]


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("KD 1.250", 1.25, "KD"),
        ("1.250 د.ك", 1.25, "د.ك"),
        ("99¢", 0.99, "$"),
        ("45p", 0.45, "£"),
        ("(5.00)", -5, None),
        ("($1,250.00)", -1250, "$"),
        ("$5.00 (each)", 5, "$"),
        ("–€3,50", -3.5, "€"),
        ("128元", 128, "元"),
        ("¥128.00", 128, "¥"),
        ("\u200f٩٬١٠٢٫٥٠ ر.س", 9102.5, "ر.س"),
        ("د.إ 45", 45, "د.إ"),
        ("$65⁵⁰", 65.5, "$"),
        ("1.299 €", 1299, "€"),
        ("$1,299", 1299, "$"),
        ("£1.459", 1.459, "£"),
        ("Rs. 1,29,999", 129999, "Rs"),
        ("Rs.499", 499, "Rs"),
        ("$3.199", None, None),
        ("1,250 DT", None, None),
    ],
)
def test_prices(text, amount, currency):
    assert convert(text, "price") == (amount and {"amount": amount, "currency": currency})


@pytest.mark.parametrize(("language", "amount"), [("en", 3.199), ("es", 3199)])
def test_the_language_settles_a_price_with_three_digits_after_its_mark(language, amount):
    page = f'<html lang="{language}"><h1>95</h1><p class="v">{{}}</p>'
    example = page.format("$3.459"), [{"grade": "95", "price": "$3.459"}]
    [record] = Wrapper.learn([example], types={"price": "price"}).extract(page.format("$3.199"))
    assert record["price"]["amount"] == amount


@pytest.mark.parametrize("typed", ["$6175", "$61.75"])
@pytest.mark.parametrize("cents", ["<sup>{}</sup>", ' <span class="c">{}</span>'])
def test_raised_cents(cents, typed):
    read = taught('<p class="v">{}</p>', "$61" + cents.format(75), typed, types={"value": "price"})
    for shown, amount in ("$5" + cents.format("05"), 5.05), ("$1,299" + cents.format(99), 1299.99):
        assert read(shown).records[0]["value"]["amount"] == amount
    assert read("$4500").records[0]["value"]["amount"] == 4500


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("3 offers from $41.50", 41.5),
        ("$8.00 for 12 months", 8),
        ("$5 - 9", None),
        ("5 to 9 €", None),
    ],
)
def test_a_price_among_other_numbers(text, amount):
    assert (convert(text, "price") or {}).get("amount") == amount
