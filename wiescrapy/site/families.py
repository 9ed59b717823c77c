"""Families of URLs, such as `/catalogue/*` and `/item.php?id`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode, urlsplit

ANY, NUMBERED = "*", "#"

_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_WORD_AND_NUMBER = re.compile(r"([a-z]{2,})\d+(\.[a-z]{2,5})?")
_SLUG = re.compile(r"[^-_]+(?:[-_][^-_]+){2,}|.{24,}")


def _split(url: str) -> tuple[list[str], list[str]]:
    """Return the segments of a path, or of an app's route, and the names of the parameters."""
    parts = urlsplit(url)
    path = f"{parts.path}/{parts.fragment.lstrip('!')}"
    names = {name for name, _ in parse_qsl(parts.query, keep_blank_values=True)}
    return [each for each in path.split("/") if each], sorted(names)


def _join(segments: Sequence[str], names: Sequence[str]) -> str:
    return f"/{'/'.join(segments)}" + f"?{'&'.join(names)}" * bool(names)


def _varying(segment: str) -> str:
    return ANY + "".join(_EXTENSION.findall(segment))


def _stem(segment: str) -> str | None:
    """Return `issue#` for `issue12`: some sites tell their kinds of page by such a word alone."""
    found = _WORD_AND_NUMBER.fullmatch(segment)
    return found and f"{found[1]}{NUMBERED}{found[2] or ''}"


def _general(segment: str) -> str:
    if any(map(str.isdigit, segment)):
        return NUMBERED
    return ANY if _SLUG.fullmatch(segment) else segment


def family_of(url: str) -> str:
    """
    >>> family_of("http://a.test/2024/01/wrens/"), family_of("http://a.test/item.php?id=7")
    ('/#/#/*', '/item.php?id')
    """
    segments, names = _split(url)
    general = list(map(_general, segments))
    if segments and not (names and general[-1] == segments[-1]):
        general[-1] = _stem(segments[-1]) or _varying(segments[-1])
    return _join(general, names)


def family_of_list(urls: Sequence[str]) -> tuple[str, list[str]]:
    """Return the family of most of a list's links, and those links. What varies is left open.

    >>> family_of_list(["http://a.test/jug/p/1", "http://a.test/mug/p/2", "http://a.test/ad"])[0]
    '/*/p/*'
    """
    forms = [(len(segments), *names) for segments, names in map(_split, urls)]
    usual = Counter(forms).most_common(1)[0][0]
    members = [url for url, form in zip(urls, forms, strict=True) if form == usual]
    columns = list(zip(*(_split(url)[0] for url in members), strict=True))
    general = [
        _general(column[0]) if len(set(map(_general, column))) == 1 else ANY for column in columns
    ]
    paths_vary = any(len(set(column)) > 1 for column in columns)
    if columns and paths_vary and (len(set(columns[-1])) > 1 or general[-1] == NUMBERED):
        stem, *others = set(map(_stem, columns[-1]))
        general[-1] = stem if stem and not others else _varying(columns[-1][0])
    # Where the path names the thing, a parameter only says where its link stood.
    return _join(general, [] if paths_vary else _split(members[0])[1]), members


def name_in(url: str) -> str:
    """Return what a URL calls its page, wherever that stands.

    >>> name_in("http://a.test/sale/jug/"), name_in("http://a.test/shop/item.php?id=7")
    ('jug?', 'item.php?id=7')
    """
    return f"{''.join(_split(url)[0][-1:])}?{urlsplit(url).query}"


def parameters_of(family: str) -> list[str]:
    return list(filter(None, family.partition("?")[2].split("&")))


def as_member(url: str, family: str) -> str | None:
    """Return a URL without the parameters that its family lacks, or None if it is of another.

    >>> as_member("http://a.test/p/jug?add=1", "/p/*"), as_member("http://a.test/p/1.json", "/p/*")
    ('http://a.test/p/jug', None)
    """
    (segments, names), wanted = _split(url), parameters_of(family)
    patterns = [each for each in family.partition("?")[0].split("/") if each]
    if len(segments) != len(patterns) or not set(names).issuperset(wanted):
        return None
    for place, (segment, pattern) in enumerate(zip(segments, patterns, strict=True), 1):
        own = _varying(segment) if place == len(segments) else ANY
        if pattern not in {segment, own, _general(segment), _stem(segment)}:
            return None
    if names == wanted:
        return url
    parts = urlsplit(url)
    kept = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if pair[0] in wanted]
    return parts._replace(query=urlencode(kept)).geturl()
