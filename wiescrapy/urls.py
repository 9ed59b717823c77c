"""Which URLs are the same page, and how to show one without its secrets."""

from __future__ import annotations

import re
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import urlsplit

from w3lib.url import canonicalize_url

from wiescrapy.page import route_of

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|msclkid|phpsessid|jsessionid)=", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_IN_URL = re.compile(r"(://[^/:@\s]*:)[^/\s]*@")
_IN_DATABASE_URL = re.compile(r"(postgres(?:ql)?://[^/:@\s]*:).*@", re.IGNORECASE)
_AS_PARAMETER = re.compile(r"(password=)[^&\s]+", re.IGNORECASE)
_KEY = re.compile(
    r"([?&;](?!page|next|continuation)(?:key|sig|auth|pass|pwd|passwd|phpsessid|jsessionid"
    r"|[\w.-]{0,40}(?:(?:api|app|access|auth|subscription)[-_]?key|token|secret|signature))=)"
    r"[^&#\s'\"<>]*[^&#\s'\"<>:,.)]",
    re.IGNORECASE,
)
# As `pprint` shows them, a long one in several strings. An API's key is often its user name.
_SETTING = re.compile(
    r"('(?:HTTPAUTH_USER|[A-Z_]*(?:PASS|PASSWORD|SECRET|TOKEN|_KEY|_KEY_ID))': )"
    r"""(?:(?:\s*b?(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"))+|\d+)"""
)


class Address(NamedTuple):
    key: bytes
    """The same for every spelling of a URL. Only de-duplication uses it."""
    host: str
    port: int | None
    """None for the scheme's own."""
    is_web: bool


@lru_cache(maxsize=8192)
def locate(url: str) -> Address:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        port = None if parts.port == _DEFAULT_PORTS.get(parts.scheme) else parts.port
        rest = _SESSION_IN_PATH.sub("", parts.path) or "/"
        if parts.query or "%" in rest:
            query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
            rest = canonicalize_url(f"http://host{rest}?{query}").removeprefix("http://host")
        rest += route_of(url)
    except ValueError:
        return Address(digest(url), "", None, is_web=False)
    is_web = parts.scheme in _DEFAULT_PORTS and bool(host)
    return Address(digest(f"{parts.scheme}://{host}:{port}{rest}"), host, port, is_web)


def digest(content: str | bytes) -> bytes:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return blake2b(data, digest_size=16).digest()


def is_web_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in {"http", "https"} and bool(host) and parts.port != 0
    except ValueError:
        return False


def family_of(url: str) -> str:
    """Return what the numbered pages of one list have in common."""
    origin, path = re.findall(r"([^/]*//[^/]*|)(.*)", url)[0]
    return str(origin + re.sub(r"\d+", "#", path))


def redact(text: str) -> str:
    """Return `text` fit to be shown: without the secrets of its URLs and of Scrapy's settings."""
    return _SETTING.sub(r"\1'***'", _KEY.sub(r"\1***", hide_passwords(text)))


def hide_passwords(text: str) -> str:
    """Return `text` fit to be stored. Its other parameters stay, as they tell URLs apart."""
    text = _IN_URL.sub(r"\1***@", _IN_DATABASE_URL.sub(r"\1***@", text))
    return _AS_PARAMETER.sub(r"\1***", text)
