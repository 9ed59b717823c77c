"""Whether a list's column and a detail page's are the same is decided for the whole column."""

from tests.support import crawl, read_lines
from tests.unlabelled.pages import GOODS, framed, listed
from wiescrapy.extractors.joining import joined, place_columns


def join(pairs):
    names = place_columns([({**a, "_url": "list"}, [b]) for a, b in pairs], {})
    return [joined({**a, "_url": "list"}, [b], names) for a, b in pairs]


def test_a_column_that_mostly_agrees_is_one_column_in_every_row():
    pairs = [({"title": t, "price": p}, {"name": t, "price": p}) for t, p in GOODS]
    pairs[2][1]["price"] = 40.0
    rows = join(pairs)
    assert {tuple(row) for row in rows} == {("title", "price", "_url", "_list_url")}
    assert rows[2]["price"] == 40.0


def test_a_column_that_agrees_by_chance_stays_apart_in_every_row():
    rows = join([({"size": str(n)}, {"size": str(n * n)}) for n in range(6)])
    assert [(row["size"], row["page_size"]) for row in rows] == [
        (str(n), str(n * n)) for n in range(6)
    ]


def test_both_halves_keep_what_they_could_not_parse():
    (row,) = join([({"a": 1, "_unparsed": {"b": "x"}}, {"c": 2, "_unparsed": {"d": "y"}})])
    assert row["_unparsed"] == {"b": "x", "d": "y"}


def test_the_decision_lasts_as_long_as_the_state(serve, feed, tmp_path):
    def shop(lengths):
        pages = {"/": listed(lambda n, _: f"<p>Length: {10 + n} cm</p>")}
        for n, (title, _) in enumerate(GOODS):
            pages[f"/p/{n}"] = framed(f"<p>Length: {lengths(n)} cm<p>Maker: Works {n}", title)
        return pages

    site = serve(shop(lambda n: 50 + n))
    job = {"start": site.url, "extract": "auto", "follow": "true", "links": "next", "feed": feed}
    crawl(**job, state=tmp_path / "s")
    site.pages = shop(lambda n: 10 + n)
    crawl(**job, state=tmp_path / "s")
    assert [(row["length"], row["page_length"]) for row in read_lines(feed)][1] == (
        "11 cm",
        "11 cm",
    )


def test_a_last_page_with_one_record_and_a_value_that_does_not_fit(serve, feed):
    def cards(goods, price):
        return listed(lambda n, _: f"<p>Stock: {price(n)}</p>", goods)

    first = cards(GOODS, lambda n: n + 1).replace("</ul>", "</ul><a rel=next href=/2>Next</a>")
    pages = {
        f"/{n}" if n else "/": first.replace("/2>", f"/{n + 1}>").replace("/p/", f"/p/{n}")
        for n in range(8)
    }
    site = serve(pages | {"/8": cards([("Oak boot rack", 1)], lambda _: "plenty")})
    said = crawl(start=site.url, extract="auto", links="next", feed=feed)
    rows = read_lines(feed)
    assert (len(rows), rows[-1]["title"], rows[-1]["_unparsed"]) == (
        49,
        "Oak boot rack",
        {"stock": "plenty"},
    )
    assert "stock kept as text in _unparsed" in said
