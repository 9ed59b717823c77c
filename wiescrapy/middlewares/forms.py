"""Sends a start page's form in place of the page, as if the page had redirected to the results."""

from __future__ import annotations

from scrapy import Request
from scrapy.http import Response

from wiescrapy.crawl import causes, content
from wiescrapy.crawl.component import Component
from wiescrapy.crawl.run import Run
from wiescrapy.crawl.visit import Visit
from wiescrapy.errors import InputError
from wiescrapy.page.forms import FORM_TYPE
from wiescrapy.page.notices import find_notice
from wiescrapy.page.search_forms import Query, SearchForm
from wiescrapy.store import Outcome
from wiescrapy.urls import locate


class FormMiddleware(Component):
    """Both requests are under one lease, so a query that is tried again gets a fresh token."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._forms: dict[str, SearchForm] = {}

    def process_request(self, request: Request) -> Request | None:
        visit = self._with_unsent_query(request)
        form = self._forms.get(visit.lease.url) if visit else None
        return self._submit(visit, form) if visit and form and form.is_reusable else None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self._with_unsent_query(request)
        if visit is None or not 200 <= response.status < 300:
            return response
        try:
            return self._submit(visit, await self.run.call(self._read_form, visit, response))
        except InputError as error:
            self.run.abort(str(error))
            raise causes.Abandoned from None

    def _with_unsent_query(self, request: Request) -> Visit | None:
        visit = self.run.visits.get(request)
        return visit if visit and visit.starts_query and not visit.has_sent_form else None

    def _read_form(self, visit: Visit, response: Response) -> SearchForm:
        page = content.Download.of(response).page(self.run.options.encoding)
        content.check_limits(page)
        is_first = visit.lease.url not in self._forms
        try:
            form = SearchForm(page, visit.query)
        except InputError:
            notice = find_notice(page)
            if notice and notice.kind == "challenge":
                raise causes.Declined(content.CAPTCHA, Outcome.FAILED) from None
            if not is_first:
                raise causes.Declined("the page no longer has the form", Outcome.FAILED) from None
            raise
        if is_first:
            self._check(form, visit.query)
        self._forms[visit.lease.url] = form
        return form

    def _check(self, form: SearchForm, first: Query) -> None:
        """A fault in the last row is named before the first is sent."""
        options = self.run.options
        for line, query in options.queries:
            try:
                form.values(query)
            except InputError as error:
                raise InputError(f"{options.form}:{line}: {error}") from None
        if not self.run.scope.covers(target := locate(form.request(first).url)):
            raise InputError(
                f"the form is sent to {target.host}, which is out of scope. Name it in -a scope=…"
            )

    def _submit(self, visit: Visit, form: SearchForm) -> Request:
        url, body = form.request(visit.query)
        visit.has_sent_form = True
        request = visit.request.replace(url=url, dont_filter=True)
        request.headers["Referer"] = visit.request.url
        if body is not None:
            request = request.replace(method="POST", body=body)
            request.headers["Content-Type"] = FORM_TYPE
        return request
