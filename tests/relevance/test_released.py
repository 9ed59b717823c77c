"""`format-N.json.xz` holds what a release knew after 12 pages of the example shop."""

import json
import lzma
from pathlib import Path

import pytest

from examples import shop
from tests.relevance.walking import Walk
from wiescrapy.errors import InputError
from wiescrapy.relevance import Guide

RELEASED = {
    n: json.loads(lzma.decompress(Path(__file__).with_name(f"format-{n}.json.xz").read_bytes()))
    for n in (2, 3)
}
BIRDS = {book.path for book in shop.make_books() if book.shelf == "birds"}


def resumed(strategy, version=2):
    saved, guide = RELEASED[version][strategy], Guide("bird species", strategy=strategy)
    guide.restore(bytes.fromhex(saved["state"]))
    blobs = [bytes.fromhex(evidence) for _, evidence in saved["waiting"].values()]
    waiting = dict(
        zip(saved["waiting"], zip(guide.rescore(blobs), blobs, strict=True), strict=True)
    )
    return Walk(guide, shop.make_pages(), waiting=waiting, values=dict(saved["values"]))


@pytest.mark.parametrize("version", RELEASED)
def test_the_adaptive_order_keeps_its_profile_and_its_evidence(version):
    walk, saved = resumed("adaptive", version), RELEASED[version]["adaptive"]
    assert [list(each) for each in walk.guide.learned_terms(5)] == saved["terms"]
    assert walk.guide.max_in_flight() == 3
    assert all(
        walk.guide.explain(evidence).startswith("“") for _, evidence in walk.waiting.values()
    )
    best = sorted(walk.waiting, key=lambda path: -walk.waiting[path][0])
    assert all(path in BIRDS or "birds" in path for path in best[:3])
    assert len(BIRDS.intersection(walk.go(32).order)) >= 22


def test_a_published_order_goes_on_as_it_would_have():
    assert resumed("hybrid").go(24).order[12:] == RELEASED[2]["hybrid"]["next"]


def test_another_strategys_state_is_still_refused():
    with pytest.raises(InputError, match="another strategy"):
        Guide("birds").restore(bytes.fromhex(RELEASED[2]["hybrid"]["state"]))
