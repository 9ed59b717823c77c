"""The labelled sites on which records with no labels are fitted and scored."""

import importlib
import json
import os
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

from benchmarks.data import CACHE, unpack
from wiescrapy import Page
from wiescrapy.trees import Trees
from wiescrapy.unlabelled.models import MODELS, WEIGHTS

FOLDS = 5
FOLD_MODELS = Path(os.environ.get("FOLD_MODELS", CACHE / "unlabelled-folds"))


@dataclass
class Site:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def fold(self) -> int:
        """One web site is in one fold, whichever folders it is in and under whatever topic."""
        host = self.name.partition("-")[2].removeprefix("www.").partition(".")[0]
        return crc32(host.encode()) % FOLDS

    def fold_of(self, line: dict) -> int:
        """Each article is from a site of its own."""
        if self.folder.parent.name != "articles":
            return self.fold
        return crc32((line.get("url") or "//").split("/")[2].encode()) % FOLDS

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


@cache
def fold_models(fold: int) -> tuple[dict, dict]:
    files = (FOLD_MODELS / str(fold)).glob("*.json")
    models = {file.stem: json.loads(file.read_bytes()) for file in files}
    return {name: Trees(model) for name, model in models.items() if "splits" in model}, models


def use_fold(fold: int) -> None:
    """Have the product use the models that were fitted without a fold's sites."""
    trees, weights = fold_models(fold)
    MODELS.update(trees)
    WEIGHTS.update(weights)


def scorer(shared: str | Path):
    """Return the reference scorer, which comes with the data."""
    sys.path.append(str(Path(shared) / "tools"))
    return importlib.import_module("score_unlabelled")
