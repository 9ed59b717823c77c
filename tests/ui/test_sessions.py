"""What a session shows is what its files give. These tests call the page's API, with no browser."""

import json
import os
from pathlib import Path

import pytest

from examples import shop
from tests.support import FAST, read_lines, run
from tests.ui.session import Session, in_order, read_csv
from tests.wrapper.pages import framed, items
from wiescrapy import Page, Wrapper
from wiescrapy.errors import InputError
from wiescrapy.records import own_fields

PAGES = shop.make_pages()
BIRDS = [book for book in shop.make_books() if book.shelf == "birds"]
CARD = (
    '<li class=card><h3><a href="{n}.html">{title}</a></h3><p class=brand>{maker}</p>'
    '<span class=price>{price}</span><img src="/{n}.jpg" alt="Shown in room {n}"></li>'
)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(**pages):
    Path("pages").mkdir(exist_ok=True)
    for name, html in pages.items():
        Path("pages", f"{name}.html").write_text(html, encoding="utf-8")
    return "pages"


def goods(seed, count=6, before="", after="", heading="Goods"):
    cards = "".join(CARD.format(n=f"g{seed}{n}", **r) for n, r in enumerate(items(seed, count)))
    return framed(f"<h1>{heading}</h1>{before}<ul class=goods>{cards}</ul>{after}")


def column(session, name):
    return [row.get(name) for row in session.rows]


def crawled(session):
    """Run the command that the page hands out, and return its rows."""
    words = session.command()
    done = run(*words, *FAST)
    assert done.returncode == 0, done.stderr
    return read_csv(Path(words[-1]).read_text("utf-8"))


def fetcher_of(pages):
    return lambda: lambda urls, **_: {url: Page(pages[url], url) for url in urls}


def test_the_columns_of_a_guess_are_saved_undone_and_redone():
    session = Session(save(a=goods(0), b=goods(1)))
    guessed, first = session.rows, items(0, 1)[0]
    assert not Path("site.wrapper").exists()
    session.ask("rename", old="price", new="cost")
    session.ask("rename", old="brand", new="")
    session.ask("type", field="cost", type="text")
    assert (session.rows[0]["cost"], "brand" in session.types) == (first["price"], False)
    edited = session.rows
    for _ in range(3):
        session.ask("undo")
    assert (session.rows, session.view["isDraft"]) == (guessed, True)
    assert not Path("site.wrapper").exists()
    for _ in range(3):
        session.ask("redo")
    assert Wrapper.load("site.wrapper").extract(session.page) == session.rows == edited

    session = Session()  # after a kill, and with no pages named
    assert (session.rows, len(session.view["pages"])) == (edited, 2)
    session.ask("add-column", name="brand")
    session.ask("type", field="cost", type="price")
    session.ask("type", field="title", type="number")
    row = session.rows[0]
    assert (row["cost"], row["brand"]) == (float(first["price"][1:]), first["maker"])
    assert (row["_unparsed"], session.types["cost"]) == ({"title": first["title"]}, "price")
    again = Wrapper.learn(Wrapper.load("site.wrapper").examples).extract(session.page)
    assert (again[0]["cost"], len(again)) == (first["price"], 6)


def test_json_keeps_its_other_keys_when_one_is_renamed_or_labelled():
    def reply(**more):
        rows = [{"id": n, "name": f"Boat {n}", "geo": {"lat": 1.5}, **more} for n in range(4)]
        return json.dumps({"rows": rows, "port": "Leith"})

    urls = {"http://api.test/1": reply(), "http://api.test/2": reply(late=True)}
    session = Session(*list(urls)[:1], fetcher=fetcher_of(urls))
    session.ask("rename", old="name", new="boat")
    session.ask("type", field="id", type="text")
    session.click(".port", "port")
    session.go(session.ask("add", url="http://api.test/2")["page"])
    assert session.rows[1] == {
        "id": "1",
        "boat": "Boat 1",
        "geo.lat": 1.5,
        "port": "Leith",
        "late": True,
    }
    session.ask("rename", old="late", new="")
    assert "late" not in session.rows[1]


