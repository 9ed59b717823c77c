"""The sentence encoder: how it is fetched, chosen and spent, and what it adds."""

import pickle
import shutil
import sys
from copy import deepcopy
from dataclasses import replace

import huggingface_hub
import pytest

from tests.relevance.encoders import write_encoder
from tests.relevance.walking import ROOT, Walk, filler, html, items, link
from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.relevance import Guide, page_scorer
from wiescrapy.relevance.encoder import ENGLISH, MULTILINGUAL, Encoder, open_encoder, source
from wiescrapy.relevance.strategies import adaptive

NAMES = ["Hammer", "Cake", "Chisel", "Wren", "Bread", "Saw", "Gull", "Drill", "Heron"]
BIRDS = {f"/{NAMES.index(name)}" for name in ("Wren", "Gull", "Heron")}
SITE = {f"/{n}": html(name, f"{name} {name}") for n, name in enumerate(NAMES)} | {
    "/": html("Home", *(f"<p>{link(f'/{n}', name)}" for n, name in enumerate(NAMES)))
}
GERMAN = "Auf diesen Seiten finden Sie alles, was wir in den letzten Jahren gesammelt haben."


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path, model):
    """Stands in for the hub's client. It has the tiny model under each of its `names`."""

    def exists(repository, file, revision):
        download.asked.add(repository)
        download.calls += 1
        return repository in download.names and not file.endswith(".onnx")

    def download(repository, file, revision):
        return f"{model}/{file}"

    download.names, download.asked, download.calls = {ENGLISH, MULTILINGUAL}, set(), 0
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "file_exists", exists)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(source, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv("WIE_ENCODER", raising=False)
    return download


@pytest.fixture
def runs(monkeypatch):
    """The texts that any encoder's model has read."""
    texts, run = [], Encoder.run
    monkeypatch.setattr(Encoder, "run", lambda self, text: texts.append(text) or run(self, text))
    return texts


def test_meaning_leads_to_links_that_never_name_the_topic(model):
    walk = Walk(Guide("birds", encoder=model), SITE).go(4)
    assert set(walk.order[1:]) == walk.exported == BIRDS
    assert "meaning" in walk.guide.explain(walk.evidence[walk.order[1]])
    assert Walk(Guide("birds", encoder="none"), SITE).go(10).exported == set()


def test_the_meaning_of_references_leads_too(model, tmp_path):
    (tmp_path / "note.txt").write_text("Owls, plumage, nest")
    guide = Guide(references=str(tmp_path / "note.txt"), encoder=model)
    assert set(Walk(guide, SITE).go(4).order[1:]) == BIRDS


def test_a_converted_checkpoint_gives_the_vector_of_transformers(tmp_path):
    """The expected numbers are the mean of `BertModel`'s last states for the same checkpoint."""
    expected = [0.16, 0.01, 0.15, 0.05, -0.15, -0.05, 0.19, 0.01, 0.0, 0.06, 0.04, 0.01]
    [vector] = open_encoder(write_encoder(tmp_path / "noisy", noise=0.2)).encode(
        ["bird tools wren"]
    )
    assert vector[:12] == pytest.approx(expected, abs=0.02)


def test_a_folder_with_an_onnx_file_is_used_as_it_is(model, tmp_path):
    converted = open_encoder(model)
    shutil.copytree(converted.folder, tmp_path / "exported")
    assert (
        open_encoder(str(tmp_path / "exported")).encode(["wren"]) == converted.encode(["wren"])
    ).all()


def test_vectors_are_cached_on_disk_and_a_damaged_cache_only_costs_time(model, runs):
    first = open_encoder(model).encode(["wren", "saw"])
    runs.clear()
    assert (open_encoder(model).encode(["saw"]) == first[1]).all() and runs == []
    for file in open_encoder(model).folder.glob("vectors*"):
        file.unlink()
    (open_encoder(model).folder / "vectors.sqlite").write_text("not a database" * 99)
    assert (open_encoder(model).encode(["wren", "saw"]) == first).all()


def test_the_encoder_is_spent_on_few_links_and_the_best_first(model, runs):
    links = [f"/{n}" for n in range(2000)]
    site = {"/": html("Home", items("all", links), f"<p>{link('/last', 'Birds')}")}
    Walk(Guide("birds", encoder=model), site).go(1)
    assert "Birds" in runs and len(runs) < adaptive.MOST_ALLOWANCE + 30


@pytest.mark.parametrize(("name", "encoded"), [("Hammer", False), ("Wren", True)])
def test_unlikely_pages_are_encoded_only_while_that_finds_some(monkeypatch, runs, name, encoded):
    monkeypatch.setattr(page_scorer, "PATIENCE", 3)
    guide = Guide("birds")
    for number, text in enumerate([name] * 4 + ["Saw", "Birds"]):
        guide.judge(Page(html("", *[text] * (number + 1)), f"{ROOT}/{number}"))
    assert ["Saw" in " ".join(runs), "Birds" in " ".join(runs)] == [encoded, True]


def test_late_unwanted_pages_earn_few_links_an_encoding(monkeypatch, model, runs):
    monkeypatch.setattr(adaptive, "EARLY_PAGES", 0)
    monkeypatch.setattr(adaptive, "MOST_ALLOWANCE", 1)
    pages = {
        f"/{n}": html("", "Saw", link(f"/{n + 1}", f"Drill {filler(n, 1)}")) for n in range(32)
    }
    Walk(Guide("birds", encoder=model), pages | {"/": html("", link("/0"))}).go(32)
    assert 2 <= sum(text.startswith("Drill") for text in runs) <= 6


def test_cold_warm_and_resumed_crawls_are_one_crawl(model):
    paths = [f"/{n}" for n in range(400)]
    site = {
        "/": html("Home", *(link(p, f"{NAMES[n % 9]} {filler(p, 1)}") for n, p in enumerate(paths)))
    }
    site |= {path: html("", NAMES[n % 9], filler(path, 3)) for n, path in enumerate(paths)}
    cold = Walk(Guide("birds", encoder=model), site).go(40)
    warm = Walk(Guide("birds", encoder=model), site).go(15)
    guide = Guide("birds", encoder=model)
    guide.restore(warm.guide.state())
    resumed = replace(deepcopy(replace(warm, guide=None)), guide=guide)
    assert resumed.go(40).relevance == cold.relevance and resumed.order == cold.order


def test_a_state_resumes_with_another_encoder_or_none(model):
    for before, after in (("none", model), (model, "none"), (model, None)):
        walk = Walk(Guide("birds", encoder=before), SITE).go(2)
        guide = Guide("birds", encoder=after)
        guide.restore(walk.guide.state())
        assert len(replace(walk, guide=guide).go(10).order) == 10


def test_an_analyser_in_another_process_brings_the_pages_vector(model, runs):
    guide = Guide("birds", encoder=model)
    analysis = pickle.loads(pickle.dumps(guide.analyser)).analyse(Page(SITE["/3"], f"{ROOT}/3"))
    runs.clear()
    assert guide.judge(pickle.loads(pickle.dumps(analysis))).features["meaning"] > 0.8
    assert runs == []


@pytest.mark.parametrize(
    ("topic", "first", "second", "expected"),
    [
        ("bird species", "Birds of the world.", "More of them.", {ENGLISH}),
        ("bird species", GERMAN, "More of them.", {ENGLISH, MULTILINGUAL}),
        ("鸟类保护", "Birds of the world.", "More of them.", {MULTILINGUAL}),
    ],
)
def test_the_default_follows_the_languages_of_topic_and_site(hub, topic, first, second, expected):
    site = {
        "/": html("", first, link("/1", "1")),
        "/1": html("", second, link("/2", "2")),
        "/2": html("", GERMAN),
    }
    walk = Walk(Guide(topic), site).go(3)
    assert hub.asked == expected
    resumed = Guide(topic)
    resumed.restore(walk.guide.state())
    assert resumed.state() == walk.guide.state()


def test_it_is_fetched_once(hub):
    Guide("birds")
    calls = hub.calls
    assert set(Walk(Guide("birds"), SITE).go(4).order[1:]) == BIRDS and hub.calls == calls


def test_without_it_the_crawl_warns_once_and_goes_on(hub, caplog):
    hub.names = set()
    site = {"/": html("", GERMAN, link("/1", "Cars"), link("/2", "Birds"))}
    assert Walk(Guide("birds"), site).go(2).order == ["/", "/2"]
    [warning] = [each.message for each in caplog.records if each.levelname == "WARNING"]
    assert "wiescrapy encoder" in warning
    calls = hub.calls
    Guide("birds")
    assert hub.calls == calls, "a failed download is not tried again by each crawl"
    hub.names = {ENGLISH}
    assert open_encoder(ENGLISH).encode(["wren"]).shape == (1, 32)


def test_without_the_onnx_extra_a_checkpoint_says_what_to_install(model, monkeypatch, caplog):
    with monkeypatch.context() as core:
        core.setitem(sys.modules, "onnx", None)
        core.delitem(sys.modules, "wiescrapy.relevance.encoder.bert", raising=False)
        with pytest.raises(InputError, match=r"pip install '\.\[onnx\]'"):
            Guide("birds", encoder=model)
        Guide("birds")
        assert "pip install '.[onnx]'" in caplog.text
    assert set(Walk(Guide("birds"), SITE).go(4).order[1:]) == BIRDS, "installing it helps at once"


def test_the_environment_turns_it_off_unless_the_argument_names_one(hub, model, monkeypatch):
    monkeypatch.setenv("WIE_ENCODER", "none")
    assert Guide("birds").analyser.encoders is None and hub.calls == 0
    assert Guide("birds", encoder=model).analyser.encoders is not None


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "neither a folder nor a model's name"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokenizer.json"),
        (lambda folder: (folder / "model.safetensors").write_text("x"), "cannot use the encoder"),
        (lambda folder: (folder / "model.onnx").write_text("x"), "cannot use the encoder"),
        (lambda folder: (folder / "config.json").write_text("{}"), "not a BERT model"),
    ],
)
def test_a_bad_folder_says_what_is_wrong(model, tmp_path, spoil, message):
    spoil(folder := shutil.copytree(model, tmp_path / "spoilt"))
    with pytest.raises(InputError, match=message):
        Guide("birds", encoder=str(folder))
