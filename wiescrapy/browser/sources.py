"""Which of a page's JSON requests its content came from."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from wiescrapy.page import Page, collapse

_SHORTEST_VALUE = 3
_LEAST_VALUES = 2
_MOST_VALUES_TRIED = 500


def data_source(static: Page, rendered: Page, responses: Mapping[str, bytes]) -> str | None:
    """Return the request with the most values that only the rendered page shows."""
    before, after = static.full_text, rendered.full_text
    shown = {}
    for request, body in responses.items():
        with suppress(ValueError, RecursionError):
            values = list(dict.fromkeys(_texts(json.loads(body))))[:_MOST_VALUES_TRIED]
            shown[request] = sum(text in after and text not in before for text in values)
    most = max(shown.values(), default=0)
    # Of the batches of one list, the first is the one to start a crawl from.
    return next((r for r, n in shown.items() if n >= max(_LEAST_VALUES, most / 2)), None)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for held in value.values() if isinstance(value, dict) else value:
            yield from _texts(held)
    elif (
        isinstance(value, str | int | float)
        and len(text := collapse(str(value))) >= _SHORTEST_VALUE
    ):
        yield text
