import random
from pathlib import Path

import pytest

from tests.euwc.toy import Run, detail, framed, shops, table
from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.teaching import stream
from wiescrapy.wrapper import Wrapper

PLACES = shops(160)
PAGES = [detail(*place) for place in PLACES]
EXPECTED = [[place] for place in PLACES]


def lists(places, **options):
    return [table(places[start : start + 4], **options) for start in range(0, len(places), 4)]


def test_pages_wait_for_a_quorum_and_later_ones_do_not():
    run = Run().add(PAGES[: stream.QUORUM - 1])
    assert not run.records
    assert not run.add(PAGES[stream.QUORUM - 1 : 40]).held
    assert run.places == EXPECTED[:40]


def test_sites_do_not_vote_on_each_other():
    run = Run().add(PAGES[:20], "http://a.example.com/").add(PAGES[20:40], "http://example.org/")
    assert not run.records
    run.add(PAGES[40:52], "http://b.example.com/")
    assert sorted(run.held) == list(range(20, 40))


def test_only_so_many_pages_are_held(monkeypatch):
    monkeypatch.setattr(stream, "MOST_HELD", 10)
    run = Run()
    for number, page in enumerate(PAGES[:30]):
        assert len(run.add([page], f"http://site{number}.example/").held) <= 10
    assert run.drain().places == EXPECTED[:30]


def test_the_wrapper_takes_over_and_is_spot_checked():
    run = Run().add(PAGES).drain()
    assert run.places == EXPECTED
    later = run.sources[stream.QUORUM :]
    assert 0.85 * len(later) < later.count("wrapper") < len(later)
    assert len(run.tagger.texts) == len(set(run.tagger.texts))
    assert sum(name in run.tagger.texts for name, _ in PLACES[stream.QUORUM :]) < 15


def test_a_taught_wrapper_works_alone_and_can_be_learned_again():
    finder = Run().add(PAGES[:5], "http://www.example.com/").drain().finder
    ((name, wrapper),) = finder.wrappers().items()
    assert (name, finder.shortcomings()) == ("example-com-1", [])
    again = Wrapper.learn((page.html, records) for page, records in finder.examples()[name])
    for each in (Wrapper.from_bytes(wrapper.to_bytes()), again):
        assert each.extract(PAGES[99]) == [{"name": PLACES[99][0], "address": PLACES[99][1]}]


def test_one_page_teaches_no_wrapper_and_says_so():
    finder = Run().add(PAGES[:1]).drain().finder
    assert finder.wrappers() == {}
    assert "no wrapper was taught" in finder.shortcomings()[0]


def test_a_template_beyond_any_wrapper_is_read_without_the_tagger():
    places = shops(600)
    groups = [places[start : start + 4] for start in range(0, 600, 4)]
    row = "<tr><td>{}</td><td rowspan=2>{}</td></tr><tr><td>{}</td></tr>"
    rows = [row.format(*a, b[0]) + row.format(*c, d[0]) for a, b, c, d in groups]
    run = Run().add(framed(f"<table><tr><th>名称<th>地址</tr>{r}</table>") for r in rows).drain()
    assert run.places == [[a, (b[0], a[1]), c, (d[0], c[1])] for a, b, c, d in groups]
    assert sum(name in run.tagger.texts for name, _ in places[-100:]) < 20


def test_a_site_that_swaps_its_columns_is_voted_on_again():
    before, after = shops(400)[:320], shops(400)[320:]
    run = Run().add(lists(before, header="")).add(lists([p[::-1] for p in after], header=""))
    assert [place for page in run.drain().places for place in page] == before + after


def test_the_wrapper_does_not_fill_a_missing_address_with_the_next_line():
    page = "<h1>{}</h1>{}<p>周一至周五</p>"
    pages = [framed(page.format(name, f"<p>{address}</p>")) for name, address in PLACES[:70]]
    run = Run().add([*pages, framed(page.format("海棠书店", ""))]).drain()
    assert "wrapper" in run.sources
    assert run.places[-1] == [("海棠书店", None)]


def test_a_late_variant_of_a_template_is_not_lost():
    name, address = PLACES[-1]
    variant = framed(f"<h1>{name}</h1><ul><li><i>门店位置</i><b>{address}</b></li></ul>")
    assert Run().add([*PAGES[:60], variant]).drain().places[-1] == [(name, address)]


@pytest.mark.parametrize("seed", range(3))
def test_each_page_is_settled_once_whenever_the_crawl_is_killed(seed):
    rng, run = random.Random(seed), Run()
    state = run.finder.state()
    for page in PAGES[:100]:
        run.add([page])
        if rng.random() < 0.1:
            state = run.finder.state()
        if rng.random() < 0.1:
            run.resume(state)
    assert run.drain().places == EXPECTED[:100]


def test_the_state_keeps_the_wrapper_and_what_can_teach_one():
    run = Run().add(PAGES[:40])
    run.resume(run.finder.state())
    assert run.add(PAGES[40:41]).sources[-1] == "wrapper"
    run = Run().add(PAGES[:5]).drain()
    run.resume(run.finder.state())
    assert list(run.finder.wrappers()) == ["saved-1"]


def test_a_state_of_format_1_keeps_its_wrapper_and_corrections():
    run = Run()
    run.resume(Path(__file__).with_name("state-format-1.jsonl").read_bytes())
    assert "左眼右眼" in [each["text"] for each in run.finder.corrections()]
    assert run.add(PAGES[100:103]).places == EXPECTED[100:103]
    assert "wrapper" in run.sources
    run.resume(run.finder.state())
    assert list(run.finder.wrappers()) == ["saved-1"]


@pytest.mark.parametrize(
    "state", [b"", b"[]", b'{"format": 0}', b'{"format":1,"corrections":[]}\n{}']
)
def test_a_damaged_state_is_refused(state):
    with pytest.raises(InputError, match="damaged or from another version"):
        Run().finder.restore(state)


def test_a_page_added_twice_is_settled_once():
    run = Run().add(PAGES[:3])
    assert run.finder.add(0, Page(PAGES[0])) == []
    assert run.drain().places == EXPECTED[:3]
