"""A crawl's arguments and `WIE_` settings, parsed and checked in one place."""

from __future__ import annotations

import difflib
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited
from wiescrapy.inputs.fields import parse_fields
from wiescrapy.inputs.tables import read_table
from wiescrapy.page import check_encoding, decode_text
from wiescrapy.urls import hide_passwords, is_web_url, redact

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

RENDER_MODES = ("never", "auto", "always")
EXTRACT_KINDS = ("auto", "list", "detail", "schema", "article")
FILE_OPTIONS = {"path", "references", "classifier", "wrapper", "tagger", "form"}

_MAY_CHANGE_ON_RESUMING = {
    *("budget", "report", "summary", "state", "retry", "browser", "taught", "cookies", "assets"),
    *("processes", "page_seconds", "page_megabytes", "max_loss", "revalidate", "sitemaps"),
    *("stop_when_dry", "wait", "private"),
}
_NEEDS = {
    "vote": ["tagger"],
    "choice": ["extract"],
    "fields": ["extract", "tagger", "extractors"],
    "follow": ["extract", "wrapper", "extractors"],
    "site": ["extract", "wrapper", "tagger", "extractors"],
    "form": ["extract", "wrapper", "tagger", "extractors"],
    "taught": ["tagger", "extract", "follow", "extractors"],
    "search": ["topic", "references", "classifier"],
    "retry": ["state"],
    "changes": ["state"],
    "key": ["changes"],
}
_LONGEST_SHOWN = 200
# A URL that lacks its scheme is none, and nor is a host's name alone.
_LIKE_A_PATH = re.compile(
    r"(?!.*://|(?:localhost|[\w-]+(?:\.[\w-]+)+)[:/])"
    r"(?:.*[/\\].*|.+\.(?:txt|[ct]sv|li?st|urls|m?html?|warc|wacz|gz))",
    re.IGNORECASE,
)


def _words(value: Any) -> list[str]:
    return [str(word) for word in value] if isinstance(value, list | tuple) else str(value).split()


def _whole(least: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        text = str(value).strip()
        if not re.fullmatch(r"[0-9]{1,15}", text) or int(text) < least:
            raise ValueError(f"a whole number of {least} or more")
        return int(text)

    return parse


def _share(value: Any) -> float:
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except ValueError:
        pass
    raise ValueError("a number from 0 to 1")


def _flag_or_word(value: Any) -> bool | str:
    flags = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    return flags.get(str(value).strip().lower(), str(value).strip())


def _flag(value: Any) -> bool:
    if not isinstance(flag := _flag_or_word(value), bool):
        raise ValueError("true or false")
    return flag


def _changes(value: Any) -> bool | str:
    if (flag := _flag_or_word(value)) not in (True, False, "all"):
        raise ValueError("true, false or all")
    return flag


def _one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value)

    return parse


def _names(value: Any) -> tuple[Any, ...]:
    listed = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
    return tuple(dict.fromkeys(listed))


def _fields(value: Any) -> tuple[str, ...]:
    return tuple(map(str, parse_fields(value)))


def _encoding(value: Any) -> str:
    check_encoding(str(value).strip())
    return str(value).strip()


def _path(value: Any) -> str:
    return os.path.expanduser(str(value))


def _state(value: Any) -> str:
    if "://" in str(value) and not str(value).startswith(("postgresql://", "postgres://")):
        raise ValueError("a folder or a postgresql:// URL")
    return _path(value)


def _patterns(value: Any) -> tuple[str, ...]:
    for pattern in _words(value):
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"regular expressions separated by spaces ({error})") from error
    return tuple(_words(value))


def _hosts(value: Any) -> tuple[str, ...]:
    hosts = []
    for word in " ".join(_words(value)).replace(",", " ").split():
        try:
            parts = urlsplit(word if "://" in word else f"//{word.removeprefix('*.')}")
            name = (parts.hostname or "").encode("idna").decode()
            if not re.fullmatch(r"[\w.:-]+", name):
                raise ValueError
            name = f"[{name}]" if ":" in name else name
            hosts.append(f"{name}:{parts.port}" if parts.port else name)
        except ValueError:
            raise ValueError("host names separated by spaces, or any") from None
    return tuple(hosts)


