"""Judges each page, and hands it to the pipeline."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from wiescrapy.errors import LimitExceeded
from wiescrapy.middlewares.base import Component
from wiescrapy.pipelines.records import PageItem
from wiescrapy.store import Outcome


class RelevanceMiddleware(Component):
    """The spider's own output passes untouched. Its requests are scored as the page's links."""

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        run = self.run
        visit = next((each for each in run.visits.values() if each.response is response), None)
        if visit is not None and 200 <= response.status < 300:
            with run.failing_page_on_error(visit):
                try:
                    await run.call(run.navigator.judge, visit, response)
                except LimitExceeded as error:
                    visit.end(Outcome.FAILED, str(error))
            if visit.row.outcome in (Outcome.RELEVANT, Outcome.IRRELEVANT):
                yield PageItem(visit)
        async for output in result:
            if visit is not None and isinstance(output, Request):
                run.origins[output] = visit
            yield output
