"""Rebuild the places-en model. If it is stopped, the same command resumes."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from training.grammar import Generator, read_grammar
from training.places_en import encoder, sources
from wiescrapy.tagger.description import DESCRIPTION
from wiescrapy.tagger.export import export_tagger
from wiescrapy.tagger.masking import pretrain_encoder
from wiescrapy.tagger.options import Options, TaggerOptions
from wiescrapy.tagger.spans import Sentence
from wiescrapy.tagger.training import train_tagger

_PRETRAINING = Options(
    epochs=1, batch_size=128, learning_rate=3e-4, window=64, checkpoint_minutes=3
)
_TRAINING = TaggerOptions(
    epochs=1,
    batch_size=96,
    learning_rate=3e-4,
    head_learning_rate=3e-3,
    lstm_size=64,
    window=128,
    checkpoint_minutes=3,
)
_PRETRAINING_TEXTS, _TEXTS, _ABLATION_TEXTS, _PRUNING_TEXTS = 40_000, 220_000, 40_000, 256
_FOLD = {"\n": sources.LINE_BREAK, "’": "'", "‘": "'", "—": "–", "•": "·"}


def build(data: Path, work: Path, output: Path, source: str, scale: float = 1.0) -> None:
    """Write the model to `output`, and to `work` two short runs, with and without pre-training."""
    torch.set_num_threads(1)  # sums, and so the weights, depend on the number of threads
    lists = sources.place_lists(data / "poi") | sources.page_lists(data / "corpus")
    grammar = read_grammar(Path(__file__).with_name("grammar.txt"))
    generator = Generator(grammar, lists | sources.fake_lists())

    def sentences(count: int, seed: str) -> list[Sentence]:
        return generator.sentences(round(count * scale), seed)

    def train(name: str, start: Path, count: int, exported: Path) -> None:
        if not (work / name / DESCRIPTION).exists():
            options = replace(_TRAINING, encoder=str(start))
            train_tagger(sentences(count, "training"), work / name, options, fold=_FOLD)
        about = {
            "name": exported.name,
            "licence": "Apache-2.0",
            "encoder": f"{encoder.LAYERS} layers of {encoder.SOURCE} (Apache-2.0)",
            "data": "see README.md",
            "texts": round(count * scale),
        }
        export_tagger(work / name, exported, about=about)

    pruned, pretrained = work / "pruned", work / "pretrained"
    if not (pruned / "tokenizer.json").exists():
        sample = [text for text, _ in sentences(_PRUNING_TEXTS, "pruning")]
        encoder.write_encoder(source, sample, pruned)
    if not (pretrained / "config.json").exists():
        texts = [text for text, _ in sentences(_PRETRAINING_TEXTS, "pre-training")]
        pretrain_encoder(texts, pretrained, replace(_PRETRAINING, encoder=str(pruned)))
    train("short-with", pretrained, _ABLATION_TEXTS, work / "with-pretraining")
    train("full", pretrained, _TEXTS, output)
    train("short-without", pruned, _ABLATION_TEXTS, work / "without-pretraining")


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.places_en", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds poi/ and corpus/, unpacked")
    add("-o", "--output", type=Path, default=Path("models/places-en"))
    add("--work", type=Path, default=Path("build/places-en"), help="keeps the fp32 models")
    add("--encoder", default=encoder.SOURCE, help="a local copy of %(default)s")
    add("--scale", type=float, default=1.0, help="multiplies the number of texts in each stage")
    options = parser.parse_args()
    build(options.data, options.work, options.output, options.encoder, options.scale)


if __name__ == "__main__":
    main()
