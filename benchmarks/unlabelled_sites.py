"""The labelled sites on which records with no labels are fitted and scored."""

import importlib
import json
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

from benchmarks.data import CACHE, unpack
from wiescrapy import Page
from wiescrapy.records.models import MODELS, load_model
from wiescrapy.teaching.sites import site_of

FOLDS = 5
FOLD_MODELS = Path(os.environ.get("FOLD_MODELS", CACHE / "unlabelled-folds"))


@dataclass
class Site:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def fold(self) -> int:
        """One web site is in one fold, whichever folders it is in; so are those of one template."""
        source = self.folder / "source.json"
        template = json.loads(source.read_bytes()).get("template") if source.exists() else None
        if template and template != self.name:
            return _fold_of(template)
        name = self.name if self.folder.parent.name == "kinds" else self.name.partition("-")[2]
        return _fold_of(self.truth[0].get("url") or name)

    def fold_of(self, line: dict) -> int:
        """Each article is from a site of its own."""
        is_article = self.folder.parent.name == "articles"
        return _fold_of(line.get("url") or "") if is_article else self.fold

    @cached_property
    def truth(self) -> list[dict]:
        with (self.folder / "truth.jsonl").open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    def page(self, line: dict) -> Page:
        # The corpus is all UTF-8, whatever a page's <meta> says; its headers were not kept.
        return Page((self.folder / line["page"]).read_bytes(), line.get("url"), "utf-8")

    def pages(self) -> list[Page]:
        return [self.page(line) for line in self.truth]

    @property
    def fields(self) -> list[str]:
        """The names of its fields; none if they are only numbered."""
        names = {name: 1 for line in self.truth for record in line["records"] for name in record}
        return [] if any(name.startswith("field") for name in names) else list(names)


def sites(shared: str | Path, folder: str, pattern: str = "*") -> list[Site]:
    """Return the sites in a folder such as `corpus/list`."""
    archive, _, inner = folder.partition("/")
    return [Site(path) for path in sorted((unpack(shared, archive) / inner).glob(pattern))]


def _fold_of(address: str) -> int:
    domain = site_of(address if "//" in address else f"//{address}")
    return crc32(domain.partition(".")[0].encode()) % FOLDS


@cache
def fold_models(fold: int) -> dict:
    files = (FOLD_MODELS / str(fold)).glob("*.json")
    return {file.stem: load_model(json.loads(file.read_bytes())) for file in files}


def use_fold(fold: int) -> None:
    """Have the product use the models that were fitted without a fold's sites."""
    MODELS.update(fold_models(fold % FOLDS))


def in_parallel(work: Callable, items: Iterable) -> list:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(work, items))


def scorer(shared: str | Path, name: str = "score_unlabelled"):
    """Return a reference scorer, which comes with the data."""
    sys.path.append(str(Path(shared) / "tools"))
    return importlib.import_module(name)
