"""Structured data from the web without hand-written selectors."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from wiescrapy.errors import CrawlError, InputError

if TYPE_CHECKING:
    from wiescrapy.launch.scraping import scrape
    from wiescrapy.page import Page
    from wiescrapy.tagger import Tagger
    from wiescrapy.unlabelled import find_records
    from wiescrapy.wrapper import Example, Wrapper

__all__ = [
    "CrawlError",
    "Example",
    "InputError",
    "Page",
    "Tagger",
    "Wrapper",
    "find_records",
    "scrape",
]
__version__ = "0.2.0"

_HOMES = {
    "Example": "wrapper",
    "Page": "page",
    "Tagger": "tagger",
    "Wrapper": "wrapper",
    "find_records": "unlabelled",
    "scrape": "launch.scraping",
}

# Else ONNX Runtime stores a device id and reports to Microsoft. It reads this as it is imported,
# and every way to start wiescrapy, in any process, comes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a job pays only for the methods it needs.
    if name in _HOMES:
        return getattr(import_module(f"wiescrapy.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'wiescrapy' has no attribute {name!r}")
