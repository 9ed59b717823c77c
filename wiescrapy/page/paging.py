"""The next page of a list, whether the list is HTML or JSON."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from wiescrapy.page.json_paging import next_request
from wiescrapy.page.links import resolve, route_of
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
_COUNT = re.compile(r" \d+")
_DESCRIBING_ATTRIBUTES = frozenset({"aria-label", "title", "alt"})
_LONGEST_PHRASE = 30
_LEAST_EVIDENCE = 2


def next_page(page: Page) -> str | None:
    here, best, most = page.url or "", None, 0.0
    if page.json is not None:
        return next_request(here, page.json)
    number = _PAGE_NUMBER.search(here)
    following = int(number[1]) + 1 if number else 2
    for link in page.root.iter("a", "link"):
        target = link.get("href", "").strip()
        if target[:1] in {"", "#"} and not route_of(target):
            continue
        evidence = _evidence(link, following)
        if evidence >= _LEAST_EVIDENCE and evidence > most:
            url = resolve(page.base_url, target, page.encoding)
            url = url and url + route_of(target)
            if url and url != here and not url.startswith(("javascript:", "mailto:")):
                best, most = url, evidence
    return best


def _evidence(link: Element, following: int) -> float:
    """Return how surely a link leads to the next page, whose number is `following`."""
    is_declared = "next" in link.get("rel", "").lower().split()
    if link.tag == "link":
        return 3 * is_declared
    parent = link.getparent()
    assert parent is not None
    text = text_in(link, hidden=True) if len(link) < 4 else ""
    described = [
        str(value) for e in link.iter() for key, value in e.items() if key in _DESCRIBING_ATTRIBUTES
    ]
    said = frozenset().union(*map(_meanings, [text, *described]))
    says_next = "next" in said
    names = f"{link.get('class', '')} {link.get('id', '')} {parent.get('class', '')}"
    suggests_next = "next" in words_of(names) or "more" in said
    arrow = _ARROW.fullmatch(text)
    if not (says_next or suggests_next or arrow or text.isdecimal() or is_declared):
        return 0
    around = " ".join(
        f"{each.get('class', '')} {each.get('id', '')} {each.get('aria-label', '')}"
        for each in (link, *list(link.iterancestors())[:4])
    )
    if "disabled" in names or link.get("aria-disabled") == "true" or _NOT_A_PAGER.search(around):
        return 0
    number = _PAGE_NUMBER.search(link.get("href", ""))
    in_pager = bool(_PAGER_WORDS.search(around)) or _among_numbers(link)
    counts_on = number is not None and int(number[1]) == following
    if text.isdecimal() and not is_declared:
        follows = counts_on or _follows_current(link, int(text[:9]))
        return 2 * (follows and (in_pager or bool(number)))
    # A double arrow often leads to the last page.
    arrow_weight = 0 if not arrow else 0.5 if arrow[1] else 1.2
    evidence = 3 * is_declared + 2.5 * says_next + 1.2 * suggests_next + arrow_weight
    return evidence + in_pager + counts_on + 0.5 * bool(number)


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
