"""`wiescrapy train-tagger`."""

from __future__ import annotations

import argparse
from pathlib import Path

from wiescrapy.commands import Tool
from wiescrapy.errors import needing_extra
from wiescrapy.tagger.options import TaggerOptions


class Command(Tool):
    """Train a BERT, BiLSTM and CRF tagger on labelled text.

    The data is CoNLL or JSON Lines, with any labels. If training is stopped, the same command
    resumes it.
    """

    example = "wiescrapy train-tagger train.conll --dev dev.conll -o my-tagger"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("data", nargs="+", help="CoNLL or JSON Lines files")
        parser.add_argument(
            "-o", "--output", required=True, type=Path, metavar="FOLDER", help="where to write it"
        )
        parser.add_argument("--dev", metavar="FILE", help="data for choosing the best epoch")
        TaggerOptions.add_to(parser)

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.tagger.corpus import read_sentences

        settings = TaggerOptions.parsed(options)
        sentences = [sentence for path in options.data for sentence in read_sentences(path)]
        dev = read_sentences(options.dev) if options.dev else []
        with needing_extra("train", "training"):
            from wiescrapy.tagger.training import train_tagger
        train_tagger(sentences, options.output, settings, dev)
        print(f"Wrote {options.output}. Use it with -a tagger={options.output}")
