"""Finds out, template by template, whether rendering adds anything."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from wiescrapy.page import Page
from wiescrapy.page.scripts import code_of
from wiescrapy.records.templates.index import TemplateIndex
from wiescrapy.records.templates.shape import shape_of
from wiescrapy.urls import digest, locate

_LONGEST_SHELL = 80  # characters of text, such as a plea to enable JavaScript
_FIRST_TRIALS = 2
_FIRST_SPOT_CHECK = 64


@dataclass
class Trials:
    pages: int = 0
    scripted: bool = False
    trial: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held through a trial, so that the next page can go by its result."""

    def is_due_for_trial(self) -> bool:
        power_of_two = self.pages & (self.pages - 1) == 0
        return self.pages <= _FIRST_TRIALS or (self.pages >= _FIRST_SPOT_CHECK and power_of_two)


class Templates:
    def __init__(self) -> None:
        self._index = TemplateIndex()
        self.by_name: defaultdict[str, Trials] = defaultdict(Trials)

    def name(self, page: Page) -> str | None:
        """Return the page's template, or None if it runs no script. Look-alikes with other scripts
        are other templates."""
        code = set(code_of(page))
        if not code:
            return None
        scripts = digest(" ".join(sorted(code))).hex()
        # An empty shell and a full page may differ in nothing but their text.
        group = f"{locate(page.url or '').host} {scripts} {len(page.text) < _LONGEST_SHELL}"
        return group + self._index.assign(group, shape_of(page.root), page.url or "")


def adds_content(static: Page, rendered: Page) -> bool:
    def content(page: Page) -> Counter[str]:
        words = [*page.full_text.split(), *page.title.split()]
        images = (image.get("src", "") for image in page.root.iter("img"))
        return Counter([*words, *images, *(link.url for link in page.links + page.routes)])

    return bool(content(rendered) - content(static))
