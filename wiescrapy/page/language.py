"""The language of a text, by CLD2."""

from __future__ import annotations

import re

_SAMPLE_CHARACTERS = 4000
# CLD2 refuses control characters, surrogates and non-characters.
_NOT_WORDS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")
_ISO_CODES = {"iw": "he", "jw": "jv"}
_NO_LANGUAGE = {"un", "xx", "xxx"}


def language_of(text: str, declared: str | None = None) -> str | None:
    """Return an ISO 639 code. Templates often declare the wrong one, so `declared` is only the
    answer for a text that is too short to tell.

    >>> language_of("Міська бібліотека відкривається щоранку і видає книжки.", "en")
    'uk'
    """
    import pycld2  # type: ignore[import-untyped, unused-ignore]

    sample = text[:_SAMPLE_CHARACTERS]
    # The test is quicker than the pattern, and most text passes it.
    sample = sample if sample.isprintable() else _NOT_WORDS.sub(" ", sample)
    _, _, languages = pycld2.detect(sample, True)
    code: str = languages[0][1].partition("-")[0]
    return declared if code in _NO_LANGUAGE else _ISO_CODES.get(code, code)
