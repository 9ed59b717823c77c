"""The user's cookies, and their way into Scrapy's jar and a browser. No message shows a value."""

from __future__ import annotations

import json
import math
import os
import re
import time
from collections.abc import Sequence
from http.cookiejar import Cookie as JarCookie
from typing import Any, NamedTuple

import msgspec

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited
from wiescrapy.page import decode_text
from wiescrapy.urls import locate

_HTTP_ONLY = "#HttpOnly_"


class Cookie(msgspec.Struct, frozen=True, rename="camel"):
    """As Playwright has it. A domain with a dot in front takes in its subdomains."""

    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    http_only: bool = False
    secure: bool = False

    @classmethod
    def from_jar(cls, cookie: JarCookie) -> Cookie:
        domain = cookie.domain
        if domain.count(".") == 1 and domain.endswith(".local"):
            domain = domain.removesuffix(".local")
        hidden = any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly")))
        expires = cookie.expires or -1
        return cls(
            cookie.name, cookie.value or "", domain, cookie.path, expires, hidden, cookie.secure
        )

    def for_jar(self) -> JarCookie:
        # The standard library knows a host without a dot, such as localhost, as `localhost.local`.
        domain = self.domain if "." in self.domain else f"{self.domain}.local"
        shared, expires = domain.startswith("."), int(self.expires) if self.expires > 0 else None
        return JarCookie(
            *(0, self.name, self.value, None, False, domain, shared, shared, self.path, True),
            *(self.secure, expires, False, None, None, {"HttpOnly": ""} if self.http_only else {}),
        )


class SignIn(NamedTuple):
    cookies: list[Cookie]
    origins: list[Any]
    """What each site keeps in a browser's local storage, as Playwright has it."""


def read_sign_in(given: str, start: Sequence[str]) -> SignIn:
    """Read a `Cookie` header's text, a cookies.txt file or a Playwright storage state."""
    is_file = os.path.isfile(given)
    if not is_file and "=" not in given:
        raise InputError("cookies is neither a file that exists nor a header such as name=value.")
    text = (
        decode_text(read_limited(given, "file of cookies")).strip("\x1a \r\n") if is_file else given
    )
    try:
        if text.startswith(("{", "[")):
            state = json.loads(text)
            state = {"cookies": state} if isinstance(state, list) else state
            found = SignIn(
                msgspec.convert(state["cookies"], list[Cookie], strict=False),
                state.get("origins", []),
            )
        elif is_file and ("\t" in text or text.startswith("#")):
            found = SignIn(_from_table(text), [])
        else:
            found = SignIn(_from_header(text, start), [])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        found = SignIn([], [])
    if not (found.cookies or found.origins) or any(map(_is_broken, found.cookies)):
        raise InputError(
            f"{given if is_file else 'cookies'} is not a Cookie header, a cookies.txt file or a "
            "Playwright storage state. `wiescrapy login URL` makes one."
        )
    if (
        start
        and not found.origins
        and not any(_is_for(each, url) for each in found.cookies for url in start)
    ):
        raise InputError(
            f"{given} has no cookie for {locate(start[0]).host} that has not expired. "
            "Sign in again with `wiescrapy login URL`."
        )
    return found


def _is_for(cookie: Cookie, url: str) -> bool:
    # Either may be the other's subdomain: a start page can redirect to `www.`
    host, domain = f".{locate(url).host}", f".{cookie.domain.lstrip('.')}"
    return (host.endswith(domain) or domain.endswith(host)) and not 0 < cookie.expires < time.time()


def _is_broken(cookie: Cookie) -> bool:
    return not (cookie.name + cookie.value).isprintable() or not math.isfinite(cookie.expires)


def _from_table(text: str) -> list[Cookie]:
    cookies = []
    for line in map(str.strip, text.splitlines()):
        if line and (line.startswith(_HTTP_ONLY) or not line.startswith("#")):
            cells = [*line.removeprefix(_HTTP_ONLY).split("\t"), ""]
            host, subdomains, path, secure, expires, name, value = cells[:7]
            host = re.sub(r"^([^:]+):\d+$", r"\1", host)  # wget's port, which browsers ignore
            domain = "." * (subdomains.upper() == "TRUE") + host.lstrip(".")
            flags = line.startswith(_HTTP_ONLY), secure.upper() == "TRUE"
            cookies.append(Cookie(name, value, domain, path, float(expires or 0) or -1, *flags))
    return cookies


def _from_header(text: str, start: Sequence[str]) -> list[Cookie]:
    hosts = {locate(url).host for url in start}
    sites = {host.removeprefix("www.") for host in hosts}
    if len(sites) != 1:
        raise InputError(
            "a Cookie header does not say whose it is, so it needs start URLs on one host. "
            "Give a cookies.txt file, or one from `wiescrapy login`."
        )
    secure = all(url.lower().startswith("https:") for url in start)
    header = text[7:] if text.lower().startswith("cookie:") else text
    pairs = [pair.strip().split("=", 1) for pair in header.split(";") if pair.strip()]
    return [Cookie(name, value, host, secure=secure) for name, value in pairs for host in hosts]
