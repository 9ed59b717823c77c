from __future__ import annotations

import argparse
import os
import re
from pathlib import Path

from wiescrapy.archives import LISTING
from wiescrapy.commands import Tool
from wiescrapy.errors import InputError
from wiescrapy.launch.tool import add_fetch_options, fetcher

_LINES = {".jsonl", ".jl", ".ndjson"}
_TABLES = {".csv", ".tsv", ".xlsx", ".json"}
_SECRET = re.compile("cookie|header|pass|token|key|auth|secret", re.IGNORECASE)


class Command(Tool):
    """Label pages by clicking, and get a wrapper.

    It opens a local page with the records that it finds. Each change is saved, beside the
    examples file, and the wrapper is written again.
    Give an examples file among the pages to go on with it.
    """

    example = "wiescrapy label pages/ -o books.wrapper"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("sources", nargs="*", metavar="PAGES", help="URLs, saved pages or folders of them")
        add("-o", "--output", help="the wrapper to write (default: named after the examples)")
        add("--examples", help="the file to save to, or go on with (default: examples.jsonl)")
        add(
            "--type",
            action="append",
            default=[],
            metavar="FIELD=TYPE",
            help="read a field as a number, price or date; may be repeated",
        )
        add_fetch_options(parser)
        add("--port", type=int, default=0, help="the port to listen on (default: any free one)")
        add("--no-open", action="store_true", help="print the address, and open no browser")

    def execute(self, options: argparse.Namespace) -> None:
        import sys
        import webbrowser
        from contextlib import suppress

        from wiescrapy.commands.learn import parse_types
        from wiescrapy.ui.label.labelling import Labelling
        from wiescrapy.ui.label.server import LabelServer

        named = options.examples or _examples_of(options.output, options.sources)
        earlier, examples, pages = _sort_out(options.sources, named)
        output = Path(options.output or examples.with_suffix(".wrapper"))
        if output.resolve() in {path.resolve() for path in (earlier, examples, *map(Path, pages))}:
            raise InputError(f"-o would replace {output}. Choose another name.")
        labelling = Labelling(examples, output, parse_types(options.type), lambda: fetcher(options))
        if earlier.exists():
            labelling.reopen(earlier)
            print(f"Going on with {earlier}. For other labels, give --examples another file.")
        labelling.add(pages)
        if not labelling.sheets:
            raise InputError("there is nothing to label. Give a URL, a page or a folder of pages.")

        server = LabelServer(labelling, options.port, _fetch_words(options))
        with server, suppress(KeyboardInterrupt):
            print(f"Label at {server.url}\nCtrl-C stops.", flush=True)
            # Without a screen, a text browser would take over the terminal.
            has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}
            if has_screen and not options.no_open:
                webbrowser.open(server.url)
            server.serve_forever()
        server.api.answer("cancel", {})
        with server.api.lock:
            if labelling.wrapper() and labelling.revision:
                print(f"\nSaved {examples} and {output}")


def _fetch_words(options: argparse.Namespace) -> list[str]:
    """Return a crawl's arguments for fetching as this command does. Secrets stay out of them."""
    from wiescrapy.urls import redact

    arguments = ["render=always"] * options.render
    if options.cookies:
        arguments.append(f"cookies={options.cookies}")
    if options.assets:
        arguments.append(f"assets={options.assets}")
    pairs = [("-a", each) for each in (*arguments, *options.crawl_arguments)]
    pairs += [("-s", each) for each in options.crawl_settings]
    words = []
    for flag, pair in pairs:
        name, _, value = pair.partition("=")
        is_secret = _SECRET.search(name) and not os.path.isfile(value)
        words += [flag, f"{name}=…" if is_secret else redact(pair)]
    return words


def _examples_of(output: str | None, sources: list[str]) -> str | None:
    """Return a file named after the wrapper, if `examples.jsonl` holds another wrapper's labels."""
    pages = [source for source in sources if not _is_examples_file(source)]
    if not output or pages != sources:
        return None
    own, shared = Path(f"{Path(output).stem}.examples.jsonl"), Path("examples.jsonl")
    if own.exists():
        return str(own)
    files = (file for file in (shared, shared.with_suffix(LISTING)) if file.is_file())
    text = "".join(file.read_text("utf-8", "replace") for file in files)
    if not (pages and shared.is_file() and text) or Path(output).exists():
        return None
    # With no wrapper at all, the run that labelled these pages was killed before it wrote one.
    names = (page if "://" in page else Path(os.path.relpath(page)).as_posix() for page in pages)
    is_same = any(f'"{name}' in text for name in names)
    return None if is_same and not any(Path(output).parent.glob("*.wrapper")) else str(own)


def _is_examples_file(source: str) -> bool:
    return Path(source).suffix.lower() in _LINES | _TABLES and "://" not in source


def _sort_out(sources: list[str], named: str | None) -> tuple[Path, Path, list[str]]:
    """Return the examples file to reopen, the one to save to, and the pages."""
    files = list(filter(_is_examples_file, sources))
    if len(files) > 1:
        raise InputError(f"give one examples file, not {' and '.join(files)}.")
    if files and not Path(files[0]).exists():
        raise InputError(f"{files[0]} does not exist. To start it, give it with --examples.")
    earlier = Path(files[0] if files else named or "examples.jsonl")
    examples = Path(named or earlier)
    if examples.suffix.lower() in _TABLES:  # a table cannot say "complete" or "reject"
        examples = examples.with_suffix(".jsonl")
    if examples.exists() and examples.resolve() != earlier.resolve():
        raise InputError(f"labels would be saved to {examples}, which exists. Open that instead.")
    return earlier, examples, [source for source in sources if source not in files]
