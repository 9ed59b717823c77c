"""The tools. An agent reads their docstrings and the descriptions of their parameters."""

import json
import tempfile
import threading
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from wiescrapy.agent.access import Access
from wiescrapy.agent.markdown import as_markdown
from wiescrapy.agent.results import Crawl, Results, Shelf, as_json
from wiescrapy.crawl import causes
from wiescrapy.crawl.summary import Summary
from wiescrapy.errors import CrawlError, InputError
from wiescrapy.files import read_limited
from wiescrapy.inputs.fields import is_schema_path
from wiescrapy.launch.fetch import Fetcher
from wiescrapy.launch.scraping import scrape
from wiescrapy.page import Page
from wiescrapy.urls import is_web_url
from wiescrapy.wrapper import Example, Wrapper

_MOST_CRAWLS = 4
_ROWS_SHOWN = 3
_BARRED = {causes.NOT_PUBLIC, causes.PRIVATE, causes.UNKNOWN_HOST, causes.ROBOTS}

Urls = Annotated[str | list[str], Field(description="A page's URL, or several.")]
Budget = Annotated[int, Field(ge=1, le=10_000, description="The most pages to fetch.")]
Follow = Annotated[bool, Field(description="Join each row with the page that it links to.")]
Site = Annotated[
    bool, Field(description="Get every thing of one kind on the site. Raise budget with it.")
]
Render = Annotated[bool, Field(description="Run the page's scripts in a browser. It is slower.")]
Columns = Annotated[
    str | list[str] | dict[str, Any] | None,
    Field(description='The columns wanted, as "title price:number date:date", or a JSON Schema.'),
]


class Labelled(BaseModel):
    url: str
    records: list[dict[str, Any]] = Field(
        description='Values exactly as the page shows them: [{"title": "Emma", "price": "£4.50"}].'
    )


class Tools:
    def __init__(self, access: Access) -> None:
        self._access, self._results = access, Results("result")
        self._wrappers = Shelf[Wrapper]("wrapper")
        self._turns = threading.Semaphore(_MOST_CRAWLS)

    def scrape(
        self,
        url: Urls,
        fields: Columns = None,
        follow: Follow = False,
        site: Site = False,
        choice: Annotated[
            int | None, Field(description="Another list or kind, by its number in the notes.")
        ] = None,
        budget: Budget = 30,
        render: Render = False,
    ) -> str:
        """Get the records of a page and of its next pages as rows, with no selectors.

        It reads lists, tables, products, articles and JSON. `complete` is false if rows are
        missing, and `problem` or `notes` then says why.
        """
        if isinstance(fields, str) and is_schema_path(fields):
            fields = self._access.path(fields)
        return self._crawl(
            url, render, fields=fields, follow=follow, site=site, choice=choice, budget=budget
        )

    def read_page(self, url: str, render: Render = False) -> str:
        """Read one page as Markdown, with its links and tables. For rows, use `scrape`."""
        page = self._fetch([url], render)[0]
        text = as_markdown(page) or "[The page shows no text. If scripts fill it, use render.]"
        return self._results.reply(self._results.add(text))

    def learn_wrapper(
        self,
        examples: Annotated[list[Labelled], Field(min_length=1, max_length=20)],
        types: dict[str, Literal["number", "price", "date"]] | None = None,
        render: Render = False,
        save_as: Annotated[str | None, Field(description="A .wrapper file to write.")] = None,
    ) -> str:
        """Learn to extract a site's records from a few values, when `scrape` misses what you want.

        Give three pages of one kind, or for a list its first, a middle and its last record. The
        reply names the wrapper, for `run_wrapper`, and shows some of what it reads.
        """
        path = save_as and self._access.path(save_as)
        if path and not path.endswith(".wrapper"):
            raise InputError("save_as must end in .wrapper.")
        pages = self._fetch([each.url for each in examples], render)
        labelled = zip(pages, examples, strict=True)
        wrapper = Wrapper.learn(
            [Example(page, e.records, name=e.url) for page, e in labelled], types=types
        )
        if path:
            wrapper.save(path)
        found = [wrapper.extract(page) for page in pages]
        reply = {
            "wrapper": self._wrappers.add(wrapper),
            "fields": wrapper.fields,
            "records_found": [len(records) for records in found],
            "sample": found[0][:_ROWS_SHOWN],
        }
        return self._results.reply(self._results.add(as_json(reply)))

    def run_wrapper(
        self,
        wrapper: Annotated[str, Field(description="A name from `learn_wrapper`, or a file.")],
        url: Urls,
        follow: Follow = False,
        site: Site = False,
        budget: Budget = 30,
        render: Render = False,
    ) -> str:
        """Get the rows that a wrapper reads from pages and their next pages, as `scrape` does."""
        known = self._wrappers.held.get(wrapper)
        if known is None and wrapper.removeprefix("wrapper-").isdigit():
            raise InputError(f"there is no {wrapper}. Learn it again with learn_wrapper.")
        given = known or self._access.path(wrapper)
        return self._crawl(url, render, wrapper=given, follow=follow, site=site, budget=budget)

    def more(self, result: str, offset: Annotated[int, Field(ge=0)]) -> str:
        """Get the next part of a long reply or of a running crawl. It fetches nothing again."""
        return self._results.reply(result, offset)

    def _fetch(self, given: list[str], render: bool) -> list[Page]:
        sources = [self._access.source(each) for each in given]
        urls = list(filter(is_web_url, sources))
        # A short link leads to another host, and a page's scripts may lie on any.
        arguments = {"scope": "any", "assets": "any", **self._access.arguments_for(urls)}
        with self._turns:
            pages = Fetcher(render, arguments, self._access.settings)(urls)
        return [pages.get(each) or Page(read_limited(each, "page")) for each in sources]

    def _crawl(self, url: str | list[str], render: bool, **asked: Any) -> str:
        sources = [self._access.source(each) for each in ([url] if isinstance(url, str) else url)]
        if not sources:
            raise InputError("give the URL of a page.")
        arguments = {"assets": "any", **self._access.arguments_for(sources)}
        arguments |= {name: value for name, value in asked.items() if value}
        arguments |= {"render": "always"} if render else {}
        name = self._results.add(crawl := Crawl())
        threading.Thread(target=self._fill, args=(crawl, sources, arguments), daemon=True).start()
        return self._results.reply(name)

    def _fill(self, crawl: Crawl, sources: list[str], arguments: dict[str, Any]) -> None:
        try:
            with self._turns, tempfile.TemporaryDirectory(prefix="wiescrapy-") as folder:
                began, file = monotonic(), Path(folder, "summary.json")
                job = arguments | {"summary": file}
                try:
                    for row in scrape(sources, settings=self._access.settings, **job):
                        crawl.rows.append(row)
                except CrawlError as error:
                    crawl.problem = str(error)
                summary = Summary(**json.loads(file.read_bytes()) | {"feeds": []})
            lines = summary.lines(monotonic() - began)
            crawl.notes = sorted(lines, key=lambda line: not line.startswith("Warning"))
            lacks = summary.waiting or summary.errors or any("_unjoined" in r for r in crawl.rows)
            crawl.is_complete = not (crawl.problem or lacks or _BARRED & summary.skipped.keys())
        except Exception as error:  # no caller is there to take it
            crawl.problem = crawl.problem or str(error) or repr(error)
        finally:
            crawl.ended.set()
