from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from scrapy import Request

from wiescrapy import archives
from wiescrapy.errors import InputError
from wiescrapy.options import Options
from wiescrapy.spiders.base import BaseSpider


class SavedSpider(BaseSpider):
    """Reads saved pages and WARC files. It makes no request to any host."""

    name = "saved"
    custom_settings: dict[Any, Any] | None = {  # noqa: RUF012
        "DOWNLOAD_HANDLERS": dict.fromkeys(("http", "https", "ftp", "ftps", "s3")),
        "DOWNLOAD_DELAY": 0,
        "AUTOTHROTTLE_ENABLED": False,
        "ROBOTSTXT_OBEY": False,
        "REDIRECT_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "RETRY_ENABLED": False,
        "COOKIES_ENABLED": False,
    }

    def accept(self, options: Options) -> None:
        if options.start:
            raise InputError("start is for the spider `focused`. Give `saved` a path.")
        if options.render != "never":
            raise InputError("saved pages are not rendered, as their scripts would go online.")
        if not options.path:
            raise InputError("there is no path. Add -a path=FOLDER, a page or a WARC file.")
        self._files = archives.list_files(Path(options.path))
        super().accept(options)

    async def start(self) -> AsyncIterator[Request]:
        for path in self._files:
            if not archives.is_warc(path):
                yield self.request_for(path.as_uri(), saved=[str(path), None])
                continue
            for url, offset in await asyncio.to_thread(archives.index_warc, path):
                # An archive may hold several captures of one URL.
                yield self.request_for(url, saved=[str(path), offset]).replace(dont_filter=True)
