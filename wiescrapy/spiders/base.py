"""What our spiders share. They only make requests: the add-on does the rest."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any, ClassVar, NamedTuple

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from wiescrapy.options import Options

QUERY = "wie_query"
"""The key of a start request's meta that has the values for its page's form."""

_ADD_ON = "wiescrapy.addon.Addon"


class Seed(NamedTuple):
    url: str
    meta: dict[str, Any] | None = None
    may_repeat: bool = False


class BaseSpider(Spider):
    follows_links: ClassVar[bool] = False
    options: Options

    def __init__(self, name: str | None = None, _job: str | None = None, **arguments: Any) -> None:
        super().__init__(name, _job=_job)
        self.arguments = {k: v for k, v in arguments.items() if k not in {"_version", "_project"}}
        # As attributes they fill a feed's name, such as `%(topic)s.csv`. `start` is a method too.
        for name, value in self.arguments.items():
            if not hasattr(self, name) and name != "cookies":
                setattr(self, name, value)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.setdefault_in_component_priority_dict("ADDONS", load_object(_ADD_ON), 100)
        # A response gives one item, and Scrapy would start a hundred tasks to wait for more.
        settings.set("CONCURRENT_ITEMS", 1, "addon")

    def accept(self, options: Options) -> None:
        """Take the parsed arguments, or raise `InputError` if they do not suit this spider."""
        self.options = options

    def seeds(self) -> Iterator[Seed]:
        return map(Seed, self.options.start)

    @property
    def is_seeded(self) -> bool:
        """Whether the scheduler takes `seeds` straight into the store, which is far quicker."""
        return type(self).start is BaseSpider.start

    async def start(self) -> AsyncIterator[Request]:
        """For a subclass that changes the start requests."""
        for seed in () if self.is_seeded else self.seeds():
            yield self.request_for(seed.url, **seed.meta or {}).replace(dont_filter=seed.may_repeat)

    def request_for(self, url: str, **meta: Any) -> Request:
        return Request(url, errback=self.ignore, meta=meta)

    def parse(self, response: Response, **kwargs: Any) -> None:
        """The relevance middleware reads the page."""

    def ignore(self, failure: Failure) -> None:
        """The failure is in the store already, and will be in the summary."""
