import itertools
import random

import numpy as np
import pytest
import torch
from torchcrf import CRF

from wiescrapy.tagger.decoding import Chain
from wiescrapy.tagger.spans import Mark, bioes_tags, marks_of, may_follow, tags_of
from wiescrapy.tagger.tokens import windows


def random_chain(rng, size):
    return Chain(rng.normal(size=size), rng.normal(size=(size, size)), rng.normal(size=size))


def test_best_paths_are_those_of_pytorch_crf():
    rng = np.random.default_rng(0)
    chain, crf = random_chain(rng, 9), CRF(9, batch_first=True)
    crf.start_transitions.data, crf.transitions.data, crf.end_transitions.data = map(
        torch.tensor, (chain.start, chain.transitions, chain.end)
    )
    emissions = [rng.normal(size=(length, 9)) for length in rng.integers(1, 30, 40)]
    for scores, (best, _) in zip(emissions, chain.decode(emissions), strict=True):
        assert (
            best.tolist()
            == crf.decode(torch.tensor(scores)[None], torch.ones(1, len(scores)).bool())[0]
        )


def test_marginals_are_sums_over_every_valid_path():
    rng, tags = np.random.default_rng(1), bioes_tags(["x"])
    chain = random_chain(rng, 5)
    emissions = [rng.normal(size=(length, 5)) for length in (3, 1, 4, 3)]
    decoded = chain.well_formed(tags).decode(emissions)
    for scores, (_, marginals) in zip(emissions, decoded, strict=True):
        expected, places = np.zeros_like(marginals), np.arange(len(scores))
        for path in map(list, itertools.product(range(5), repeat=len(scores))):
            names = ["O", *(tags[tag] for tag in path), "O"]
            if all(itertools.starmap(may_follow, itertools.pairwise(names))):
                moves = chain.transitions[path[:-1], path[1:]].sum()
                ends = chain.start[path[0]] + chain.end[path[-1]]
                expected[places, path] += np.exp(scores[places, path].sum() + moves + ends)
        assert marginals == pytest.approx(expected / expected[0].sum())


def test_certainty_of_a_forbidden_path_still_gives_probabilities():
    tags = bioes_tags(["x"])
    scores = np.zeros((3000, 5))
    scores[:, tags.index("B-x")] = 5000
    [(best, marginals)] = Chain.independent(5).well_formed(tags).decode([scores])
    assert marginals.sum(axis=1) == pytest.approx(1)
    assert all(may_follow(tags[a], tags[b]) for a, b in itertools.pairwise(best))


@pytest.mark.parametrize(
    "tags",
    [
        "B-a I-a I-a O B-a B-b",
        "B-a I-a E-a O S-a S-b",
        "B-a I-a L-a O U-a U-b",
        "B_a M_a E_a O S_a S_b",
        "I-a I-a I-a O I-a I-b",
        "a a a O a b",
    ],
)
def test_every_common_scheme_is_read(tags):
    assert list(marks_of(tags.split())) == [(0, 3, "a"), (4, 5, "a"), (5, 6, "b")]


def test_tags_spell_the_marks_they_were_made_from():
    rng = random.Random(0)
    for _ in range(200):
        cuts = sorted(rng.sample(range(21), rng.randint(2, 12)))
        marks = [Mark(*pair, rng.choice("ab")) for pair in itertools.pairwise(cuts)]
        marks = [mark for mark in marks if rng.random() < 0.6]
        assert list(marks_of(tags_of(marks, [(i, i + 1) for i in range(20)]))) == marks


@pytest.mark.parametrize("size", [8, 9, 32])
def test_windows_keep_every_token_once(size):
    for length in range(100):
        tokens, plan = list(range(length)), list(windows(length, size))
        assert [token for read, kept in plan for token in tokens[read][kept]] == tokens
        assert all(len(tokens[read]) == min(size, length) for read, _ in plan)
