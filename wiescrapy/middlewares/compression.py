"""Takes the place of Scrapy's middleware, which passes on a compressed body that ends early."""

from __future__ import annotations

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response, TextResponse
from scrapy.responsetypes import responsetypes

from wiescrapy.crawl.component import Component
from wiescrapy.crawl.run import Run
from wiescrapy.inputs.compression import CODINGS, decompress


class CompressionMiddleware(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        if not run.crawler.settings.getbool("COMPRESSION_ENABLED"):
            raise NotConfigured
        self._limit = run.crawler.settings.getint("DOWNLOAD_MAXSIZE")

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("Accept-Encoding", "gzip, deflate, br, zstd")

    def process_response(self, request: Request, response: Response) -> Response:
        codings = b",".join(response.headers.getlist("Content-Encoding")).decode("latin-1").lower()
        if not any(coding.strip() in CODINGS for coding in codings.split(",")):
            return response
        is_whole = "download_stopped" not in response.flags
        limit = request.meta.get("download_maxsize", self._limit)
        body = decompress(response.body, codings, limit) if is_whole else b""
        headers = response.headers.copy()
        del headers["Content-Encoding"]
        kind = responsetypes.from_args(headers=headers, url=response.url, body=body)
        undecided = {"encoding": None} if issubclass(kind, TextResponse) else {}
        return response.replace(cls=kind, body=body, headers=headers, **undecided)
