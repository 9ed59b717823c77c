"""The pages on offer for labelling, and the labels of one."""

from __future__ import annotations

import codecs
import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wiescrapy.archives import list_files
from wiescrapy.errors import InputError
from wiescrapy.files import PAGE_ENDINGS, read_limited, write_atomically
from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.urls import digest, hide_passwords, is_web_url, locate
from wiescrapy.wrapper import Example
from wiescrapy.wrapper.places import with_places

_NOSCRIPT = re.compile(r"(<noscript\b[^>]*>).*?(?=</noscript)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Labels:
    records: list[Record] = field(default_factory=list)
    reject: list[Record] = field(default_factory=list)
    complete: bool = False

    def __bool__(self) -> bool:
        return bool(self.records or self.reject or self.complete)

    @property
    def is_nothing(self) -> bool:
        """Whether they mark a page to give nothing for."""
        return self.complete and not self.records

    @classmethod
    def of_example(cls, example: Example) -> Labels:
        records, reject = [*map(dict, example.records)], [*map(dict, example.reject)]
        return cls(records, reject, example.complete or not (records or reject))

    def line(self) -> Record:
        line: Record = {"records": list(map(with_places, self.records))}
        line |= {"complete": True} if self.complete and (self.records or self.reject) else {}
        return line | ({"reject": list(map(with_places, self.reject))} if self.reject else {})


@dataclass(eq=False)
class Sheet:
    """A file, or a page that was fetched."""

    path: Path | None = None
    url: str | None = None
    fetched: Page | None = None
    own: bool = False
    """Whether it is the detail page of a list's record."""
    is_from_web: bool = False
    """Whether the user gave it by URL, now or before, so that its styles are on the web."""
    asked: str | None = None
    """The URL that redirected to it."""

    @classmethod
    def of_example(cls, example: Example, examples: Path, own: bool) -> Sheet:
        if is_web_url(name := example.name or ""):
            return cls(None, example.url or name, example.page, own, is_from_web=True)
        folder = examples.parent
        path = folder / (unquote(urlsplit(name).path) if name.startswith("file:") else name)
        path = path if path.exists() else folder / name.replace("\\", "/")
        return cls.of_file(Path(os.path.abspath(path)), example.url, examples, own)

    @classmethod
    def of_file(cls, path: Path, url: str | None, examples: Path, own: bool) -> Sheet:
        return cls(path, url, None, own, is_from_web=path.parent == _pages_beside(examples))

    @property
    def name(self) -> str:
        return hide_passwords(self.url) if self.url else os.path.relpath(self.path or "")

    @property
    def address(self) -> str:
        """The URL that a crawl knows it by."""
        return self.url or Path(self.path or "").as_uri()

    def is_at(self, url: str) -> bool:
        return locate(url).key in {locate(each).key for each in (self.address, self.asked) if each}

    @property
    def page(self) -> Page:
        return self.fetched or _read(self.path, self.address)

    def example(self, labels: Labels) -> Example:
        """As `learn` reads it from the examples file, which gives a saved page no address."""
        page = self.fetched or _read(self.path, self.url)
        return Example(page, labels.records, None, labels.complete, labels.reject, self.name)

    def line(self, examples: Path) -> Record:
        """Return how a file beside `examples` names it. A fetched page is saved first."""
        if self.path is None:
            page = self.page
            html = _NOSCRIPT.sub(r"\1", page.html) if page.rendered else page.html
            path = _pages_beside(examples) / f"{digest(html + self.address).hex()[:12]}.html"
            # The mark overrules whatever encoding the page declares.
            write_atomically(path, codecs.BOM_UTF8 + html.encode(errors="replace"))
            self.path = path
        line = {"page": Path(os.path.relpath(self.path, examples.parent)).as_posix()}
        return line | ({"url": hide_passwords(self.url)} if self.url else {})


def _pages_beside(examples: Path) -> Path:
    return Path(os.path.abspath(examples.with_name(f"{examples.stem}-pages")))


@lru_cache(maxsize=64)
def _read(path: Path, url: str | None) -> Page:
    return Page(read_limited(path, "page"), url)


def saved_sheets(source: Path) -> list[Sheet]:
    """Return the sheet of a file, or those of the pages in a folder."""
    if not source.exists():
        raise InputError(f"{source} does not exist. Give a URL, a page or a folder of pages.")
    files = list_files(source)
    if source.is_dir():
        files = [file for file in files if file.suffix.lower() in {*PAGE_ENDINGS, ".php", ""}]
    if not files:
        raise InputError(f"there is no HTML page in {source}. Give a folder of saved pages.")
    return [Sheet(file) for file in files]
