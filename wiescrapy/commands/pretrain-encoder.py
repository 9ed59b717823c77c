"""`wiescrapy pretrain-encoder`."""

from __future__ import annotations

import argparse
from pathlib import Path

from wiescrapy.commands import Tool
from wiescrapy.errors import needing_extra
from wiescrapy.tagger.options import Options


class Command(Tool):
    """Adapt an encoder to your own text by whole-word masking.

    The text needs no labels. If training is stopped, the same command resumes it.
    """

    example = "wiescrapy pretrain-encoder pages.jsonl -o my-encoder"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "text", nargs="+", help='text files with a paragraph a line, or .jsonl with a "text"'
        )
        parser.add_argument(
            "-o", "--output", required=True, type=Path, metavar="FOLDER", help="where to write it"
        )
        Options.add_to(parser)

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.tagger.corpus import read_texts

        settings = Options.parsed(options)
        texts = [text for path in options.text for text in read_texts(path)]
        with needing_extra("train", "pre-training"):
            from wiescrapy.tagger.masking import pretrain_encoder
        pretrain_encoder(texts, options.output, settings)
        print(f"Wrote {options.output}. Use it with train-tagger --encoder {options.output}")
