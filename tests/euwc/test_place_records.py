import random
import re

import pytest

from benchmarks import layouts
from tests.euwc.toy import Run, ToyTagger, detail, framed, places_on, shops, table
from wiescrapy import Tagger
from wiescrapy.errors import InputError
from wiescrapy.euwc import VOTES
from wiescrapy.tagger import Reading, Span

ODD = ("左眼右眼", "老码头里面")
LAYOUTS = """
address-in-pieces cards company-register delimited-lines estate-with-its-companies event-at-a-venue
footer-shares-the-slot hotel-results job-advertisement job-results links-all-over
lists-and-details-together many-pages-of-one-place map-markers name-colon-address
name-in-a-greeting name-only-in-breadcrumb name-only-in-title offices-in-one-text
pasted-from-a-word-processor place-and-its-branches places-in-columns preformatted rare-variants
reviews-name-other-places rows-share-an-address spaces-between-fields tenants-under-an-address
two-organisations unlabelled-manager with-sidebar
"""


def test_the_vote_finds_what_the_tagger_misses():
    places = [*shops(9), ODD]
    run = Run().add(detail(*place) for place in places).drain()
    assert run.places == [[place] for place in places]
    assert run.sources == ["tagger"] * 9 + ["vote"]
    assert run.records[9][0]["_confidence"] < run.records[0][0]["_confidence"] <= 1
    changes = [(c["text"], c["tagger"], c["vote"]) for c in run.finder.corrections()]
    assert (ODD[0], None, "name") in changes


@pytest.mark.parametrize("count", [1, 2, 3])
def test_few_pages_give_their_places_and_not_the_footer(count):
    assert places_on(detail(*place) for place in shops(count)) == [[p] for p in shops(count)]


def test_a_heading_above_an_address_is_its_name_even_on_one_page():
    assert places_on([detail("左眼右眼", "人民路12号")]) == [[("左眼右眼", "人民路12号")]]


def test_a_sentence_on_a_single_page():
    page = framed("<p>新开的海棠书店位于人民路12号，每天营业。</p>")
    assert places_on([page]) == [[("海棠书店", "人民路12号")]]


def test_news_that_mentions_places_gives_none():
    pages = [
        framed(f"<h1>第{n}周要闻</h1><p>记者走访了{s[0]}。</p>") for n, s in enumerate(shops(5))
    ]
    assert places_on(pages) == [[]] * 5


def test_a_place_with_no_address_keeps_its_name():
    places = [*shops(6), ("海棠书店", None)]
    assert places_on(detail(*place) for place in places) == [[place] for place in places]
    rows = [*shops(6), (ODD[0], "暂无")]
    assert places_on([table(rows)]) == [[*shops(6), (ODD[0], None)]]


def test_names_that_share_an_address_are_a_record_each():
    places = shops(6)
    shared = [(name, places[0][1]) for name in ("海棠书店", "白鹭幼儿园")]
    assert places_on([table(places + shared)]) == [places + shared]


def test_a_place_is_listed_once_a_page():
    assert places_on([table(shops(5) + shops(5)[:2])]) == [shops(5)]


def test_copies_of_a_page_do_not_make_its_place_look_like_furniture():
    assert places_on([table(shops(5))] * 6) == [shops(5)] * 6


@pytest.mark.parametrize(
    ("markup", "address"),
    [
        ("地&nbsp;址：&nbsp;{}\u3000电话：021-55550000", "{}"),
        ("<b>地址</b>：<a href=/m>{}</a> <a href=/m>附近商户</a>", "{}"),
        ("地址：<span>上海市</span><span>静安区</span><span>{}</span>", "上海市静安区{}"),
        ("【地址】{}", "{}"),
        ('<label>地址</label><input readonly value="{}">', "{}"),
    ],
)
def test_an_address_is_its_whole_field_less_the_label(markup, address):
    pages = [framed(f"<h1>{name}</h1><p>{markup.format(street)}</p>") for name, street in shops(6)]
    assert places_on(pages) == [[(name, address.format(street))] for name, street in shops(6)]


def test_a_colon_inside_an_address_does_not_end_it():
    page = framed("<h1>海棠书店</h1><p>地址：人民路12号(东门：近车站)</p>")
    assert places_on([page], tagger=Tagger.load("places")) == [
        [("海棠书店", "人民路12号(东门：近车站)")]
    ]


