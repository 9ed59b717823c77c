import json

from lxml import html
from playwright.sync_api import expect

from examples import shop
from tests.places import hotel_site
from tests.postgres import PASSWORD
from tests.support import crawl, page, run

MARKUP = "<script>document.title='ran'</script><img src=x>"


def sections(path):
    root = html.fromstring(path.read_bytes())
    return {
        s.findtext("h2"): " ".join(" ".join(s.itertext()).split()) for s in root.iter("section")
    }


def test_the_report_tells_what_the_crawl_did(serve, tmp_path, book_wrapper):
    site, report, state = serve(shop.make_pages()), tmp_path / "run.html", tmp_path / "s"
    del site.pages["/book/owls-of-the-north"]
    crawl(start=site.url, topic="bird species", wrapper=book_wrapper, state=state, report=report)
    found = sections(report)
    assert "pages fetched" in found["Harvest rate"]
    assert "price 100% 23" in found["Fields filled"]
    assert "£" in found["Sample records"]
    assert f"on {site.url}/shelf/birds/" in found["Best pages"]
    assert "bird" in found["Terms that the crawl learned"]
    assert " 119 23 23" in found["Templates"]
    assert f"HTTP 404 1 {site.url}/book/owls-of-the-north" in found["Failures"]
    assert run("report", state, "-o", tmp_path / "again.html").returncode == 0
    assert (tmp_path / "again.html").read_text() == report.read_text()


def test_the_report_of_a_tagger_has_the_votes_corrections(serve, tmp_path):
    crawl(start=serve(hotel_site(12)[0]).url, tagger="places-zh", report=tmp_path / "run.html")
    found = sections(tmp_path / "run.html")
    assert "Records by source" in found["What the vote corrected"]
    assert "南京" in found["Sample records"]
    assert "relevance" not in found["Best pages"]  # there is no topic
    assert "relevant" not in found["Templates"]


def test_crawled_text_stays_text_and_nothing_is_loaded(serve, tmp_path, tab):
    escaped = MARKUP.replace("<", "&lt;")
    site = serve({"/": page(escaped, '/"><b>', text=escaped)})
    crawl(start=site.url, report=tmp_path / "run.html")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto((tmp_path / "run.html").as_uri())
    assert MARKUP in tab.inner_text("main")
    assert (tab.locator("script, img").count(), len(requests)) == (0, 1)


def test_a_stopped_run_says_so_and_reads_well_on_a_phone(serve, tmp_path, tab):
    site, report = serve(shop.make_pages()), tmp_path / "run.html"
    words = ("scrape", f"{site.url}/shelf/birds/1", "--follow", "-a", f"report={report}")
    run(*words, "-s", "CLOSESPIDER_PAGECOUNT=4", "-s", "DOWNLOAD_DELAY=0", cwd=tmp_path)
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto(report.as_uri())
    assert "· stopped" in tab.inner_text("header")
    assert tab.locator(".chart text").first.bounding_box()["height"] > 10
    assert tab.evaluate("document.documentElement.scrollWidth") == 390


def test_shares_are_not_rounded_to_all_and_a_run_with_no_topic_has_no_harvest(serve, tmp_path):
    rows = [{"id": number, **({"name": f"n{number}"} if number else {})} for number in range(300)]
    rows[5]["note"] = "rare"
    reply = 200, {"Content-Type": "application/json"}, json.dumps(rows)
    site, report = serve({"/a": reply, "/b": page("Empty")}), tmp_path / "run.html"
    job = {"extract": "list", "state": tmp_path / "s", "changes": "true", "report": report}
    crawl(start=f"{site.url}/a {site.url}/b", **job)
    assert "id 100% 300 name 99.7% 299 note 0.3% 1" in sections(report)["Fields filled"]
    crawl(start=f"{site.url}/a {site.url}/b", **job)  # nothing has changed
    assert "harvest" not in html.parse(report).find("body").text_content().lower()
    assert "The share ends at 50%" in report.read_text()


def test_a_report_from_postgresql_fits_a_phone_and_names_the_links_to_failed_pages(
    serve, tmp_path, tab, postgres
):
    word, state = "Donaudampfschifffahrtsgesellschaft" * 2, postgres.new_database()
    table = "".join(f"<tr><td>Boat {n}</td><td>{word}{n}</td></tr>" for n in range(5))
    boats = f"<table><tr><th>Boat</th><th>{word}</th></tr>{table}</table>"
    pages = {f"/{word}": page(word, "/boats"), "/boats": page(word, "/gone", text=word) + boats}
    site = serve(pages)
    crawl(start=f"{site.url}/{word}", topic="boat", threshold=0, extract="list", state=state)
    assert run("report", state, "-o", tmp_path / "run.html").returncode == 0
    assert PASSWORD not in (tmp_path / "run.html").read_text()
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto((tmp_path / "run.html").as_uri())
    tab.get_by_text("HTTP 404").click()
    expect(tab.locator("details p")).to_have_text(f"{site.url}/gone linked from {site.url}/boats")
    expect(tab.locator(".samples")).to_contain_text("Boat 4")
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.className)"
    assert tab.locator("html, section, .scroll").evaluate_all(too_wide) == []