def test_a_label_adds_to_the_guess():
    def data(seed):
        things = [{"name": r["title"], "sku": f"S{seed}{n}"} for n, r in enumerate(items(seed, 6))]
        listed = {"@type": "ItemList", "itemListElement": things[::-1]}
        return f"<script type=application/ld+json>{json.dumps(listed)}</script>"

    pages = {f"p{n}": goods(n, after=data(n), heading=f"Shelf {n}") for n in (0, 1)}
    session = Session(save(**pages))
    guessed = session.go(1) and session.rows
    session.go(0)
    session.click("img", "room", kind="alt text", nth=2)
    session.click("h1", "shelf")
    session.label(session.ask("embedded", words="sku S03")["choices"][0], "sku")
    session.click(".price", "written")
    session.go(1)
    assert session.rows == [
        row
        | {
            "room": f"Shown in room g1{n}",
            "shelf": "Shelf 1",
            "sku": f"S1{n}",
            "written": r["price"],
        }
        for n, (row, r) in enumerate(zip(guessed, items(1, 6), strict=True))
    ]
    assert Wrapper.load("site.wrapper").extract(session.page) == session.rows
    assert Session().go(1)["rows"] == session.view["rows"]


def test_a_label_corrects_a_column_fills_its_gaps_and_adds_a_missed_row():
    def page(seed):
        top = items(seed + 9, 1)[0]["title"]
        html = goods(seed, before=f"<div id=pick><em>Our pick:</em> <u>{top}</u></div>")
        maker = f"<p class=brand>{items(seed, 6)[3]['maker']}</p>"
        return html.replace(maker, "<i title='Own brand'></i>")

    session = Session(save(a=page(0), b=page(1)))
    session.click("li i", "brand", kind="title")
    assert session.click("img", "link", kind="image")["clash"]["likeliest"] == "replace"
    session.click("img", "link", kind="image", how="replace")
    session.click("#pick u", "title")
    session.go(1)
    makers = [r["maker"] for r in items(1, 6)]
    assert column(session, "brand") == [None, *makers[:3], "Own brand", *makers[4:]]
    assert column(session, "link")[1:] == [f"file:///g1{n}.jpg" for n in range(6)]
    assert session.rows[0] == {"title": items(10, 1)[0]["title"]}


def test_a_rejected_row_takes_only_its_own_kind_with_it():
    advert = "<li class=card><h3><a href=/ad>Try {} today</a></h3><p class=brand>Advert</p></li>"
    pages = {f"p{n}": goods(n).replace("</ul>", advert.format(n) + "</ul>") for n in (0, 1)}
    session = Session(save(**pages))
    assert len(session.rows) == 7
    session.ask("reject", row=6)
    session.ask("reject", row=0)
    session = Session()
    assert column(session, "title") == [r["title"] for r in items(0, 6)[1:]]
    assert session.go(1) and column(session, "title") == [r["title"] for r in items(1, 6)]
    session.go(0)
    session.ask("take-back", number=1)
    assert len(session.rows) == 6


def film(seed, genres):
    def links(names):
        return " | ".join(f'<a href="/genre/{name}">{name}</a>' for name in names)

    record = items(seed, 1)[0]
    images = json.dumps({"@type": "Movie", "image": [f"/{seed}/{g}.jpg" for g in genres]})
    return framed(
        f"<h1>{record['title']}</h1><div class=bar>{links(genres[:2])}</div>"
        f"<div class=bar><a href=/share>Share</a></div><div class=bar><a href=/rate>Rate</a></div>"
        f"<div class=facts><h4>Director:</h4> <b>{record['maker']}</b></div>"
        f"<div class=genres><h4>Genres:</h4> {links(genres)}</div>"
        f"<script type=application/ld+json>{images}</script>"
    )


