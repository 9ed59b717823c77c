"""Keeps passwords out of logs, summaries and reports."""

import re

_IN_URL = re.compile(r"(://[^/:@\s]*:)[^/\s]*@")
_IN_DATABASE_URL = re.compile(r"(postgres(?:ql)?://[^/:@\s]*:).*@", re.IGNORECASE)
_AS_PARAMETER = re.compile(r"(password=)[^&\s]+", re.IGNORECASE)


def redact(text: str) -> str:
    """Return `text` with the passwords in its URLs starred out."""
    text = _IN_URL.sub(r"\1***@", _IN_DATABASE_URL.sub(r"\1***@", text))
    return _AS_PARAMETER.sub(r"\1***", text)
