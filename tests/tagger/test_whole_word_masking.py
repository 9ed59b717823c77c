import random
from collections import Counter

import pytest
import torch
from transformers import AutoModelForMaskedLM

from tests.tagger import tiny
from wiescrapy import Tagger
from wiescrapy.tagger.masking import UNSCORED, Masker, words_of
from wiescrapy.tagger.pretrained import load_encoder
from wiescrapy.tagger.training import train_tagger

MASK = tiny.VOCABULARY.index("[MASK]")


@pytest.fixture(scope="module")
def splitter(encoder):
    return load_encoder(str(encoder)).splitter()


def test_tokens_are_grouped_into_words(splitter):
    words = words_of("我们喜欢 哈尔滨，Yorkshire", splitter)
    spelled = ["".join(tiny.VOCABULARY[token] for token in word) for word in words]
    assert spelled == ["我们", "喜欢", "哈尔滨", "，", "york##shire"]


def test_words_are_masked_whole_in_the_papers_proportions(splitter):
    masker, rng, fates = Masker(splitter, MASK, [900, 901]), random.Random(0), Counter()
    for _ in range(4000):
        ids, targets = masker.mask([(10, 11, 12)] * 10, rng)
        for start in range(0, 30, 3):
            word, wanted = ids[start : start + 3], targets[start : start + 3]
            if wanted == [UNSCORED] * 3:
                assert word == [10, 11, 12]
                continue
            assert wanted == [10, 11, 12]
            [fate] = {"mask" if own == MASK else "swap" if own >= 900 else "keep" for own in word}
            fates[fate] += 1
    assert fates.total() / 40_000 == pytest.approx(0.15, abs=0.005)
    shares = {fate: count / fates.total() for fate, count in fates.items()}
    assert shares == pytest.approx({"mask": 0.8, "swap": 0.1, "keep": 0.1}, abs=0.02)


def test_the_command_writes_an_encoder_that_knows_the_text(encoder, splitter, tmp_path):
    text, output = tmp_path / "text.txt", tmp_path / "adapted"
    text.write_text("我们喜欢哈尔滨。\n" * 200 + "他在" * 100, encoding="utf-8")
    flags = ["--encoder", encoder, "--learning-rate", 0.01, "--batch-size", 16, "--epochs", 6]
    assert tiny.run("pretrain-encoder", text, "-o", output, *flags) == 0

    ids = torch.tensor([splitter.framed(splitter.split("我们喜欢哈尔滨。").ids)])
    masked = ids.index_fill(1, torch.tensor([3, 4]), MASK)
    guesses = AutoModelForMaskedLM.from_pretrained(output)(masked).logits.argmax(dim=-1)
    assert guesses[0, 3:5].equal(ids[0, 3:5])
    train_tagger(tiny.sentences(8), tmp_path / "tagger", tiny.options(output, epochs=1))
    assert Tagger.load(tmp_path / "tagger").labels == ("city", "firm")


def test_an_empty_file_is_refused(encoder, tmp_path, capsys):
    (tmp_path / "text.txt").write_text(" \n")
    assert tiny.run("pretrain-encoder", tmp_path / "text.txt", "-o", tmp_path / "out") == 2
    assert "no text" in capsys.readouterr().err
