import json
import logging
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import shop
from wiescrapy import Page
from wiescrapy.errors import InputError
from wiescrapy.unlabelled import UnlabelledTeacher, find_records, record_link

URL = "http://birds.test/list"
PAGES, BOOKS = shop.make_pages(), shop.make_books()
BIRDS = [
    ("Eurasian wren", "Troglodytidae", "9 g"),
    ("Barn owl", "Tytonidae", "330 g"),
    ("Common swift", "Apodidae", "40 g"),
    ("Grey heron", "Ardeidae", "1500 g"),
    ("Song thrush", "Turdidae", "75 g"),
]
MENU = "<nav>" + "".join(f"<a href=/{n}>Section {n}</a>" for n in "abcdefgh") + "</nav>"


def framed(content):
    return f"<title>Birds</title>{MENU}<main><h1>Birds</h1>{content}</main><footer>Imprint</footer>"


def cards(birds=BIRDS, extra=""):
    card = "<li class=bird><h2><a href='/{0}'>{0}</a></h2><p>Family: {1}</p><p>Mass: {2}</p>"
    return framed(f"<ul>{''.join(card.format(*bird) + extra.format(*bird) for bird in birds)}</ul>")


def only(records, *names):
    return [tuple(record.get(name) for name in names) for record in records]


def test_a_shelf_gives_its_books_with_named_columns():
    records = find_records(PAGES["/shelf/birds/1"], "http://shop.test/shelf/birds/1")
    birds = [book for book in BOOKS if book.shelf == "birds"][:10]
    assert records == [
        {
            "title": book.record["title"],
            "publisher": book.record["publisher"],
            "price": float(book.record["price"][1:]),
            "currency": "£",
            "link": f"http://shop.test{book.path}",
        }
        for book in birds
    ]
    assert record_link(records) == "link"


def test_labels_name_columns():
    assert only(find_records(cards(), URL), "title", "family", "mass") == BIRDS


def test_a_table_gives_its_headers_and_fills_its_spans():
    rows = "".join(f"<tr><td>{name}<td>{family}<td>{mass}" for name, family, mass in BIRDS)
    rows += "<tr><td>Blackbird<td rowspan=2>Turdidae<td>100 g<tr><td>Redwing<td>60 g"
    records = find_records(framed(f"<table><tr><th>Name<th>Family<th>Body mass{rows}</table>"))
    expected = [*BIRDS, ("Blackbird", "Turdidae", "100 g"), ("Redwing", "Turdidae", "60 g")]
    assert records == [dict(zip(("name", "family", "body_mass"), r, strict=True)) for r in expected]


def test_records_with_no_element_of_their_own():
    run = "<h3><a href='/{0}'>{0}</a></h3><p>Family: {1}</p><p>Mass: {2}</p>"
    records = find_records(framed("".join(run.format(*bird) for bird in BIRDS)), kind="list")
    assert only(records, "title", "family", "mass") == BIRDS


def test_a_missing_value_shifts_no_other():
    html = cards().replace("<p>Family: Tytonidae</p>", "")
    assert only(find_records(html), "family", "mass")[1] == (None, "330 g")


def test_a_json_response_gives_its_objects():
    birds = [dict(zip(("name", "family", "mass"), bird, strict=True)) for bird in BIRDS]
    page = Page(json.dumps({"page": 1, "total_pages": 2, "birds": birds}), URL)
    assert find_records(page) == birds
    assert page.next_url == f"{URL}?page=2"


def test_later_pages_keep_the_columns_and_may_add_one():
    teacher = pickle.loads(pickle.dumps(UnlabelledTeacher("list")))
    reader = teacher.restore(json.loads(json.dumps(teacher.fit([Page(cards(), URL)]).to_json())))
    first = reader.read(Page(cards(), URL))
    assert reader.read(Page(cards(BIRDS[3:4]), URL)) == first[3:4]
    grown = reader.read(Page(cards(extra="<p>Call: {0} song</p>"), URL))
    assert grown[0] == {**first[0], "call": "Eurasian wren song"}
    assert reader.read(Page(framed("<p>Nothing here"), URL)) is None


