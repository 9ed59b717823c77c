"""An article's title, author, date and main text, by trafilatura."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from wiescrapy.page import Page
from wiescrapy.page.regions import Regions
from wiescrapy.records import Record


def article_record(page: Page) -> Record | None:
    """Return the page's article with its text in Markdown, or None if it has no text."""
    import trafilatura
    from lxml import etree, html

    if page.json is not None:
        return None
    tree = html.document_fromstring(etree.tostring(page.root, encoding="unicode", method="html"))
    about = trafilatura.extract_metadata(_without_frame(tree), page.url, extensive=False)
    text = trafilatura.extract(
        tree, page.url, output_format="markdown", include_comments=False, include_tables=True
    )
    if not text:
        return None
    record = {"title": about.title, "author": about.author, "date": about.date, "text": text}
    return {name: value for name, value in record.items() if value}


def _without_frame(tree: Any) -> Any:
    """Return a copy without the footer, whose date is the site's and not the article's."""
    copy, regions = deepcopy(tree), Regions()
    blocks = list(copy.iter("footer", "div", "section", "p"))
    for block in [each for each in blocks if regions[each] == "footer"]:
        scripts = list(block.iter("script"))
        block.clear(keep_tail=True)
        block.extend(scripts)
    return copy
