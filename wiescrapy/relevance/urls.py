"""What the form of a URL says about the page behind it."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

_PARTS = re.compile(r"(?:[^:/?#]+://)?([^/?#]*)([^?#]*)\??([^#]*)")
NUMBER = re.compile(r"\d+")
_WORDS = re.compile(r"[^\W\d_]+(?:[-_+ ][^\W\d_]+)*")
_INDEX_NAMES = frozenset({"index", "default", "home", "welcome", "main"})
_YEAR = r"(?:1[89]|2\d)\d\d"
_ENDS_IN_DATE = re.compile(rf"(?<!\d){_YEAR}(?:[-/_]\d\d?){{1,2}}(?:/|\.\w+)?$")
_DATE_PARAMETER = re.compile(
    rf"(?:^|&)(?:(?:year|month|week|day|date)=|[^=&]*={_YEAR}-\d\d?(?!\d))", re.IGNORECASE
)
_LONGEST = 1000


class Url(NamedTuple):
    host: str
    folders: tuple[str, ...]
    name: str
    """The last segment without its extension; empty for a folder's index page."""
    extension: str
    query: str
    keys: tuple[str, ...]
    pattern: str
    """Its folders with numbers masked, the form of its name, and the names of its parameters."""
    family: str
    """Coarser than the pattern: all the URLs that one endless generator would make share it."""
    dated: bool
    repeats: int
    """How often its most repeated folder occurs."""

    @property
    def is_main_page(self) -> bool:
        return not self.keys and (not self.name or (self.name,) == self.folders[-1:])


@lru_cache(20_000)
def parse_url(url: str) -> Url:
    parts = _PARTS.match(url[:_LONGEST])
    assert parts is not None
    host, path, query = parts[1], unquote(parts[2]).lower(), parts[3]
    *folders, last = path.removeprefix("/").split("/")
    name, dot, extension = last.rpartition(".")
    if not dot or len(extension) > 5 or not extension[:1].isalpha():
        name, extension = last, ""
    if name in _INDEX_NAMES:
        name = ""
    keys = tuple(sorted(pair.partition("=")[0] for pair in query.split("&") if pair))
    masked = NUMBER.sub("#", "/".join(folders))
    own = NUMBER.sub("#", name)
    form = own if keys else _WORDS.sub("a", own)
    return Url(
        host,
        tuple(folders),
        name,
        extension,
        query,
        keys,
        f"{host}/{masked}/{form}.{extension}?{'&'.join(keys)}",
        f"{host}/{'/'.join(masked.split('/')[:2])}/{own if keys else ''}?{min(len(keys), 2)}",
        bool(_ENDS_IN_DATE.search(path) or (query and _DATE_PARAMETER.search(query))),
        max(Counter(folders).values()) if len(set(folders)) < len(folders) else 1,
    )