GENRES = [["Crime", "Drama"], ["War", "Drama", "History", "Sport"], ["Music"]]


@pytest.mark.parametrize("by_hand", [True, False])
def test_one_field_with_many_values_is_one_row_from_where_it_was_clicked(by_hand):
    session = Session(save(**{f"f{n}": film(n, genres) for n, genres in enumerate(GENRES)}))
    if by_hand:
        session.ask("choose", choice=0)
    session.click(".genres a", "kinds")
    assert session.click(".genres a", "kinds", nth=1)["clash"]["likeliest"] == "append"
    session.click(".genres a", "kinds", nth=1, how="append")
    assert [session.go(n) and column(session, "kinds") for n in range(3)] == [[g] for g in GENRES]
    assert [row["records"] for row in session.go(0)["rows"]] == [[0]]  # it is shown once
    session.go(2)
    session.ask("accept")
    assert (session.view["complete"], len(session.go(1)["rows"])) == (by_hand, 1)


def test_the_same_text_in_another_place_corrects_a_column():
    def page(seed):
        own, other = items(seed, 2)
        full = f"<p id=full>{(other if seed else own)['title']}</p>"
        return detail(seed, own).replace("<table>", f"{full}<table>")

    session = Session(save(**{f"p{n}": page(n) for n in range(3)}))
    assert session.go(1) and column(session, "title") == [items(1, 1)[0]["title"]]
    session.go(0)
    session.click("#full", "title")
    assert session.go(1) and column(session, "title") == [items(1, 2)[1]["title"]]


def test_one_entry_of_a_list_field_on_a_list_page_gives_a_row_for_each_record():
    tags = [["red", "old"], ["big", "new", "tin"], ["blue", "oak"], ["wet", "dry"]]
    cards = (
        f"<div class=q><h3>{r['title']}</h3><p><a class=tag>{'</a> <a class=tag>'.join(own)}</div>"
        for r, own in zip(items(0, 4), tags, strict=True)
    )
    session = Session(save(a=framed("".join(cards))))
    session.ask("choose", choice=0)
    session.click(".tag", "tags", many=True)
    assert column(session, "tags") == tags
    assert session.click(".tag", "tags", nth=2)["clash"]["likeliest"] == "new"


def test_embedded_values_have_all_their_keys_and_give_the_crawl_the_tables_rows():
    extra = '<script id=app type=application/json>{"a": {"b": {"c": {"d": 7, "e": 7}}}}</script>'
    pages = {f"f{n}": film(n, genres) + extra for n, genres in enumerate(GENRES)}
    session = Session(save(**pages))
    kinds = [each["kind"] for each in session.ask("embedded", words="APP 7")["choices"]]
    assert kinds == ["app.a.b.c.d", "app.a.b.c.e"]
    session.ask("choose", choice=0)
    session.label(session.ask("embedded", words="image drama")["choices"][0], "images", many=True)
    expected = [[f"/{n}/{name}.jpg" for name in genres] for n, genres in enumerate(GENRES)]
    assert [session.go(n) and session.rows[0]["images"] for n in range(3)] == expected
    assert sorted(json.loads(row["images"]) for row in crawled(session)) == expected


@pytest.mark.parametrize("by_hand", [True, False])
def test_no_records_here_empties_pages_of_that_kind_and_no_others(by_hand):
    def story(seed):
        lines = "".join(f"<p>A story of {r['maker']}.</p>" for r in items(seed, 3))
        return goods(seed, before=f"<article>{lines}</article><h2>You may also like</h2>")

    session = Session(save(a=goods(0), b=goods(1), c=story(2), d=story(3)))
    if by_hand:
        session.ask("choose", choice=0)
        session.click("h3", "title")
        session.click(".brand", "brand")
    else:
        session.ask("accept")
    assert session.go(3)["rows"]
    session.go(2)
    session.ask("complete", complete=True)
    assert [len(session.go(n)["rows"]) for n in range(4)] == [6, 6, 0, 0]
    assert (
        session.ask("survey")["warning"]
        == "the last change took the rows on 3 pages from 18 down to 12."
    )


