from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path

from wiescrapy.commands import Tool
from wiescrapy.errors import InputError
from wiescrapy.files import check_apart, replacing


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
            help="the feed to write: .jsonl, .json, .xml, .csv, .xlsx, .sqlite or .parquet "
            "(default: JSON Lines on standard output). A file that is there is kept as FILE.bak",
        )
        parser.add_argument(
            "--append", action="store_true", help="add to FILE instead of replacing it"
        )
        parser.add_argument(
            "--flatten", action="store_true", help="give nested values columns of their own"
        )
        parser.add_argument(
            "--all", action="store_true", help="include the records that changes=true left out"
        )
        which = parser.add_mutually_exclusive_group()
        which.add_argument(
            "--previous", action="store_true", help="export the last good run before the latest"
        )
        which.add_argument("--failed", action="store_true", help="list the pages that failed")

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy import feeds
        from wiescrapy.records import flatten
        from wiescrapy.store import Outcome, Store
        from wiescrapy.store.sqlite import state_files

        if options.append and not options.output:
            raise InputError("--append needs a file to add to. Give -o FILE.")
        kind = feeds.format_of(options.output) if options.output else "jsonl"
        if options.output:
            check_apart([("feed", options.output)], state_files(options.state))
        with Store.open(options.state, read_only=True) as store:
            records = store.results.records(previous=options.previous, unchanged=options.all)
            own = not (options.failed or options.previous)
            if options.failed:
                failures = store.results.pages(Outcome.FAILED)
                records = (
                    {"url": p.url, "cause": p.cause, "linked_from": p.parent} for p in failures
                )
            elif own and (run := store.runs.latest()) and run.collapsed:
                warning = (
                    f"Warning: run {run.number} collapsed. --previous gives the last good one."
                )
                print(warning, file=sys.stderr)
            columns = store.runs.insights().get("columns") if own and not options.flatten else None
            records = map(flatten, records) if options.flatten else records
            if options.output is None:
                feeds.write_feed(sys.stdout.buffer, kind, records)
                return
            path = Path(options.output)
            if options.append and path.is_file() and path.stat().st_size:
                count, verb = feeds.append_feed(path, records), "Added"
            else:
                with replacing(path) as file:
                    count, verb = feeds.write_feed(file, kind, records, columns), "Wrote"
                    _back_up(path)
        print(f"{verb} {count:,} {'pages' if options.failed else 'records'} to {options.output}")


def _back_up(path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        backup = path.with_name(f"{path.name}.bak")
        with path.open("rb") as old, replacing(backup) as copy:
            shutil.copyfileobj(old, copy)
        shutil.copymode(path, backup)
        print(f"Replacing {path}: the old file is now {backup}. --append adds to a file instead.")
