"""What a page says when it is not the page that was asked for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from wiescrapy.page.texts import text_in
from wiescrapy.values.lexicon import meanings_in

if TYPE_CHECKING:
    from wiescrapy.page import Page

SHORT_PAGE = 1000
"""A notice is the whole of its page. A longer page is judged by its headings and alerts."""

Kind = Literal["challenge", "not_found", "no_results", "trouble"]
_KINDS: tuple[Kind, ...] = ("challenge", "not_found", "no_results", "trouble")
_LONGEST_QUOTED = 80
_PROMINENT = (
    "//h1 | //h2 | //*[@role='alert' or contains(@class, 'error') or contains(@class, 'alert')]"
)
_ERROR_KEYS = ("error", "errors", "errorMessage", "error_message", "error_code", "fault")
_MESSAGE_KEYS = ("message", "detail", "msg", "status")


class Notice(NamedTuple):
    kind: Kind
    text: str


def find_notice(page: Page) -> Notice | None:
    """A record may use such words too, so ask only of a page that lacks what it should have."""
    said = [(meanings_in(text), text) for text in _texts(page)]
    if isinstance(page.json, dict):
        errors = (page.json[key] for key in _ERROR_KEYS if page.json.get(key))
        said += [(meanings_in(str(each)) | {"trouble"}, str(each)) for each in errors]
    found = (Notice(kind, text) for kind in _KINDS for meanings, text in said if kind in meanings)
    notice = next(found, None)
    return notice and notice._replace(text=notice.text[:_LONGEST_QUOTED])


def _texts(page: Page) -> Iterator[str]:
    if page.json is not None:
        members = page.json if isinstance(page.json, dict) else {}
        yield from (members[key] for key in _MESSAGE_KEYS if isinstance(members.get(key), str))
        return
    texts = page.texts
    if len(page.text) < SHORT_PAGE:
        for number, node in enumerate(texts.nodes):
            is_said = not texts.unseen[number] and node.element.tag != "a"
            if is_said and page.regions[node.element] == "content":
                yield texts.strings[number]
    else:
        for element in page.root.xpath(_PROMINENT):  # type: ignore[union-attr]
            if 0 in texts.unseen[slice(*texts.spans.get(element, (0, 0)))]:  # type: ignore[arg-type]
                yield text_in(element)  # type: ignore[arg-type]
    yield page.title
