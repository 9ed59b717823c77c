"""The pages on offer for labelling, each with its labels."""

from __future__ import annotations

import codecs
import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wiescrapy.archives import list_files
from wiescrapy.errors import InputError
from wiescrapy.files import PAGE_ENDINGS, read_limited, write_atomically
from wiescrapy.page import Page
from wiescrapy.records import Record as Record
from wiescrapy.urls import digest, hide_passwords, is_web_url
from wiescrapy.wrapper import Example


@dataclass(frozen=True)
class Labels:
    records: list[Record] = field(default_factory=list)
    reject: list[Record] = field(default_factory=list)
    complete: bool = False
    """With no records, this marks a page to give nothing for."""

    def __bool__(self) -> bool:
        return bool(self.records or self.complete)


@dataclass(eq=False)
class Sheet:
    """A file, or a page that was fetched."""

    path: Path | None = None
    url: str | None = None
    fetched: Page | None = None
    labels: Labels = field(default_factory=Labels)
    own: bool = False
    """Whether it is the detail page of a list's record."""
    is_from_web: bool = False
    """Whether the user gave it by URL, now or before, so that its styles are on the web."""
    asked: str | None = None
    """The URL that redirected to it."""

    @classmethod
    def of_example(cls, example: Example, examples: Path, own: bool) -> Sheet:
        records, reject = [*map(dict, example.records)], [*map(dict, example.reject)]
        labels, name = Labels(records, reject, example.complete or not records), example.name or ""
        if is_web_url(name):
            return cls(None, example.url or name, example.page, labels, own, is_from_web=True)
        folder = examples.parent
        path = folder / (unquote(urlsplit(name).path) if name.startswith("file:") else name)
        path = path if path.exists() else folder / name.replace("\\", "/")
        was_fetched = path.parent == _pages_beside(examples)
        return cls(Path(os.path.abspath(path)), example.url, None, labels, own, was_fetched)

    @property
    def name(self) -> str:
        return hide_passwords(self.url) if self.url else os.path.relpath(self.path or "")

    @property
    def page(self) -> Page:
        return self.fetched or _read(self.path, self.url)

    def example(self) -> Example:
        labels = self.labels
        return Example(self.page, labels.records, None, labels.complete, labels.reject, self.name)

    def line(self, examples: Path) -> Record:
        """Return its line of the file `examples`. A fetched page is saved, as sites change."""
        if self.path is None:
            name = f"{digest(self.page.html).hex()[:12]}.html"
            path = _pages_beside(examples) / name
            # The mark overrules whatever encoding the page declares.
            write_atomically(path, codecs.BOM_UTF8 + self.page.html.encode(errors="replace"))
            self.path = Path(os.path.abspath(path))
        labels = self.labels
        line: Record = {"page": Path(os.path.relpath(self.path, examples.parent)).as_posix()}
        line |= {"url": hide_passwords(self.url)} if self.url else {}
        line["records"] = labels.records
        line |= {"complete": True} if labels.complete and labels.records else {}
        return line | ({"reject": labels.reject} if labels.reject else {})


def _pages_beside(examples: Path) -> Path:
    return examples.with_name(f"{examples.stem}-pages")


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
