"""Swaps a fetched page for what its scripts make of it."""

from __future__ import annotations

from scrapy import Request, signals
from scrapy.http import HtmlResponse, Response

from wiescrapy.browser.charsets import encode
from wiescrapy.browser.need import Templates, adds_content
from wiescrapy.browser.renderer import Rendered, Renderer
from wiescrapy.crawl import content
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.list_walk import CUT_SHORT
from wiescrapy.crawl.run import Run
from wiescrapy.errors import InputError
from wiescrapy.page import Page, route_of


class RenderMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._renderer = Renderer(run)
        self._templates = Templates()
        run.crawler.signals.connect(self._renderer.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        run, visit = self.run, self.run.visits.get(request)
        if visit is None or response.status != 200 or not content.is_html(response):
            return response
        visit.row.counted = 1
        # An app shows the view that the fragment names, which Scrapy leaves out of a response.
        url = response.url.partition("#")[0] + route_of(request.url)
        static = content.Download.of(response)._replace(url=url).page(run.options.encoding)
        await run.call(content.check_limits, static)
        try:
            always = run.options.render == "always" or route_of(url)
            rendered = await (self._renderer.render if always else self._as_needed)(static)
        except InputError as error:
            run.abort(str(error))
            raise
        if rendered is None:
            return response
        page, charset, cut_short = rendered
        if cut_short:
            request.meta[CUT_SHORT] = cut_short
        headers, flags = response.headers.copy(), [*response.flags, "rendered"]
        body, headers["Content-Type"] = encode(page.html, charset)
        return HtmlResponse(page.url or response.url, headers=headers, body=body, flags=flags)

    async def _as_needed(self, static: Page) -> Rendered | None:
        name = await self.run.call(self._templates.name, static)
        if name is None:
            return None
        template = self._templates.by_name[name]
        async with template.trial:
            # Rendering is the only way to know that what the user waits for is there.
            if not (template.scripted or self.run.options.wait):
                template.pages += 1
                if not template.is_due_for_trial():
                    return None
                rendered = await self._renderer.render(static)
                adds = await self.run.call(adds_content, static, rendered.page)
                template.scripted = adds or bool(rendered.cut_short)
                return rendered if template.scripted else None
        return await self._renderer.render(static)
