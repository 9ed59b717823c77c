import json
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from examples import shop
from tests.support import read_lines, run
from tests.ui.labeller import Labeller, serving
from wiescrapy import Wrapper

PAGES, BOOKS = shop.make_pages(), shop.make_books()


def save(folder, *paths):
    (folder / "pages").mkdir()
    for number, path in enumerate(paths):
        (folder / "pages" / f"{number}.html").write_text(PAGES[path], encoding="utf-8")


def test_one_record_by_mouse_gives_guesses_examples_and_a_wrapper(tab, tmp_path):
    save(tmp_path, "/shelf/birds/1", "/shelf/sailing/1", "/")
    birds = [book for book in BOOKS if book.shelf == "birds"]
    expected = [
        [book.record["title"], f"file://{book.path}", book.record["price"]] for book in birds
    ]
    written = [[title, link.removeprefix("file://"), price] for title, link, price in expected]
    with serving(tmp_path, "pages", "-o", "shelf.wrapper") as url:
        user = Labeller(tab, url)
        user.start_from_nothing()
        user.label("h2 a", "title")
        user.label("h2 a", "link", kind="link")
        user.label(".price", "price")
        assert user.rows("labelled") + user.rows("guess") == expected[:10]
        assert len(user.rows("next")) == 10
        expect(tab.locator(".mark span")).to_have_text(["title", "link", "price"])

        user.press("Accept", tab.locator("tr.guess").last)
        assert user.rows("labelled") == [expected[0], expected[9]]
        user.press("Undo")
        user.label(user.frame.locator("h2 a").nth(4), "title", clash="new")
        assert len(read_lines(tmp_path / "examples.jsonl")[0]["records"]) == 2
        user.press("Undo")

        user.press("Least sure page")
        expect(user.frame.locator("h1")).to_have_text("Welcome")
        with user.changing():
            tab.get_by_label("No records here").check()
    card = "/html/body/main/ul/li[1]"
    places = {"title": f"{card}/h2/a", "link": f"{card}/h2/a/@href", "price": f"{card}/p[2]"}
    assert read_lines(tmp_path / "examples.jsonl") == [
        {
            "page": "pages/0.html",
            "records": [dict(zip(places, written[0], strict=True), _places=places)],
        },
        {"page": "pages/2.html", "records": []},
    ]
    found = Wrapper.load(tmp_path / "shelf.wrapper").extract(PAGES["/shelf/birds/2"])
    assert [list(record.values()) for record in found] == written[10:20]


def test_a_live_page_takes_selections_lists_and_corrections(tab, serve, tmp_path):
    site, (first, second) = serve(dict(PAGES)), (BOOKS[0], BOOKS[31])
    with serving(tmp_path, site.url + first.path) as url:
        user = Labeller(tab, url)
        user.start_from_nothing()
        user.label("h2", "title")
        user.label("h1", "title", clash="replace")
        user.select(user.frame.locator(".price"), first.record["price"][1:])
        user.name("price")
        user.label(".formats li", "formats", many=True)
        tab.once("dialog", lambda dialog: dialog.accept("pounds"))
        user.press("price", tab.locator("thead"))
        with user.changing():
            tab.get_by_label("Add a page by URL").fill(site.url + second.path)
            tab.keyboard.press("Enter")
        record = second.record
        assert user.rows("guess") == [[record["title"], record["price"][1:], *record["formats"]]]
    (line,) = read_lines(tmp_path / "examples.jsonl")
    assert line["url"] == site.url + first.path
    assert list(line["records"][0]) == ["title", "pounds", "formats", "_places"]
    site.pages.clear()  # the examples need the site no more
    assert run("learn", "examples.jsonl", "-o", "again.wrapper", cwd=tmp_path).returncode == 0


def test_an_examples_file_reopens_and_its_first_form_is_kept(tab, tmp_path):
    save(tmp_path, "/shelf/cooking/1")
    line = {"page": "pages/0.html", "records": [{"title": BOOKS[0].record["title"]}], "by": "me"}
    (tmp_path / "mine.jsonl").write_text(json.dumps(line))
    with serving(tmp_path, "mine.jsonl", "pages") as url:
        user = Labeller(tab, url)
        assert (len(user.rows("labelled")), len(user.rows("guess"))) == (1, 9)
        user.press("Reject", tab.locator("tr.guess").last)
    (rejected,) = read_lines(tmp_path / "mine.jsonl")[0]["reject"]
    assert rejected == {
        "title": BOOKS[9].record["title"],
        "_places": {"title": "/html/body/main/ul/li[10]/h2/a"},
    }
    assert read_lines(tmp_path / "mine.jsonl.~1~") == [line]