def _start_urls(value: Any) -> tuple[str, ...]:
    if isinstance(value, list | tuple) or not os.path.isfile(_path(value)):
        if isinstance(value, str | Path) and _LIKE_A_PATH.fullmatch(str(value)):
            fault = "is a folder" if os.path.isdir(_path(value)) else "does not exist"
            raise InputError(f"the file {value} {fault}. Check the path.")
        if not all(map(is_web_url, _words(value))):
            raise ValueError("URLs that begin with http:// or https://, or a file of them")
        return tuple(_words(value))
    urls = []
    text = decode_text(read_limited(_path(value), "list of start URLs"))
    for number, line in enumerate(text.rstrip("\x1a").splitlines(), 1):
        url = line.strip().strip('"')
        if is_web_url(url):
            urls.append(url)
        elif url and not url.startswith("#"):
            raise InputError(
                f"{value}:{number}: {redact(url)[:80]!r} is not a URL that begins with "
                "http:// or https://. Give one a line."
            )
    if not urls:
        raise InputError(f"{value} holds no start URL. Give one a line.")
    return tuple(urls)


def _option(parse: Callable[[Any], object], default: object = None) -> Any:
    return field(default=default, metadata={"parse": parse})


@dataclass(frozen=True)
class Options:
    """`docs/reference.md` says what each means."""

    start: tuple[str, ...] = _option(_start_urls, ())
    path: str | None = _option(_path)
    topic: str | None = _option(str)
    references: str | None = _option(_path)
    classifier: str | None = _option(_path)
    strategy: str | None = _option(str)
    threshold: float | None = _option(_share)
    budget: int | None = _option(_whole(1))
    scope: tuple[str, ...] = _option(_hosts, ())
    private: tuple[str, ...] = _option(_hosts, ())
    allow: tuple[str, ...] = _option(_patterns, ())
    deny: tuple[str, ...] = _option(_patterns, ())
    depth: int | None = _option(_whole(0))
    wrapper: str | None = _option(_path)
    tagger: str | None = _option(_path)
    vote: str | None = _option(str)
    taught: str | None = _option(_path)
    pages: bool | None = _option(_flag)
    render: str = _option(_one_of(*RENDER_MODES), "never")
    browser: str | None = _option(_path)
    state: str | None = _option(_state)
    retry: bool = _option(_flag, False)
    changes: bool | str = _option(_changes, False)
    key: str | None = _option(str)
    report: str | None = _option(_path)
    summary: str | None = _option(_path)
    links: str = _option(_one_of("all", "next"), "all")
    search: str | None = _option(str)
    encoder: str | None = _option(_path)
    documents: bool = _option(_flag, False)
    sitemaps: int = _option(_whole(1), 1000)
    stop_when_dry: bool = _option(_flag, False)
    encoding: str | None = _option(_encoding)
    cookies: str | None = field(default=None, metadata={"parse": _path}, repr=False)
    extractors: tuple[str | type, ...] = _option(_names, ())
    extract: str | None = _option(_one_of(*EXTRACT_KINDS))
    choice: int | None = _option(_whole(1))
    fields: tuple[str, ...] = _option(_fields, ())
    site: bool = _option(_flag, False)
    form: str | None = _option(_path)
    follow: bool | str = _option(_flag_or_word, False)
    flatten: bool = _option(_flag, False)
    assets: tuple[str, ...] = _option(_hosts, ())
    wait: str | None = _option(str)
    more: int | None = _option(_whole(0))
    max_loss: float = _option(_share, 0.5)
    revalidate: bool = _option(_flag, True)
    processes: int | None = _option(_whole(1))
    page_seconds: int = _option(_whole(1), 20)
    page_megabytes: int = _option(_whole(1), 2048)

    @classmethod
    def parse(cls, settings: BaseSettings, arguments: Mapping[str, Any]) -> Options:
        """Return the options. A spider argument beats its setting; an empty one is not given."""
        parsers = {option.name: option.metadata["parse"] for option in fields(cls)}
        given: dict[str, Any] = {"state": settings.get("JOBDIR")}
        for name in map(str, settings):
            if name.startswith("WIE_"):
                _check_name("setting", name, [f"WIE_{known.upper()}" for known in parsers])
                given[name.removeprefix("WIE_").lower()] = settings[name]
        for name, value in arguments.items():
            _check_name("argument", name, list(parsers))
            given[name] = value
        values = {}
        for name, value in given.items():
            if value is not None and str(value).strip():
                try:
                    values[name] = parsers[name](value)
                except InputError:
                    raise
                except ValueError as error:
                    shown = redact(str(value))[:_LONGEST_SHOWN]
                    raise InputError(f"{name} must be {error}, not {shown!r}.") from None
        return cls(**values)

    def __post_init__(self) -> None:
        if self.extract and self.tagger:
            raise InputError("give extract or a tagger, not both.")
        if self.wrapper and self.tagger:
            raise InputError("give a wrapper or a tagger, not both.")
        if self.site and (self.follow or self.path or self.links == "next"):
            raise InputError(
                "site finds each thing's page itself. Leave out follow, path and links."
            )
        if self.form and (self.site or self.path or self.links != "next"):
            raise InputError(
                "form reads the pages of each result, and no others. Give it a URL and "
                "-a links=next, and leave out site."
            )
        if self.form and not self.queries:
            raise InputError(f"{self.form} has a header and no query. Give one in each row.")
        if self.tagger and list(self.fields) != self.field_names:
            raise InputError("with a tagger, fields takes names alone, such as phone.")
        if self.wait and self.render == "never":
            raise InputError("wait works only with a browser. Add -a render=always")
        for url in self.start:
            if "@" in url and urlsplit(url).username is not None:
                raise InputError(
                    f"the start URL {redact(url)} has a login in it. Give that with the settings "
                    "HTTPAUTH_USER, HTTPAUTH_PASS and HTTPAUTH_DOMAIN."
                )
        for name, needed in _NEEDS.items():
            if getattr(self, name) and not any(getattr(self, each) for each in needed):
                either = " or ".join(needed[:2])
                raise InputError(f"{name} works only with {either}. Add -a {needed[0]}=…")

    @property
    def has_topic(self) -> bool:
        return bool(self.topic or self.references or self.classifier)

    @cached_property
    def queries(self) -> list[tuple[int, dict[str, str]]]:
        """The rows of `form`, each with its line."""
        nfc = partial(unicodedata.normalize, "NFC")  # as a keyboard types accents
        rows = read_table(self.form, ()) if self.form else []
        return [(line, {nfc(k): nfc(v) for k, v in row.items()}) for line, row in rows]

    @property
    def field_names(self) -> list[str]:
        return [each.name for each in parse_fields(self.fields)]

    def job(self) -> dict[str, Any]:
        """Return, as JSON would give it back, what may not change while a run is unfinished."""
        job: dict[str, Any] = {}
        for option in fields(self):
            value = getattr(self, option.name)
            if option.name in _MAY_CHANGE_ON_RESUMING or value == option.default:
                continue
            if option.name in FILE_OPTIONS:
                value = str(Path(value).resolve()) if Path(value).exists() else value
            if isinstance(value, tuple):
                value = " ".join(map(str, value))
            job[option.name] = hide_passwords(value) if isinstance(value, str) else value
        return job


def _check_name(kind: str, name: str, known: list[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(name if kind == "setting" else name.lower(), known, 1)
        advice = f"Did you mean {close[0]}?" if close else f"Known are: {', '.join(known)}."
        raise InputError(f"unknown {kind} {name}. {advice}")
