"""Records from many WARC files on Dask: a task for each file, and a feed for each task.

python -m examples.many_warcs out/ crawl/*.warc.gz [--wrapper books.wrapper] [--scheduler ADDRESS]
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import dask
import dask.bag

import wiescrapy
from wiescrapy.archives import saved_pages
from wiescrapy.feeds import write_feed
from wiescrapy.files import replacing
from wiescrapy.urls import digest


def extract(archive: str, folder: Path, wrapper: wiescrapy.Wrapper | None) -> tuple[int, list[str]]:
    """Write an archive's feed, whole or not at all. Return its records' number and its faults."""
    feed, faults = folder / f"{Path(archive).name}.{digest(archive).hex()[:8]}.jsonl", []

    def records() -> Iterator[dict[str, object]]:
        for page in saved_pages(archive, on_failure=faults.append):
            found = wrapper.extract(page) if wrapper else wiescrapy.find_records(page)
            yield from ({**record, "_url": page.url} for record in found)

    if feed.exists():  # from an earlier start of this job
        return 0, []
    with replacing(feed) as file:
        return write_feed(file, "jsonl", records()), faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the feeds; every worker must see it")
    parser.add_argument("archives", nargs="+")
    parser.add_argument("--wrapper", type=wiescrapy.Wrapper.load, help="default: find_records")
    parser.add_argument(
        "--scheduler", help="a Dask cluster's address; default: this machine's cores"
    )
    options = parser.parse_args()
    if options.scheduler:
        from dask.distributed import Client

        client = Client(options.scheduler)
    tasks = dask.bag.from_sequence(options.archives, partition_size=1)
    with dask.config.set(chunksize=1):
        results = tasks.map(extract, options.folder, options.wrapper).compute()
    for _, faults in results:
        for fault in faults:
            print(f"Failed: {fault}")
    print(f"{sum(count for count, _ in results):,} new records in {options.folder}")
