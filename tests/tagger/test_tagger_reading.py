"""The contract that every kind of tagger keeps, and how each kind is loaded."""

import json
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from transformers import BertForTokenClassification

from tests.tagger import tiny
from wiescrapy import InputError, Tagger
from wiescrapy.tagger.evaluation import evaluate_tagger

AWKWARD = [*"北京上海红星公司 \n\t\u3000\u200b\0\ud800İß𠮷😀é，a1", "e\u0301", "[SEP]", "york"]


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    """A Hugging Face classifier, set by hand to call `new` B-LOC, `york` I-LOC and 京 B-LOC."""
    model = BertForTokenClassification(tiny.config(id2label={0: "O", 1: "B-LOC", 2: "I-LOC"}))
    with torch.no_grad():
        for name, weights in model.named_parameters():
            weights.fill_("LayerNorm.weight" in name)
        for index, token in enumerate(tiny.VOCABULARY):
            tag = {"new": 1, "京": 1, "york": 2}.get(token, 0)
            model.bert.embeddings.word_embeddings.weight[index, tag] = 1
        model.classifier.weight[:, :3] = torch.eye(3)
    return tiny.save(model, tmp_path_factory.mktemp("classifier"))


@pytest.fixture(scope="module", params=["trained", "exported", "classifier", "places-zh"])
def tagger(request):
    shipped = request.param == "places-zh"
    return Tagger.load(request.param if shipped else request.getfixturevalue(request.param))


def ranges(spans):
    return [(span.start, span.end, span.label) for span in spans]


def test_offsets_index_the_original_text(tagger):
    rng = random.Random(0)
    texts = ["".join(rng.choices(AWKWARD, k=rng.randint(0, 90))) for _ in range(60)]
    texts.append("😀İ\u200b  new 北京市东城区红星路12号")
    readings = tagger.read(texts)
    assert readings[-1].spans
    for text, reading in zip(texts, readings, strict=True):
        end = 0
        for span in reading.spans:
            assert end <= span.start < span.end
            assert span.text == text[span.start : span.end] == span.text.strip()
            assert span.label in tagger.labels
            assert 0 <= span.score <= 1
            end = span.end
        assert tuple(reading.shares) == tagger.labels
        assert 0 <= sum(reading.shares.values()) <= 1 + 1e-9


def test_blank_texts_have_no_spans(tagger):
    assert tagger.tag([]) == []
    assert tagger.tag(iter(["", " \n", "\u200b"])) == [[], [], []]


def test_answers_depend_on_neither_company_nor_threads(tagger):
    texts = [text for text, _ in tiny.sentences(20, seed=5)]
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda text: ranges(tagger.tag([text])[0]), texts))
    assert alone == [ranges(spans) for spans in tagger.tag(texts)]


@pytest.mark.parametrize(("texts", "cause"), [("北京", r"pass \[text\]"), (["a", None], "text 1")])
def test_only_lists_of_strings_are_taken(tagger, texts, cause):
    with pytest.raises(InputError, match=cause):
        tagger.tag(texts)


@pytest.mark.parametrize("kind", ["trained", "exported"])
def test_long_text_is_read_to_its_end_and_across_windows(kind, request):
    text, marks = tiny.sentence(random.Random(1), entities=300)
    assert ranges(Tagger.load(request.getfixturevalue(kind)).tag([text])[0]) == list(marks)


def test_shares_are_the_part_of_the_text_under_each_label(exported):
    [reading] = Tagger.load(exported).read(["他在北京，红星公司。"])
    assert reading.shares == pytest.approx({"city": 0.2, "firm": 0.4}, abs=0.02)


def test_a_classifier_tags_whole_words_but_single_chinese_characters(classifier):
    [spans] = Tagger.load(classifier).tag(["a " * 100 + "New  Yorkshire b 北京上"])
    assert [(span.text, span.label) for span in spans] == [("New  Yorkshire", "LOC"), ("京", "LOC")]


def test_an_encoder_without_a_trained_head_is_refused(encoder):
    with pytest.raises(InputError, match="not a trained token classifier"):
        Tagger.load(encoder)


@pytest.mark.parametrize("name", ["places_zh", "", "./missing", "/no/such/folder", __file__])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(InputError, match=r"there is no tagger.*places-zh"):
        Tagger.load(name)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no tagger"):
        Tagger.load(tmp_path)


def test_a_missing_extra_is_named(trained, monkeypatch):
    monkeypatch.delitem(sys.modules, "wiescrapy.tagger.network")
    monkeypatch.setitem(sys.modules, "torchcrf", None)
    with pytest.raises(InputError, match=r"torchcrf.*pip install '\.\[train\]"):
        Tagger.load(trained)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "format version 2"),
        ({"format": "other"}, "another format"),
        ({"labels": ["city"]}, "CRF does not fit"),
        ({"labels": "city"}, "labels"),
        ({"window": 0}, "sizes"),
        ({"fold": ["ab", "a"]}, "damaged"),
        ({"sha256": {"model.onnx": ""}}, "damaged"),
    ],
)
def test_a_wrong_description_is_refused(exported, tmp_path, changes, cause):
    path = shutil.copytree(exported, tmp_path / "copy") / "tagger.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
    with pytest.raises(InputError, match=cause):
        Tagger.load(path.parent)


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "tagger.json"])
def test_a_cut_or_missing_file_is_refused(exported, tmp_path, name):
    path = shutil.copytree(exported, tmp_path / "copy") / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(path.parent)
    path.unlink()
    with pytest.raises(InputError, match=name):
        Tagger.load(path.parent)


def test_only_exact_spans_score(exported, tmp_path):
    data = tmp_path / "test.jsonl"
    spans = [[2, 4, "city"], [5, 6, "city"], [8, 12, "firm"]]  # the second is cut short
    data.write_text(json.dumps({"text": "他在北京，上海，红星公司。沪。", "spans": spans}))
    assert [row.split() for row in evaluate_tagger(str(exported), str(data)).splitlines()] == [
        ["label", "precision", "recall", "F1", "true", "found"],
        ["city", "33.33%", "50.00%", "40.00%", "2", "3"],
        ["firm", "100.00%", "100.00%", "100.00%", "1", "1"],
        ["all", "50.00%", "66.67%", "57.14%", "3", "4"],
    ]


def test_scoring_on_other_labels_is_refused(exported, tmp_path):
    (tmp_path / "test.conll").write_text("沪 B-LOC\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"labels LOC, but .* gives city, firm"):
        evaluate_tagger(str(exported), str(tmp_path / "test.conll"))
