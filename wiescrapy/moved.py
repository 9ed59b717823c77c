"""Keeps the modules of earlier releases importable under the names that they had."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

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
    "wrapper.published": ["wrapper.paper"],
}
"""For each old module, those that now hold its names."""
RENAMED = {"Outlet": "RecordSink", "MannersMiddleware": "PolitenessMiddleware"}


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
