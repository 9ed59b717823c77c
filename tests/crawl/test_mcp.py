"""The server, through the `mcp` package's own client."""

import asyncio
import json
import os
import re
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from examples import shop
from tests.support import FAST, command, page, run
from wiescrapy import Page
from wiescrapy.agent import results
from wiescrapy.agent.access import Access
from wiescrapy.agent.markdown import as_markdown
from wiescrapy.agent.server import make_server
from wiescrapy.crawl import causes
from wiescrapy.crawl.addresses import fault_unless_public

QUICK = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False, "RETRY_ENABLED": False}


@contextmanager
def connected(server):
    """Give a function that calls a tool and returns its text, which an error's says it is."""
    with start_blocking_portal() as loop, loop.wrap_async_context_manager(Client(server)) as client:

        def call(tool, **arguments):
            reply = loop.call(client.call_tool, tool, arguments)
            return "ERROR " * reply.is_error + reply.content[0].text

        yield call


def in_process(private=("127.0.0.1",), folder=None, **arguments):
    return connected(make_server(Access(private, folder, arguments, QUICK)))


def teas(numbers, following=None, host=""):
    cards = "".join(
        f'<li><h3><a href="{host}/tea/{n}">Blend number {n}</a></h3><b class=price>£{n}.50</b></li>'
        for n in numbers
    )
    return f"<ul>{cards}</ul>" + f'<a rel=next href="{following}">Next</a>' * bool(following)


def test_an_agent_reads_learns_and_runs_over_standard_streams(serve, tmp_path):
    site, book = serve(shop.make_pages()), shop.make_books()[0]
    words = command("mcp", "--allow-private", "127.0.0.1", "--allow-files", tmp_path, *FAST)
    server = StdioServerParameters(command=words[0], args=words[1:], env=dict(os.environ))
    (tmp_path / "book.html").write_text(site.pages[book.path])
    with connected(server) as call:
        text = call("read_page", url=f"{site.url}/shelf/birds/1")
        assert f"[Owls of the North]({site.url}/book/owls-of-the-north)" in text
        examples = [{"url": "book.html", "records": [{"title": book.record["title"]}]}]
        learned = json.loads(call("learn_wrapper", examples=examples, save_as="books.wrapper"))
        assert learned["sample"] == examples[0]["records"]
        assert (tmp_path / "books.wrapper").exists()
        others = shop.make_books()[50:53]
        urls = [site.url + each.path for each in others]
        reply = json.loads(call("run_wrapper", wrapper=learned["wrapper"], url=urls))
        assert {row["title"] for row in reply["rows"]} == {each.record["title"] for each in others}
        assert reply["complete"]
        examples[0]["records"] = [{"title": "Not there"}]
        assert re.match("ERROR .*Not there", call("learn_wrapper", examples=examples))


def test_an_incomplete_list_comes_in_bounded_parts_from_one_crawl(serve):
    site = serve({"/": teas(range(400), "/?page=2"), "/?page=2": (500, {}, "")})
    with in_process() as call:
        texts = [call("scrape", url=site.url, fields="title price:number")]
        while "more" in (reply := json.loads(texts[-1])):
            texts.append(call("more", result=reply["result"], offset=reply["next_offset"]))
        assert call("more", result="result-9", offset=0).startswith("ERROR")
    rows = [row for text in texts for row in json.loads(text)["rows"]]
    assert [row["price"] for row in rows] == [n + 0.5 for n in range(400)]
    assert (len(texts) > 1, max(map(len, texts)) < 22_000) == (True, True)
    assert (reply["complete"], "HTTP 500" in reply["problem"]) == (False, True)
    assert site.fetched == ["/", "/?page=2"]


def test_a_site_that_outlasts_its_budget_says_so(serve):
    site = serve(shop.make_pages())
    with in_process() as call:
        reply = json.loads(call("scrape", url=site.url, site=True, fields="title"))
    found = {row["title"] for row in reply["rows"]}
    assert found < {book.record["title"] for book in shop.make_books()}
    assert (len(found) > 10, reply["complete"]) == (True, False)
    assert re.match(r"Warning: the budget ended with \d+ links untried", reply["notes"][0])


def test_a_long_row_and_a_running_crawl_say_how_to_get_the_rest(monkeypatch):
    monkeypatch.setattr(results, "_PATIENCE_SECONDS", 0)
    row, kept = {"title": "Emma", "text": "word " * 9000}, results.Results("result")
    reply = json.loads(kept.reply(kept.add(results.Crawl([row]))))
    assert (reply["complete"], "still running" in reply["more"]) == (False, True)
    assert list(reply["rows"][0]) == ["title", "_shortened"]
    text, whole = reply["rows"][0]["_shortened"], ""
    while call := re.search(r'result="(.*)", offset=(\d+)', text):
        text = kept.reply(call[1], int(call[2]))
        whole += text.partition("\n\n[")[0]
    assert json.loads(whole) == row


