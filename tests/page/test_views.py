import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wiescrapy import Page
from wiescrapy.page import is_visible, text_in, text_nodes
from wiescrapy.page.nodes import Position, nodes_before, nodes_from
from wiescrapy.records.templates.constants import find_constants, text_key
from wiescrapy.records.templates.shape import RADIUS, jaccard_distance, shape_of

URL = "http://birds.test/guide/wren.html"


def labelled(html):
    page = Page(html)
    return [(page.label(node), node.text.strip()) for node in page.texts.nodes if page.label(node)]


def test_equal_texts_in_one_element_are_two_nodes():
    html = "<p><b>Beds:</b> 2 <b>Baths:</b> 2</p>"
    assert len(set(Page(html).texts.nodes)) == 4
    assert labelled(html) == [("Beds", "2"), ("Baths", "2")]


def test_labels_of_lists_and_tables():
    assert labelled("<dl><dt>Diet<dd>Beetles<dd>Moths</dl><li><b>Span</b> 15 cm") == [
        ("Diet", "Beetles"),
        ("Diet", "Moths"),
        ("Span", "15 cm"),
    ]
    assert labelled("<table><tr><th>Mass<td>9 g<tr><td>Eggs:<td>6</table>") == [
        ("Mass", "9 g"),
        ("Eggs", "6"),
    ]


def test_a_grid_allows_for_spans():
    html = """<table><tr><th rowspan=2>Bird<th colspan=2>Length<tr><th>least<th>most
        <tr><td rowspan=2>Wren<td>9<td>10<tr><td>8<td>11</table>"""
    assert labelled(html)[-2:] == [("Length least", "8"), ("Length most", "11")]
    page = Page(html)
    assert page.grid(page.root.find(".//table")).at(3, 0).element.text == "Wren"


def test_hidden_text_is_left_out_but_its_links_are_kept():
    html = """<body style="display:none"><p>one<span hidden>two</span><noscript>three</noscript>
        <ul style="color:red; DISPLAY: none"><li><a href=/four>four</a></ul>"""
    page = Page(html, URL)
    assert page.text == text_in(page.root) == "one three"
    assert [link.anchor for link in page.links] == ["four"]
    assert not is_visible(page.root.find(".//a"))
    assert Page(html, rendered=True).text == "one"


def test_end_tags_in_scripts_and_attributes_stay():
    page = Page(
        """<p title="</body>">a</p><script id=d type=application/json>{"h": "</body></html>"}
        </script></body></html><p>b"""
    )
    assert page.data.scripts == {"d": {"h": "</body></html>"}}
    assert (page.root.find(".//p").get("title"), page.text) == ("</body>", "a b")


def test_declarative_shadow_roots_are_content():
    page = Page(
        """<bird-card><template shadowrootmode=open><h2><slot name=name>Nameless</slot></h2>
        <p><slot></slot> <slot name=none>is small</slot></template>
        <b slot=name>Wren</b>It<i slot=lost>never shown</i></bird-card>"""
    )
    assert page.text == "Wren It is small"


def test_regions():
    page = Page(
        """<div class=menu><a href=/>Home</a></div><div class=menu>Soup of the day</div>
        <article><footer>By me</footer></article><div id=footer>Imprint</div>"""
    )
    regions = [page.regions[node.element] for node in page.texts.nodes]
    assert regions == ["navigation", "content", "content", "footer"]


def test_repeats_include_runs_of_siblings_and_cards_in_rows():
    page = Page(
        "<dl><dt>a<dd>1<dt>b<dd>2</dl>"
        "<div class=row><p class=card>c<p class=card>d</div><div class=row><p class=card>e</div>"
    )
    strings = page.texts.strings
    groups = [["".join(strings[i.start : i.end]) for i in each.items] for each in page.repeats]
    assert ["a1", "b2"] in groups
    assert ["c", "d", "e"] in groups


