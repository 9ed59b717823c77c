"""The work on a page in two halves, of which the first may run anywhere."""

import pickle
import sys

import pytest

from examples import shop
from tests.relevance.walking import ROOT, Walk, filler, html, link
from wiescrapy.page import Link, Page
from wiescrapy.relevance import STRATEGIES, Guide, Target, languages

SHOP = shop.make_pages()


class Remote(Guide):
    """Sends each page to a fresh copy of the analyser, and sees only what comes back."""

    def judge(self, page):
        analysis = pickle.loads(pickle.dumps(self.analyser)).analyse(page)
        return super().judge(pickle.loads(pickle.dumps(analysis)))

    def learn(self, judgement, evidence, targets, records):
        targets = [target._replace(links=[]) for target in targets]
        return super().learn(judgement, evidence, targets, records)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_analysis_elsewhere_gives_the_same_crawl(strategy, tmp_path):
    (tmp_path / "note.txt").write_text("Owls are birds with soft plumage.")
    references = str(tmp_path) if strategy == "adaptive" else None
    here, there = (
        Walk(kind("bird species", references, strategy=strategy), SHOP).go(15)
        for kind in (Guide, Remote)
    )
    assert (here.relevance, here.waiting) == (there.relevance, there.waiting)


def test_the_urls_to_follow_are_distinct_and_leave_out_nofollow():
    source = html("", link("/b"), '<a rel="nofollow" href="/c">C</a>', link("/a"), link("/b#end"))
    assert Guide().analyser.analyse(Page(source, ROOT)).urls == [f"{ROOT}/b", f"{ROOT}/a"]


def test_a_target_that_is_not_on_the_page_is_scored_by_its_own_links():
    guide, page = Guide("birds"), Page(html("Home", link("/1", "Cars")), ROOT)
    targets = [Target(f"{ROOT}/2", [Link(f"{ROOT}/2", "Birds")]), Target(f"{ROOT}/1", [])]
    birds, cars = guide.learn(guide.judge(page), None, targets, None)
    assert guide.priorities([birds]) > guide.priorities([cars])
    assert guide.explain(birds) == "“Birds”: topic words in its anchor"


def test_reading_links_ahead_changes_nothing_that_is_learned():
    class Ahead(Guide):
        def learn(self, judgement, evidence, targets, records):
            self.expect([None, evidence])
            return super().learn(judgement, evidence, targets, records)

    plain, ahead = (Walk(kind("bird species"), SHOP).go(15) for kind in (Guide, Ahead))
    assert (plain.order, plain.guide.state()) == (ahead.order, ahead.guide.state())


def test_links_scored_together_get_the_priorities_that_they_get_alone():
    walk = Walk(Guide("bird species", encoder="none"), SHOP).go(15)
    blobs = [evidence for _, evidence in walk.waiting.values()]
    alone = [walk.guide.priorities([blob])[0] for blob in blobs]
    assert len(set(alone)) > 5
    assert walk.guide.priorities(blobs) == pytest.approx(alone, abs=1e-4)


def test_what_is_remembered_of_words_does_not_grow_with_the_languages(monkeypatch):
    monkeypatch.setattr(languages, "_MEMO_SIZE", 500)
    analyser, text = Guide("birds", encoder="none").analyser, filler(1, 400)
    first = analyser.reader("en").wording.tokeniser.slots(text)
    before = sys.getallocatedblocks()
    wordings = [analyser.reader(f"x{number}").wording for number in range(30)]
    assert all(wording.tokeniser.slots(text) == first for wording in wordings)
    assert sys.getallocatedblocks() - before < 30 * 400 // 2
    held = wordings[0].address.cache_info().currsize
    wordings[-1].address(f"{ROOT}/{filler(2, 1)}")
    assert wordings[0].address.cache_info().currsize == min(held + 1, 20_000)
