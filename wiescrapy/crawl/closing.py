"""The last steps of a run, while the pipelines and feeds are still open."""

from __future__ import annotations

import asyncio
import json
from time import monotonic
from typing import TYPE_CHECKING

from wiescrapy.crawl import changes, collapse
from wiescrapy.store import Harvest
from wiescrapy.store.results import Stage

if TYPE_CHECKING:
    from wiescrapy.crawl.run import Run

VERDICT = "run/verdict"
KEPT = "The last good feed is kept. If the drop is real, run again with -a max_loss=1."
_SECONDS_TO_WAIT_FOR_VERDICT = 60


async def close_run(run: Run) -> None:
    """Export what is still held, and note on the run whether it is complete and has collapsed."""
    state, runs = run.options.state, run.store.runs
    if state and (run.aborted or run.is_stopping):
        return  # all that waits is safe in the state
    ran_out = run.ran_out and not (run.aborted or run.is_stopping)
    if run.extraction.streams:
        await run.sink.drain()
    if run.following:
        await run.following.join(in_order=False)
    await run.in_store(run.summary.count, run.store)
    if ran_out and (problem := await run.in_store(run.summary.nothing_read, run.store)):
        run.fail(problem)
        return
    is_closer = ran_out and await run.in_store(runs.claim_closing)
    if run.following and (is_closer or not run.store.db.shared):
        await run.following.export_left_over()
    if is_closer:
        problem = await _judge(run)
        await run.in_store(runs.save, {VERDICT: json.dumps(problem).encode()})
    elif ran_out:
        problem = await _wait_for_verdict(run)
    run.is_drained, run.is_complete = True, ran_out
    if ran_out and problem:
        run.has_collapsed = True
        run.fail(problem)


async def _judge(run: Run) -> str | None:
    """Return why the run has collapsed. If it has not, export the records that are gone."""
    options, store = run.options, run.store
    if not options.state:
        return None
    if lost := await run.in_store(collapse.loss, store, options.max_loss):
        return f"{lost} {KEPT}"
    has_drifted = bool(run.extraction.problems()) and options.max_loss < 1
    if has_drifted and await run.in_store(store.runs.last_good) is not None:
        return f"the crawl's records are incomplete, and are only in the state. {KEPT}"
    gone = await run.in_store(
        lambda: changes.settle_missed(store, has_every_page=bool(options.path))
    )
    if options.changes == "all":
        harvest = Harvest()
        await run.sink.send(gone.records, harvest)
        await run.in_store(store.results.add_records, [(None, harvest)], Stage.GONE)
        if gone.unsure:
            run.summary.warnings.append(
                f"{gone.unsure:,} records were not seen, but are not called gone: a page of their "
                "list could not be read."
            )
    return None


async def _wait_for_verdict(run: Run) -> str | None:
    """Another worker closes the run, unless some still hold pages."""
    runs, deadline = run.store.runs, monotonic() + _SECONDS_TO_WAIT_FOR_VERDICT
    while await run.in_store(runs.load, "run/closer") and monotonic() < deadline:
        if verdict := await run.in_store(runs.load, VERDICT):
            problem: str | None = json.loads(verdict)
            return problem
        await asyncio.sleep(0.1)
    return None
