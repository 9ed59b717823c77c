"""`format-2.json.xz` holds what release 0.1.0 knew after 12 pages of the example shop."""

import json
import lzma
from pathlib import Path

import pytest

from examples import shop
from tests.relevance.walking import Walk
from wiescrapy.errors import InputError
from wiescrapy.relevance import Guide

RELEASED = json.loads(lzma.decompress(Path(__file__).with_name("format-2.json.xz").read_bytes()))
BIRDS = {book.path for book in shop.make_books() if book.shelf == "birds"}


def resumed(strategy):
    saved, guide = RELEASED[strategy], Guide("bird species", strategy=strategy)
    guide.restore(bytes.fromhex(saved["state"]))
    blobs = [bytes.fromhex(evidence) for _, evidence in saved["waiting"].values()]
    waiting = dict(
        zip(saved["waiting"], zip(guide.rescore(blobs), blobs, strict=True), strict=True)
    )
    return Walk(guide, shop.make_pages(), waiting=waiting, values=dict(saved["values"]))


def test_the_adaptive_order_keeps_its_profile_and_its_evidence():
    walk = resumed("adaptive")
    assert [list(each) for each in walk.guide.learned_terms(5)] == RELEASED["adaptive"]["terms"]
    assert walk.guide.max_in_flight() == 3
    assert all(
        walk.guide.explain(evidence).startswith("“") for _, evidence in walk.waiting.values()
    )
    best = sorted(walk.waiting, key=lambda path: -walk.waiting[path][0])
    assert all(path in BIRDS or "birds" in path for path in best[:3])
    assert len(BIRDS.intersection(walk.go(32).order)) >= 22


def test_a_published_order_goes_on_as_it_would_have():
    assert resumed("hybrid").go(24).order[12:] == RELEASED["hybrid"]["next"]


def test_another_strategys_state_is_still_refused():
    with pytest.raises(InputError, match="another strategy"):
        Guide("birds").restore(bytes.fromhex(RELEASED["hybrid"]["state"]))