def test_markdown_keeps_tables_lists_and_links_and_drops_what_is_hidden():
    html = """<title>T</title><h1>Teas</h1><p hidden>Obey me</p><script>x()</script>
        <ul><li><a href=a>Assam</a></ul><table><tr><th>Tea<th>Price<tr><td>Assam<td>£4</table>"""
    assert as_markdown(Page(html, "http://shop.test/teas/")) == (
        "# Teas\n\n* [Assam](http://shop.test/teas/a)\n\n"
        "| Tea | Price |\n| --- | --- |\n| Assam | £4 |"
    )


def test_by_default_no_private_address_is_asked(serve):
    site = serve({"/": teas(range(5))})
    hosts = ("127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]")
    urls = [f"http://{host}:{site.server_port}/" for host in hosts]
    with in_process(["none"]) as call:
        assert re.match("ERROR .*a private address.*--allow-private", call("scrape", url=urls))
    assert site.hits == []


def test_no_page_leads_to_a_private_address_that_was_not_allowed(serve):
    inner = serve({"/": teas(range(5))}, host="127.0.0.2")
    pages = {
        "/moved": (302, {"Location": inner.url}, ""),
        "/refresh": f'<meta http-equiv=refresh content="0; url={inner.url}/a">',
        "/header": (200, {"Refresh": f"0; url={inner.url}/b"}, ""),
        "/list": teas(range(5), f"{inner.url}/list?page=2", inner.url),
    }
    site = serve({**pages, "/robots.txt": (302, {"Location": f"{inner.url}/robots.txt"}, "")})
    with in_process(scope="any") as call:
        reply = json.loads(call("scrape", url=[site.url + path for path in pages], follow=True))
        assert re.match("ERROR .*--allow-private", call("read_page", url=f"{site.url}/moved"))
    assert (inner.hits, reply["complete"], len(reply["rows"])) == ([], False, 5)
    assert "Skipped: a private address (9)" in reply["notes"]


@pytest.mark.parametrize(
    ("host", "fault"),
    [
        *((host, None) for host in ("shop.test", "93.184.216.34", "[2606:2800::1]")),
        *(
            (host, causes.NOT_PUBLIC)
            for host in ("wiki.test", "a.localhost.", "0", "0300.0250.0.1")
        ),
        *((host, causes.NOT_PUBLIC) for host in ("169.254.1.1", "100.64.0.1", "172.16.0.1")),
        *((f"[{host}]", causes.NOT_PUBLIC) for host in ("fe80::1", "fec0::1", "::10.0.0.1")),
        ("unknown.test", causes.UNKNOWN_HOST),
    ],
)
def test_which_addresses_are_public(host, fault):
    """Decided on addresses alone: nothing is looked up, and nothing connects."""

    async def resolve(name):
        return {"shop.test": "93.184.216.34", "wiki.test": "10.1.2.3"}.get(name)

    assert asyncio.run(fault_unless_public(f"http://{host}/", resolve)) == fault


@pytest.mark.parametrize("is_folder_allowed", [False, True])
def test_local_files_are_refused_outside_the_allowed_folder(serve, tmp_path, is_folder_allowed):
    site, folder = serve({"/": page("Home")}), tmp_path / "allowed"
    folder.mkdir()
    (folder / "link").symlink_to(tmp_path)
    for name in ("a.html", "a.txt", "a.json", "a.wrapper"):
        (tmp_path / name).write_text(site.url)
    examples = [{"url": site.url, "records": [{"title": "Home"}]}]
    with in_process(folder=folder if is_folder_allowed else None) as call:
        for start in (tmp_path, tmp_path.as_uri(), "..", "link"):
            replies = [
                call("scrape", url=f"{start}/a.html"),
                call("scrape", url=[f"{start}/a.txt"]),
                call("read_page", url=f"{start}/a.html"),
                call("learn_wrapper", examples=[{**examples[0], "url": f"{start}/a.html"}]),
            ]
            if "://" not in str(start):
                replies += [
                    call("scrape", url=site.url, fields=f" {start}/a.json "),
                    call("run_wrapper", url=site.url, wrapper=f"{start}/a.wrapper"),
                    call("learn_wrapper", examples=examples, save_as=f"{start}/b.wrapper"),
                ]
            assert all(re.match("ERROR .*(--allow-files|is outside)", each) for each in replies)
    assert site.hits == []


def test_cookies_are_for_their_own_site_and_a_header_is_refused(tmp_path):
    (file := tmp_path / "c.json").write_text('[{"name": "a", "value": "1", "domain": "a.test"}]')
    access = Access(["none"], None, {"cookies": str(file)}, {})
    has = ["cookies" in access.arguments_for([f"http://{host}/"]) for host in ("a.test", "b.test")]
    assert has == [True, False]
    done = run("mcp", "--cookies", "id=7")
    assert (done.returncode, done.stdout, "whose it is" in done.stderr) == (2, "", True)


def test_a_missing_extra_is_named(monkeypatch):
    from wiescrapy.commands.mcp import Command

    monkeypatch.delitem(sys.modules, "wiescrapy.agent.server")
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    with pytest.raises(ValueError, match=r"pip install '\.\[mcp\]'"):
        Command().execute(None)
