from __future__ import annotations

import argparse
import sys

from wiescrapy.commands import Tool


class Command(Tool):
    """Fetch a sentence encoder for topic crawls, which otherwise fetch it on first use.

    Without a name it takes the one in the environment variable WIE_ENCODER, or the English
    default. Crawls work without an encoder, so a failed download is only a warning.
    """

    example = "wiescrapy encoder --multilingual"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="a model's name on the hub, or its folder")
        parser.add_argument(
            "--multilingual", action="store_true", help="also the default for other languages"
        )

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.relevance import encoder

        first = encoder.chosen_name(options.name) or encoder.ENGLISH
        for name in [first, *[encoder.MULTILINGUAL] * options.multilingual]:
            if name == "none":
                print("The sentence encoder is off (WIE_ENCODER).")
                continue
            try:
                print(f"The sentence encoder {name} is ready: {encoder.open_encoder(name).folder}")
            except encoder.EncoderUnavailable as error:
                print(f"wiescrapy: warning: {error}", file=sys.stderr)
