"""Signs in with a browser that has no window, for forms made by scripts and forms in two steps."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic
from typing import Any

from playwright.sync_api import Error, Locator, Route, sync_playwright
from playwright.sync_api import Page as Tab
from scrapy.settings import BaseSettings

from wiescrapy.browser import QUIET_FLAGS
from wiescrapy.crawl.logins import SIGN_IN
from wiescrapy.errors import SignInError
from wiescrapy.login.account import Account
from wiescrapy.login.fields import Fields, fields_of, find_fields, link_to_sign_in
from wiescrapy.login.verdict import BY_HAND, check_no_captcha, check_signed_in
from wiescrapy.page import Page, resolve
from wiescrapy.page.forms import form_of

_STILL_SECONDS = 0.5
_PATIENCE_SECONDS = 5
"""How long a page that asks for nothing more may take to show its next step."""
_MOST_HOPS = 5
_DESCRIBE = """inputs => inputs.map(input => ({
    ...Object.fromEntries([...input.attributes].map(each => [each.name, each.value])),
    _form: ["action", "id", "class"].map(name => input.form?.getAttribute(name) ?? "").join(" "),
}))"""


def sign_in(account: Account, settings: BaseSettings, browser: str) -> dict[str, Any]:
    """Return the browser's storage state."""
    try:
        with sync_playwright() as playwright:
            chromium = playwright.chromium.launch(executable_path=browser, args=QUIET_FLAGS)
            context = chromium.new_context(
                user_agent=settings["USER_AGENT"],
                service_workers="block",  # their requests would pass unseen
                ignore_https_errors=not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            )
            seconds = settings.getfloat("DOWNLOAD_TIMEOUT")
            context.set_default_timeout(1000 * seconds)
            _Attempt(account, context.new_page(), seconds).run()
            return dict(context.storage_state())
    except Error as error:  # whose further lines quote what was typed
        raise SignInError(f"the browser failed: {error.message.splitlines()[0]}") from None


class _Attempt:
    def __init__(self, account: Account, tab: Tab, seconds: float) -> None:
        self._account, self._tab, self._seconds = account, tab, seconds
        self._inputs = tab.locator("input:visible")
        self._status = self._pending = 0
        self._active = monotonic()
        self._refusal: str | None = None
        tab.on("request", lambda _: self._count(1))
        tab.on("requestfinished", lambda _: self._count(-1))
        tab.on("requestfailed", lambda _: self._count(-1))

    def run(self) -> None:
        tab, account = self._tab, self._account
        self._open(account.url)
        if not self._has_form() and (link := link_to_sign_in(self._page())):
            self._open(link)
        if not self._has_form():
            raise SignInError(f"found no form that asks for a name. Give the URL of one. {BY_HAND}")
        fields, before = self._fields(), self._page()
        if refusal := account.refusal(tab.url, tab.url):
            raise SignInError(f"the form is unsafe: {refusal}")
        if fields.user is not None:
            self._inputs.nth(fields.user).fill(account.user)
            if fields.password is None:
                self._submit(self._inputs.nth(fields.user))
                self._wait(lambda: self._fields().password is not None)
                fields = self._fields()
        if fields.password is None:
            check_signed_in(before, self._page(), 200, has_form=False, has_changed=True)
            raise SignInError("the site took the name, and asked for no password. Check the name.")
        self._send_password(self._inputs.nth(fields.password), fields.remember)

    def _send_password(self, field: Locator, remember: int | None) -> None:
        tab, before = self._tab, self._page()
        if refusal := self._account.refusal(tab.url, tab.url):
            raise SignInError(f"the form is unsafe: {refusal}")
        if (known := fields_of(before)[1]) is not None and (form := form_of(known)) is not None:
            check_no_captcha(form)
        if remember is not None:
            self._inputs.nth(remember).evaluate("box => box.checked || box.click()")
        held = tab.context.storage_state()
        tab.context.route("**", self._guard)
        field.fill(self._account.password)
        self._submit(field)
        self._wait(
            lambda: self._status >= 400 or bool(self._refusal) or self._fields().password is None
        )
        has_changed = tab.context.storage_state() != held or tab.url != before.url
        after, has_form = self._page(), self._fields().password is not None
        try:
            check_signed_in(before, after, self._status, has_form=has_form, has_changed=has_changed)
        except SignInError as error:
            if self._refusal:
                raise SignInError(f"the form is unsafe: {self._refusal}") from error
            raise

    def _guard(self, route: Route) -> None:
        asked, account, source = route.request, self._account, self._tab.url
        body = (asked.post_data_buffer or b"").decode(errors="replace")
        is_form = asked.is_navigation_request() and bool(body)
        if not (is_form or account.is_in(body) or account.is_in_url(asked.url)):
            route.continue_()
            return
        # The browser would follow a 307 or 308 without asking, and send the password on.
        url = asked.url
        for _ in range(_MOST_HOPS):
            if refusal := account.refusal(source, url):
                self._refusal = refusal
                break
            try:
                answer = route.fetch(url=url, max_redirects=0)
            except Error:
                break
            source, url = url, resolve(url, answer.headers.get("location", "")) or ""
            if answer.status not in {307, 308} and not account.is_in_url(url):
                self._status = answer.status
                moved = {"location": url} if "location" in answer.headers else {}
                route.fulfill(response=answer, headers=answer.headers | moved)
                return
        route.abort("aborted")  # which stays on the page

    def _submit(self, field: Locator) -> None:
        """Enter submits a form. Where there is none, the next button does."""
        button = field.locator("xpath=following::*[self::button or @type='submit']")
        worded = button.filter(visible=True, has_text=SIGN_IN)
        if field.evaluate("input => !!input.form") or not button.count():
            field.press("Enter")
        else:
            (worded if worded.count() else button.filter(visible=True)).first.click()
        self._active = monotonic()

    def _open(self, url: str) -> None:
        self._tab.goto(url)
        self._wait(lambda: self._has_form() or bool(link_to_sign_in(self._page())))

    def _has_form(self) -> bool:
        """A lone field for an address may be a newsletter's, unless the page is for signing in."""
        fields, page = self._fields(), self._page()
        is_door = SIGN_IN.search(" ".join([self._tab.url, page.title, *page.headings]))
        return fields.password is not None or (fields.user is not None and bool(is_door))

    def _fields(self) -> Fields:
        return find_fields(self._inputs.evaluate_all(_DESCRIBE))

    def _page(self) -> Page:
        return Page(self._tab.content(), self._tab.url, rendered=True)

    def _count(self, change: int) -> None:
        self._pending += change
        self._active = monotonic()

    def _wait(self, is_done: Callable[[], bool]) -> None:
        """Wait until the page is quiet and `is_done`, or has been quiet for long."""
        deadline = monotonic() + self._seconds
        while monotonic() < deadline:
            self._tab.wait_for_timeout(100)
            still = monotonic() - self._active
            try:
                # A request may stay open for ever, to wait for news.
                if still > (_PATIENCE_SECONDS if self._pending else _STILL_SECONDS) and is_done():
                    return
            except Error:  # the page was just then replaced
                continue
            if still > _PATIENCE_SECONDS and not self._pending:
                return
