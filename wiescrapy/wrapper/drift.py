"""Noticing, during a crawl, that a site has changed under its wrapper."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from wiescrapy.wrapper.extraction import Extraction
from wiescrapy.wrapper.wrapper import Wrapper

LEAST_PAGES = 20
"""Fitting pages that it takes to call a field emptied."""

_LEAST_PAGES_TO_WARN = 5


class DriftMonitor:
    """Counts, over the pages that fit a wrapper, where each field is empty or looks unusual."""

    def __init__(self, wrapper: Wrapper):
        self._profiles = wrapper.profiles
        self._types = wrapper.types
        self._pages = 0
        self._empty = Counter[str]()
        self._odd = Counter[str]()
        self._samples: dict[str, str] = {}

    def observe(self, extraction: Extraction) -> None:
        if not extraction.fits:
            return
        self._pages += 1
        texts = defaultdict(list)
        for name, text in extraction.texts:
            texts[name].append(text)
        for name, profile in self._profiles.items():
            if not texts[name]:
                self._empty[name] += 1
                continue
            sample = texts[name][:50]
            odd = [text for text in sample if not profile.is_usual(text)]
            if 2 * len(odd) > len(sample):
                self._odd[name] += 1
                self._samples[name] = odd[0][:60]

    def emptied(self) -> list[str]:
        """Return the fields that every example had and that most fitting pages lack."""
        return [
            name
            for name, profile in self._profiles.items()
            if profile.always and self._pages >= LEAST_PAGES and 2 * self._empty[name] > self._pages
        ]

    def warnings(self) -> list[str]:
        """Return a message for each field that has changed shape."""
        return [
            f"the field {name!r} has changed shape: it was like {profile.example!r} and is now "
            f"mostly like {self._samples.get(name)!r}. Check it, and learn the wrapper again if "
            "it is wrong."
            for name, profile in self._profiles.items()
            if self._odd[name] >= _LEAST_PAGES_TO_WARN
            and 2 * self._odd[name] > self._pages - self._empty[name]
        ]

    def state(self) -> dict[str, Any]:
        counts = {"empty": dict(self._empty), "odd": dict(self._odd)}
        return {"pages": self._pages, **counts, "samples": dict(self._samples)}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._pages = state["pages"]
        self._empty, self._odd = Counter(state["empty"]), Counter(state["odd"])
        self._samples = dict(state["samples"])