def test_embedded_data():
    data = Page(
        """<meta property=og:title content=Wren><script type=application/ld+json>
        // broken
        {"@graph": [{"@type": "Thing", 'name': "A
        wren",},]}</script>
        <script>var a = 1; window.__STATE__ = {birds: [{id: 7}]}; b = JSON.parse("[1]")</script>
        <div itemscope itemtype=https://schema.org/Product><a itemprop=url href=/w>x</a>
        <p itemprop=offers itemscope><b itemprop=price content=4.5>£4.50</b></div>""",
        URL,
    ).data
    assert data.json_ld[0]["name"].split() == ["A", "wren"]
    assert data.open_graph == {"og:title": "Wren"}
    assert data.scripts == {"__STATE__": {"birds": [{"id": 7}]}, "b": [1]}
    assert data.microdata == [
        {"@type": "Product", "url": "http://birds.test/w", "offers": {"price": "4.5"}}
    ]
    assert data.tree.findtext(".//*[@class='id']") == "7"


def test_a_json_response_is_a_page():
    value = {"birds": [{"name": "<b>Wren</b>", "eggs": 6}], "next": "/birds?page=2"}
    page = Page(json.dumps(value).encode(), URL)
    assert page.json == value
    assert page.selector.css(".birds .name::text").getall() == ["<b>Wren</b>"]
    assert [link.url for link in page.links] == ["http://birds.test/birds?page=2"]


def test_routes_and_our_own_robots_rules():
    page = Page('<meta name=Wiescrapy content=nofollow><a href="#!/a">a</a><a href=#top>up', URL)
    assert [(link.url, link.nofollow) for link in page.routes] == [(f"{URL}#!/a", True)]
    assert not Page("<meta name=googlebot content=noindex>").robots


@pytest.mark.parametrize(
    ("href", "path"), [("\\root.html", "/root.html"), ("a//b", "/guide/a//b"), ("..\\x", "/x")]
)
def test_odd_paths_resolve_as_in_a_browser(href, path):
    assert Page(f'<a href="{href}">x', URL).links[0].url == f"http://birds.test{path}"


def test_a_page_pickles_as_its_source():
    page = Page("<p>é".encode("cp850"), URL, encoding="cp850")
    assert page.text == pickle.loads(pickle.dumps(page)).text == "é"


def test_a_template_tells_its_own_texts_from_values():
    pages = [Page(f"<h1>{name}</h1><p><b>Eggs</b> {n}") for name, n in [("Wren", 6), ("Owl", 4)]]
    keys = [
        {
            text: (page.paths[node.element], text_key(page.paths[node.element], text))
            for node, text in zip(page.texts.nodes, page.texts.strings, strict=True)
        }
        for page in pages
    ]
    constants = find_constants(each.values() for each in keys)
    assert [text for text, (_, key) in keys[0].items() if key not in constants] == ["Wren", "6"]
    wren, owl, other = (shape_of(page.root) for page in (*pages, Page("<ul><li><a>x")))
    assert jaccard_distance(wren, owl) <= RADIUS < jaccard_distance(wren, other)


PARTS = ["<p>", "</p>", "<b>", "x", "y:", " ", "<script>", "</script>", "<div hidden>", "</div>"]
PARTS += ["<table>", "<tr>", "<td rowspan=0>", "<th colspan=2>", "</body>", "\x0b", "<slot>"]
PARTS += ["<template shadowrootmode=open>", "</template>", "<i itemscope itemprop=a>", "a={b:"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join))
def test_every_way_through_a_page_meets_the_same_nodes(html):
    page = Page(html)
    nodes = page.texts.nodes
    assert list(text_nodes(page.root, hidden=True)) == nodes
    assert list(nodes_from(Position(page.root))) == nodes
    assert list(text_nodes(page.root)) == [node for node in nodes if is_visible(node.element)]
    for number, node in enumerate(nodes):
        assert list(nodes_before(node)) == nodes[:number][::-1]
        assert isinstance(page.label(node), str)
    assert all(item.start < item.end for each in page.repeats for item in each.items)
    assert page.data.tree.tag == "html"
