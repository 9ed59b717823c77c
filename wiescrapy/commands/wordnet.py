from __future__ import annotations

import argparse
import sys

from wiescrapy.commands import Tool


class Command(Tool):
    """Find or fetch WordNet, and build the tables that crawls read.

    It looks in Debian's wordnet-base and NLTK's data folders before it downloads anything.
    The environment variable WIE_WORDNET names another folder, or is `off`.
    Crawls work without WordNet, so its absence is only a warning.
    """

    example = "wiescrapy wordnet"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """It takes none."""

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.relevance.wordnet import WordNetUnavailable, open_wordnet

        try:
            wordnet = open_wordnet()
        except WordNetUnavailable as error:
            print(f"wiescrapy: warning: {error}", file=sys.stderr)
        else:
            print(
                f"WordNet is ready: {wordnet.path}" if wordnet else "WordNet is off (WIE_WORDNET)."
            )
