"""Keeps the modules of earlier releases importable under the names that they had."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_NOW_IN_LEARNING = (
    "alignment",
    "layout",
    "lookalikes",
    "priors",
    "recognition",
    "spellings",
    "training",
)
_NOW_IN_READING = (
    "best_path",
    "fit",
    "positions",
    "running",
    "search",
    "shapes",
    "transducer",
    "windows",
)
HOMES = {
    "crawl.extractors": [
        "crawl.extraction",
        "extractors.wrappers",
        "extractors.places",
        "extractors",
    ],
    "crawl.feeding": ["feeds.plan"],
    "crawl.outlet": ["crawl.sink", "store.history"],
    "exporters": ["feeds.exporters"],
    "feed_extension": ["feeds.extension"],
    "middlewares.base": ["crawl.component"],
    "middlewares.manners": ["middlewares.politeness"],
    "secrecy": ["redaction"],
    "euwc.published": ["euwc.paper"],
    "euwc.sites": ["teaching.sites"],
    "relevance.experience": ["relevance.site_statistics"],
    "relevance.judge": ["relevance.page_scorer"],
    "relevance.reading": ["relevance.terms"],
    "wrapper.occurrences": ["wrapper.learning.occurrences", "wrapper.folding"],
    "wrapper.published": ["wrapper.paper"],
    **{f"wrapper.{name}": [f"wrapper.learning.{name}"] for name in _NOW_IN_LEARNING},
    **{f"wrapper.{name}": [f"wrapper.reading.{name}"] for name in _NOW_IN_READING},
    **{
        f"wrapper.{name}": [f"wrapper.reading.{name}", f"wrapper.learning.{name}"]
        for name in ("cutter", "finder", "method", "transition", "values")
    },
}
"""For each old module, those that now hold its names."""
RENAMED = {
    "Outlet": "RecordSink",
    "MannersMiddleware": "PolitenessMiddleware",
    "Experience": "SiteStatistics",
    "Judge": "PageScorer",
    "Reading": "Terms",
}


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_moved = name.startswith("wiescrapy.") and name.removeprefix("wiescrapy.") in HOMES
        return ModuleSpec(name, self) if is_moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def find(name: str) -> Any:
            homes = () if name.startswith("__") else HOMES[module.__name__.partition(".")[2]]
            for home in (import_module(f"wiescrapy.{each}") for each in homes):
                for spelling in (name, RENAMED.get(name, name)):
                    if hasattr(home, spelling):
                        return getattr(home, spelling)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        module.__getattr__ = find  # type: ignore[method-assign]


def install() -> None:
    """Last in line, so it is asked only for modules that do not exist."""
    sys.meta_path.append(_Finder())
