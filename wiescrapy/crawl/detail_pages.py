"""Tells a record's detail page from a page that a site sends in its place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from wiescrapy.crawl import content
from wiescrapy.page import Page
from wiescrapy.page.notices import Notice, find_notice
from wiescrapy.records import Record, own_fields
from wiescrapy.urls import locate

TO_THE_HOME_PAGE = "redirects to the home page"
TO_ITS_LIST = "redirects to its list"
ANOTHER_PAGE = "not its record's page"

_SHORTEST_CLUE, _LONGEST_CLUE, _MOST_CLUES = 4, 24, 4
_PAGES_TO_EXPECT_A_MENTION, _LEAST_SHARE_WITH_A_MENTION = 3, 0.75


class Identity(NamedTuple):
    mentions_its_record: bool | None
    """None if the record has nothing to know it by."""
    notice: Notice | None
    """What it says instead, if it does not mention its record."""


def clues(records: Sequence[Record]) -> list[list[str]]:
    """Return, for each of a list's records, the starts of the texts that it alone has."""
    own = [
        {_folded(v)[:_LONGEST_CLUE] for v in own_fields(record).values() if _is_wording(v)}
        for record in records
    ]
    times = Counter(text for texts in own for text in texts)
    telling = ([t for t in texts if times[t] == 1 and len(t) >= _SHORTEST_CLUE] for texts in own)
    return [sorted(texts, key=lambda t: (-len(t), t))[:_MOST_CLUES] for texts in telling]


def _is_wording(value: object) -> bool:
    return isinstance(value, str) and "://" not in value


def _folded(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def identify(page: Page, clues: Sequence[str]) -> Identity:
    text = _folded(page.full_text) if clues else ""
    mentions = any(clue in text for clue in clues) if clues else None
    return Identity(mentions, None if mentions else find_notice(page))


def wrong_redirect(asked: str, target: str, list_url: str | None) -> str | None:
    if locate(target).key == locate(asked).key:
        return None
    if list_url and locate(target).key == locate(list_url).key:
        return TO_ITS_LIST
    parts = urlsplit(target)
    is_home = re.fullmatch(
        r"/?(?:[a-z]{2}(?:-[a-z]{2})?/?)?(?:(?:index|default)\.\w+)?", parts.path
    )
    return TO_THE_HOME_PAGE if is_home and not (parts.query or parts.fragment) else None


class DetailPages:
    """Learns whether the detail pages of a crawl mention their records, as nearly all do."""

    def __init__(self) -> None:
        self._mentions = Counter[bool | None]()

    def why_wrong(self, identity: Identity, block: str | None, is_redirected: bool) -> str | None:
        """`block` is the kind of block page that it looks like, which a true page may too."""
        mentions, notice = identity
        if notice and notice.kind != "no_results":
            return content.CAPTCHA if notice.kind == "challenge" else content.ERROR_PAGE
        usual, unusual = self._mentions[True], self._mentions[False]
        least = max(_PAGES_TO_EXPECT_A_MENTION, _LEAST_SHARE_WITH_A_MENTION * (usual + unusual))
        if mentions is False and (block or is_redirected or usual >= least):
            return block or ANOTHER_PAGE
        self._mentions[mentions] += 1
        return None
