"""The steps from the source data to the exported model. Finished steps are not repeated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from transformers import AutoModelForMaskedLM

from training.grammar import Generator, read_grammar
from training.places_zh import encoders
from training.places_zh.distillation import Distillation
from training.places_zh.prose import write_prose
from training.places_zh.sources import Sources
from wiescrapy.files import write_atomically
from wiescrapy.tagger import checkpoint
from wiescrapy.tagger.description import DESCRIPTION, read_model
from wiescrapy.tagger.devices import best_device
from wiescrapy.tagger.evaluation import score_tagger, table
from wiescrapy.tagger.export import export_tagger
from wiescrapy.tagger.loop import say
from wiescrapy.tagger.network import Network
from wiescrapy.tagger.options import FALLBACK_ENCODER, TaggerOptions
from wiescrapy.tagger.pretrained import load_encoder
from wiescrapy.tagger.tagger import Tagger
from wiescrapy.tagger.training import Objective, train_tagger

GRAMMAR = read_grammar(Path(__file__).with_name("grammar"))

_TEACHER = TaggerOptions(epochs=1, batch_size=256, learning_rate=8e-5, window=128)
_STUDENT = TaggerOptions(
    epochs=1, batch_size=1024, learning_rate=1e-3, head_learning_rate=2e-3, lstm_size=64, window=128
)


@dataclass(frozen=True)
class Recipe:
    encoder: str = FALLBACK_ENCODER
    texts: int = 2_000_000
    teacher_texts: int = 150_000
    prose_texts: int = 120_000


def build(data: Path, work: Path, output: Path, recipe: Recipe) -> None:
    sources = Sources.read(data)
    bert, fold = load_encoder(recipe.encoder), encoders.fold_table()
    tokens = encoders.alphabet(bert, fold)
    prose = _prose(sources, tokens, work / "prose.txt", recipe)
    lists = {**sources.lists(prose), "vocabulary-word": encoders.english_words(bert)}
    generator = Generator(GRAMMAR, lists)

    def train(
        name: str, count: int, options: TaggerOptions, objective: Callable[[Network], Objective]
    ) -> None:
        if (work / name / DESCRIPTION).exists() and not (work / name / checkpoint.FILE).exists():
            return
        say(f"Writing {count} texts for the {name}.")
        options = replace(options, encoder=str(work / f"{name}-encoder"))
        texts = generator.sentences(count, name)
        train_tagger(texts, work / name, options, fold=fold, objective=objective)

    objective: Callable[[Network], Objective] = Objective
    if recipe.teacher_texts:
        encoders.write_teacher_encoder(bert, tokens, work / "teacher-encoder")
        train("teacher", recipe.teacher_texts, _TEACHER, Objective)
        teacher = Network.restore(*read_model(work / "teacher")).to(best_device())
        objective = partial(Distillation, teacher)
    encoders.write_student_encoder(bert, tokens, work / "student-encoder")
    train("student", recipe.texts, _STUDENT, objective)

    scores = score_tagger(Tagger.load(work / "student"), sources.held_back)
    say(f"Held-back dialogue sentences, before quantising:\n{table(scores)}")
    about = {
        "name": "places-zh",
        "licence": "Apache-2.0",
        "encoder": f"4 layers of 256, from {FALLBACK_ENCODER} (Apache-2.0)",
        "data": [
            "CrossWOZ and KdConv (Apache-2.0)",
            "Administrative-divisions-of-China (WTFPL)",
            "generated text",
        ],
        "texts": recipe.texts,
        "teacher_texts": recipe.teacher_texts,
        "prose_texts": recipe.prose_texts,
        "held_back_f1_fp32": {label: round(score.f1, 4) for label, score in scores.items()},
    }
    export_tagger(work / "student", output, about=about)


def _prose(sources: Sources, tokens: list[str], path: Path, recipe: Recipe) -> list[str]:
    if not path.exists():
        say(f"Sampling {recipe.prose_texts} texts from the encoder.")
        generator = Generator(GRAMMAR, {**sources.lists(), "vocabulary-word": ["word"]})
        cues = {text for text, _ in generator.sentences(10_000, "cues", "cue") if len(text) == 2}
        characters = {token for token in tokens if "\u4e00" <= token <= "\u9fff"}
        bert = load_encoder(recipe.encoder, AutoModelForMaskedLM)
        texts = write_prose(bert, cues, characters, recipe.prose_texts)
        write_atomically(path, "\n".join(texts).encode())
    return path.read_text(encoding="utf-8").splitlines()