def test_a_saved_page_runs_nothing_and_loads_nothing_unless_asked(tab, serve, tmp_path):
    web = serve({}, host="127.0.0.2")
    (tmp_path / "own.css").write_text("h1 { color: rgb(1, 2, 3) }")
    (tmp_path / "page.html").write_text(
        f"""<base href="{web.url}/"><meta http-equiv="refresh" content="0;url={web.url}/moved">
        <link rel="stylesheet" href="own.css"><link rel="prefetch" href="{web.url}/ahead">
        <script src="{web.url}/code.js"></script><script>document.title = "ran"</script>
        <h1 onclick="document.title = 'ran'">&lt;img src=x onerror="document.title='ran'"&gt;</h1>
        <a href="{web.url}/linked">away</a><img src="{web.url}/cover.png" onerror="alert(1)">
        <iframe src="{web.url}/frame"></iframe><video src="{web.url}/film" autoplay></video>"""
    )
    with serving(tmp_path, "page.html") as url:
        user = Labeller(tab, url)
        expect(user.frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        user.start_from_nothing()
        user.label("a", "<b>link</b>")
        user.label("h1", "title")
        assert user.rows("labelled") == [["away", """<img src=x onerror="document.title='ran'">"""]]
        assert (tab.title(), tab.frames[1].title(), web.hits) == ("wiescrapy label", "", [])
        with tab.expect_response("**/cover.png"):
            tab.get_by_label("Load from the web").check()
        assert set(web.fetched) <= {"/cover.png", "/own.css"}
        assert not any("Referer" in hit.headers for hit in web.hits)


def test_a_rendered_page_behind_a_login_gets_its_styles_from_another_host(tab, serve, tmp_path):
    styles = 200, {"Content-Type": "text/css"}, "h1 { color: rgb(4, 5, 6) }"
    web, shelf = serve({"/shop.css": styles}, host="127.0.0.2"), PAGES["/shelf/birds/1"]
    content = json.dumps(shelf[shelf.index("<main>") : shelf.index("<a rel=")])
    app = f"""<link rel=stylesheet href="{web.url}/shop.css"><noscript><h1>Off</h1></noscript>
        <body><script>document.body.insertAdjacentHTML("beforeend", {content})</script>"""
    site = serve({"/": lambda asked: app if asked.headers["Cookie"] == "id=sesame" else None})
    with serving(tmp_path, f"{site.url}/", "--render", "--cookies", "id=sesame") as url:
        user = Labeller(tab, url)
        expect(user.frame.locator("h1")).to_have_css("color", "rgb(4, 5, 6)")
        assert (len(user.rows("found")), web.fetched) == (10, ["/shop.css"])
        assert "Cookie" not in web.hits[0].headers
        tab.get_by_label("Load from the web").uncheck()
        expect(user.frame.locator("h1")).not_to_have_css("color", "rgb(4, 5, 6)")
        user.press("Accept all")
        tab.get_by_role("button", name="Copy command").click()
        expect(tab.locator("#status")).to_contain_text("-a render=always -a 'cookies=…' -O")
    assert not any(b"sesame" in file.read_bytes() for file in tmp_path.rglob("*.*"))


def test_only_the_token_the_own_origin_and_the_own_host_are_served(tmp_path):
    save(tmp_path, "/")
    (tmp_path / "secret.css").write_text("outside the page's folder")

    def ask(url, data=None, **headers):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return opener.open(urllib.request.Request(url, data, headers))
        except urllib.error.HTTPError as refusal:
            return refusal

    with serving(tmp_path, "pages") as url:
        origin = url.rsplit("/", 2)[0]
        frames = origin + json.load(ask(f"{url}state", b"{}", Origin=origin))["frames"]
        assert [ask(url).status, ask(f"{frames}0/").status] == [200, 200]
        refusals = [
            ask(f"{origin}/"),
            ask(f"{origin}/wrong/state", b"{}"),
            ask(f"{frames}state", b"{}"),
            ask(f"{url}state", b"{}", Origin="http://elsewhere.test"),
            ask(url, Host="elsewhere.test"),
        ]
        assert {refusal.status for refusal in refusals} == {403}
        for name in ("..%2Fsecret.css", "0.html"):
            assert ask(f"{frames}0/files/{name}").status == 404


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "nothing to label"),
        (["nowhere"], "does not exist"),
        (["pages", "-o", "examples.jsonl"], "would replace"),
        (["pages", "--port", "99999"], "cannot listen"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, words, message):
    save(tmp_path, "/")
    done = run("label", "--no-open", *words, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), message in done.stderr) == (2, 1, True)
