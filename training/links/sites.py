"""A site's pages, parsed once and kept on disk, and its graph of links."""

import pickle
import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote, unquote

import numpy as np
from scipy.sparse import csr_array

from wiescrapy.files import write_atomically
from wiescrapy.page import Page

ROOT = "http://127.0.0.1/"


class Site:
    """The cache is a pickle of this program's own making, in the working folder."""

    def __init__(self, pages):
        """`pages` gives each path and its HTML."""
        self._views, targets = {}, {}
        for path, html in pages:
            page = Page(html, url_of(path))
            views = {
                name: getattr(page, name)
                for name in ("title", "text", "language", "links", "next_url", "bold", "headings")
            }
            self._views[path] = pickle.dumps(SimpleNamespace(url=page.url, **views))
            targets[path] = {link.url for link in page.links if not link.nofollow}
        self.paths = list(self._views)
        self.numbers = {path: number for number, path in enumerate(self.paths)}
        edges = {
            (self.numbers[path], self.numbers[found])
            for path, urls in targets.items()
            for url in urls
            if (found := self.path_of(url)) in self.numbers
        }
        self.graph = csr_array(
            (np.ones(len(edges)), tuple(zip(*sorted(edges), strict=True))), (len(self.paths),) * 2
        )

    @staticmethod
    @cache
    def of(folder, work):
        file = _cache_file(folder, work)
        if not file.exists():
            files = sorted(each for each in folder.rglob("*") if each.is_file())
            pages = (
                (each.relative_to(folder).as_posix(), each.read_bytes())
                for each in files
                if each.suffix.startswith(".htm")
            )
            write_atomically(file, pickle.dumps(Site(pages)))
        return pickle.loads(file.read_bytes())

    @staticmethod
    def generated(name, pages, work):
        """Keep a site that has no files, and return the name by which `of` finds it."""
        if not (file := _cache_file(Path(name), work)).exists():
            write_atomically(file, pickle.dumps(Site(pages.items())))
        return Path(name)

    def page(self, path):
        """What the analyser reads of a `Page`; None if there is no such page."""
        return pickle.loads(self._views[path]) if path in self._views else None

    def path_of(self, url):
        """None for another host's URL."""
        if not url.startswith(ROOT):
            return None
        path = unquote(url.removeprefix(ROOT))
        index = f"{path.rstrip('/')}/index.html".lstrip("/")
        return index if index in self._views else path

    def out_degree(self, path):
        number = self.numbers.get(path)
        return 0 if number is None else int(np.diff(self.graph.indptr[number : number + 2])[0])


def url_of(path):
    return ROOT + quote(path, safe="/?=")


def _cache_file(folder, work):
    return work / "sites" / f"{re.sub(r'[^A-Za-z0-9]+', '-', str(folder)).strip('-')}.pickle"
