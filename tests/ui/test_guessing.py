"""Labelling that starts from found records. The server runs in this process."""

import csv
import json
import threading
from contextlib import ExitStack, chdir

import pytest
from playwright.sync_api import expect

from examples import shop
from tests.support import read_lines
from tests.ui.labeller import Labeller
from wiescrapy import Page, Wrapper
from wiescrapy.commands.label import _examples_of
from wiescrapy.errors import InputError
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.server import LabelServer
from wiescrapy.wrapper.examples import tidy_records

SITE, SHELF = "http://shop.test", "/shelf/birds/1"
PAGES = shop.make_pages()
BIRDS = [book for book in shop.make_books() if book.shelf == "birds"]


class Shop:
    """Fetches the example shop without a crawl. `/slow` answers only when cancelled."""

    def __init__(self):
        self._cancelled = threading.Event()

    def __call__(self, urls, skip_failed=False):
        if f"{SITE}/slow" in urls and self._cancelled.wait(30):
            raise InputError("killed")
        return {url: Page(PAGES[url.removeprefix(SITE)], url) for url in urls}

    def cancel(self):
        self._cancelled.set()


@pytest.fixture
def start(tab, tmp_path):
    with ExitStack() as stack:

        def started(*sources, **types):
            labelling = Labelling(tmp_path / "e.jsonl", tmp_path / "b.wrapper", types, Shop)
            labelling.reopen(tmp_path / "e.jsonl")
            labelling.add(sources or [SITE + SHELF])
            server = stack.enter_context(LabelServer(labelling))
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(server.shutdown)
            return Labeller(tab, server.url)

        yield started


def labels(tmp_path):
    return tidy_records(read_lines(tmp_path / "e.jsonl")[0]["records"], "")


def by_hand(user, **fields):
    user.start_from_nothing()
    for field, selector in fields.items():
        user.label(selector, field)


def test_from_the_guess_to_joined_rows_and_the_command(start, tab, tmp_path):
    user = start()
    expect(tab.locator(".mark span").first).to_have_text("title")
    expect(tab.get_by_label("Type of price")).to_have_value("price")
    user.keep_columns({"title": "title", "price": "cost", "link": "link"})
    with user.changing():
        tab.get_by_role("button", name="Accept all").dblclick()
    with user.changing():
        tab.get_by_label("Type of cost").select_option("text")
    assert Wrapper.load(tmp_path / "b.wrapper").extract(PAGES[SHELF], SITE) == [
        {"title": b.record["title"], "cost": b.record["price"], "link": SITE + b.path}
        for b in BIRDS[:10]
    ]
    user.press("Undo")
    user.press("Undo")
    assert user.columns() == ["title", "price", "link"]
    user.press("Redo")
    assert user.columns() == ["title", "cost", "link"]

    user.press("Try next pages")
    expect(tab.locator("#status")).to_contain_text("gave 10 and 4 records")
    user.press("↗", tab.locator("tr.found"))
    user.keep_columns({"title": "title"})
    user.label(".formats li", "formats", many=True)
    first = BIRDS[0].record
    joined = [first["title"], f"{float(first['price'][1:]):g}", SITE + BIRDS[0].path]
    assert user.rows("whole")[0] == [*joined, *first["formats"]]
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download rows").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert (len(rows), json.loads(rows[0]["formats"])) == (24, first["formats"])
    expect(tab.locator("#status")).to_contain_text("24 rows from 3 pages. 21 are not joined")
    tab.get_by_role("button", name="Copy command").click()
    expect(tab.locator("#status")).to_have_text(
        f"wiescrapy scrape {SITE}{SHELF} -a wrapper={tmp_path}/b.wrappers -a follow=link -O b.csv"
    )
    assert {file.name for file in (tmp_path / "b.wrappers").iterdir()} == {
        "list.wrapper",
        "page.wrapper",
    }


def test_the_keyboard_alone_adds_a_label_to_the_guess_and_undoes_it(start, tab):
    user, keys = start(), tab.keyboard
    guessed = user.rows("found")

    def pick(words, *arrows):
        keys.press("Control+a" if tab.locator("#find:focus").count() else "/")
        keys.type(words)
        for key in (*arrows, "Enter"):
            keys.press(key)
        expect(tab.locator("#name")).to_be_focused()

    pick("birds", "ArrowDown")  # the heading, after the menu's link
    keys.type("shelf")
    with user.changing():
        keys.press("Enter")
    assert user.rows("found") == [[*row, "Birds"] for row in guessed]

    pick("north")
    keys.press("ArrowDown")  # only the words that were typed
    keys.type("region")
    with user.changing():
        keys.press("Enter")
    assert [row[-1] for row in user.rows("found")] == ["North"] * 6 + ["Coast"] * 4

    pick("wrens")
    with user.changing():
        keys.press("Control+z")
    expect(tab.locator("#picker")).to_be_hidden()
    assert user.columns()[-1] == "shelf"
    with user.changing():
        keys.press("Control+Shift+z")
    assert user.columns()[-2:] == ["shelf", "region"]