def test_a_change_that_loses_rows_is_marked_and_one_that_fails_leaves_no_old_wrapper():
    session = Session(save(a=goods(0), b=goods(1)))
    session.ask("choose", choice=0)
    session.click("h3", "title")
    assert session.ask("survey")["warning"] == ""
    session.ask("complete", complete=True)
    assert "took the rows on 2 pages from 12 down to " in session.ask("survey")["warning"]
    session.label({"value": "Nowhere", "place": ""}, "brand")
    assert "no wrapper is saved" in session.view["problem"]
    assert not Path("site.wrapper").exists()
    with pytest.raises(InputError, match="Nowhere"):
        session.command()
    session.ask("undo")
    assert Wrapper.load("site.wrapper").fields == ["title"]


@pytest.mark.parametrize(
    ("given", "start"),
    [("pages", "pages"), ("pages/b.html", "pages/b.html"), ("pages/c.html pages/a.html", None)],
)
def test_the_table_the_download_and_the_command_have_the_same_rows(given, start):
    save(a=goods(0), b=goods(1), c=goods(2))
    Path("site.csv").write_text("mine")
    session = Session(*given.split())
    session.ask("rename", old="brand", new="=brand")
    assert session.command()[1::4] == [start or "examples.pages.jsonl", "site-2.csv"]
    shown = [
        row for n in range(len(session.view["pages"])) if session.go(n) for row in session.rows
    ]
    downloaded = session.download()
    assert in_order(downloaded) == in_order(crawled(session))
    as_text = [{k.replace("=", "'="): str(v) for k, v in row.items()} for row in shown]
    assert [own_fields(row) for row in downloaded] == as_text
    assert Path("site.csv").read_text() == "mine"


def test_a_guess_takes_in_the_things_on_pages_in_another_design():
    def product(seed, markup):
        record = items(seed, 1)[0]
        offer = {"price": record["price"][1:], "priceCurrency": "USD"}
        data = json.dumps({"@type": "Product", "name": record["title"], "offers": offer})
        script = f"<script type=application/ld+json>{data}</script>"
        return script + markup.format(**record)

    other = "<section><div><h1><b>{title}</b></h1><ul><li><i>{price}</i></ul></div></section>"
    first = product(0, "<h1>{title}</h1><p>{price}</p>")
    session = Session(save(a=first, b=product(1, other), c=goods(2)))
    session.ask("accept")
    names = [session.go(n) and column(session, "name") for n in range(3)]
    assert names == [[items(0, 1)[0]["title"]], [items(1, 1)[0]["title"]], []]


def test_the_download_names_a_page_that_gave_no_rows():
    session = Session(save(a=goods(0), b="<p>Closed for the night"))
    session.ask("accept")
    note = "6 rows from 1 page. Nothing new is on 1 page, such as pages/b.html."
    assert session.ask("rows")["note"] == note


def test_the_command_starts_at_the_first_page_of_each_list_and_joins(serve):
    site = serve(dict(PAGES))
    urls = [f"{site.url}/shelf/{path}" for path in ("birds/1", "birds/2", "sailing/1")]
    session = Session(*urls, fetcher=fetcher_of({site.url + path: PAGES[path] for path in PAGES}))
    session.go(1)
    session.click("h1", "shelf")
    session.go(session.ask("follow", row=0, field="link")["page"])
    session.click(".formats li", "formats", many=True)
    session = Session()
    assert session.command()[:4] == ["scrape", urls[0], urls[2], "-a"]
    books = [book for book in shop.make_books() if book.shelf in {"birds", "sailing"}]
    assert {
        r["title"]: (r["shelf"].lower(), json.loads(r["formats"])) for r in crawled(session)
    } == {book.record["title"]: (book.shelf, book.record["formats"]) for book in books}


