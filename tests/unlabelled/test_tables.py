"""A good table: each value once and whole, under a true name, with one type."""

import json
import random

import pytest

from tests.unlabelled.pages import GOODS, PROSE, URL, column, framed, listed
from wiescrapy import Page
from wiescrapy.unlabelled import UnlabelledTeacher, find_records

TITLES, PRICES = map(list, zip(*GOODS, strict=True))
PEOPLE = ["Ada Marsh", "Ben Okafor", "Cleo Lindqvist", "Dev Raman", "Eva Novak", "Finn Walsh"]
DAYS = [f"{n + 3} March 2027" for n in range(6)]
TAGS = [["oak"], ["tin", "blue"], ["flax", "red", "soft"], ["iron"], ["reed", "big"], ["slate"]]


def tag_links(n, between=" "):
    return between.join(f'<a href="/tag/{tag}">{tag}</a>' for tag in TAGS[n])


def test_quotes_have_four_columns():
    quotes = [f"“{PROSE[n * 9 :].strip().capitalize()}”" for n in range(6)]
    cards = (
        f"<div class=quote><span class=text>{quotes[n]}</span> <span>by <small class=author>"
        f'{PEOPLE[n]}</small> <a href="/who/{n}">(about)</a></span>'
        f"<div class=tags>Tags: {tag_links(n)}</div></div>"
        for n in range(6)
    )
    assert find_records(framed("".join(cards)), URL) == [
        {"quote": q, "author": p, "tags": t, "link": f"http://quay.test/who/{n}"}
        for n, (q, p, t) in enumerate(zip(quotes, PEOPLE, TAGS, strict=True))
    ]


@pytest.mark.parametrize(
    "written",
    [
        "<p class=price>${0:,}<sup>{1:02}</sup></p>",
        "<p class=price>$<strong>{0:,}</strong><sup>.{1:02}</sup></p>",
        "<p class=price><span>$</span><span>{0:,}</span><span class=cents>{1:02}</span></p>",
        "<p><span class=sr-only>${0:,}.{1:02}</span><span aria-hidden=true><span>$</span>"
        "<span>{0:,}<span>.</span></span><span>{1:02}</span></span></p>",
        "<p class=price>3 offers from ${0:,}.{1:02}</p>",
        "<p class=price>${0:,}.{1:02}</p><p>or $4.10/month</p><button>Add to cart</button>",
    ],
)
def test_a_price_is_a_whole_number_with_its_currency(written):
    records = find_records(listed(lambda _, p: written.format(*divmod(round(p * 100), 100))), URL)
    assert (column(records, "price"), set(column(records, "currency"))) == (PRICES, {"$"})
    assert not {"Add to cart"} & {value for each in records for value in each.values()}


def test_the_price_is_what_one_pays_now():
    def prices(n, price):
        was = f"<del>€{price + 20:.2f}</del> " * (n % 2)
        return f"<p class=price>{was}<span>€{price:.2f}</span></p>"

    records = find_records(listed(prices), URL)
    assert column(records, "price") == PRICES
    assert column(records, "old_price") == [
        round(p + 20, 2) if n % 2 else None for n, p in enumerate(PRICES)
    ]


def test_several_values_in_one_line_are_each_a_column():
    line = "<p class=meta>By {} | {} | {} comments</p>".format
    records = find_records(listed(lambda n, _: line(PEOPLE[n], DAYS[n], 7 * n + 2)), URL)
    assert records[1] == {
        "title": TITLES[1],
        "author": PEOPLE[1],
        "date": DAYS[1],
        "comments": 9,
        "link": "http://quay.test/p/1",
    }


def test_a_count_of_reviews_is_no_rating():
    stars = '<div class=rating><i class="stars s4"></i> <span>({} reviews)</span></div>'.format
    records = find_records(listed(lambda n, p: f"<p class=price>£{p:.2f}</p>{stars(40 * n + 11)}"))
    assert (column(records, "reviews")[:2], "rating" in records[0]) == ([11, 51], False)


def test_like_values_are_one_list():
    records = find_records(listed(lambda n, _: f"<p class=tags>{tag_links(n, ', ')}</p>"), URL)
    assert column(records, "tags") == TAGS


def table(*rows, lang="en"):
    head, *body = ("".join(f"<td>{cell}" for cell in row) for row in rows)
    return framed(
        f"<table><tr>{head.replace('td', 'th')}<tr>{'<tr>'.join(body)}</table>", lang=lang
    )


