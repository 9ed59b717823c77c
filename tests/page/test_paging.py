import json
from urllib.parse import urljoin

import pytest

from tests.unlabelled.pages import URL, framed
from wiescrapy import Page
from wiescrapy.relevance import Guide


@pytest.mark.parametrize(
    ("pager", "expected"),
    [
        ("<a href=?p=2>Next ›</a>", "?p=2"),
        ("<a href=/older rel=next>x</a>", "/older"),
        ("<a href=/a>1</a> <b>2</b> <a href=/c>3</a> <a href=/d>4</a>", "/c"),
        ("<div class=pager><a href=/two>›</a><a href=/last>»</a></div>", "/two"),
        ("<a href=/two aria-label='Next page'><svg></svg></a>", "/two"),
        ("<a href=/about>More</a>", None),
        ("<a href=?page=2>Show more</a>", "?page=2"),
        ("<a href=/news>Next week's walks</a>", None),
        ("<li class='next disabled'><a href=/two>Next</a>", None),
        ("<div class=carousel><a href=/slide>Next</a></div>", None),
    ],
)
def test_the_next_page(pager, expected):
    found = Page(framed(pager), URL).next_url
    assert found == (expected and urljoin(URL, expected))


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("<a href=/x rel=next></a>", True),
        ("<a href=/x>Older posts »</a>", True),
        ("<a href=/x>Nächste Seite</a>", True),
        ("<a href=/x>Next 20 results</a>", True),
        ("<a href=/x>下一页</a>", True),
        ("<a href=/x?page=3>3</a>", True),
        ("<a href=/x?page=9>9</a>", False),
        ("<a href=/x>Next year's budget</a>", False),
    ],
)
def test_a_crawls_guide_tells_the_next_page_from_other_links(link, expected):
    analysis = Guide("birds").analyser.analyse(Page(link, f"{URL}?page=2"))
    assert analysis.links.forms["is_next_page"].tolist() == [expected]


ROWS = [{"id": 1}, {"id": 2}]


@pytest.mark.parametrize(
    ("query", "body", "following"),
    [
        ("", {"results": ROWS, "next": "/api?page=2"}, "?page=2"),
        ("?page=2", {"results": ROWS, "next": None}, None),
        ("", {"data": ROWS, "links": [{"rel": "next", "href": "?after=2"}]}, "?after=2"),
        ("", {"data": ROWS, "_links": {"next": {"href": "http://a.test/api?p=1"}}}, "?p=1"),
        ("?q=a", {"data": ROWS, "meta": {"next_cursor": "x y"}}, "?q=a&cursor=x+y"),
        ("?pageToken=a", {"items": ROWS, "nextPageToken": "b"}, "?pageToken=b"),
        ("", {"edges": ROWS, "pageInfo": {"endCursor": "c", "hasNextPage": False}}, None),
        ("", {"edges": ROWS, "page_info": {"end_cursor": "c"}}, "?after=c"),
        ("", {"items": ROWS, "next_token": "t"}, "?next_token=t"),
        ("", {"items": ROWS, "page": 1, "total_pages": 2}, "?page=2"),
        ("?page=2", {"items": ROWS, "page": 2, "total_pages": 2}, None),
        ("?page=9", {"items": ROWS, "page": 1}, None),
        ("?page=1", {"items": ROWS, "nextPage": 2}, "?page=2"),
        ("", {"items": [], "next_cursor": "c"}, "?cursor=c"),
        ("", {"items": ROWS, "pageNumber": 1, "pageCount": 2}, "?page=2"),
        ("?page=3", ROWS, "?page=4"),
        ("?page=4", [], None),
        ("", ROWS, None),
        ("?limit=2", {"items": ROWS, "skip": 0, "total": 5}, "?limit=2&skip=2"),
        ("?offset=4", {"items": ROWS, "total": 6}, None),
    ],
)
def test_the_next_page_of_a_response(query, body, following):
    page = Page(json.dumps(body), f"http://a.test/api{query}")
    assert page.next_url == (following and f"http://a.test/api{following}")
