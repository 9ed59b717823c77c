import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wiescrapy import Page
from wiescrapy.page import collapse

URL = "http://birds.test/guide/wren.html?from=a/b"


def test_views_leave_navigation_and_code_out():
    page = Page(
        """<html lang="en-GB"><title> The\n wren </title><style>p{}</style>
        <nav><h2>Sections</h2><a href="/">Home</a></nav>
        <div class="sidebar"><a href="/owls">Owls</a></div>
        <div class="with-sidebar"><h1>Wren</h1><p>A <b>ti</b>ny&nbsp;bird.<script>x()</script>
        <ul class="menu"><li>Beetles<li>Spiders</ul></div><footer>Imprint</footer>"""
    )
    assert page.text == "Wren A tiny bird. Beetles Spiders"
    assert (page.title, page.language) == ("The wren", "en")
    assert (page.headings, page.bold) == (["Wren"], ["ti"])


def test_links_carry_their_evidence():
    page = Page(
        """<nav><a href="/"><img alt="Home"></a></nav><p class="lead more">It fears the
        <a href="owl.html#call" rel="NoFollow">barn owl</a> at night.
        <a href="#top">up</a><a href="mailto:a@b.test">mail</a><a href="http://[bad">bad</a>""",
        URL,
    )
    home, owl = page.links
    assert (home.url, home.anchor, home.in_navigation) == ("http://birds.test/", "Home", True)
    assert (owl.url, owl.anchor) == ("http://birds.test/guide/owl.html", "barn owl")
    assert owl.before == "It fears the"
    assert owl.after.startswith("at night.")
    assert (owl.place, owl.nofollow, owl.in_navigation) == ("html/body/p.lead/a", True, False)


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("?b=2&amp;a=1", "http://birds.test/guide/wren.html?b=2&a=1"),
        (" ../a b.html\n", "http://birds.test/a%20b.html"),
        ("//other.test/x", "http://other.test/x"),
        ("鸟?q=鸟", "http://birds.test/guide/%E9%B8%9F?q=%C4%F1"),
    ],
)
def test_links_resolve_as_in_a_browser(href, expected):
    body = f'<meta charset="gbk"><a href="{href}">链接</a>'.encode("gbk")
    assert [link.url for link in Page(body, URL).links] == [expected]


def test_base_and_robots_meta_apply_to_every_link():
    page = Page('<base href="/v2/"><meta name=ROBOTS content="noindex,nofollow"><a href=a>a', URL)
    assert [(link.url, link.nofollow) for link in page.links] == [("http://birds.test/v2/a", True)]


def test_content_after_the_end_of_the_document_is_kept():
    page = Page("<html><body><p>one</p></BODY></html ><p>two <a href=/x>three</a>", URL)
    assert page.text == "one two three"
    assert len(page.links) == 1


@pytest.mark.parametrize("tag", ["font", "div"])
def test_thousands_of_unclosed_tags_lose_nothing(tag):
    page = Page(f"<{tag}>x " * 3000 + "<table><tr><td><a href=/end>the end</a></table>", URL)
    assert page.text == "x " * 3000 + "the end"
    assert page.links[0].place.endswith("table/tr/td/a")
    assert not page.too_deep


def test_reading_stops_at_the_nesting_limit():
    assert Page("<div>" * 500_000).too_deep


FRAGMENTS = [b"<a href=", b"<div>" * 300, b"</", b"<", b">", b"<base href=", b"\x00", b"\xff\xfe"]
FRAGMENTS += [b"<meta charset=", b"utf-16", b"gbk", b"//[", b"&#", b"<!--", b"<?xml ", b"\x1b$"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=12), max_size=20).map(b"".join))
def test_no_bytes_make_the_reader_raise(data):
    page = Page(data, URL)
    texts = [page.title, page.text, *page.headings, *page.bold]
    assert all(text == " ".join(text.split()) for text in texts)
    assert all("#" not in link.url for link in page.links)


@pytest.mark.parametrize("tag", ["main", "section", "my-card"])
def test_a_page_without_a_body_tag_keeps_its_content(tag):
    page = Page(f"<title>T</title><{tag}><p>one <a href=/b>two</a></p></{tag}> three <p>four", URL)
    assert page.text == "one two three four"
    assert [link.anchor for link in page.links] == ["two"]


def test_long_text_collapses_as_short_text_does():
    draw = random.Random(4)
    usual = ["wren", "北京", " ", "  ", "\n", "\r\n", "\t", "\xa0"]
    for rare in ("", "\u3000", "\u2028", "\x1c", "\x85", "\x0c", "\u200b", "\xad"):
        for _ in range(20):
            text = "".join(draw.choices([*usual, rare], k=900))
            assert collapse(text) == " ".join(text.split())
