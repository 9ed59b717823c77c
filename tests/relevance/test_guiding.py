from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from examples import shop
from tests.relevance.walking import ROOT, Walk, filler, html, items, link
from wiescrapy.errors import InputError
from wiescrapy.relevance import STRATEGIES, Guide
from wiescrapy.relevance.sgd import OnlineModel

SHOP = shop.make_pages()
BIRD = "A bird species, seen by bird watchers."


def count(walk, prefix):
    return sum(path.startswith(prefix) for path in walk.order)


def blog(size=150):
    """Posts that lead to each other without end of interest."""
    return {
        f"/blog/{n}": html(
            filler(n, 2),
            filler(n + 999),
            items("related", [f"/blog/{(n * 3 + step) % size}" for step in (1, 2, 3)]),
        )
        for n in range(size)
    }


def paged_list(pages, entry, onward="Next"):
    """`/list?page=N` each list five entries, `/entry/N`, which link nowhere."""
    site = {}
    for number in range(1, pages + 1):
        entries = [f"/entry/{5 * number + n}" for n in range(5)]
        pager = link(f"/list?page={number + 1}", onward or str(number + 1)) * (number < pages)
        site[f"/list?page={number}"] = html("List", items("all", entries), f"<nav>{pager}</nav>")
        site |= {path: html(filler(path, 2), entry, filler(path, 20)) for path in entries}
    return site


def test_the_budget_goes_to_the_topic():
    birds = {book.path for book in shop.make_books() if book.shelf == "birds"}
    found = {
        strategy: len(
            birds.intersection(Walk(Guide("bird species", strategy=strategy), SHOP).go(30).order)
        )
        for strategy in ("adaptive", "breadth-first")
    }
    assert found["adaptive"] >= 22 > 2 * found["breadth-first"]


def test_irrelevant_pages_are_passed_through():
    site = {"/": html("Home", link("/a")), "/a": html("A", link("/b")), "/b": html("B", link("/c"))}
    assert Walk(Guide("bird species"), site | {"/c": html("C", BIRD)}).go(9).exported == {"/c"}


def test_it_learns_which_links_pay_when_their_words_say_nothing():
    paths = [f"/{folder}/{n}" for n in range(40) for folder in "abcd"]
    site = {path: html("", BIRD * ("/c/" in path), filler(path)) for path in paths}
    walk = Walk(Guide("bird species"), site | {"/": html("Home", items("all", paths))}).go(41)
    assert count(walk, "/c/") >= 30
    assert walk.guide.explain(walk.evidence[walk.order[-1]]).endswith("paid off")


@pytest.mark.parametrize("onward", ["Next", "»", "下一页", None])
@pytest.mark.parametrize("goal", [{"topic": "bird species"}, {"wants_records": True}])
def test_a_fruitful_list_is_followed_to_its_last_page(goal, onward):
    site = blog() | paged_list(12, BIRD, onward)
    site["/"] = html("Home", link("/blog/0"), link("/list?page=1"))
    records = (lambda path: path.startswith("/entry")) if "wants_records" in goal else None
    assert count(Walk(Guide(**goal), site, records).go(90), "/entry") == 60


def test_from_one_page_of_a_kind_it_finds_their_list_and_not_that_pages_parts():
    homes, site = [f"/{filler(n, 1)}/" for n in range(12)], {}
    for home in homes:
        parts = {f"{home}week{n}.html": f"Homework {n}" for n in range(8)}
        listed = "".join(f"<li>{link(*part)}" for part in parts.items())
        site |= {path: html(name, name, filler(path)) for path, name in parts.items()}
        site[home] = html("Course", filler(home), f"<ul>{listed}</ul>", link("/", "Department"))
    site["/"] = html("Department", link("/staff.html", "Staff"), link("/all.html", "Courses"))
    site["/all.html"] = html("This term", items("all", homes))
    walk = Walk(Guide("course homework exams"), site, waiting={homes[0]: (0.0, None)}).go(16)
    assert len(set(homes).intersection(walk.order)) >= 10


def calendar(path):
    year, month = map(int, path.split("/")[2:])
    following = f"/events/{year + month // 12}/{month % 12 + 1}"
    return html("Bird species events", "No bird species events.", link(following, "Next"))


def facets(path):
    more = [link(f"{path}&{key}={len(path)}", "bird species") for key in ("sort", "size", "view")]
    return html("Bird species", "Bird species, sorted.", *more)


