"""The column that leads from each record of a list to its detail page."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from wiescrapy.records import Record
from wiescrapy.values.lexicon import words_of

_URL = re.compile(r"(?:https?|file)://\S+")
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|mp[34])(?:$|\?)", re.IGNORECASE)
_PICTURES = frozenset({"image", "img", "photo", "picture", "thumbnail", "logo", "cover", "avatar"})


def record_link(records: Sequence[Record]) -> str | None:
    """Return the column that links records to their detail pages: it is full, and varies."""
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