def test_types():
    records = find_records(
        table(
            ("Town", "People", "Share", "Zip", "Founded", "Fare"),
            ("Ely", "20,112", "0.5", "01234", "1109-05-01", "£4.10"),
            ("Rye", "4,480", "12", "98101", "1289-01-12", "£12.00"),
            ("Hay", "–", "3.25", "60601", "1237-07-30", "£0.90"),
        )
    )
    assert records[0] == {
        "town": "Ely",
        "people": 20112,
        "share": 0.5,
        "zip": "01234",
        "founded": "1109-05-01",
        "fare": 4.1,
        "currency": "£",
    }
    assert "people" not in records[2]


def test_an_unclear_decimal_mark_leaves_a_column_as_text():
    html = table(("Ort", "Wert"), ("Ulm", "1.234"), ("Hof", "5.678"), ("Aue", "9.012"), lang="de")
    assert column(find_records(html), "wert") == ["1.234", "5.678", "9.012"]
    html = html.replace("9.012", "9.012,5")
    assert column(find_records(html), "wert") == [1234, 5678, 9012.5]


def test_a_later_value_that_does_not_fit_is_kept_apart():
    rows = [("Bird", "Eggs"), ("Wren", 6), ("Owl", 4), ("Swift", 2)]
    reader = UnlabelledTeacher().fit([Page(table(*rows))])
    later = reader.read(Page(table(rows[0], ("Cuckoo", "many"), ("Tit", 9))))
    assert later == [{"bird": "Cuckoo", "_unparsed": {"eggs": "many"}}, {"bird": "Tit", "eggs": 9}]


def test_values_follow_their_headers_when_those_change_places():
    reader = UnlabelledTeacher().fit(
        [Page(table(("Bird", "Eggs", "Days"), ("Wren", 6, 14), ("Owl", 4, 30)))]
    )
    later = reader.read(Page(table(("Days", "Bird", "Eggs"), (19, "Swift", 2), (13, "Tit", 9))))
    assert later[0] == {"bird": "Swift", "eggs": 2, "days": 19}


def test_a_table_with_one_row():
    assert find_records(table(("Bird", "Eggs", "Days"), ("Wren", 6, 14))) == [
        {"bird": "Wren", "eggs": 6, "days": 14}
    ]


def test_tables_as_the_standard_allows_them():
    html = framed(
        """<table><thead><th>Bird<th>Family<th>Eggs</thead>
        <tfoot><tr><td>Total<td>two<td>15</tfoot>
        <tbody><tr><td>Blackbird<td rowspan="2px">Thrushes<td>4<tr><td>Redwing<td>5
        <tr><td>Wren<td>Wrens<td>6</table>"""
    )
    assert [tuple(each.values()) for each in find_records(html)] == [
        ("Blackbird", "Thrushes", 4),
        ("Redwing", "Thrushes", 5),
        ("Wren", "Wrens", 6),
    ]


def test_a_table_keeps_three_hundred_columns():
    draw, names = random.Random(0), [f"c{n}" for n in range(300)]
    rows = [[draw.randint(1, 9999) for _ in names] for _ in range(4)]
    assert find_records(table(names, *rows)) == [dict(zip(names, r, strict=True)) for r in rows]


@pytest.mark.parametrize("holder", ["<section>{}</section>", "{}"])
def test_headings_that_group_records_are_a_column(holder):
    talk = '<div class=talk><h3><a href="/t/{0}">{1}</a></h3><span class=time>1{0}:30</span></div>'
    groups = {DAYS[0]: (0, 1), DAYS[1]: (2,), DAYS[2]: (3, 4, 5)}
    days = (
        holder.format(f"<h2>{day}</h2>{''.join(talk.format(n, TITLES[n]) for n in numbers)}")
        for day, numbers in groups.items()
    )
    records = find_records(framed("".join(days)), URL)
    assert [(each["title"], each["date"]) for each in records] == [
        (TITLES[n], day) for day, numbers in groups.items() for n in numbers
    ]


def test_a_record_spread_over_sibling_rows():
    rows = (
        f'<tr><td colspan=2 class=name><a href="/p/{n}">{title}</a><tr><td colspan=2>{PEOPLE[n]}'
        f"<tr><td>{DAYS[n]}<td>£{price:.2f}"
        for n, (title, price) in enumerate(GOODS)
    )
    records = find_records(framed(f"<table>{''.join(rows)}</table>"), URL)
    assert [(each["title"], each["date"], each["price"]) for each in records] == list(
        zip(TITLES, DAYS, PRICES, strict=True)
    )


def test_a_featured_card_above_the_list_is_a_record():
    html = listed(lambda n, _: f"<time>{DAYS[n]}</time><p class=summary>{PROSE[n * 7 :]}</p>")
    card = '<div class=hero><h2><a href="/p/9">Oak boot rack</a></h2><time>1 May 2027</time></div>'
    records = find_records(html.replace("<ul>", f"{card}<ul>"), URL)
    assert column(records, "title") == ["Oak boot rack", *TITLES]
    assert records[0]["date"] == "1 May 2027"


