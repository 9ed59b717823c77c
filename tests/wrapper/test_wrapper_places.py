"""A label that has a place is learned from there, and a page can be named as of another kind."""

import json

import pytest

from tests.wrapper.pages import framed, items
from wiescrapy import Page, Wrapper
from wiescrapy.page import Position
from wiescrapy.wrapper import read_examples
from wiescrapy.wrapper.places import Picked, with_places

FILM = (
    "<h1>Film</h1><p class=short>{}</p><p class=long>{}</p><p class=score>{} of {}</p>"
    '<a href="/x" title="{}">More</a><script type=application/ld+json>{}</script>'
)


def film(short, long, score, most, title, first, second):
    data = json.dumps({"@type": "Movie", "genre": first, "about": second})
    return Page(framed(FILM.format(short, long, score, most, title, data)))


SAME = film("Drama", "Drama", 5, 5, "Drama", "Drama", "Drama")
OTHER = film("War", "Crime", 3, 7, "Music", "Sport", "Horror")


def at(selector, text="Drama", attribute=None, offset=0):
    element = SAME.selector.css(selector)[0].root
    return Picked.at(text, Position(element, None, attribute), offset)


@pytest.mark.parametrize(
    ("picked", "expected"),
    [
        (at(".short"), "War"),
        (at(".long"), "Crime"),
        (at("main a", attribute="title"), "Music"),
        (at(".score", "5"), "3"),
        (at(".score", "5", offset=3), "7"),
        (Picked.under("Drama", ["json-ld", "genre"]), "Sport"),
        (Picked.under("Drama", ["json-ld", "about"]), "Horror"),
    ],
)
def test_a_value_is_learned_where_it_was_picked_also_from_its_files(tmp_path, picked, expected):
    (tmp_path / "a.html").write_text(SAME.html)
    line = {"page": "a.html", "records": [with_places({"value": picked})], "complete": True}
    (tmp_path / "e.jsonl").write_text(json.dumps(line))
    wrapper = Wrapper.learn(read_examples(tmp_path / "e.jsonl"))
    again = Wrapper.learn(Wrapper.from_bytes(wrapper.to_bytes()).examples)
    for each in (wrapper, again):
        assert each.read(OTHER, force=True).records == [{"value": expected}]


@pytest.mark.parametrize("place", ["/html/body/div[9]", "/html/body/nav", "][", 7, ["a", "b"]])
def test_a_place_that_does_not_hold_its_value_is_ignored(place):
    record = {"value": "Crime", "_places": {"value": place}}
    assert Wrapper.learn([(OTHER, [record])]).extract(OTHER) == [{"value": "Crime"}]


def listing(seed, heading, prose=""):
    cards = "".join(
        f"<li><h3>{r['title']}</h3><p class=maker>{r['maker']}</p></li>" for r in items(seed, 6)
    )
    return framed(f"<h2>{heading}</h2>{prose}<ul class=goods>{cards}</ul>")


def test_pages_like_one_to_give_nothing_for_give_nothing_and_the_others_keep_theirs():
    def story(seed):
        lines = "".join(f"<p>Also by {r['maker']}: a story</p>" for r in items(seed + 50, 30))
        return listing(seed, "You may also like", f"<article>{lines}</article>")

    first = [{name: r[name] for name in ("title", "maker")} for r in items(0, 2)]
    assert Wrapper.learn([(listing(0, "Goods"), first)]).extract(story(2))
    wrapper = Wrapper.learn([(listing(0, "Goods"), first), (story(1), [])])
    assert [len(wrapper.extract(story(seed))) for seed in (1, 2, 3)] == [0, 0, 0]
    assert [len(wrapper.extract(listing(seed, "Goods"))) for seed in (4, 5)] == [6, 6]
    # A page that differs only in its values takes no other with it.
    wrapper = Wrapper.learn([(listing(0, "Goods"), first), (listing(1, "Goods"), [])])
    assert [len(wrapper.extract(listing(seed, "Goods"))) for seed in (0, 1, 2)] == [6, 0, 6]
