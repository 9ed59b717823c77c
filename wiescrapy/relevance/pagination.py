"""Recognises the link to a list's next page."""

from __future__ import annotations

import re
from collections.abc import Sequence

from wiescrapy.page import Link

_NEXT_WORDS = (
    "next|older|more|load more|show more|weiter|nächste|suivante?|siguiente|successiv[ao]|avanti|"
    "próxim[ao]|seguinte|volgende|nästa|næste|neste|seuraava|następna|další|далее|следующая|"
    "下一页|下一頁|下页|后页|次へ|次のページ|다음"
)
_PAGE_WORDS = "page|pages|posts|entries|results|seite|p[aá]gina|sida|side|strona|страница"
_NEXT_ANCHOR = re.compile(
    rf"\W*(?:(?:{_PAGE_WORDS}) )?(?:{_NEXT_WORDS})(?: (?:{_PAGE_WORDS}|\d+))?\W*|[>›»→]{{1,2}}",
    re.IGNORECASE,
)
_PAGE_NUMBER = re.compile(r"(?:[?&/_-](?:page|paged|pg|seite|pagina)[=/_-]?|[?&]p=)(\d{1,6})", re.I)


def page_number(url: str) -> int:
    found = _PAGE_NUMBER.search(url)
    return int(found[1]) if found else 1


def is_next_page(links: Sequence[Link], current: int) -> bool:
    """Whether these links to one URL lead on from page number `current`."""
    for link in links[:4]:
        if "next" in link.rel or (len(link.anchor) < 25 and _NEXT_ANCHOR.fullmatch(link.anchor)):
            return True
        if link.anchor == str(current + 1) and (
            page_number(link.url) == current + 1 or "pag" in link.place
        ):
            return True
    return False
