import json
import os
import random
import signal
import subprocess
import sys

import pytest
from safetensors.torch import load_file

from tests.tagger import tiny
from wiescrapy import InputError, Tagger
from wiescrapy.tagger.evaluation import overall, score_tagger
from wiescrapy.tagger.pretrained import load_encoder
from wiescrapy.tagger.spans import Sentence
from wiescrapy.tagger.training import Objective, pieces, train_tagger

FEW = tiny.sentences(32)  # four steps an epoch


def interrupted(step, how):
    class Interrupted(Objective):
        calls = 0

        def forward(self, *batch):
            self.calls += 1
            if self.calls == step:
                how()
            return super().forward(*batch)

    return Interrupted


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def crash():
    raise MemoryError


def weights(folder):
    return load_file(folder / "weights.safetensors")


def test_it_learns_any_labels(trained):
    tagger = Tagger.load(trained)
    assert tagger.labels == ("city", "firm")
    assert overall(score_tagger(tagger, tiny.sentences(50, seed=9))).f1 == 1


@pytest.mark.parametrize(
    ("step", "how", "resumed"), [(2, press_ctrl_c, 2), (12, press_ctrl_c, 12), (7, crash, 4)]
)
def test_resuming_gives_the_same_model(encoder, tmp_path, capsys, step, how, resumed):
    options = tiny.options(encoder)
    train_tagger(FEW, tmp_path / "straight", options)
    with pytest.raises((KeyboardInterrupt, MemoryError)):
        train_tagger(FEW, tmp_path / "resumed", options, objective=interrupted(step, how))
    train_tagger(FEW, tmp_path / "resumed", options)
    assert f"Resuming after step {resumed}." in capsys.readouterr().err
    straight = weights(tmp_path / "straight")
    assert all(own.equal(straight[name]) for name, own in weights(tmp_path / "resumed").items())
    assert not (tmp_path / "resumed" / "checkpoint").exists()


def test_a_checkpoint_resumes_only_its_own_run(encoder, tmp_path):
    options = tiny.options(encoder, checkpoint_minutes=0)
    with pytest.raises(MemoryError):
        train_tagger(FEW, tmp_path, options, objective=interrupted(2, crash))
    with pytest.raises(InputError, match="different batch size, data"):
        train_tagger(FEW[1:], tmp_path, tiny.options(encoder, batch_size=4))
    (tmp_path / "checkpoint/checkpoint-1/model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        train_tagger(FEW, tmp_path, options)


def test_a_checkpoint_that_was_cut_short_is_passed_over(encoder, tmp_path, capsys):
    with pytest.raises(MemoryError):
        train_tagger(FEW, tmp_path, tiny.options(encoder), objective=interrupted(6, crash))
    (tmp_path / "checkpoint/checkpoint-5").mkdir()
    train_tagger(FEW, tmp_path, tiny.options(encoder))
    assert "Resuming after step 4." in capsys.readouterr().err


def test_a_finished_model_is_never_replaced(encoder, trained):
    for folder in (trained, encoder):
        with pytest.raises(InputError, match="already holds a model"):
            train_tagger(FEW, folder, tiny.options(encoder))


def test_top_layers_leaves_the_rest_of_the_encoder_alone(encoder, tmp_path):
    train_tagger(FEW, tmp_path, tiny.options(encoder, top_layers=1, epochs=1))
    before, after = load_encoder(str(encoder)).model.state_dict(), weights(tmp_path)
    changed = {
        name
        for name, own in before.items()
        if "pooler" not in name and not own.equal(after[f"encoder.{name}"])
    }
    assert changed
    assert all(name.startswith("encoder.layer.1.") for name in changed)


def test_long_training_text_is_cut_outside_spans(encoder):
    whole = tiny.sentence(random.Random(0), entities=100)
    parts = list(pieces(whole, load_encoder(str(encoder)).splitter(), 16))
    assert "".join(part.text for part in parts) == whole.text
    assert max(len(part.text) for part in parts) <= 16
    values = [text[start:end] for text, marks in parts for start, end, _ in marks]
    assert values == [whole.text[start:end] for start, end, _ in whole.marks]


@pytest.mark.parametrize(
    ("train", "dev", "changes", "cause"),
    [
        ([Sentence("他在")], [], {}, "no labelled span"),
        (FEW, [Sentence("沪", (FEW[0].marks[0]._replace(label="x"),))], {}, "lacks: x"),
        (FEW, [], {"top_layers": 3}, "at most 2"),
        (FEW, [], {"epochs": 0}, "--epochs must be at least 1"),
        (FEW, [], {"learning_rate": float("nan")}, "--learning-rate"),
    ],
)
def test_what_cannot_be_trained_is_refused(encoder, tmp_path, train, dev, changes, cause):
    with pytest.raises(InputError, match=cause):
        train_tagger(train, tmp_path, tiny.options(encoder, **changes), dev)


def test_the_commands_train_keep_the_best_epoch_and_export(encoder, tmp_path, capsys):
    data, full, fast = tmp_path / "train.conll", tmp_path / "full", tmp_path / "fast"
    data.write_text(tiny.conll(tiny.sentences(64)), encoding="utf-8")
    flags = ["--encoder", encoder, "--batch-size", 4, "--head-learning-rate", 0.01]
    assert tiny.run("train-tagger", data, "--dev", data, "-o", full, *flags) == 0
    progress = capsys.readouterr().err
    assert "64/64" in progress
    scores = [float(part.partition("%")[0]) for part in progress.split(": F1 ")[1:]]
    kept = json.loads((full / "tagger.json").read_bytes())["about"]["dev_f1"]
    assert len(scores) == 4
    assert kept * 100 == pytest.approx(max(scores), abs=0.01)

    assert tiny.run("export-tagger", full, "-o", fast, "--fp32") == 0
    text = ["他在北京，红星公司。"]
    shares = Tagger.load(full).read(text)[0].shares
    assert Tagger.load(fast).read(text)[0].shares == pytest.approx(shares, abs=1e-4)
    assert tiny.run("export-tagger", fast, "-o", tmp_path / "again") == 2
    assert tiny.run("export-tagger", full, "-o", full) == 2
    assert tiny.run("export-tagger", full, "-o", encoder) == 2


def test_without_the_default_encoder_the_message_names_another(tmp_path):
    (tmp_path / "train.conll").write_text(tiny.conll(FEW), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "wiescrapy", "train-tagger", "train.conll", "-o", "out"],
        cwd=tmp_path,
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")},
        capture_output=True,
        text=True,
    )
    [message] = done.stderr.splitlines()
    assert done.returncode == 2
    assert "hfl/chinese-bert-wwm-ext" in message
    assert "--encoder google-bert/bert-base-chinese" in message
