"""The next page of a list, whether the list is HTML or JSON."""

from __future__ import annotations

import re
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from wiescrapy.page.attributes import link_target
from wiescrapy.page.forms import (
    PageRequest,
    changes_something,
    form_of,
    is_submit_button,
    postback_fields,
    submit,
)
from wiescrapy.page.json_paging import Basis, next_requests
from wiescrapy.page.links import resolve, route_of
from wiescrapy.page.nodes import Position, nodes_before
from wiescrapy.page.texts import text_in
from wiescrapy.page.tree import Element
from wiescrapy.values.lexicon import meanings_of, words_of

if TYPE_CHECKING:
    from wiescrapy.page import Page

_ARROW = re.compile(r"[>›→❯〉▶►]|(»|>>)")
_PAGER_WORDS = re.compile(r"pagin|pager|paging|pages\b|page-?n(?:av|um)", re.IGNORECASE)
_NOT_A_PAGER = re.compile(r"carousel|slid|swiper|gallery|calendar|lightbox", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"(?:[?&/_-](?:page|paged|pg|seite|pagina|pagen_\d)[=/_-]?|[?&]p=)(\d{1,6})", re.IGNORECASE
)
_OFFSET = re.compile(r"[?&](?:offset|skip|start|from|startindex)=(\d{1,9})", re.IGNORECASE)
_CURSOR = re.compile(r"[?&]\w*(?:cursor|token|after|next|marker|before)\w*=[^&]", re.IGNORECASE)
_PAGE_OF = re.compile(r"\D{0,12}(\d{1,6})(?: ?/ ?| \w{1,4} )(\d{1,6})")
_RIGHT_ICON = re.compile(r"(?:chevron|arrow|angle|caret)\W?(?:right|forward)|next", re.IGNORECASE)
_DOUBLE_OR_LEFT = re.compile(r"double|angles|chevrons|last|(?:chevron|arrow|angle)\W?left|prev")
_SIDE_NAMES = frozenset({"complementary", "sidebar", "side", "aside", "widget"})
_BUTTON_TYPES = frozenset({"submit", "image", "button"})
_CALL = re.compile(r"(?<![\w$.])(?!void|alert)[\w$.]+\([^()]*\)(?<!preventDefault\(\)).*")
_COUNT = re.compile(r" \d+")
_DESCRIBING_ATTRIBUTES = frozenset({"aria-label", "title", "alt"})
_LONGEST_PHRASE = 30
_LEAST_EVIDENCE = 2


class Pager(NamedTuple):
    requests: list[PageRequest]
    """For the next page. If the first shows nothing new, the others are worth a try."""
    basis: Basis = "link"
    pages_left: int = 0
    """How far its numbered links reach."""
    script: str = ""
    """What its "Next" runs, if that makes no request of its own."""


def find_pager(page: Page) -> Pager:
    here = page.url or ""
    if page.json is not None:
        urls, basis = next_requests(here, page.json)
        return Pager(list(map(PageRequest, urls)), basis)
    number = _PAGE_NUMBER.search(here)
    following = int(number[1]) + 1 if number else 2
    controls = page.root.iter("a", "link", "button", "input")
    rated = {each: e for each in controls if (e := _evidence(each, following)) >= _LEAST_EVIDENCE}
    found: dict[PageRequest, Element] = {}

    def rank(control: Element) -> tuple[bool, float]:
        """Where the pages are numbered, "Next" may lead to the next ten of them."""
        own = number and _PAGE_NUMBER.search(control.get("href", ""))
        return bool(own and int(own[1]) != following), -rated[control]

    for control in sorted(rated, key=rank):
        request = None if _is_aside(page, control) else _request(page, control)
        if request and request != PageRequest(here):
            found.setdefault(request, control)
    requests = _one_of_each_pager(page, found) if len(found) > 1 else list(found)
    if requests:
        return Pager(requests, "link", _pages_linked(page, requests[0].url))
    scripts = (
        _CALL.search(f"{e.get('onclick')} {e.get('href')}") for e in rated if not _is_aside(page, e)
    )
    return Pager([], script=next((call[0] for call in scripts if call), ""))


