import os
import subprocess
import sys

import pytest

from tests.support import FAST, page, read_lines

SPIDER = """
import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Shout:
    def process_item(self, item):
        return {**item, "piped": True}

class Theirs(CrawlSpider):
    name = "theirs"
    allowed_domains = ["127.0.0.1"]
    custom_settings = {"ADDONS": {"wiescrapy.addon.Addon": 100}, "ITEM_PIPELINES": {Shout: 1}}
    rules = [Rule(LinkExtractor(), "item", {"kind": ("a", 1)}, follow=True, errback="lost")]

    async def start(self):
        yield scrapy.Request(self.site, dont_filter=True)
        yield scrapy.FormRequest(
            self.site + "/search", self.item, formdata={"q": "é"}, cb_kwargs={"kind": (b"post",)}
        )
        if hasattr(self, "closure"):
            yield scrapy.Request(self.site + "/closure", lambda response: {"closure": True})

    def item(self, response, kind):
        yield {"own": response.css("title::text").get(), "kind": repr(kind)}

    def lost(self, failure):
        yield {"lost": failure.request.url.rpartition("/")[2]}
        yield scrapy.Request(self.site + "/spare", self.item, cb_kwargs={"kind": None})
"""


@pytest.fixture
def theirs(serve, tmp_path, feed):
    elsewhere = serve({}, host="127.0.0.2")
    site = serve(
        {
            "/": page("Home", "/cars", "/owls", "/missing", "/away"),
            "/cars": page("Cars", text="Engines and wheels."),
            "/owls": page("Owls", "/cars", text="Owls are birds. Owls hunt at night."),
            "/away": (302, {"Location": elsewhere.url}, ""),
            "/search": lambda request: page(request.body.decode()),
            "/spare": page("Spare"),
            "/closure": page("Closure"),
        }
    )
    (tmp_path / "theirs.py").write_text(SPIDER)

    def run(*words):
        command = [sys.executable, "-m", "scrapy", "runspider", "theirs.py", "-L", "WARNING", *FAST]
        command += ["-a", f"site={site.url}", "-O", str(feed), *words]
        environment = {k: v for k, v in os.environ.items() if k != "SCRAPY_SETTINGS_MODULE"}
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=environment, timeout=99
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    run.site = site
    return run


OWN = [
    {"kind": "('a', 1)", "own": "Cars", "piped": True},
    {"kind": "('a', 1)", "own": "Owls", "piped": True},
    {"kind": "(b'post',)", "own": "q=%C3%A9", "piped": True},
    {"kind": "None", "own": "Spare", "piped": True},
    {"lost": "missing", "piped": True},
]


def own_items(feed):
    items = (dict(sorted(item.items())) for item in read_lines(feed) if "_url" not in item)
    return sorted(items, key=str)


def test_their_items_pass_untouched_beside_our_pages(theirs, feed):
    assert theirs("-s", "WIE_TOPIC=owls", "-a", "closure=1").returncode == 0
    assert own_items(feed) == [{"closure": True, "piped": True}, *OWN]
    ours = {item["title"]: item["piped"] for item in read_lines(feed) if "_url" in item}
    assert ours["Owls"]
    assert "Cars" not in ours


def test_their_requests_go_by_relevance(theirs):
    theirs("-s", "WIE_TOPIC=owls", "-s", "WIE_BUDGET=3", "-s", "CONCURRENT_REQUESTS=1")
    assert theirs.site.fetched == ["/", "/search", "/owls"]


def test_their_requests_and_items_survive_in_a_state(theirs, feed):
    for budget in (3, 99):
        assert theirs("-s", "JOBDIR=job", "-s", f"WIE_BUDGET={budget}").returncode == 0
    assert own_items(feed) == OWN
    assert len(read_lines(feed)) == len(OWN)
    assert len(theirs.site.fetched) == len(set(theirs.site.fetched))


def test_a_request_that_cannot_be_stored_is_refused_with_a_state(theirs):
    done = theirs("-s", "WIE_STATE=job", "-a", "closure=1")
    assert done.returncode
    assert "cannot be kept in the state" in done.stderr


def test_what_their_callback_parsed_is_not_called_skipped(theirs):
    theirs.site.pages["/cars"] = (200, {"Content-Type": "text/plain"}, "<title>Cars</title>")
    assert "not HTML" not in theirs().stderr


def test_a_bad_setting_gives_one_line(theirs):
    done = theirs("-s", "WIE_BUDGET=lots")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)


SLOW_STORE = """
import time
from wiescrapy.store.fleet import Fleet
from wiescrapy.store.frontier import Frontier
from wiescrapy.store.sqlite import Sqlite

def slowed(method):
    return lambda *arguments: (time.sleep(0.3), method(*arguments))[1]

Sqlite.shared, Fleet.beat, Frontier.add = True, slowed(Fleet.beat), slowed(Frontier.add)
"""


def test_start_requests_are_waited_for_however_slow_the_store(theirs, feed, tmp_path):
    (tmp_path / "theirs.py").write_text(SLOW_STORE + SPIDER)
    theirs()
    assert own_items(feed) == OWN
