"""What our spiders share. They only make requests: the add-on does the rest."""

from __future__ import annotations

from typing import Any, ClassVar

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from wiescrapy.options import Options


class BaseSpider(Spider):
    follows_links: ClassVar[bool] = False
    options: Options

    def __init__(self, name: str | None = None, _job: str | None = None, **arguments: Any) -> None:
        # Not kept as attributes: `start` would hide the method of that name.
        super().__init__(name, _job=_job)
        self.arguments = {k: v for k, v in arguments.items() if k not in {"_version", "_project"}}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        from wiescrapy.addon import Addon

        super().update_settings(settings)
        settings.setdefault_in_component_priority_dict("ADDONS", Addon, 100)
        # A response gives one item, and Scrapy would start a hundred tasks to wait for more.
        settings.set("CONCURRENT_ITEMS", 1, "addon")

    def accept(self, options: Options) -> None:
        """Take the parsed arguments, or raise `InputError` if they do not suit this spider."""
        self.options = options

    def request_for(self, url: str, **meta: Any) -> Request:
        return Request(url, errback=self.ignore, meta=meta)

    def parse(self, response: Response, **kwargs: Any) -> None:
        """The relevance middleware reads the page."""

    def ignore(self, failure: Failure) -> None:
        """The failure is in the store already, and will be in the summary."""
