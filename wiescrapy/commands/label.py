from __future__ import annotations

import argparse
from pathlib import Path

from wiescrapy.commands import Tool
from wiescrapy.errors import InputError

_LINES = {".jsonl", ".jl", ".ndjson"}
_TABLES = {".csv", ".tsv", ".xlsx", ".json"}


class Command(Tool):
    """Label pages by clicking, and get a wrapper.

    It opens a local page. Each change is saved to the examples file, and the wrapper is learned
    and written again. Give an examples file among the pages to go on with it.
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
        add("--render", action="store_true", help="fetch URLs with a browser")
        add("--port", type=int, default=0, help="on 127.0.0.1 (default: any free one)")
        add("--no-open", action="store_true", help="print the address, and open no browser")

    def execute(self, options: argparse.Namespace) -> None:
        import os
        import sys
        import webbrowser
        from contextlib import suppress

        from wiescrapy.commands.learn import parse_types
        from wiescrapy.ui.label.labelling import Labelling
        from wiescrapy.ui.label.server import LabelServer

        earlier, examples, pages = _sort_out(options.sources, options.examples)
        output = Path(options.output or examples.with_suffix(".wrapper"))
        if output.resolve() in {path.resolve() for path in (earlier, examples, *map(Path, pages))}:
            raise InputError(f"-o would replace {output}. Choose another name.")
        labelling = Labelling(examples, output, parse_types(options.type), render=options.render)
        if earlier.exists():
            labelling.reopen(earlier)
            print(f"Going on with {earlier}. For other labels, give --examples another file.")
        labelling.add(pages)
        if not labelling.sheets:
            raise InputError("there is nothing to label. Give a URL, a page or a folder of pages.")
        with LabelServer(labelling, options.port) as server, suppress(KeyboardInterrupt):
            print(f"Label at {server.url}\nCtrl-C stops.", flush=True)
            # Without a screen, a text browser would take over the terminal.
            has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}
            if has_screen and not options.no_open:
                webbrowser.open(server.url)
            server.serve_forever()
        with server.api.lock:
            if labelling.revision and labelling.wrapper():
                print(f"\nSaved {examples} and {output}")


def _sort_out(sources: list[str], named: str | None) -> tuple[Path, Path, list[str]]:
    """Return the examples file to reopen, the one to save to, and the pages."""
    files = [s for s in sources if Path(s).suffix.lower() in _LINES | _TABLES and "://" not in s]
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
