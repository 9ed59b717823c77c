"""Requests to entries of the frontier and back, as JSON and never as pickles."""

from __future__ import annotations

import json
import re
import secrets
from base64 import b64decode, b64encode
from collections import Counter
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.referer import RefererMiddleware
from scrapy.utils.request import request_from_dict
from w3lib.url import safe_url_string

from wiescrapy.errors import InputError
from wiescrapy.page.forms import FORM_TYPE
from wiescrapy.spiders.base import BaseSpider, Seed
from wiescrapy.store import Entry, Lease
from wiescrapy.store.frontier import START_BOOST
from wiescrapy.urls import digest, locate

_IN_MEMORY = "null"
_PLAIN_URL = re.compile(r"[a-z]+://[a-z0-9.:-]*/[A-Za-z0-9._~/?&=+,%-]*")


class RequestKeeper:
    def __init__(self, crawler: Crawler, spider: Spider, *, lasting: bool) -> None:
        self._crawler = crawler
        self._spider = spider
        self._lasting = lasting
        self._in_memory: dict[bytes, Request] = {}
        self._repeated_starts: Counter[bytes] = Counter()

    def key(self, request: Request) -> bytes:
        if isinstance(self._spider, BaseSpider):
            return locate(request.url).key
        return self._crawler.request_fingerprinter.fingerprint(request)

    def entry(self, request: Request, parent: str | None = None) -> Entry:
        key = self.key(request)
        is_start = parent is None and request.meta.get("is_start_request", False)
        if request.dont_filter and is_start:
            key = self._repeated(key)
        elif request.dont_filter:
            key = secrets.token_bytes(16)
        try:
            stored = json.dumps(_pack(request.to_dict(spider=self._spider)))
        except (TypeError, ValueError, RecursionError) as error:
            if self._lasting:
                raise InputError(
                    f"the request for {request.url} cannot be kept in the state: {error}. Use the "
                    "spider's methods as callbacks and plain data in meta and cb_kwargs."
                ) from error
            self._in_memory.setdefault(key, request)
            stored = _IN_MEMORY
        boost = request.priority + (START_BOOST if is_start else 0)
        depth = request.meta.get("depth", 0)
        host = locate(request.url).host
        return Entry(key, host, request.url, 0.0, boost, depth, parent, None, stored)

    def _repeated(self, key: bytes) -> bytes:
        """Return the same key in every process, so that resuming does not start over."""
        self._repeated_starts[key] += 1
        return digest(key + b"start %d" % self._repeated_starts[key])

    def seed(self, seed: Seed) -> Entry:
        """Return the entry for a start URL of our own spiders, with no request made for it."""
        url = seed.url if _PLAIN_URL.fullmatch(seed.url) else safe_url_string(seed.url)
        address = locate(url)
        key = self._repeated(address.key) if seed.may_repeat else address.key
        stored = json.dumps({"meta": seed.meta}) if seed.meta else None
        return Entry(key, address.host, url, 0.0, START_BOOST, 0, None, None, stored)

    def request(self, lease: Lease) -> Request:
        if lease.request == _IN_MEMORY:
            return self._in_memory.pop(lease.key)
        stored = json.loads(lease.request or '{"meta": {}}')
        if "meta" not in stored:
            return request_from_dict(_unpack(stored), spider=self._spider)
        assert isinstance(self._spider, BaseSpider)
        request = self._spider.request_for(lease.url, depth=lease.depth, **stored["meta"])
        if "body" in stored:
            request = request.replace(method="POST", body=stored["body"])
            request.headers["Content-Type"] = FORM_TYPE
        referer = self._crawler.get_spider_middleware(RefererMiddleware)
        if referer and lease.parent:
            referer.get_processed_request(request, Response(lease.parent))
        return request


def _pack(value: Any) -> Any:
    """Return `value` as JSON can hold it, or raise if it would not come back the same."""
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if isinstance(value, str) and kind.__module__ == "lxml.etree":  # as a CrawlSpider's link_text
        return str(value)
    if kind is list:
        return [_pack(item) for item in value]
    if kind is bytes:
        return {"bytes": b64encode(value).decode()}
    if kind is dict:
        return {"dict": [[_pack(key), _pack(item)] for key, item in value.items()]}
    if kind in (tuple, set):
        return {kind.__name__: [_pack(item) for item in value]}
    raise TypeError(f"a {kind.__name__} is not plain data")


def _unpack(value: Any) -> Any:
    if isinstance(value, list):
        return [_unpack(item) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "bytes":
        return b64decode(content)
    return {"dict": dict, "tuple": tuple, "set": set}[kind](_unpack(content))
