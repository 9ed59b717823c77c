"""A user's name and password at one site, and where that password may go."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from wiescrapy.teaching.sites import site_of

_LEAST_UNMISTAKABLE = 8
"""A shorter password, such as `admin`, may stand in a text by chance."""


@dataclass(frozen=True)
class Account:
    url: str
    user: str
    password: str = field(repr=False)

    def refusal(self, source: str, target: str, *, in_url: bool = False) -> str | None:
        """Return why the page at `source` may not send the password to `target`, if it may not."""
        if in_url or self.is_in_url(target):
            return "it would put the password into a URL, where logs keep it."
        if site_of(target, by_owner=True) != site_of(self.url, by_owner=True):
            host = urlsplit(target).netloc.rpartition("@")[2] or "no web address"
            return (
                f"it would send the password to another site, {host}. If you trust that, give "
                "its URL, or sign in by hand without --user."
            )
        schemes = [urlsplit(url).scheme for url in (self.url, source, target)]
        if "https" in schemes and schemes[-1] != "https":
            return "it would send the password over plain http, from a site that has https."
        return None

    def is_in_url(self, url: str) -> bool:
        values = [value for _, value in parse_qsl(urlsplit(url).query)]
        return values.count(self.password) > (self.password == self.user) or self.is_plainly_in(url)

    def is_in(self, text: str) -> bool:
        spellings = (json.dumps(self.password, ensure_ascii=each)[1:-1] for each in (True, False))
        texts = text, unquote(text), unquote_plus(text)
        return any(each in held for each in (self.password, *spellings) for held in texts)

    def is_plainly_in(self, text: str) -> bool:
        is_odd = self.password not in f"{self.user} {self.url}"
        return len(self.password) >= _LEAST_UNMISTAKABLE and is_odd and self.is_in(text)