def loop(path):
    return html("Bird species", "All the bird species.", link(f"{path}birds/", "bird species"))


@pytest.mark.parametrize("strategy", ["adaptive", "keywords", "breadth-first"])
@pytest.mark.parametrize(
    ("trap", "entrance"), [(calendar, "/events/2020/1"), (facets, "/find?q=1"), (loop, "/birds/")]
)
def test_a_trap_is_demoted_but_never_dropped(trap, entrance, strategy):
    site = blog(50) | {"/": html("Home", link(entrance, "bird species"), link("/blog/0"))}
    walk = Walk(Guide("bird species", strategy=strategy), lambda path: site.get(path) or trap(path))
    assert count(walk.go(60), "/blog") >= 42
    assert len(walk.go(80).order) == 80


def test_a_dated_archive_with_new_text_is_no_trap():
    days = [f"/sightings/2020/5/{day}" for day in range(1, 29)]
    site = blog() | {path: html("Seen", BIRD, filler(path)) for path in days}
    site["/"] = html("Home", link("/blog/0"), items("days", days))
    assert count(Walk(Guide("bird species"), site).go(50), "/sightings") == 28


def test_records_steer_the_crawl_with_no_topic():
    site = blog(400) | paged_list(16, "For sale.")
    posts = items("posts", [f"/blog/{n}" for n in range(60)])
    site["/"] = html("Home", posts, f"<nav>{link('/list?page=1')}</nav>")
    found = {
        strategy: count(
            Walk(Guide(strategy=strategy, wants_records=True), site, lambda p: "entry" in p).go(80),
            "/entry",
        )
        for strategy in ("adaptive", "breadth-first")
    }
    assert found["adaptive"] >= max(50, 4 * found["breadth-first"])


def test_with_a_topic_too_only_records_on_it_are_the_reward():
    paths = [f"/{folder}/{n}" for n in range(30) for folder in "abc"]
    site = {path: html("", BIRD * ("/a/" not in path), filler(path)) for path in paths}
    site["/"] = html("Home", items("all", paths))
    guide = Guide("bird species", wants_records=True)
    assert count(Walk(guide, site, lambda path: path[1:2] in ("a", "c")).go(31), "/c/") >= 24


def test_minibatch_sgd_finds_the_telling_feature_and_key():
    draw, model = np.random.default_rng(0), OnlineModel(np.zeros(3), np.ones(1))
    for _ in range(300):
        dense, key = draw.random(3), draw.integers(1, 5, 1)
        model.add(dense, key, float(dense[1] + (key[0] == 3) / 2 > 0.7))
        model.step()
    assert model.weights[1] > 3 * abs(model.weights[[0, 2]]).max()
    assert model.key_weights.argmax() == 3


def test_a_sitemaps_urls_are_ranked_by_their_words():
    guide, urls = Guide("bird species"), [f"{ROOT}/bird-species/owl", f"{ROOT}/cars/van"]
    birds, cars = guide.priorities(guide.describe_unlinked(urls))
    assert birds > cars


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_crawl_resumed_from_its_state_goes_on_as_if_unbroken(strategy):
    whole = Walk(Guide("bird species", strategy=strategy), SHOP).go(22)
    guide = Guide("bird species", strategy=strategy)
    guide.restore(whole.guide.state())
    resumed = replace(deepcopy(replace(whole, guide=None)), guide=guide)
    assert resumed.go(45).order == whole.go(45).order
    assert resumed.relevance == whole.relevance
    assert all(guide.explain(evidence) for evidence in resumed.evidence.values())


@pytest.mark.parametrize("spoil", [lambda state: state[:-9], lambda state: b"x" + state])
def test_a_damaged_state_is_refused(spoil):
    with pytest.raises(InputError, match="Start with a new state"):
        Guide("birds").restore(spoil(Guide("birds").state()))


def test_another_strategys_state_is_refused():
    with pytest.raises(InputError, match="another strategy"):
        Guide("birds").restore(Guide("birds", strategy="sgd").state())


def test_evidence_and_state_stay_small_as_the_crawl_grows():
    walk = Walk(Guide("bird species"), blog(400) | {"/": html("Home", link("/blog/0"))}).go(300)
    assert len(walk.order) == 300
    assert max(len(evidence) for _, evidence in walk.waiting.values()) < 320
    assert len(walk.guide.state()) < 1_000_000
