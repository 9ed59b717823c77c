import json
from urllib.parse import urljoin

import pytest

from tests.unlabelled.pages import URL, framed
from wiescrapy import Page
from wiescrapy.page.counts import find_counts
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


ICON = "<svg><path d='M0 0'/></svg>"


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        (f"<a href='?page=1'>{ICON}</a><a href='?page=3'>{ICON}</a>", "?page=3"),
        (f"<a href=/a>{ICON}</a><span>Page 2 of 4</span><a href=/c>{ICON}</a>", "/c"),
        (f"<a href=/a>{ICON}</a><span>Page 4 of 4</span><a href=/top>{ICON}</a>", None),
        ("<div class=pager><a href=/c><i class='fa fa-chevron-right'></i></a></div>", "/c"),
        ("<div class=pager><a href=/z><i class='fa fa-angle-double-right'></i></a></div>", None),
        ("<button onclick=\"location.href='/c'\">Next</button>", "/c"),
        (
            "<form><input name=q value=é><button name=p value=3>Next</button></form>",
            "?q=%C3%A9&p=3",
        ),
        ("<form><button name=p value=3 disabled>Next</button></form>", None),
        ("<b>2</b> <a href='?page=3'>3</a> <a href='?page=11'>Next</a>", "?page=3"),
        ("<aside><a rel=next href='?page=2&news=2'>Next</a></aside>", None),
    ],
)
def test_icons_buttons_and_side_boxes(controls, expected):
    here = "http://a.test/list?page=2"
    page = Page(f"<main><p>{'A long list of birds. ' * 5}</p></main><div>{controls}</div>", here)
    assert page.next_url == (expected and urljoin(here, expected))


@pytest.mark.parametrize(
    ("form", "body"),
    [
        (
            "<input type=hidden name=at value=2><input type=submit name=go value=Next>",
            "at=2&go=Next",
        ),
        (
            "<input name=s value=é><a href=\"javascript:__doPostBack('g','Page$Next')\">&gt;</a>",
            "s=%E9&__EVENTTARGET=g&__EVENTARGUMENT=Page%24Next",
        ),
        ("<input type=password name=pw><button>Next</button>", None),
        ("<button formaction=/checkout/step2>Next</button>", None),
    ],
)
def test_a_form_is_posted_in_its_encoding_unless_it_changes_something(form, body):
    html = f"<meta charset=latin-1><form method=post>{form}</form>".encode("latin-1")
    page = Page(html, "http://a.test/list", "iso-8859-1")
    assert (page.pager.requests, page.next_url) == ([(page.url, body)] * bool(body), None)


@pytest.mark.parametrize(
    ("line", "total", "pages_left"),
    [
        ("Showing <b>21</b> – <b>30</b> of <b>1,204</b>", 1184, 0),
        ("Ergebnisse 1 bis 10 von 54", 54, 0),
        ("203 results. Page 1 of 21 <a>1</a><a>2</a>", 203, 20),
        ("共203条", 203, 0),
        ("1 - 3 of 40 reviews", None, 0),
        ("50 results per page", None, 0),
        ("Over 5,000 products", None, 0),
        ("<p>40 items<p>70 items", None, 0),
        ("<a href=/cart>12 items</a>", None, 0),
    ],
)
def test_what_a_page_of_ten_says_of_its_list(line, total, pages_left):
    counts = find_counts(Page(f"<div>{line}</div>", "http://a.test/list"))
    assert (counts.total(10), counts.pages_left) == (total, pages_left)