def test_fields_choose_columns_and_leave_out_what_is_not_there():
    page = Page(cards(), URL)
    reader = UnlabelledTeacher("auto", "mass name phone").fit([page])
    assert reader.read(page) == [{"mass": mass, "name": name} for name, _, mass in BIRDS]
    assert "mass is the column labelled 'Mass', as in '9 g'." in reader.description
    assert "phone is left out: no column looks like it." in reader.description


def test_another_list_can_be_picked_by_its_number():
    rows = "".join(f"<tr><td>Hide {n}<td>{n * 7} visits<td>201{n}" for n in range(1, 6))
    page = Page(
        cards().replace("</main>", f"<table><tr><th>Hide<th>Use<th>Built{rows}</table></main>")
    )
    others = [
        line for line in UnlabelledTeacher("list").fit([page]).description if "choice=" in line
    ]
    assert len(others) == 1
    firsts = {next(iter(find_records(page, kind="list", choice=n)[0].values())) for n in (1, 2)}
    assert firsts == {"Eurasian wren", "Hide 1"}


@pytest.mark.parametrize("html", ["", "<h1>Not found</h1><p>Sorry.", framed("<p>Welcome.")])
def test_a_page_with_nothing_to_give_says_so(html, caplog):
    with caplog.at_level(logging.WARNING):
        assert find_records(html) == []
    assert "no records" in caplog.text


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="'table' is no kind"):
        find_records(cards(), kind="table")
    with pytest.raises(InputError, match="choice"):
        find_records(cards(), choice=-1)


PARTS = [
    "<li class=a>",
    "<div>",
    "</div>",
    "<br>",
    "<hr>",
    "<b>Key:</b>",
    "one",
    "£2",
    " | ",
    "<p>",
]
PARTS += ["<table><tr><th>a<th>b", "<tr>", "<td rowspan=2>", "<a href=//[>", "</a>", "<h1>", "<dt>"]
PARTS += ["<i hidden>", "<svg><a>x</a></svg>", "<img src=x>", "(3)", ", ", "<dd>", "<template>"]


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PARTS), max_size=12).map("".join),
    st.lists(st.sampled_from(PARTS), max_size=12).map("".join),
    st.sampled_from(["auto", "list", "detail", "schema"]),
)
def test_no_page_makes_a_reader_raise(first, second, kind):
    pages = [Page(first * 3 + second, URL), Page(second + first * 2, URL)]
    reader = UnlabelledTeacher(kind).fit(pages[:1])
    records = reader.read_member(pages[0]) + (reader.read(pages[1]) or [])
    assert all(value not in ("", [], None) for record in records for value in record.values())
    assert pages[0].next_url is None


def test_a_field_that_the_list_is_sorted_by_becomes_a_column_once_it_varies():
    def shelf(number, device):
        cards = "".join(
            f'<li><h2><a href="{book.path}">{book.record["title"]}</a></h2>'
            f"<p class=by>{book.record['publisher']}</p><p class=b>{book.record['price']}</p>"
            f"<button>Add to basket</button><a class=x href=/h>{device}</a></li>"
            for book in shop.make_books()[8 * number :][:8]
        )
        return Page(f"<h1>Books</h1><ul>{cards}</ul>", "http://a.test/")

    teacher = UnlabelledTeacher()
    reader = teacher.restore(json.loads(json.dumps(teacher.fit([shelf(0, "Kindle")]).to_json())))
    same, other, third = (
        reader.read(shelf(*each)) for each in enumerate(["Kindle", "Kobo", "Nook"])
    )
    [name] = other[0].keys() - same[0].keys()
    assert [row[name] for row in other + third] == ["Kobo"] * 8 + ["Nook"] * 8
    assert reader.description[-1].endswith("first rows, which all had 'Kindle' there.")
