"""The links that lead on from a list: to its next page, and to each record's own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from w3lib.url import add_or_replace_parameter

from wiescrapy.page import Element, Page, resolve, route_of, text_in
from wiescrapy.records import Record
from wiescrapy.values.lexicon import words_of

_NEXT_WORDS = (
    "next|older|weiter|vor|nächste|suivante?|siguiente|successiv[ao]|avanti|próxim[ao]|seguinte"
    "|volgende|nästa|næste|neste|seuraava|następna|dalej|další|sonraki|далее|дальше|впер[её]д"
    "|следующая|наступна|далі|下一页|下一頁|下页|后页|後頁|次へ|次のページ|다음|التالي"
)
_PAGE_WORDS = "page|posts|entries|articles|results|seite|p[aá]gina|sida|side|strona|страница"
_NEXT = re.compile(
    rf"\W*(?:go to (?:the )?)?(?:(?:{_PAGE_WORDS}) )?"
    rf"(?:{_NEXT_WORDS})(?: \d+)?(?: (?:{_PAGE_WORDS}))?\W*",
    re.IGNORECASE,
)
_ARROW = re.compile(r"[>›→❯〉▶►]|(»|>>)")
_PAGER_WORDS = re.compile(r"pagin|pager|paging|pages\b|page-?n(?:av|um)", re.IGNORECASE)
_NOT_A_PAGER = re.compile(r"carousel|slid|swiper|gallery|calendar|lightbox", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"(?:[?&/_-](?:page|paged|pg|seite|pagina|pagen_\d)[=/_-]?|[?&]p=)(\d{1,6})", re.IGNORECASE
)
_URL = re.compile(r"(?:https?|file)://\S+")
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|mp[34])(?:$|\?)", re.IGNORECASE)
_LEAST_EVIDENCE = 2
_CURSORS = {"nextcursor": "cursor", "nextpagetoken": "pageToken", "nextpage": "page"}
"""Keys of a JSON answer, with the parameter that each is sent back in."""
_JSON_KEYS = frozenset({"next", "next_page", "nextpage", "next_url", "next_page_url", "nextlink"})
_PICTURES = frozenset({"image", "img", "photo", "picture", "thumbnail", "logo", "cover", "avatar"})


def next_page(page: Page) -> str | None:
    """Return the URL of a list's next page. A bare "More" leads anywhere, and is not one."""
    if isinstance(page.json, dict) and (url := _next_by_parameter(page)):
        return url
    here, best, most = page.url or "", None, 0.0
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


def _next_by_parameter(page: Page) -> str | None:
    """Return the next request to an API that gives a cursor, a page number or an offset."""
    url, answer = page.url or "", page.json
    holders = [answer, *(inner for inner in answer.values() if isinstance(inner, dict))]
    said = {"".join(words_of(key)): value for each in holders for key, value in each.items()}
    sizes = [len(value) for value in said.values() if isinstance(value, list)]

    def number(*keys: str) -> int | None:
        return next((said[key] for key in keys if type(said.get(key)) is int), None)

    has_more = next(
        (said[key] for key in ("hasmore", "hasnext", "hasnextpage") if key in said), None
    )
    if not url or has_more is False or not any(sizes):
        return None
    for key, parameter in _CURSORS.items():
        if isinstance(said.get(key), str | int) and said[key] and "/" not in str(said[key])[:8]:
            return add_or_replace_parameter(url, parameter, str(said[key]))
    current = number("page", "currentpage", "pagenumber")
    last = number("totalpages", "lastpage", "pages", "pagecount", "numpages")
    total = number("total", "totalcount", "totalresults", "count")
    if current is not None and (has_more or (last is not None and current < last)):
        return add_or_replace_parameter(url, "page", str(current + 1))
    for name in ("offset", "skip", "start"):
        if (start := number(name)) is not None and (has_more or start + max(sizes) < (total or 0)):
            return add_or_replace_parameter(url, name, str(start + max(sizes)))
    return None


def _evidence(link: Element, following: int) -> float:
    rel = link.get("rel", "").lower().split()
    if link.tag == "link":
        return 3 * ("next" in rel)
    parent = link.getparent()
    assert parent is not None
    text = text_in(link, hidden=True) if len(link) < 4 else ""
    described = (e.get(name, "") for e in link.iter() for name in ("aria-label", "title", "alt"))
    says_next = any(len(each) < 30 and _NEXT.fullmatch(each) for each in (text, *described))
    names = f"{link.get('class', '')} {link.get('id', '')} {parent.get('class', '')}"
    named_next = "next" in words_of(names) or link.get("data-label", "").lower() in _JSON_KEYS
    named_next = named_next or parent.get("data-label", "").lower() in _JSON_KEYS
    arrow = _ARROW.fullmatch(text)
    if not (says_next or named_next or arrow or text.isdecimal() or "next" in rel):
        return 0
    around = " ".join(
        f"{each.get('class', '')} {each.get('id', '')} {each.get('aria-label', '')}"
        for each in (link, *list(link.iterancestors())[:4])
    )
    if "disabled" in names or link.get("aria-disabled") == "true" or _NOT_A_PAGER.search(around):
        return 0
    number = _PAGE_NUMBER.search(link.get("href", ""))
    in_pager = bool(_PAGER_WORDS.search(around))
    counts_on = number is not None and int(number[1]) == following
    if text.isdecimal() and "next" not in rel:
        follows = _follows_current(link, int(text[:9]))
        return (in_pager or bool(number) or _among_numbers(link)) * (2 * follows or counts_on * 2)
    is_json = parent.get("data-label") is not None
    # A double arrow often leads to the last page.
    arrow_weight = 0 if not arrow else 0.5 if arrow[1] else 1.2
    evidence = 3 * ("next" in rel) + 2.5 * says_next + (1.2 + is_json) * named_next + arrow_weight
    return evidence + (in_pager or _among_numbers(link)) + counts_on + 0.5 * bool(number)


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
    marks = " ".join(
        f"{e.get('class')} {e.get('aria-current') and 'current'}" for e in before.iter()
    )
    is_link = any(each.get("href", "#") != "#" for each in before.iter("a"))
    return not is_link or bool(re.search("active|current|selected", marks))


def record_link(records: Sequence[Record]) -> str | None:
    """Return the column that links each record to its own page: nearly all have it, and differ."""
    scores = {}
    for name in dict.fromkeys(name for record in records for name in record):
        values = (record.get(name) for record in records)
        urls = {
            v for v in values if isinstance(v, str) and _URL.fullmatch(v) and not _FILE.search(v)
        }
        words = set(words_of(name))
        if 2 * len(urls) > len(records) and not name.startswith("_") and not words & _PICTURES:
            hosts = {urlsplit(url.replace("[", "")).netloc for url in urls}
            named = name in {"link", "url", "href"}
            scores[name] = len(urls) / len(records) + named + 0.5 * (len(hosts) == 1)
    return max(scores, key=scores.__getitem__, default=None)
