from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wiescrapy import archives
from wiescrapy.errors import InputError
from wiescrapy.options import Options
from wiescrapy.spiders.base import BaseSpider, Seed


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
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    }

    def accept(self, options: Options) -> None:
        if options.start or options.search:
            raise InputError("start and search are for the spider `focused`. Give `saved` a path.")
        if options.render != "never":
            raise InputError("saved pages are not rendered, as their scripts would go online.")
        if not options.path:
            raise InputError("there is no path. Add -a path=FOLDER, a page or a WARC file.")
        self._files = archives.list_files(Path(options.path))
        super().accept(options)

    def seeds(self) -> Iterator[Seed]:
        for url, *where in archives.captures(self._files):
            # An archive may hold several captures of one URL. A link can lead to only one.
            may_repeat = not (url.startswith("file:") or self.options.follow)
            yield Seed(url, {"saved": where}, may_repeat=may_repeat)
