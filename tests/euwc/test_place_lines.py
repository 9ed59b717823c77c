import pytest

from wiescrapy.euwc.labels import Label, kind_of
from wiescrapy.euwc.lines import read_lines
from wiescrapy.page import Page, text_in


def lines(html):
    return [(line.text, line.hidden, line.label) for line in read_lines(Page(html))]


@pytest.mark.parametrize(
    "markup",
    [
        "Lunch from $6<sup>50</sup>",
        "12 Elm<br>Street",
        "12 Elm <span hidden>old</span>Street",
        '12 Elm Street<span class="sr-only">opens a map</span>',
        "12 <b>El</b>m&nbsp; Street <select><option>Salem</select>",
    ],
)
def test_the_seen_lines_are_the_pages_text(markup):
    page = Page(f"<p>{markup}</p>")
    seen = [line.text for line in read_lines(page) if not line.hidden]
    assert " ".join(seen) == text_in(page.root.find(".//p"))


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<span>12 Elm St NW</span><span>Salem</span>", "12 Elm St NW Salem"),
        ("12 ELM ST<a href=/t>SALEM</a>", "12 ELM ST SALEM"),
        ("<b>O</b>AK CAFE, 5<sup>TH</sup> <em>AV</em>E", "OAK CAFE, 5TH AVE"),
    ],
)
def test_elements_that_touch_are_apart_unless_they_share_a_word(markup, text):
    assert lines(f"<p>{markup}</p>") == [(text, False, "")]


def test_a_closing_br_breaks_a_line_except_in_code():
    page = Page('<p title="</br>">Elm</BR >Salem</p><script>"</br>"</script>')
    assert [line.text for line in read_lines(page)] == ["Elm", "Salem"]
    assert page.root.xpath("//@title | //script/text()") == ["</br>", '"</br>"']


def test_hidden_text_is_a_line_apart_and_options_are_none():
    html = "<title>Cafes</title><p>Elm <i hidden>Oak</i>Street<select><option>Salem</select>"
    assert lines(html) == [("Cafes", False, ""), ("Elm Street", False, ""), ("Oak", True, "")]


def test_a_line_has_its_label_but_a_name_in_bold_is_none():
    assert lines("<dl><dt>Office<dd>12 Elm Street</dl>")[1] == ("12 Elm Street", False, "office")
    row = "<div><b>{}</b><p>12 Elm Street</p></div>"
    assert [label for *_, label in lines(row.format("Oak Cafe") + row.format("Fir"))] == [""] * 4


def test_preformatted_text_keeps_its_lines_and_columns():
    first, second = read_lines(Page("<pre>Oak Cafe   12 Elm Street\n\nFir Inn</pre>"))
    assert (first.text, first.gaps) == ("Oak Cafe 12 Elm Street", [9])
    assert (second.text, second.number) == ("Fir Inn", 0)


@pytest.mark.parametrize("label", ["store address", "门店地址", "адрес", "endereço"])
def test_an_address_label_is_known_in_any_language_of_the_lexicon(label):
    assert kind_of(label) is Label.ADDRESS
