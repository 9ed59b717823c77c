"""`wiescrapy export-tagger`."""

from __future__ import annotations

import argparse
from pathlib import Path

from wiescrapy.commands import Tool
from wiescrapy.errors import needing_extra


class Command(Tool):
    """Export a trained tagger to int8 ONNX, which is faster and runs without torch."""

    example = "wiescrapy export-tagger my-tagger -o my-fast-tagger"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("tagger", type=Path, help="the folder that train-tagger wrote")
        parser.add_argument(
            "-o", "--output", required=True, type=Path, metavar="FOLDER", help="where to write it"
        )
        parser.add_argument("--fp32", action="store_true", help="keep full precision")

    def execute(self, options: argparse.Namespace) -> None:
        with needing_extra("train", "exporting"):
            from wiescrapy.tagger.export import export_tagger
        export_tagger(options.tagger, options.output, int8=not options.fp32)
        print(f"Wrote {options.output}. Use it with -a tagger={options.output}")
