from __future__ import annotations

import argparse

from wiescrapy.commands import Tool
from wiescrapy.files import check_apart


class Command(Tool):
    """Write a report on a crawl from its state.

    It is one self-contained page on the latest run, from all workers, and can be taken while the
    crawl is running.
    """

    example = "wiescrapy report books/ -o books.html"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("state", help="the crawl's state: a folder or a PostgreSQL URL")
        parser.add_argument(
            "-o",
            "-O",
            "--output",
            metavar="FILE",
            default="report.html",
            help="the page to write (default: %(default)s)",
        )

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.store import Store
        from wiescrapy.store.sqlite import state_files
        from wiescrapy.ui.report import write_report

        check_apart([("report", options.output)], state_files(options.state))
        with Store.open(options.state, read_only=True) as store:
            write_report(store, options.output)
        print(f"Wrote {options.output}")