def is_first_page(url: str) -> bool:
    number, offset = _PAGE_NUMBER.search(url), _OFFSET.search(url)
    is_later = (number and int(number[1]) > 1) or (offset and int(offset[1]) > 0)
    return not (is_later or _CURSOR.search(url))


def page_after(url: str, previous: str) -> str | None:
    """Return the URL that follows two pages of a list, if a number in it counts them."""
    parts, before = (re.split(r"(\d{1,9})", each) for each in (url, previous))
    if len(parts) == len(before) and parts[::2] == before[::2]:
        changed = [n for n in range(1, len(parts), 2) if parts[n] != before[n]]
        if len(changed) == 1 and (step := int(parts[changed[0]]) - int(before[changed[0]])) > 0:
            parts[changed[0]] = str(int(parts[changed[0]]) + step)
            return "".join(parts)
    for pattern in _PAGE_NUMBER, _OFFSET:
        if found := pattern.search(url):
            number = int(found[1]) + (1 if pattern is _PAGE_NUMBER else int(found[1]))
            return f"{url[: found.start(1)]}{number}{url[found.end(1) :]}"
    return None


def _request(page: Page, control: Element) -> PageRequest | None:
    form = form_of(control)
    if form is not None and (postback_fields(control) or is_submit_button(control)):
        return None if changes_something(form, control) else submit(page, form, control, {})
    target = link_target(control)
    if target[:1] in {"", "#"} and not route_of(target):
        return None
    url = resolve(page.base_url, target, page.encoding)
    is_page = url and not url.lower().startswith(("javascript:", "mailto:"))
    return PageRequest(f"{url}{route_of(target)}") if is_page else None


def _is_aside(page: Page, control: Element) -> bool:
    """Whether a control stands in a side box that is the lesser part of its page."""
    for above in control.iterancestors():
        names = f"{above.get('role')} {above.get('id')} {above.get('class')}".lower().split()
        if above.tag == "aside" or not _SIDE_NAMES.isdisjoint(names):
            return 2 * _size(page, above) < _size(page, page.root)
    return False


def _size(page: Page, element: Element) -> int:
    return sum(map(len, page.texts.strings[slice(*page.texts.spans.get(element, (0, 0)))]))


def _one_of_each_pager(page: Page, found: dict[PageRequest, Element]) -> list[PageRequest]:
    """Keep each pager's best request. A pager that goes with a much smaller list comes last."""

    def holds_a_list(element: Element) -> bool:
        texts = page.texts.strings[slice(*page.texts.spans.get(element, (0, 0)))]
        return sum(len(text) > 3 and not meanings_of(text) for text in texts[:40]) > 2

    pagers: dict[Element, PageRequest] = {}
    for request, control in found.items():
        pagers.setdefault(next(filter(holds_a_list, control.iterancestors()), page.root), request)
    sizes = {box: _size(page, box) for box in pagers}
    least = max((size for box, size in sizes.items() if box is not page.root), default=0) / 3
    return [pagers[box] for box in sorted(pagers, key=lambda box: sizes[box] < least)]


def _pages_linked(page: Page, following: str) -> int:
    if (first := _PAGE_NUMBER.search(following)) is None:
        return 0
    links = (each for each in page.root.iter("a") if (each.text or "").strip().isdecimal())
    urls = (resolve(page.base_url, each.get("href", ""), page.encoding) or "" for each in links)
    like = (url for url in urls if _PAGE_NUMBER.sub("", url) == _PAGE_NUMBER.sub("", following))
    numbers = (int(found[1]) for url in like if (found := _PAGE_NUMBER.search(url)))
    return max(max(numbers, default=0) - int(first[1]) + 1, 0)


