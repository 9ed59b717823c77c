"""Which library call reads bytes as text best: python -m benchmarks.decoding SHARED

The saved UTF-8 pages are read as they are, and a sample of them as other servers would send them.
"""

import logging
import re
import sys
from collections import Counter
from contextlib import suppress

import chardet
import charset_normalizer
from bs4 import UnicodeDammit
from frostwork.encoding import autodetect_encoding
from trafilatura.utils import decode_file
from w3lib.encoding import html_to_unicode, to_unicode

from benchmarks.data import unpack
from wiescrapy.page import Page
from wiescrapy.page.decoding import decode

# What pages in each language are saved in, and what their servers call that.
LEGACY = {
    **dict.fromkeys(("en", "de", "fr", "es", "it", "pt", "nl", "sv"), ("cp1252", "iso-8859-1")),
    **dict.fromkeys(("ru", "uk", "bg"), ("cp1251", "windows-1251")),
    **dict.fromkeys(("pl", "cs", "hu"), ("iso8859-2", "iso-8859-2")),
    "zh": ("gbk", "gb2312"),
    "ja": ("cp932", "shift_jis"),
    "ko": ("cp949", "euc-kr"),
    "tr": ("cp1254", "iso-8859-9"),
}
PAGES_A_LANGUAGE = 12
META = re.compile(r"<meta[^>]*charset[^>]*>|<\?xml[^>]*>", re.IGNORECASE)
CALLS = {
    "wiescrapy": lambda data, charset: decode(data, charset)[0],
    "w3lib `html_to_unicode`": lambda data, charset: html_to_unicode(
        charset and f"text/html; charset={charset}", data
    )[1],
    "Beautiful Soup `UnicodeDammit`, UTF-8 first": lambda data, charset: (
        UnicodeDammit(data, is_html=True, user_encodings=["utf-8", charset]).unicode_markup
    ),
    "frostwork `autodetect_encoding`": lambda data, _: to_unicode(data, autodetect_encoding(data)),
    "chardet `detect`": lambda data, _: data.decode(
        chardet.detect(data, prefer_superset=True)["encoding"] or "utf-8", "replace"
    ),
    "charset-normalizer `from_bytes`": lambda data, _: str(
        charset_normalizer.from_bytes(data).best()
    ),
    "trafilatura `decode_file`": lambda data, _: decode_file(data),
}


def cases(shared):
    """Yield each case's kind, bytes, the header's charset and the true text."""
    sampled = Counter()
    for name in ("named", "places", "more-places", "wrappers", "corpus"):
        for number, path in enumerate(sorted(unpack(shared, name).rglob("*.html"))):
            data = path.read_bytes()
            with suppress(UnicodeDecodeError):
                text = data.decode("utf-8-sig")
                if text.isascii():
                    continue
                yield "as saved", data, None, text
                if number % 5 or len(data) > 200_000:
                    continue
                language = Page(text).language
                if language in LEGACY and sampled[language] < PAGES_A_LANGUAGE:
                    sampled[language] += 1
                    yield from resaved(META.sub("", text), *LEGACY[language])


def resaved(text, codec, label):
    meta = f"<meta charset={label}>"
    yield "UTF-8, stale meta", (meta + text).encode(), None, meta + text
    own = f"<meta charset=utf-8>{text}"
    yield "UTF-8, one stray byte", own.encode() + b"\xa9 ", None, own
    data = text.encode(codec, "xmlcharrefreplace")
    text = data.decode(codec)
    yield "legacy, meta", meta.encode() + data, None, meta + text
    yield "legacy, header", data, label, text
    yield "legacy, undeclared", data, None, text


def main(shared):
    logging.disable()
    listed = list(cases(shared))
    kinds = Counter(case[0] for case in listed)
    print("| Call |", " | ".join(f"{kind} ({n})" for kind, n in kinds.items()), "|")
    for name, call in CALLS.items():
        wrong = Counter()
        for kind, data, charset, text in listed:
            wrong[kind] += not call(data, charset).removeprefix("\ufeff").startswith(text)
        print(f"| {name} |", " | ".join(str(wrong[kind]) for kind in kinds), "|")


if __name__ == "__main__":
    main(sys.argv[1])
