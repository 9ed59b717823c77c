"""Signs in by a plain HTML form, with no browser."""

from __future__ import annotations

import ssl
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
import requests
from parsel import Selector
from scrapy.settings import BaseSettings
from urllib3.exceptions import HTTPError

from wiescrapy.crawl import causes, content
from wiescrapy.errors import SignInError
from wiescrapy.inputs.cookies import Cookie
from wiescrapy.login.account import Account
from wiescrapy.login.fields import fields_of, link_to_sign_in
from wiescrapy.login.verdict import check_no_captcha, check_signed_in
from wiescrapy.page import Element, Page, resolve
from wiescrapy.page.forms import (
    FORM_TYPE,
    PageRequest,
    form_of,
    is_submit_button,
    postback_fields,
    submit,
)
from wiescrapy.page.scripts import runs_scripts

_CAUSES = {
    requests.exceptions.SSLError: causes.UNTRUSTED,
    requests.Timeout: causes.TIMED_OUT,
    requests.ConnectionError: "no connection",
}


class NeedsScripts(SignInError):
    """The page's HTML has no form that can be used, though its scripts may make one."""


class _Answer(NamedTuple):
    page: Page
    status: int
    """For a form, that of its own answer: a site may take it, and go on to a missing page."""


def sign_in(account: Account, settings: BaseSettings) -> dict[str, Any]:
    """Return the cookies as a Playwright storage state."""
    with _Session(account, settings) as session:
        page = session.open(account.url)
        if _form_fields(page)[1] is None and (link := link_to_sign_in(page)):
            page = session.open(link)
        request, before = _filled_in(page, account), session.held()
        after, status = session.ask(request, page.url or "")
        is_sent_on = 300 <= status < 400 and not link_to_sign_in(after)
        has_changed = is_sent_on or bool(session.held() - before)
        has_form = fields_of(after)[1] is not None
        if not (has_changed or has_form or status >= 400):  # the session may have changed unseen
            again, code = session.ask(PageRequest(account.url), page.url or "")
            has_changed = code < 400 and not (
                link_to_sign_in(again) or _form_fields(again)[1] is not None
            )
        check_signed_in(page, after, status, has_form=has_form, has_changed=has_changed)
        cookies = [Cookie.from_jar(each) for each in session.cookies]
    return {"cookies": msgspec.to_builtins(cookies), "origins": []}


def _form_fields(page: Page) -> list[Element | None]:
    shown = fields_of(page)
    return shown if shown[1] is not None else fields_of(page, hidden=True)


def _filled_in(page: Page, account: Account) -> PageRequest:
    user, password, remember = _form_fields(page)
    form = None if password is None else form_of(password)
    if (
        user is None
        or password is None
        or form is None
        or not (user.get("name") and password.get("name"))
    ):
        raise NeedsScripts("found no form that asks for a name and a password.")
    check_no_captcha(form)
    values = {user.get("name", ""): account.user, password.get("name", ""): account.password}
    if remember is not None and remember.get("name"):
        values[remember.get("name", "")] = remember.get("value", "on")
    # One form may span the page, as in ASP.NET, so the button is the first after the password.
    later = Selector(root=password).xpath("following::*[self::a or self::input or self::button]")
    own = [each.root for each in later if form_of(each.root) is form]
    button = next(filter(is_submit_button, own), None)
    if button is None:
        values |= next(filter(None, map(postback_fields, own)), {})
    request = submit(page, form, button, values)
    if request is None:
        raise NeedsScripts("the form is sent by a script.")
    if refusal := account.refusal(page.url or "", request.url, in_url=request.body is None):
        may_be_scripted = request.body is None and runs_scripts(page)
        raise (NeedsScripts if may_be_scripted else SignInError)(f"the form is unsafe: {refusal}")
    return request


class _Session(requests.Session):
    def __init__(self, account: Account, settings: BaseSettings) -> None:
        super().__init__()
        self._account, self._settings = account, settings
        self.headers.update({"User-Agent": settings["USER_AGENT"], "Accept": "text/html,*/*"})
        roots = ssl.get_default_verify_paths().cafile or True  # which SSL_CERT_FILE sets
        self._roots = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES") and roots

    def held(self) -> set[tuple[str, str | None]]:
        return {(each.name, each.value) for each in self.cookies}

    def open(self, url: str) -> Page:
        page, status = self.ask(PageRequest(url), "")
        if status >= 400 and _form_fields(page)[1] is None:
            raise SignInError(f"the page answered HTTP {status}, with no form.")
        return page

    def ask(self, request: PageRequest, source: str) -> _Answer:
        """Redirects are followed here, as a 307 or 308 sends the password on."""
        (url, body), answered = request, 0
        for _ in range(self._settings.getint("REDIRECT_MAX_TIMES")):
            is_secret = body is not None or self._account.is_in_url(url)
            if is_secret and (refusal := self._account.refusal(source, url)):
                raise SignInError(f"the site's redirect is unsafe: {refusal}")
            page, status, location = self._exchange(url, body, source)
            answered = answered if body is None else status
            if location is None:
                return _Answer(page, answered or status)
            source, url = url if body else source, resolve(url, location) or ""
            body = body if status in {307, 308} else None
        raise SignInError(f"{causes.REDIRECT_LOOP}.")

    def resolve_redirects(self, *_: Any, **__: Any) -> Any:
        """Or the base class would read a redirect's body, however long, to prepare the next."""
        return iter(())

    def _exchange(self, url: str, body: str | None, source: str) -> tuple[Page, int, str | None]:
        headers = {}
        if body is not None:  # checks against forged requests look at these
            origin = "{}://{}".format(*urlsplit(source))
            headers = {"Content-Type": FORM_TYPE, "Referer": source, "Origin": origin}
        try:
            with self.request(
                *("GET" if body is None else "POST", url),
                data=body,
                headers=headers,
                stream=True,
                allow_redirects=False,
                verify=self._roots,
                timeout=self._settings.getfloat("DOWNLOAD_TIMEOUT"),
            ) as answer:
                data = answer.raw.read(self._settings.getint("DOWNLOAD_MAXSIZE") or None, True)
        except (OSError, ValueError, HTTPError) as error:
            known = (cause for kind, cause in _CAUSES.items() if isinstance(error, kind))
            raise SignInError(
                f"{next(known, causes.BROKEN)}. Check the URL and the network."
            ) from None
        page = content.Download(url, data, answer.headers.get("Content-Type", "")).page()
        return page, answer.status_code, self.get_redirect_target(answer)
