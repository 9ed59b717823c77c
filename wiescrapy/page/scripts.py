"""The code that a page runs, and whether a browser is worth suggesting."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wiescrapy.page import Page

_CODE_TYPES = re.compile(r"$|module|.*(java|ecma)script", re.IGNORECASE)
_LITERALS = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|\d+""")
_CALLS = re.compile(r"\b[A-Za-z_]\w{0,40}(?=\s?\()|\.\w{1,40}(?=\s?\+?=)")


def code_of(page: Page) -> Iterator[str]:
    """Yield the names of a page's scripts and of what they call, without their data."""
    for script in page.root.iter("script"):
        if _CODE_TYPES.match(script.get("type", "").strip()):
            yield re.sub(r"\d+|\?.*", "", script.get("src", ""))
            yield from _CALLS.findall(_LITERALS.sub("", (script.text or "")[:20_000]))
    yield from (element.get("onload", "")[:20] for element in page.root.iterfind("*[@onload]"))
    yield from ("onclick" for _ in page.root.iterfind(".//*[@onclick]"))


def runs_scripts(page: Page) -> bool:
    return page.json is None and next(code_of(page), None) is not None


def render_advice(scripted: bool, *, rendered: bool, saved: bool = False, how: str) -> str:
    """Return a sentence to append where content is missing, or nothing if no browser can help."""
    can_help = scripted and not rendered and not saved
    return f" If scripts fill the page, {how}." * can_help