@pytest.mark.parametrize("closed", ["</nav>", "</li>", "</a>", "</p>"])
def test_unclosed_tags(closed):
    html = listed(lambda _, price: f"<p class=price>£{price:.2f}</p>").replace(closed, "")
    records = find_records(html, URL)
    assert (column(records, "title"), column(records, "price")) == (TITLES, PRICES)


def test_a_category_is_a_list_whatever_product_it_declares():
    thing = {
        "@type": "Product",
        "name": "Quay",
        "offers": {"@type": "AggregateOffer", "lowPrice": 9},
    }
    head = f"<script type=application/ld+json>{json.dumps(thing)}</script>"
    html = listed(lambda _, price: f"<p class=price>£{price:.2f}</p>", head=head)
    assert column(find_records(html, URL), "title") == TITLES


@pytest.mark.parametrize(
    "below",
    [
        "".join(f"<div class=faq><h3>Is it {t}?</h3><p>{PROSE}</p></div>" for t in TITLES),
        "".join(f"<div class=tile><a href=/p/{p}>{t}</a> <b>£{p:.2f}</b></div>" for t, p in GOODS),
    ],
)
def test_a_product_is_not_its_questions_or_its_related_items(below):
    own = f"<p class=price>£24.50</p><button>Add to basket</button><p>{PROSE}</p>"
    (record,) = find_records(
        framed(f"{own}<section><h2>More</h2>{below}</section>", "Tin jug"), URL
    )
    assert (record["name"], record["price"]) == ("Tin jug", 24.5)


def book(number, **more):
    rows = {"Publisher": ["Quay", "Tern"][number % 2] + " Press", "Format": "Paperback"}
    rows |= {"Pages": 100 + 17 * number, **more}
    shuffled = random.Random(number).sample(list(rows.items()), len(rows))
    specs = "".join(f"<tr><th>{label}<td>{value}" for label, value in shuffled)
    return Page(
        framed(f"<p class=price>£{number + 7}.50</p><table>{specs}</table>", TITLES[number])
    )


def test_a_detail_page_is_read_by_its_labels():
    reader = UnlabelledTeacher().fit([book(n) for n in range(4)])
    assert reader.read(book(4, Series="Shore Guides")) == [
        {
            "title": TITLES[4],
            "price": 11.5,
            "currency": "£",
            "publisher": "Quay Press",
            "format": "Paperback",
            "pages": 168,
            "series": "Shore Guides",
        }
    ]
    alone = Page(book(5).html.replace("Publisher", "Series"))
    assert ("publisher" in (record := reader.read(alone)[0]), record["series"]) == (
        False,
        "Tern Press",
    )


def test_an_article_does_not_take_the_footers_date():
    html = framed("".join(f"<p>{n}. {PROSE * 2}</p>" for n in range(5)), "Small birds")
    html = html.replace("2019-04-01", '<time class=date datetime="2019-04-01">2019-04-01</time>')
    (record,) = find_records(html)
    assert (record["title"], "date" in record) == ("Small birds", False)


def test_a_list_that_stands_twice_for_two_screens_has_each_record_once():
    html = listed(lambda _, price: f"<p class=price>£{price:.2f}</p>")
    cards = html[html.index("<ul>") + 4 : html.index("</ul>")]
    assert column(find_records(html.replace(cards, cards * 2), URL), "title") == TITLES


def test_a_field_that_one_record_of_a_later_page_has_is_kept():
    def prices(extra):
        return Page(listed(lambda n, price: f"<p class=price>£{price:.2f}</p>" + extra * (n == 2)))

    reader = UnlabelledTeacher().fit([prices("")])
    assert reader.read(prices("<p><b>Maker:</b> Tern Works</p>"))[2]["maker"] == "Tern Works"


def test_a_salary_is_no_price():
    line = "<p class=company>Firm {0}</p><p class=salary>${1},000</p><p>100% remote</p>".format
    records = find_records(listed(lambda n, _: line("ABCDEF"[n], 50 + 7 * n)))
    assert (column(records, "salary")[:2], "price" in records[0]) == ([50_000, 57_000], False)


def test_a_bare_count_among_the_stars_is_no_rating():
    stars = "<div class=rating><i class=stars></i><span class=rating-text>{}</span></div>".format
    records = find_records(listed(lambda n, _: stars(170 * n + 12)))
    assert (862 in records[5].values(), "rating" in records[5]) == (True, False)
