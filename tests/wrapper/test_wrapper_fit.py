import re
from functools import partial

import pytest

from benchmarks.wrapper_sites import Shop, disguise
from tests.wrapper.pages import DETAILS, LISTS, assert_reads, detail, framed, learn, listing
from wiescrapy import Example, Page, Wrapper
from wiescrapy.wrapper import DriftMonitor, WrapperSet

MAKERS = {f"detail, {style}": partial(detail, style=style) for style in DETAILS}
MAKERS |= {f"list, {style}": partial(listing, style=style) for style in LISTS}
BANNER = (
    '<div class="banner"><h2>Summer sale</h2><p>Up to <b>$20.00</b> off</p>'
    '<a href="/sale"><img src="/s.png"></a><button>Close</button></div>'
)
HARMLESS = {
    "disguise": disguise,
    "banner": lambda html: html.replace("<body>", f"<body>{BANNER}"),
    "banner in the content": lambda html: html.replace("<main>", f"<main>{BANNER}"),
    "renamed classes": lambda html: re.sub(r'class="', 'class="v2-', html),
    "one renamed class": lambda html: html.replace('"price"', '"cost"').replace("goods", "grid"),
    "enclosed": lambda html: re.sub("<main>(.*)</main>", r"<main><div>\1</div></main>", html),
    "new menu": lambda html: re.sub("<nav>.*</nav>|<footer>.*</footer>", "<nav>Menu</nav>", html),
}


@pytest.mark.parametrize("make", MAKERS)
def test_harmless_changes_break_nothing(make):
    wrapper = learn(MAKERS[make])
    broken = [
        name
        for name, change in HARMLESS.items()
        for html, records in map(MAKERS[make], (10, 11))
        if wrapper.extract(change(html)) != records
    ]
    assert not broken


@pytest.mark.parametrize("wanted", ["product", "category"])
@pytest.mark.parametrize("skin", Shop.SKINS)
def test_only_pages_of_the_examples_kind_give_records(skin, wanted):
    shop = Shop(skin)
    wrapper = Wrapper.learn([shop.page(wanted) for _ in range(3)])
    for kind in Shop.KINDS:
        html, records = shop.page(kind)
        assert wrapper.extract(html) == (records if kind == wanted else []), kind
        assert wrapper.extract(Shop((skin + 1) % 3, seed=1).page(kind)[0]) == [], kind


def test_a_page_can_be_named_as_one_to_give_nothing_for():
    def sold(seed):
        return detail(seed)[0].replace("<h1>", "<h3>No longer sold</h3><p>See our others</p><h1>")

    assert learn(detail).extract(sold(8))
    wrapper = Wrapper.learn([detail(0), detail(1), Example(sold(2), [])])
    assert wrapper.extract(sold(8)) == []
    assert_reads(wrapper, detail)


def test_each_page_goes_to_the_wrapper_that_fits(tmp_path):
    learn(detail).save(tmp_path / "item.wrapper")
    learn(listing).save(tmp_path / "shelf.wrapper")
    (tmp_path / "notes.txt").write_text("not a wrapper")
    wrappers = WrapperSet.load(tmp_path)
    for name, (html, records) in ("item", detail(9)), ("shelf", listing(9)):
        chosen, extraction = wrappers.best(Page(html))
        assert (chosen, extraction.records) == (name, records)
    assert wrappers.best(Page(framed("<h1>Sign in</h1><form><input></form>"))) is None


def watched(make, change, pages=20):
    wrapper = learn(make)
    monitor = DriftMonitor(wrapper)
    for seed in range(10, 10 + pages):
        monitor.observe(wrapper.read(Page(change(make(seed)[0]))))
    return monitor


@pytest.mark.parametrize(
    ("make", "price"),
    [
        ("detail, classes", '<p class="price">.*?</p>'),
        ("detail, table", "<tr><td>Price</td>.*?</tr>"),
        ("detail, terms", "<dt>Price</dt>.*?</dd>"),
        ("detail, lines", "Price: .*?<br>"),
        ("detail, classes", r"\$[\d.]+"),
        ("list, cards", '<span class="price">.*?</span>'),
        ("list, rows", r"<td>(Price|\$[\d.]+)</td>"),
    ],
)
def test_a_field_that_empties_is_named(make, price):
    remove = partial(re.sub, price, "")
    assert watched(MAKERS[make], remove).emptied() == ["price"]
    assert watched(MAKERS[make], remove, pages=19).emptied() == []


@pytest.mark.parametrize("make", [detail, listing])
def test_a_field_that_changes_shape_gets_a_warning(make):
    assert watched(make, str).warnings() == []
    monitor = watched(make, partial(re.sub, r"\$[\d.]+", "Sign in to see the price"))
    [warning] = monitor.warnings()
    assert "'price'" in warning
    assert "Sign in to see the price" in warning
    assert monitor.emptied() == []
