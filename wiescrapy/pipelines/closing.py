"""The last steps of a run, while the pipelines and feeds are still open."""

from __future__ import annotations

import asyncio
import json
from time import monotonic

from scrapy.pipelines import ItemPipelineManager

from wiescrapy.crawl import changes, collapse
from wiescrapy.crawl.collapse import KEPT
from wiescrapy.crawl.run import Run
from wiescrapy.pipelines.joining import JoiningPipeline
from wiescrapy.pipelines.records import RecordsPipeline
from wiescrapy.pipelines.teaching import TeachingPipeline
from wiescrapy.store import PageRecords
from wiescrapy.store.results import Stage
from wiescrapy.store.runs import CLOSER, VERDICT
from wiescrapy.urls import redact

_SECONDS_TO_WAIT_FOR_VERDICT = 60
_MOST_NAMED = 3


class DrainingPipelineManager(ItemPipelineManager):
    """Scrapy would close the user's pipelines while ours still had records for them."""

    async def close_spider_async(self) -> None:
        assert self.crawler is not None
        run = Run.of(self.crawler)
        if run.is_stopping:
            run.store.db.impatient.set()
        with run.aborting_on_error():
            await _close_run(run)
        await super().close_spider_async()


async def _close_run(run: Run) -> None:
    """Export what is still held, and note on the run whether it is complete and has collapsed."""
    state, runs = run.options.state, run.store.runs
    if state and (run.aborted or run.is_stopping):
        return  # all that waits is safe in the state
    ran_out = run.ran_out and not (run.aborted or run.is_stopping)
    if teaching := run.crawler.get_item_pipeline(TeachingPipeline):
        await teaching.drain()
    if joining := run.crawler.get_item_pipeline(JoiningPipeline):
        await joining.join(in_order=False)
    await run.in_store(run.summary.count, run.store)
    if ran_out and (problem := await run.in_store(run.summary.nothing_read, run.store)):
        run.fail(problem)
        return
    is_closer = ran_out and await run.in_store(runs.claim_closing)
    if joining and (is_closer or not run.store.db.shared):
        await joining.export_left_over()
    lack = await _what_lists_lack(run) if ran_out else None
    if is_closer:
        problem = lack or await _judge(run)
        await run.in_store(runs.save, {VERDICT: json.dumps(problem).encode()})
    elif ran_out:
        problem = lack or await _wait_for_verdict(run)
    run.is_drained, run.is_complete = True, ran_out
    if ran_out and problem:
        run.has_collapsed, run.lacks_pages = True, bool(lack)
        run.fail(problem)


async def _what_lists_lack(run: Run) -> str | None:
    """Return the message for a run with an incomplete list, unless the user accepts any loss."""
    found = await run.in_store(run.store.lists.shortfalls)
    if not found:
        return None
    named = "; ".join(f"{redact(url)}: {cause}" for url, cause, _ in found[:_MOST_NAMED])
    lack = f"the list is incomplete. {named}{'; and more' * (len(found) > _MOST_NAMED)}."
    if run.options.max_loss >= 1:
        run.summary.warnings.append(lack)
        return None
    if not any(each.can_resume for each in found):
        advice = "Try again later, or with -a render=always if scripts load the rest."
        advice = advice if run.options.render == "never" else "Try again later."
    elif run.options.state:
        advice = "Run the same command again to go on from there."
    else:
        advice = "Try again later. With -a state=FOLDER, a second run goes on from there."
    return f"{lack} {advice} To accept the list as it is, add -a max_loss=1."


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
        page_records = PageRecords()
        await RecordsPipeline.of(run).send(gone.records, page_records)
        await run.in_store(store.results.add_records, [(None, page_records)], Stage.GONE)
        if gone.unsure:
            run.summary.warnings.append(
                f"{gone.unsure:,} records were not seen, but are not called gone: a page of their "
                "list could not be read."
            )
    return None


async def _wait_for_verdict(run: Run) -> str | None:
    """Another worker closes the run, unless some still hold pages."""
    runs, deadline = run.store.runs, monotonic() + _SECONDS_TO_WAIT_FOR_VERDICT
    while await run.in_store(runs.load, CLOSER) and monotonic() < deadline:
        if verdict := await run.in_store(runs.load, VERDICT):
            problem: str | None = json.loads(verdict)
            return problem
        await asyncio.sleep(0.1)
    return None
