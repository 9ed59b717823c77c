"""A job: the arguments that may not change while a run is unfinished."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from wiescrapy.urls import digest

Job = dict[str, Any]

_LONGEST_VALUE = 200
_FINGERPRINT = re.compile(r" #[0-9a-f]{8}$")


def with_fingerprint(text: str, content: str | bytes) -> str:
    return f"{text} #{digest(content).hex()[:8]}"


def shortened(value: Any) -> Any:
    """Return a long value, such as a list of start URLs, as its beginning and a fingerprint."""
    if isinstance(value, str) and len(value) > _LONGEST_VALUE and not _FINGERPRINT.search(value):
        return with_fingerprint(f"{value[:_LONGEST_VALUE]}…", value)
    return value


def essence(value: Any) -> Any:
    """Return what makes a value the same: a file is known by its content, wherever it lies."""
    found = _FINGERPRINT.search(str(shortened(value)))
    return found[0] if found else value


def differences(job: Mapping[str, Any], earlier: Mapping[str, Any]) -> list[str]:
    def same(now: Any, then: Any) -> bool:
        # Format 1 knew most files by their paths alone.
        return bool(essence(now) == essence(then) or _FINGERPRINT.sub("", str(now)) == then)

    return [name for name in {**earlier, **job} if not same(job.get(name), earlier.get(name))]
