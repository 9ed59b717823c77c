"""Whom robots rules must name to be about us."""

from __future__ import annotations

import re

from scrapy.settings import BaseSettings

from wiescrapy.page.decoding import decode

BY_PATH = "wie_robots_by_path"
"""The meta key for a request whose query the rules are not about."""


def product_token(settings: BaseSettings) -> str:
    """Return the crawler's name in its user agent, such as `wiescrapy` (RFC 9309, 2.2.1)."""
    agent = str(settings.get("ROBOTSTXT_USER_AGENT") or settings.get("USER_AGENT") or "")
    token = re.search(r"compatible;\s*([\w-]+)", agent) or re.search(r"([\w-]+)", agent)
    return token[1] if token else "wiescrapy"


def rules_for(token: str, body: bytes) -> bytes:
    """Return robots.txt with the names in its groups made exact.

    Parsers take a name that only begins ours, or that is a word of the user agent, for a match.
    """

    def exact(line: re.Match[str]) -> str:
        is_ours = re.split(r"[^\w-]", line[2])[0].lower() == token.lower()
        return line[1] + (token if is_ours else "*" if line[2] == "*" else f"{token}-not")

    # The file is UTF-8 by the standard. A line that is not holds both as its bytes and as Latin-1.
    readings = (re.split("[\r\n]", decode(body, name)[0]) for name in ("utf-8", "latin-1"))
    lines = (
        line for both in zip(*readings, strict=True) for line in both[: 1 + ("\ufffd" in both[0])]
    )
    named = re.compile(r"^(\s*user[- ]?agent\s*:\s*)([^\s#]+)", re.IGNORECASE)
    return "\n".join(named.sub(exact, line) for line in lines).encode()
