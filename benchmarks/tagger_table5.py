"""Trains the full tagger on C-NER and scores it as the paper's Table 5 does."""

import argparse
import time
import unicodedata
from pathlib import Path

import torch

from benchmarks.data import CACHE, unpack
from wiescrapy.tagger import Tagger, checkpoint
from wiescrapy.tagger.corpus import read_sentences
from wiescrapy.tagger.evaluation import score_tagger, table
from wiescrapy.tagger.export import export_tagger
from wiescrapy.tagger.options import TaggerOptions
from wiescrapy.tagger.training import train_tagger

# The corpora cut the same newspaper into sentences differently, so equality misses repeats.
SHARED_RUN = 20


def runs(text):
    text = unicodedata.normalize("NFKC", text).lower()
    return {text[i : i + SHARED_RUN] for i in range(max(1, len(text) - SHARED_RUN + 1))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("--output", type=Path, default=CACHE / "cner-tagger")
    parser.add_argument("--int8", action="store_true", help="score its export: faster on a CPU")
    TaggerOptions.add_to(parser)
    arguments = parser.parse_args()
    options, output = TaggerOptions.parsed(arguments), arguments.output
    ner = unpack(arguments.shared, "ner")
    train, dev = (read_sentences(ner / "cner" / f"{part}.conll") for part in ("train", "dev"))

    print(options, "on", torch.cuda.get_device_name() if torch.cuda.is_available() else "the CPU")
    if (output / checkpoint.FILE).exists() or not (output / "tagger.json").exists():
        started = time.monotonic()
        train_tagger(train, output, options, dev if options.epochs > 1 else ())
        print(f"Trained on {len(train)} sentences in {time.monotonic() - started:.0f} s")

    if arguments.int8:
        export_tagger(output, output / "int8")
    tagger = Tagger.load(
        output / "int8" if arguments.int8 else output, threads=torch.get_num_threads()
    )
    seen = {run for sentence in train for run in runs(sentence.text)}
    for corpus in ("cner", "msra", "rmrb"):
        test = read_sentences(ner / corpus / "test.conll")
        new = [sentence for sentence in test if seen.isdisjoint(runs(sentence.text))]
        print(
            f"\n{corpus} test, the {len(new)} of {len(test)} sentences that repeat no training text"
        )
        print(table(score_tagger(tagger, new)), flush=True)


if __name__ == "__main__":
    main()