def test_a_banner_is_put_away_and_a_loss_of_rows_is_marked(start, tab, tmp_path):
    cover = """<style>body { overflow: hidden }</style>
        <div id=veil style="position: fixed; inset: 0"><p>We use cookies <button>Agree</button>"""
    for name in "12":
        (tmp_path / f"{name}.html").write_text(PAGES[f"/shelf/birds/{name}"] + cover, "utf-8")
    user = start(str(tmp_path))
    user.frame.get_by_text("Agree").click()
    tab.get_by_role("button", name="Hide this").click()
    expect(user.frame.locator("body")).to_have_css("overflow-y", "visible")
    by_hand(user, title="h2 a")
    tab.get_by_label("Hide banners").uncheck()
    expect(user.frame.locator("#veil")).to_be_visible()
    tab.get_by_label("Hide banners").check()
    user.press("Next page")
    expect(user.frame.locator("#veil")).to_be_hidden()
    user.press("Previous page")

    with user.changing():
        tab.get_by_label("No other records here").check()
    expect(tab.get_by_role("alert")).to_contain_text("took the rows on 2 pages from 20 down to")
    user.frame.locator(".price").first.click()
    expect(tab.locator("#picker")).to_be_visible()
    user.press("Undo")
    expect(tab.locator("#picker")).to_be_hidden()
    expect(tab.get_by_role("alert")).to_be_empty()
    assert len(user.rows("guess")) == 9


def test_clicks_go_to_the_record_that_they_are_in(start, tab, tmp_path):
    user = start()
    by_hand(user, title="h2 a")
    for _ in range(2):
        user.press("Accept", tab.locator("tr.guess"))
    user.label(".price", "price")
    assert [record.get("price") for record in labels(tmp_path)] == [
        BIRDS[0].record["price"],
        None,
        None,
    ]

    user.select(user.frame.locator("h2 a").first, word := BIRDS[0].record["title"].split()[0])
    expect(tab.locator("#choices label").first).to_have_text(f"selection{word}")
    tab.keyboard.press("Escape")
    user.frame.locator("h2 a").nth(1).click()
    expect(tab.locator("#choices label").first).to_have_text(f"text{BIRDS[1].record['title']}")
    tab.locator("#known").get_by_text("title").click()
    expect(tab.get_by_role("button", name="Replace it")).to_be_focused()
    tab.keyboard.press("Escape")

    with user.changing():
        tab.get_by_role("button", name="Remove", exact=True).first.dblclick()
    assert len(labels(tmp_path)) == 2
    tab.set_viewport_size({"width": 390, "height": 800})
    for name in ("Undo", "Remove"):
        expect(tab.get_by_role("button", name=name, exact=True).first).to_be_in_viewport(ratio=1)


def test_a_restart_keeps_rejections_and_styles_and_the_wrapper_follows(start, tab, tmp_path):
    user = start()
    by_hand(user, title="h2 a", price=".price")
    user.press("Reject", tab.locator("tr.guess").last)
    user = start(price="number")
    assert list(Wrapper.load(tmp_path / "b.wrapper").types) == ["price"]
    expect(tab.get_by_label("Load from the web")).to_be_checked()
    assert user.rows("rejected") == [[BIRDS[9].record["title"], BIRDS[9].record["price"]]]

    tab.get_by_label("Add a page by URL").fill(f"{SITE}/slow")
    tab.keyboard.press("Enter")
    user.press("Take back")  # while the fetch goes on
    tab.get_by_role("button", name="Cancel the fetch").click()
    expect(tab.locator("#status")).to_have_text("The fetch was cancelled.")
    assert "reject" not in read_lines(tmp_path / "e.jsonl")[0]
    user.press("Remove")
    assert not (tmp_path / "b.wrapper").exists()


def test_one_entry_gives_its_list_and_embedded_values_can_be_picked(start, tab, tmp_path):
    page = """<script type=application/ld+json>{{"@type": "Cafe", "telephone": "{0}"}}</script>
        <h1>{1}</h1><p class=style>{2}</p>"""
    (tmp_path / "a.html").write_text(
        page.format("555 0101", "Fern", "Contemporary, Seasonal Cuisine")
    )
    (tmp_path / "b.html").write_text(page.format("555 0102", "Moss", "Grill, Tapas, Vegan"))
    user = start(str(tmp_path / "a.html"), str(tmp_path / "b.html"))
    user.start_from_nothing()
    user.select(user.frame.locator(".style"), "Contemporary")
    user.name("cuisine", many=True)
    tab.get_by_role("button", name="Embedded data").click()
    tab.keyboard.type("tele 555")
    expect(tab.locator("#choices label")).to_have_text(["json-ld.telephone555 0101"])
    user.name("phone", kind="json-ld.telephone")
    assert labels(tmp_path) == [
        {"cuisine": ["Contemporary", "Seasonal Cuisine"], "phone": "555 0101"}
    ]
    assert user.rows("next")[0][:3] == ["Grill", "Tapas", "Vegan"]
    user.press("Least sure page")
    expect(tab.locator("td.doubtful")).to_be_in_viewport()


def test_a_second_wrapper_in_a_folder_gets_labels_of_its_own(tmp_path):
    (tmp_path / "examples.jsonl").write_text('{"page": "a/1.html", "records": []}')
    with chdir(tmp_path):
        assert _examples_of("a.wrapper", ["a"]) is None  # killed before it had a wrapper
        (tmp_path / "a.wrapper").touch()
        assert _examples_of("a.wrapper", ["c"]) is None
        assert _examples_of("b.wrapper", ["b"]) == "b.examples.jsonl"
