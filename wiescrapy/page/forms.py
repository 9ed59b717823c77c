"""The request that a form makes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, urlencode

from lxml import etree

from wiescrapy.page.tree import Element
from wiescrapy.values.lexicon import meanings_in

if TYPE_CHECKING:
    from wiescrapy.page import Page

FORM_TYPE = "application/x-www-form-urlencoded"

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
    if form.get("method", "").lower() != "post":
        controls = []
    else:
        controls = [each.get("type", each.tag).lower() for each in form.iter("input", "textarea")]
    names = [form.get(name, "") for name in ("action", "id", "name")]
    names += [] if button is None else [button.get(name, "") for name in ("formaction", "name")]
    said = frozenset().union(*map(meanings_in, names))
    return bool(
        said & {"basket", "buy", "change"} or {"password", "file", "textarea"} & {*controls}
    )


def submit(
    page: Page, form: Element, button: Element | None, values: Mapping[str, str]
) -> PageRequest | None:
    """Return what pressing a button asks for, with `values` in place of the form's own."""
    import lxml.html
    from form2request import form2request

    def as_html(element: Element) -> lxml.html.HtmlElement:
        source = etree.tostring(element, method="html", encoding="unicode", with_tail=False)
        return lxml.html.fragment_fromstring(source, base_url=page.base_url)

    whole, values = as_html(form), dict(values)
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
