import random

import pytest

from tests.euwc.toy import places_on, shops
from wiescrapy.page import Page
from wiescrapy.records.templates.clustering import cluster
from wiescrapy.records.templates.matching import TreeMatcher

ODD = ("左眼右眼", "人民路500号")


def pages(places):
    """The paper's ε needs pages that differ in few of their nodes."""
    return [f"<h1>{name}</h1><p>{address}</p>{'<i>·</i>' * 100}" for name, address in places]


def simple_tree_matching(first, second):
    if first.tag != second.tag:
        return 0
    best = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i, left in enumerate(first):
        for j, right in enumerate(second):
            paired = best[i][j] + simple_tree_matching(left, right)
            best[i + 1][j + 1] = max(paired, best[i][j + 1], best[i + 1][j])
    return best[-1][-1] + 1


def test_the_distance_is_the_papers():
    rng, matcher = random.Random(0), TreeMatcher()
    pieces = ["<div>", "</div>", "<ul>", "</ul>", "<b>x</b>", "<b>y</b>", "<hr>"]
    for _ in range(100):
        roots = [Page("".join(rng.choices(pieces, k=20))).root for _ in range(2)]
        first, second = ([(node.tag, node.text) for node in root.iter()] for root in roots)
        same = sum(min(first.count(node), second.count(node)) for node in set(first))
        both = len(first) + len(second)
        similarity = (2 * same / both + 2 * simple_tree_matching(*roots) / both) / 2
        assert matcher.distance(*map(matcher.read, roots)) == pytest.approx(1 - similarity)


def test_optics_finds_dense_groups_and_noise():
    points = [0, 1, 2, 3, 50, 100, 101, 102]
    assert cluster(points, lambda a, b: abs(a - b), 2, 3) == ([[0, 1, 2, 3], [5, 6, 7]], [4])
    assert cluster(points, lambda a, b: abs(a - b), 0.5, 2) == ([], list(range(8)))
    assert cluster([], max, 1, 2) == ([], [])


def test_the_papers_vote_corrects_a_miss_above_its_threshold():
    assert places_on(pages([*shops(19), ODD]), vote="paper")[-1] == [ODD]


@pytest.mark.parametrize("places", [[*shops(16), *[ODD] * 4], [*shops(13), ODD]])
def test_the_papers_vote_needs_m_and_min_pts(places):
    assert places_on(pages(places), vote="paper")[-1] == [(None, ODD[1])]


def test_the_tagger_alone_corrects_nothing():
    found = places_on(pages([*shops(19), ODD]), vote="none")
    assert found == [*([place] for place in shops(19)), [(None, ODD[1])]]
