"""Start pages from a search, as in the paper: the topic goes in, the first results come out."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from wiescrapy.errors import InputError
from wiescrapy.page import Link, Page, resolve
from wiescrapy.page.notices import find_notice
from wiescrapy.relevance.languages import split_words
from wiescrapy.urls import is_web_url

RESULTS = 12
"""As many as the paper takes."""
_PLACEHOLDER = re.compile(r"\{query\}|%7Bquery%7D", re.IGNORECASE)
_CLASS = re.compile(r"\.[^/]*(?=/)")
# Words that begin alike stand in for stems, whatever the language.
_STEM_CHARACTERS = 4
# Links that never mention the query are taken for results only if they make a list.
_SHORTEST_LIST = 3
_LONGEST_TITLE = 60


def search_url(template: str, query: str) -> str:
    example = "as in https://example.org/search?q={query}"
    if not _PLACEHOLDER.search(template):
        raise InputError(f"search has no {{query}}. Put it where the words belong, {example}.")
    url = _PLACEHOLDER.sub(quote(" ".join(query.split()), safe=""), template.strip())
    if not re.match(r"https?://[^/?#{}]+(?:[/?#]|$)", template.strip(), re.IGNORECASE):
        raise InputError(f"search must be an http or https URL, {example}.")
    return url


def search_results(body: bytes, url: str, charset: str | None = None) -> list[str]:
    """The first distinct results in the response to `url`: SearXNG's JSON, or a page of HTML."""
    try:
        found = _listed(json.loads(body), url)
    except (ValueError, RecursionError):
        found = [link.url for link in _result_links(Page(body, url, charset), url)]
    return list(dict.fromkeys(filter(is_web_url, found)))[:RESULTS]


def silent_engines(body: bytes) -> list[str]:
    """The engines that SearXNG asked in vain, each with its reason."""
    try:
        return [f"{name} ({why})" for name, why in json.loads(body)["unresponsive_engines"]]
    except (ValueError, RecursionError, LookupError, TypeError):
        return []


def _listed(answer: object, base: str) -> list[str]:
    results = answer.get("results") if isinstance(answer, dict) else None
    if not isinstance(results, list):
        return []
    urls = (each.get("url") for each in results if isinstance(each, dict))
    return [found for url in urls if url and isinstance(url, str) and (found := resolve(base, url))]


def _result_links(page: Page, url: str) -> list[Link]:
    """Of the links that share a tag path, those that best echo the query and look like titles."""
    search = urlsplit(url)
    values = {value for _, value in parse_qsl(search.query)}
    stems = _stems(" ".join(values) or unquote(search.path))
    groups: defaultdict[str, dict[str, Link]] = defaultdict(dict)
    for link in page.links:
        target = urlsplit(link.url)
        searches_again = target[:3] == search[:3] and (
            not target.query or any(value in values for _, value in parse_qsl(target.query))
        )
        if is_web_url(link.url) and link.anchor and not link.in_navigation and not searches_again:
            # Ancestors' classes are left out, as rows often alternate between two.
            groups[_CLASS.sub("", link.place)].setdefault(link.url, link)

    def echoes(link: Link) -> int:
        return 2 * bool(stems & _stems(link.anchor)) + bool(stems & _stems(link.after))

    def merit(links: list[Link]) -> float:
        return sum(
            (1 + 4 * echoes(link)) * min(len(link.anchor), _LONGEST_TITLE) ** 0.5
            for link in links[:RESULTS]
        )

    lists = [list(group.values()) for group in groups.values()]
    likely = [each for each in lists if len(each) >= _SHORTEST_LIST or any(map(echoes, each))]
    best = max(likely, key=merit, default=[])
    # A page that has found nothing often lists popular pages. A result may use the same words.
    if (notice := find_notice(page)) and notice.kind == "no_results":
        is_quoted = any(notice.text.strip() in f"{link.anchor} {link.after}" for link in best)
        return best if is_quoted else []
    return best


def _stems(text: str) -> set[str]:
    words = split_words(text)
    return {word[:_STEM_CHARACTERS] for word in words if len(word) > 2 or not word.isascii()}