def _evidence(link: Element, following: int) -> float:
    """Return how surely a link or a button leads to the next page, whose number is `following`."""
    is_declared = "next" in link.get("rel", "").lower().split()
    if link.tag == "link" or (link.tag == "input" and link.get("type") not in _BUTTON_TYPES):
        return 3 * is_declared
    parent = link.getparent()
    assert parent is not None
    text = text_in(link, hidden=True) if len(link) < 4 else ""
    text = link.get("value", "").strip() if link.tag == "input" else text
    described = [
        str(value) for e in link.iter() for key, value in e.items() if key in _DESCRIBING_ATTRIBUTES
    ]
    said = frozenset().union(*map(_meanings, [text, *described]))
    says_next = "next" in said or "Page$Next" in link.get("href", "")
    names = f"{link.get('class', '')} {link.get('id', '')} {parent.get('class', '')}"
    suggests_next = "next" in words_of(names) or "more" in said
    arrow, is_icon = _ARROW.fullmatch(text), not text and len(link) < 4 and not any(described)
    if not (says_next or suggests_next or arrow or is_icon or text.isdecimal() or is_declared):
        return 0
    number = _PAGE_NUMBER.search(link.get("href", ""))
    counts_on = number is not None and int(number[1]) == following
    around = " ".join(
        f"{each.get('class', '')} {each.get('id', '')} {each.get('aria-label', '')}"
        for each in (link, *islice(link.iterancestors(), 4))
    )
    is_off = "disabled" in names or "disabled" in link.attrib or link.get("aria-disabled") == "true"
    if is_off or _NOT_A_PAGER.search(around):
        return 0
    in_pager = bool(_PAGER_WORDS.search(around)) or _among_numbers(link)
    if text.isdecimal() and not is_declared:
        follows = counts_on or _follows_current(link, int(text[:9]))
        return 2 * (follows and (in_pager or bool(number or postback_fields(link))))
    if is_icon and not (says_next or suggests_next or is_declared):
        return 2 * ((counts_on and not link.findall(".//img[@alt]")) or _is_arrow(link, in_pager))
    # A double arrow often leads to the last page.
    arrow_weight = 0 if not arrow else 0.5 if arrow[1] else 1.2
    evidence = 3 * is_declared + 2.5 * says_next + 1.2 * suggests_next + arrow_weight
    return evidence + in_pager + counts_on + 0.5 * bool(number)


def _is_arrow(link: Element, in_pager: bool) -> bool:
    """Whether a link with no words is a pager's arrow to the right, by its icon or its place."""
    icon = " ".join(str(value) for each in link.iter() for value in each.values())
    if _DOUBLE_OR_LEFT.search(icon):
        return False
    before = next(nodes_before(Position(link), _entry(link).getparent()), None)
    count = before and _PAGE_OF.fullmatch(before.text.strip())
    is_after_count = bool(count and int(count[1]) < int(count[2]))
    # Of four arrows, the last leads to the last page.
    is_only_arrow = link.getnext() is None and len([*link.itersiblings("a", preceding=True)]) < 2
    return (in_pager and bool(_RIGHT_ICON.search(icon))) or (is_after_count and is_only_arrow)


def _meanings(text: str) -> frozenset[str]:
    """Return what a phrase such as "Older posts" means, with or without a count, as "Next 20"."""
    return meanings_of(_COUNT.sub("", text)) if len(text) < _LONGEST_PHRASE else frozenset()


def _entry(link: Element) -> Element:
    """Return a link, or the item of a list that holds just it."""
    parent = link.getparent()
    return parent if parent is not None and len(parent) == 1 else link


def _among_numbers(link: Element) -> bool:
    entry = _entry(link)
    near = (entry.getprevious(), entry.getnext())
    return any(each is not None and text_in(each).isdecimal() for each in near)


def _follows_current(link: Element, number: int) -> bool:
    """Whether the number before a link's is marked as this page's, or is no link."""
    entry = _entry(link)
    before, parent = entry.getprevious(), entry.getparent()
    loose = (before.tail if before is not None else None if parent is None else parent.text) or ""
    if re.findall(r"\d+", loose)[-1:] == [str(number - 1)]:
        return True
    if before is None or text_in(before).strip("[]() ") != str(number - 1):
        return False
    classes = " ".join(
        f"{e.get('class')} {e.get('aria-current') and 'current'}" for e in before.iter()
    )
    is_link = any(each.get("href", "#") != "#" for each in before.iter("a"))
    return not is_link or bool(re.search("active|current|selected", classes))