def test_a_tagger_trained_on_news_gives_whole_addresses():
    class News(ToyTagger):
        def _reading(self, text):
            found = re.finditer(r"(\w+ Bakery)|(Elm Street|Salem|OR)", text)
            spans = [Span(*m.span(), m[0], self.labels[m.lastindex - 1], 1.0) for m in found]
            sizes = {own: sum(len(s.text) for s in spans if s.label == own) for own in self.labels}
            return Reading(spans, {label: size / len(text) for label, size in sizes.items()})

    page = "<h1>{} Bakery</h1><div>{} Elm Street</div><div>Salem, OR 9730{}</div><p>Open"
    pages = [page.format(name, n + 7, n) for n, name in enumerate(["Oak", "Ash", "Fir"])]
    found = places_on(pages, tagger=News("ORG", "LOC"))
    assert found[0] == [("Oak Bakery", "7 Elm Street Salem, OR 97300")]


def test_a_name_broken_over_lines_in_a_cell_is_one_name():
    rows = [*shops(6), ("上海远景文化传播<br>有限公司", "人民路77号")]
    assert places_on([table(rows)])[0][-1] == ("上海远景文化传播有限公司", "人民路77号")


@pytest.mark.parametrize("layout", LAYOUTS.split())
def test_layouts(layout):
    site = list(layouts.generate(layout, shops(3000)))
    expected = [{(record["name"], record["address"]) for record in truth} for _, truth in site]
    assert [set(page) for page in places_on(html for html, _ in site)] == expected


@pytest.mark.parametrize("labels", [("ORG", "LOC"), ("POI-Nam", "POI-Add"), ("company", "address")])
def test_any_tagger_serves(labels):
    pages = [detail(*place) for place in shops(4)]
    assert places_on(pages, tagger=ToyTagger(*labels)) == [[place] for place in shops(4)]


def test_a_tagger_with_no_label_for_names_is_refused():
    with pytest.raises(InputError, match="GENE, DRUG"):
        Run(ToyTagger("GENE", "DRUG"))


def test_an_unknown_vote_is_refused():
    with pytest.raises(InputError, match="slots, paper, none"):
        Run(vote="majority")


@pytest.mark.parametrize("vote", VOTES)
def test_no_page_makes_it_raise(vote):
    pieces = [
        *("<table>", "<tr>", "<td>", "<th>", "<td rowspan=3>", "<td colspan=0>", "</td>", "</tr>"),
        *("<div class=footer>", "<nav>", "</div>", "<h1>", "<a href=x>", "</a>", "<br>", "<pre>"),
        *("<span lang=en>", "<input value=名称>", "<title>", "</title>", "<li>", "<mark>", "<p>"),
        *(
            "地址",
            "名称",
            "：",
            ":",
            "（",
            "）",
            "【",
            "】",
            "|",
            " ",
            "\n",
            "。",
            "1、",
            "©",
            "\0",
        ),
        *("海棠书店", "白鹭幼儿园", "人民路12号", "文化街3号", "021-55550000", "\ud800", "&nbsp;"),
    ]
    rng = random.Random(6)
    for _ in range(60):
        base = rng.choices(pieces, k=rng.randint(0, 80))
        pages = [
            "".join(rng.choice(pieces) if rng.random() < 0.1 else piece for piece in base)
            for _ in range(rng.randint(1, 6))
        ]
        for page in places_on(pages, vote=vote):
            assert len(page) == len(set(page))
            assert all(any(place) for place in page)
    assert places_on(["", "<div>" * 5000 + "字"], vote=vote) == [[], []]


def test_a_list_may_repeat_its_places():
    places = shops(14)
    assert places_on([table(places[:12]), table(places[2:])]) == [places[:12], places[2:]]


def test_an_address_keeps_a_district_that_the_tagger_leaves_out():
    places = [(name, f"[福田-中心区] {street}") for name, street in shops(10)]
    assert places_on([table(places)]) == [places]


def test_goods_are_no_places_though_the_tagger_says_so():
    class Credulous(ToyTagger):
        def _reading(self, text):
            is_name = text.endswith("全集")
            spans = [Span(0, len(text), text, "name", 1.0)] * is_name
            return Reading(spans, {"name": float(is_name), "address": 0.0})

    items = "".join(f"<li><h3>{name[:6]}全集</h3><p>¥42.00</p>" for name, _ in shops(12))
    assert places_on([framed(f"<ul>{items}</ul>")], tagger=Credulous()) == [[]]
