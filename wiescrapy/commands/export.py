from __future__ import annotations

import argparse

from wiescrapy.commands import Tool


class Command(Tool):
    """Write a feed from a crawl's state.

    It has each record of the latest run once, from all workers, and can be taken while the crawl
    is running.
    """

    example = "wiescrapy export books/ -O books.xlsx"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("state", help="the crawl's state: a folder or a PostgreSQL URL")
        parser.add_argument(
            "-O",
            "-o",
            "--output",
            metavar="FILE",
            help="the feed to write: .jsonl, .json, .xml, .csv or .xlsx (default: JSON Lines on "
            "standard output)",
        )
        parser.add_argument(
            "--all", action="store_true", help="include the records that changes=true left out"
        )
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--previous", action="store_true", help="the run before the latest")
        which.add_argument("--failed", action="store_true", help="list the pages that failed")

    def execute(self, options: argparse.Namespace) -> None:
        import sys

        from wiescrapy import feeds
        from wiescrapy.files import replacing
        from wiescrapy.store import Outcome, Store

        kind = feeds.format_of(options.output) if options.output else "jsonl"
        with Store.open(options.state, read_only=True) as store:
            records = store.results.records(previous=options.previous, unchanged=options.all)
            if options.failed:
                failures = store.results.pages(Outcome.FAILED)
                records = (
                    {"url": p.url, "cause": p.cause, "linked_from": p.parent} for p in failures
                )
            if options.output is None:
                feeds.write_feed(sys.stdout.buffer, kind, records)
                return
            own = not (options.failed or options.previous)
            columns = store.runs.insights().get("columns") if own else None
            with replacing(options.output) as file:
                count = feeds.write_feed(file, kind, records, columns)
        print(f"Wrote {count:,} {'pages' if options.failed else 'records'} to {options.output}")
