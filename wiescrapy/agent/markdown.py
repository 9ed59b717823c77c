"""What a reader sees of a page, as Markdown."""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any

from lxml import etree
from markdownify import markdownify

from wiescrapy.page import Page, resolve
from wiescrapy.page.visibility import hides


def as_markdown(page: Page) -> str:
    """Not by trafilatura, which is for articles: it drops much of a shop's page, links included."""
    if page.json is not None:
        return json.dumps(page.json, ensure_ascii=False)
    tree: Any = deepcopy(page.root)
    for element in list(tree.iter(etree.Element)):
        if hides(element):
            element.clear(keep_tail=True)
        for name in {"href", "src"} & {*element.keys()}:
            url = resolve(page.base_url, element.get(name, "")) or ""
            element.set(name, "" if url.startswith(("data:", "javascript:")) else url)
    source = etree.tostring(tree, encoding="unicode", method="html")
    return str(markdownify(source, heading_style="atx", table_infer_header=True)).strip()
