import gzip
import os
import subprocess
import sys
from html import escape
from urllib.parse import quote

import pytest
from scrapy.robotstxt import ProtegoRobotParser
from scrapy.settings import Settings

from tests.support import command, crawl, page, run, summary_of, titles, tree
from wiescrapy import addon
from wiescrapy.crawl.content import Download
from wiescrapy.crawl.robots import product_token, rules_for
from wiescrapy.crawl.sitemaps import read_sitemap
from wiescrapy.middlewares import robots


def urlset(site, *paths, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{site.url}{path}</loc></{entry}>" for path in paths)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


@pytest.mark.parametrize("answer", [(503, {"Retry-After": "0"}, ""), lambda request: None])
def test_a_site_whose_robots_file_cannot_be_read_is_closed(serve, feed, answer):
    site = serve({"/": page("Home"), "/robots.txt": answer})
    assert "robots.txt cannot be read" in crawl(start=site.url, feed=feed, status=1)
    assert (site.fetched, len(site.hits)) == ([], 3)


def test_the_robots_file_is_tried_again_when_the_site_says(serve, feed):
    answers = iter([(503, {"Retry-After": "2"}, ""), "User-agent: *\nDisallow: /2"])
    site = serve({**tree(4), "/robots.txt": lambda _: next(answers)})
    crawl(start=f"{site.url}/0", feed=feed)
    assert sorted(site.fetched) == ["/0", "/1", "/3"]
    assert site.hits[1].time - site.hits[0].time >= 2


def test_the_robots_file_is_read_again_once_it_is_stale(serve, feed, tmp_path):
    answers = iter(["", "", (500, {"Retry-After": "0"}, ""), "User-agent: *\nDisallow: /"])
    site = serve(
        {**tree(9, fan_out=1), "/robots.txt": lambda _: next(answers, "User-agent: *\nDisallow: /")}
    )
    code = f"import {robots.__name__} as r, wiescrapy.__main__ as m; r.FRESH_SECONDS = 0; m.main()"
    words = ["crawl", "focused", "-a", f"start={site.url}/0", "-s", "DOWNLOAD_DELAY=0", "-O", feed]
    subprocess.run([sys.executable, "-c", code, *words, "-s", "AUTOTHROTTLE_ENABLED=0"], check=True)
    assert (site.fetched, robots.FRESH_SECONDS) == (["/0", "/1"], 86_400)


@pytest.mark.parametrize(
    ("name", "fetched"),
    [("crawler", "/2"), ("wie", "/2"), ("Scrapy", "/2"), ("WieScrapy/0.1", "/1")],
)
def test_only_a_group_that_names_us_overrides_the_one_for_all(serve, feed, name, fetched):
    rules = f"\ufeffUser-agent: *\rDisallow: /1\r\rUser-agent: {name}\rDisallow: /2"
    site = serve({**tree(3), "/robots.txt": rules})
    crawl(start=f"{site.url}/0", feed=feed)
    assert site.fetched == ["/0", fetched]


def test_a_users_own_agent_has_its_own_token():
    agents = ["OwlBot/2 (+https://owls.test)", "Mozilla/5.0 (compatible; OwlBot/2)"]
    assert [product_token(Settings({"USER_AGENT": agent})) for agent in agents] == ["OwlBot"] * 2


@pytest.mark.parametrize(
    ("tags", "forbids"),
    [
        (["googlebot: noindex, nofollow"], False),
        (["WieScrapy: nofollow"], True),
        (["googlebot: noindex", "none"], True),
        (["max-snippet: 20, nofollow"], True),
        (["unavailable_after: Friday, 25 Jun 2030 15:00:00 GMT, nofollow"], True),
    ],
)
def test_a_robots_header_counts_if_it_names_us_or_nobody(tags, forbids):
    assert Download("", b"", robots_tags=tuple(tags)).forbids_following("wiescrapy") == forbids


@pytest.mark.parametrize(
    "body",
    [
        "\n<!--generator='jetpack'-->\n<?xml version='1.0'?><?xml-stylesheet href='a'?>"
        "<urlset><url><loc> http://a.test/?a=1&b=2 </loc></url></urlset>",
        "<rss><channel><link>http://a.test/</link><item><link>/?a=1&amp;b=2</link></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="/edit"/>'
        '<link href="/?a=1&amp;b=2"/></entry></feed>',
        "<urlset><url><loc><![CDATA[http://a.test/?a=1&b=2]]></loc></url></urlset>",
        "http://a.test/?a=1&b=2\r\n",
    ],
)
def test_lists_of_urls_are_read_as_sites_publish_them(body):
    for data in (body.encode(), body.encode("utf-16"), gzip.compress(body.encode("utf-8-sig"))):
        assert read_sitemap("http://a.test/list", data).urls == ["http://a.test/?a=1&b=2"]
    assert read_sitemap("http://a.test/", f"<!doctype html><pre>{body}".encode()) is None


@pytest.mark.parametrize(
    "fault", ["&nbsp;", "&unknown;", "&frac12;", "R&D", "&#0;", "&#xZ;", "\x0b", "a < b", "<br>"]
)
def test_a_fault_in_a_list_of_urls_changes_none_of_them(fault):
    urls = [f"http://a.test/?n={n}&copy=2" for n in range(3)]
    for start, entry, link in (("rss", "item", "link"), ("urlset", "url", "loc")):
        entries = (
            f"<{entry}><title>{fault}</title><{link}>{escape(url)}&nbsp;</{link}></{entry}>"
            for url in urls
        )
        body = f"<{start}>{''.join(entries)}</{start}>"
        assert read_sitemap("http://a.test/list", body.encode()).urls == urls


@pytest.mark.parametrize("comment", [b"", b"\xa9 caf\xe9", b"<meta charset=iso-2022-kr>"])
@pytest.mark.parametrize("saved_as", ["utf-8", "latin-1"])
def test_no_byte_voids_a_robots_rule(comment, saved_as):
    rules = "User-agent: *\nDisallow: /a\nDisallow: /café\nDisallow: /b # été".encode(saved_as)
    parser = ProtegoRobotParser(rules_for("wiescrapy", b"# %s\n%s" % (comment, rules)), None)
    paths = ["/a", "/b", "/caf%C3%A9", quote("/café", encoding=saved_as), "/cafe"]
    assert [p for p in paths if parser.allowed(f"http://a.test{p}", "wiescrapy")] == ["/cafe"]


def test_sitemaps_are_read_as_needed_wherever_robots_names_them(serve, feed):
    site, other = (
        serve({f"/{n}": page(f"Page {n}") for n in range(400)}),
        serve({}, host="127.0.0.2"),
    )
    site.pages["/robots.txt"] = f"Sitemap: {other.url}/index"
    parts = {f"/part{n}": urlset(site, *(f"/{10 * n + k}" for k in range(10))) for n in range(40)}
    other.pages |= {**parts, "/index": urlset(other, *parts, root="sitemapindex", entry="sitemap")}
    job = {"start": f"{site.url}/robots.txt", "feed": feed}
    crawl(**job, budget=30)
    assert (len(titles(feed)), summary_of(feed)["pages"], len(other.fetched) < 30) == (30, 30, True)
    crawl(**job, sitemaps=3)
    assert (len(titles(feed)), summary_of(feed)["failed"]) == (
        20,
        {"over the limit of sitemaps": 38},
    )


def test_a_meta_refresh_is_followed_in_any_case_and_encoding(serve, feed):
    def refresh(path, name="refresh"):
        return f'<html><head><meta http-equiv="{name}" content="0; url={path}"></head></html>'

    pages = {"/": refresh("/wide", "REFRESH"), "/wide": refresh("/end").encode("utf-16")}
    site = serve({**pages, "/end": page("End", text="Refresh yourself.")})
    crawl(start=site.url, feed=feed)
    assert titles(feed) == ["End"]


def test_a_refresh_header_is_followed_if_it_is_prompt(serve, feed):
    site = serve(
        {
            "/": (200, {"Refresh": "0; URL='/moved'"}, page("Wait")),
            "/moved": (200, {"Refresh": "600; url=/later"}, page("Moved")),
        }
    )
    crawl(start=site.url, feed=feed)
    assert (titles(feed), site.fetched) == (["Moved"], ["/", "/moved"])


def test_encoding_overrides_what_a_page_declares(serve, feed):
    site = serve(
        {"/": (200, {"Content-Type": "text/html; charset=utf-8"}, page("Сова").encode("koi8-r"))}
    )
    crawl(start=site.url, encoding="koi8-r", feed=feed)
    assert titles(feed) == ["Сова"]


def test_other_systems_get_root_certificates(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "platform", "darwin")
    addon._apply_defaults(Settings())
    with open(os.environ["SSL_CERT_FILE"]) as roots:
        assert roots.read().count("BEGIN CERTIFICATE") > 50


def test_the_shell_and_the_cache_work_outside_a_project(serve, tmp_path):
    site = serve({"/": page("Home")})
    code = "response.css('title::text').get()"
    shell = command("shell", site.url, "-c", code, "-s", "DOWNLOAD_DELAY=0")
    assert subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True).stdout == "Home\n"
    for _ in range(2):
        words = ["crawl", "focused", "-a", f"start={site.url}", "-s", "HTTPCACHE_ENABLED=1"]
        assert "1 record" in run(*words, cwd=tmp_path).stderr
    assert site.fetched == ["/", "/"]
