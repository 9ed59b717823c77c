"""Place records from the pages of any sites, with no labels."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from wiescrapy.errors import InputError
from wiescrapy.euwc.evidence import Judge
from wiescrapy.euwc.published import PublishedVote, TaggerAlone
from wiescrapy.euwc.records import Corrections, Record, Settled
from wiescrapy.euwc.stream import Stream
from wiescrapy.euwc.teaching import LEAST_LESSONS, Apprentice
from wiescrapy.euwc.template import Template
from wiescrapy.page import Page
from wiescrapy.tagger import Tagger
from wiescrapy.wrapper import Wrapper

VOTES = ("slots", "paper", "none")

_FORMAT = 1
_AGREEMENT_TO_SAVE = 0.5
_AGREEMENT_TO_PASS = 0.95


class PlaceFinder:
    """Takes pages in any order and settles each exactly once. It serves one thread.

    `load(key)` returns a page that was added and is not yet settled.
    """

    def __init__(self, tagger: Tagger, load: Callable[[int], Page], vote: str = VOTES[0]) -> None:
        if vote not in VOTES:
            raise InputError(f"vote must be one of {', '.join(VOTES)}, not {vote!r}.")
        judge = Judge(tagger)
        self._corrections = Corrections()
        self._stream = Stream(judge, load, self._corrections)
        self._method: Stream | PublishedVote | TaggerAlone = self._stream
        if vote == "paper":
            self._method = PublishedVote(judge, load, self._corrections)
        elif vote == "none":
            self._method = TaggerAlone(judge)

    def add(self, key: int, page: Page) -> list[Settled]:
        """Return the pages whose records are now final: this one, earlier ones, or none."""
        return self._method.add(key, page)

    def drain(self) -> Iterator[Settled]:
        """Settle every page that is still held."""
        return self._method.drain()

    def wrappers(self) -> dict[str, Wrapper]:
        """Return the taught wrappers by file-safe name, first teaching those not yet needed."""
        return {
            name: taught.wrapper
            for name, taught in self._taught()
            if taught.wrapper and taught.agreement >= _AGREEMENT_TO_SAVE
        }

    def examples(self) -> dict[str, list[tuple[Page, list[Record]]]]:
        """Return the pages and records that each template's wrapper was learned from."""
        return {
            name: [(lesson.page, lesson.records) for lesson in taught.examples]
            for name, taught in self._taught()
        }

    def shortcomings(self) -> list[str]:
        """Say which of `wrappers` miss records that the vote finds, and which are left out."""
        if not any(self._taught()):
            return [f"no wrapper was taught: it takes {LEAST_LESSONS} like pages with places."]
        return [
            f"the wrapper {name} agrees with the vote at F1 {taught.agreement:.2f} only"
            + ("" if taught.agreement >= _AGREEMENT_TO_SAVE else ", so it is not saved")
            + ". Correct or add to its examples, and run `wiescrapy learn`."
            for name, taught in self._taught()
            if taught.agreement < _AGREEMENT_TO_PASS
        ]

    def corrections(self) -> list[Record]:
        """Return a sample of the texts that the vote labelled otherwise than the tagger."""
        return list(self._corrections.sample)

    def state(self) -> bytes:
        """Return what is known of settled templates, as JSON Lines. Held pages are not in it."""
        head = json.dumps({"format": _FORMAT, "corrections": self._corrections.sample}).encode()
        return b"\n".join([head, *(template.to_bytes() for template in self._stream.templates)])

    def restore(self, data: bytes) -> None:
        try:
            first, *lines = data.split(b"\n")
            head = json.loads(first)
            if head["format"] != _FORMAT:
                raise ValueError(head["format"])
            templates = [Template.from_bytes(line) for line in lines]
            sample = list(head["corrections"])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                "the saved state of the place finder is damaged or from another version. "
                "Start again with a new state."
            ) from error
        self._stream.templates, self._corrections.sample = templates, sample

    def _taught(self) -> Iterator[tuple[str, Apprentice]]:
        for template in self._stream.templates:
            if not template.apprentice.attempts:
                template.apprentice.study(LEAST_LESSONS)
            if template.apprentice.attempts:
                yield template.name, template.apprentice
