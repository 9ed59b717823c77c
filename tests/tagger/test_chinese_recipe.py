"""The generator of training text, and the rebuild from end to end on a few made-up rows."""

import random

import pytest
from transformers import AutoModelForMaskedLM

from training.grammar import Generator
from training.places_zh.build import GRAMMAR, Recipe, build
from training.places_zh.encoders import fold_table
from training.places_zh.prose import write_prose
from training.places_zh.sources import PLACE_LISTS, Sources
from wiescrapy import Tagger
from wiescrapy.tagger.pretrained import load_encoder

PLACES = [(f"红星{number}号饭店", f"北京市东城区蓝天路{number}号") for number in range(60)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ner")
    rows = ["name\taddress", *map("\t".join, PLACES)]
    talk = [f"去{value}吧。" for place in PLACES for value in place]
    files = {f"poi/{name}.tsv": rows for name in PLACE_LISTS}
    files["poi/dialogue_sentences.txt"] = [
        *talk,
        *(f"去{name}吧" for name, _ in PLACES),
        "今天天气不错。",
    ]
    files["gazetteer/divisions.tsv"] = [
        "province\tcity\tdistrict\ttown",
        "北京市\t市辖区\t东城区\t红星街道",
        "广西壮族自治区\t南宁市\t青秀区\t蓝天镇",
    ]
    for name, lines in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("\n".join(lines), encoding="utf-8")
    return folder


def test_the_grammar_notation():
    grammar = (
        "# note\n[text]\n{08-09}_{x:pair}{!?}*3 {p|q}\n[pair]\n{one}{end}\n[one:characters]\nab"
    )
    generator, rng = Generator(grammar, {"end": ["{c}"]}), random.Random(0)
    written = {generator.sentence("text", rng) for _ in range(200)}
    long = {f"{n} {one}{{c}}{mark}" for n in ("08", "09") for one in "ab" for mark in ("", "!")}
    assert written == {("p", ()), ("q", ())} | {(text, ((3, 7, "x"),)) for text in long}


@pytest.mark.parametrize("grammar", ["[text]\n{missing}", "[text]\na\n[text]\nb"])
def test_mistakes_in_a_grammar_are_found(grammar):
    with pytest.raises(ValueError, match="the grammar has"):
        Generator(grammar, {})


def test_generated_text_is_well_formed_and_names_no_held_back_place(data):
    sources, rng = Sources.read(data), random.Random(0)
    generator = Generator(GRAMMAR, {**sources.lists(), "vocabulary-word": ["word"]})
    unseen = {value for place in set(PLACES) - set(sources.places) for value in place}
    assert unseen
    assert unseen <= {text[a:b] for text, marks in sources.held_back for a, b, _ in marks}
    for _ in range(10_000):
        text, marks = generator.sentence("text", rng)
        assert text.isprintable()
        assert not {"{", "}"} & set(text)
        assert all(start < end and label in ("name", "address") for start, end, label in marks)
        assert not any(value in text for value in unseen)


def test_prose_is_repeatable_and_uses_only_the_given_characters(encoder):
    bert = load_encoder(str(encoder), AutoModelForMaskedLM)
    first, second = (write_prose(bert, ["今天"], set("我们喜欢看见"), 40) for _ in range(2))
    assert first == second
    assert len(first) > 30
    assert set("".join(first)) <= set("今天我们喜欢看见")


def test_prose_that_may_name_a_place_is_dropped(encoder):
    bert = load_encoder(str(encoder), AutoModelForMaskedLM)
    assert write_prose(bert, ["今天"], {"厂"}, 16) == []


def test_prose_widens_the_grammars_words(data):
    lists = Sources.read(data).lists(["科学家发现行星"])
    assert "科学家发现行星" in lists["clause"]
    assert "行星" in lists["noun"]
    assert "发现" in lists["action"]


def test_folding_keeps_lengths():
    fold = fold_table()
    assert "臺灣　Ａ棟B１號".translate(str.maketrans(fold)) == "台湾 a栋b1号"
    assert {len(character) for character in fold.values()} == {1}


def test_one_call_builds_a_model_that_reads_both_scripts_alike(data, encoder, tmp_path):
    build(data, tmp_path / "work", tmp_path / "model", Recipe(str(encoder), 16, 16, 16))
    tagger = Tagger.load(tmp_path / "model")
    simplified, traditional, other = tagger.read(["红星工厂", "紅星工廠", "蓝天公司"])
    assert tagger.labels == ("address", "name")
    assert simplified.shares == traditional.shares != other.shares