def detail(number, record):
    price = "$999.00" if number == 4 else record["price"]
    facts = (
        f"<tr><th>Weight</th><td>{number + 1} kg</td></tr><tr><th>Code</th><td>K{number}</td></tr>"
    )
    return framed(f"<h1>{record['title']}</h1><p class=price>{price}</p><table>{facts}</table>")


def test_a_join_on_saved_pages_is_made_and_keeps_the_lists_price():
    records = items(0, 6)
    save(a=goods(0), **{f"g0{n}": detail(n, record) for n, record in enumerate(records)})
    session = Session("pages")
    session.go(session.ask("follow", row=0, field="link")["page"])
    session.ask("accept")
    assert session.view["joined"][0]["weight"] == "1 kg"
    assert (
        session.click("td", "brand", nth=1)["note"]
        == "the list has “brand”, so this is “page_brand”."
    )
    rows = Session("pages").download()
    assert in_order(rows) == in_order(crawled(session))
    assert [(r["title"], r["brand"], r["page_brand"], float(r["price"])) for r in rows] == [
        (r["title"], r["maker"], f"K{n}", float(r["price"][1:])) for n, r in enumerate(records)
    ]
    assert (rows[4]["page_price"], "page_title" in rows[4]) == ("999.0", False)


def test_a_saved_list_is_joined_with_the_detail_pages_that_were_fetched_for_it():
    web = {f"http://shop.test/g0{n}.html": detail(n, r) for n, r in enumerate(items(0, 6))}
    save(a=goods(0).replace("<head>", "<head><base href=http://shop.test/>"))
    session = Session("pages/a.html", fetcher=fetcher_of(web))
    session.go(session.ask("follow", row=4, field="link")["page"])
    session.ask("accept")
    weights = {row["link"][-8:-5]: row["weight"] for row in crawled(session) if row["weight"]}
    assert weights == {"g00": "1 kg", "g01": "2 kg", "g04": "5 kg"}


def test_a_folder_of_version_0_1_opens_whole():
    """Its labels have no places, its links are relative, and its types are in its wrapper."""
    first = BIRDS[0].record
    record = {"title": first["title"], "price": first["price"], "link": BIRDS[0].path}
    save(a=PAGES["/shelf/birds/1"], b=PAGES["/"], c=PAGES[BIRDS[0].path])
    lines = [
        {
            "page": "pages/a.html",
            "records": [record],
            "reject": [{"title": BIRDS[9].record["title"]}],
        },
        {"page": "pages/b.html", "records": [], "reject": [{"title": "Welcome"}]},
    ]
    Path("examples.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    own = {"page": "pages/c.html", "url": f"http://shop.test{BIRDS[0].path}"}
    Path("examples-own.jsonl").write_text(
        json.dumps(own | {"records": [{"formats": first["formats"]}]})
    )
    Wrapper.learn([(PAGES["/shelf/birds/1"], [record])], types={"price": "number"}).save(
        "site.wrapper"
    )
    session = Session()
    assert session.rows[0] == record | {"price": 24, "link": f"file://{BIRDS[0].path}"}
    assert [label["isRead"] for label in session.view["rows"][0]["labels"]] == [True] * 3
    assert (len(session.view["rejected"]), session.go(1)["complete"]) == (1, True)
    assert session.go(2) and session.rows == [{"formats": first["formats"]}]
    session.go(0)
    session.ask("accept", rows=[1])
    saved = read_lines("examples.jsonl")[0]["records"]
    assert (saved[0], saved[1]["link"]) == (record, BIRDS[1].path)
    assert sorted(os.listdir("site.wrappers")) == ["list.wrapper", "page.wrapper"]
