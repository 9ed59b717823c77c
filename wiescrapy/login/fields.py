"""Which of a page's inputs take the name and the password."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wiescrapy.crawl.logins import SIGN_IN, is_login_url
from wiescrapy.page import Element, Page, is_visible
from wiescrapy.page.forms import form_of

Input = Mapping[str, str]
"""An input's attributes, and as `_form` its form's action, id and class."""

_TEXT_TYPES = {"", "text", "email", "tel", "number"}
_USER = re.compile(r"user|login|mail|account|identifier", re.IGNORECASE)
_NOT_USER = re.compile(r"search|newsletter|subscri|captcha|^[qs] ", re.IGNORECASE)
_SIGN_UP = re.compile(r"regist|sign[-_]?up", re.IGNORECASE)
_REMEMBER = re.compile(r"remember|persist|stay|keep", re.IGNORECASE)


class Fields(NamedTuple):
    """Places in a list of inputs."""

    user: int | None = None
    password: int | None = None
    remember: int | None = None


def find_fields(inputs: Sequence[Input]) -> Fields:
    """With no password, `user` is what the first of two steps would ask for."""
    kinds = [each.get("type", "").lower() for each in inputs]
    names = [" ".join(e.get(key, "") for key in ("name", "id", "autocomplete")) for e in inputs]
    forms = [each["_form"] for each in inputs]
    usable = [
        n for n, form in enumerate(forms) if SIGN_IN.search(form) or not _SIGN_UP.search(form)
    ]
    texts = [n for n in usable if kinds[n] in _TEXT_TYPES and not _NOT_USER.search(names[n])]
    named = [n for n in texts if _USER.search(f"{names[n]} {kinds[n]}")]
    # Two in a row are for choosing a password.
    alone = [
        n
        for n in usable
        if kinds[n] == "password" and kinds[max(n - 1, 0) : n + 2].count("password") == 1
    ]
    if not alone:
        return Fields(next((n for n in named if not _NOT_USER.search(forms[n])), None))
    password = min(alone, key=lambda n: "new-password" in names[n])
    own = [n for n in usable if forms[n] == forms[password]]
    before = [n for n in own if n < password and n in texts]
    user = max(before, key=lambda n: (n in named, n), default=None)
    boxes = (n for n in own if kinds[n] == "checkbox" and _REMEMBER.search(names[n]))
    return Fields(user, password, next(boxes, None))


def fields_of(page: Page, *, hidden: bool = False) -> list[Element | None]:
    """Return the elements for `Fields`. With `hidden`, those of a closed dialog count too."""

    def described(element: Element) -> Input:
        form = form_of(element)
        about = [] if form is None else [form.get(key, "") for key in ("action", "id", "class")]
        return {**{str(k): str(v) for k, v in element.items()}, "_form": " ".join(about)}

    inputs = [each for each in page.root.iter("input") if each.get("type", "").lower() != "hidden"]
    shown = [each for each in inputs if hidden or is_visible(each)]
    return [None if n is None else shown[n] for n in find_fields([*map(described, shown)])]


def link_to_sign_in(page: Page) -> str | None:
    links = (each for each in page.links if each.url.startswith("http"))
    return next((e.url for e in links if is_login_url(e.url) or SIGN_IN.fullmatch(e.anchor)), None)
