from examples import shop
from tests.support import wait_for
from tests.ui.firefox import firefox
from tests.ui.labeller import serving
from wiescrapy import Wrapper

ENTER = "\ue007"


def test_the_guess_and_a_click_give_a_wrapper_in_firefox(tmp_path):
    pages, path = shop.make_pages(), tmp_path / "shelf.wrapper"
    (tmp_path / "shelf.html").write_text(pages["/shelf/birds/1"], encoding="utf-8")
    with (
        serving(tmp_path, "shelf.html", "-o", path) as url,
        firefox(tmp_path / "profile") as browser,
    ):
        browser.ask("Navigate", url=url)
        browser.find("tr.found")
        browser.click("#accept-all")
        wait_for(path.exists)
        browser.ask("SwitchToFrame", element=browser.find("#frame[data-ready]"))
        browser.click("h1")
        browser.ask("SwitchToParentFrame")
        browser.type("#picker:not([hidden]) #name", f"shelf{ENTER}")
        browser.find('[title="Remove the field shelf"]')
    first = next(book for book in shop.make_books() if book.shelf == "sailing").record
    found = Wrapper.load(path).extract(pages["/shelf/sailing/1"])
    assert (found[0]["title"], found[0]["price"]) == (first["title"], float(first["price"][1:]))
    assert {row["shelf"] for row in found} == {"Sailing"}
