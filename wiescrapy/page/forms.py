"""The request that a form makes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, urlencode

from lxml import etree

from wiescrapy.page.texts import text_in
from wiescrapy.page.tree import Element
from wiescrapy.values.lexicon import meanings_in

if TYPE_CHECKING:
    from wiescrapy.page import Page

FORM_TYPE = "application/x-www-form-urlencoded"

_CHANGES = frozenset({"basket", "buy", "change"})
_POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*['"]([^'"]*)['"]\s*,\s*['"]([^'"]*)['"]"""
)


class PageRequest(NamedTuple):
    url: str
    body: str | None = None
    """The encoded fields of a POST."""


def is_submit_button(element: Element) -> bool:
    kind = element.get("type", "submit" * (element.tag == "button")).lower()
    return element.tag in {"button", "input"} and kind in {"submit", "image"}


def postback_fields(element: Element) -> dict[str, str]:
    """Return the fields that a control of ASP.NET sets by script before it submits its form."""
    call = _POSTBACK.search(f"{element.get('href', '')} {element.get('onclick', '')}")
    return {"__EVENTTARGET": call[1], "__EVENTARGUMENT": call[2]} if call else {}


def form_of(element: Element) -> Element | None:
    if name := element.get("form"):
        forms = element.getroottree().iter("form")
        return next((form for form in forms if form.get("id") == name), None)
    return next(element.iterancestors("form"), None)


def changes_something(form: Element, button: Element | None) -> bool:
    """Whether submitting a form may buy, post or delete, and not only show a page."""
    # ASP.NET puts a whole page into one form, with its boxes for signing in and for comments.
    is_whole_page = form.find(".//input[@name='__VIEWSTATE']") is not None
    inputs = form.iter("input", "textarea") if is_post(form) and not is_whole_page else ()
    controls = {each.get("type", each.tag).lower() for each in inputs}
    override = form.find(".//input[@name='_method']")  # as Rails and Laravel send a DELETE
    pressed = meanings_in(button_text(button)) if button is not None else frozenset()
    if override is not None and override.get("value", "").lower() not in {"get", "post"}:
        return True
    if pressed & _CHANGES or {"password", "file"} & controls:
        return True
    if "search" in pressed:
        return False
    names = [form.get(name, "") for name in ("action", "id", "name")]
    if button is not None:
        names += [button.get("formaction", ""), button.get("name", "")]
        names += postback_fields(button).values()
    said = frozenset().union(*map(meanings_in, names))
    writes = is_post(form) and ("send" in pressed or {"textarea", "email"} & controls)
    return bool(said & _CHANGES or writes)


def button_text(button: Element) -> str:
    names = (
        ("value", "aria-label", "title", "alt")
        if button.tag == "input"
        else ("aria-label", "title")
    )
    return text_in(button) or next(filter(None, map(button.get, names)), "")


def is_post(form: Element) -> bool:
    return form.get("method", "").lower() == "post"


def submit(
    page: Page, form: Element, button: Element | None, values: Mapping[str, str | None]
) -> PageRequest | None:
    """Return what pressing a button asks for, with `values` in place of the form's own."""
    import lxml.html
    from form2request import form2request

    def as_html(element: Element) -> lxml.html.HtmlElement:
        source = etree.tostring(element, method="html", encoding="unicode", with_tail=False)
        return lxml.html.fragment_fromstring(source, base_url=page.base_url)

    whole, values = as_html(form), dict(values)
    if button is not None and (set_by_script := postback_fields(button)):
        button, values = None, values | set_by_script
    if whole.get("action") is None:
        whole.set("action", page.url or "")  # and not the page's <base>
    for control in whole.xpath(".//*[@disabled]"):
        control.attrib.pop("name", None)
    if button is not None and button.get("type", "").lower() == "image":
        prefix = f"{name}." if (name := button.get("name")) else ""
        values |= {f"{prefix}x": "1", f"{prefix}y": "1"}
    try:
        click = False if button is None else as_html(button)
        request = form2request(whole, values, click=click, enctype=FORM_TYPE)
    except (ValueError, NotImplementedError):
        return None

    def encoded(fields: str) -> str:
        """A form is sent in its page's encoding."""
        pairs = parse_qsl(fields, keep_blank_values=True)
        encoding = "utf-8" if page.encoding.startswith("utf") else page.encoding
        return urlencode(pairs, encoding=encoding, errors="xmlcharrefreplace")

    url = request.url.partition("#")[0]
    if request.method == "POST":
        return PageRequest(url, encoded(request.body.decode()))
    path, mark, query = url.partition("?")
    return PageRequest(path + mark + encoded(query))
