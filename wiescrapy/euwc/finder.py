"""Place records from the pages of any sites, with no labels."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence

from wiescrapy.errors import InputError
from wiescrapy.euwc.contacts import FIELDS
from wiescrapy.euwc.migration import template_of_format_1
from wiescrapy.euwc.model import VoteModel
from wiescrapy.euwc.opinions import ADDRESS, NAME, Opinions
from wiescrapy.euwc.paper import PaperVote, tagger_alone
from wiescrapy.euwc.vote import PlaceVote
from wiescrapy.page import Page
from wiescrapy.records import Record
from wiescrapy.tagger import Tagger
from wiescrapy.teaching import Settled, TemplateStream
from wiescrapy.teaching.sites import site_of

VOTES = ("slots", "paper", "none")

_FORMAT = 2


class PlaceFinder(TemplateStream):
    """Takes pages in any order and settles each exactly once. It serves one thread.

    `load(key)` returns a page that was added and is not yet settled. `fields` may add `phone`,
    `latitude` and `longitude` to each record. `model` replaces the shipped vote.
    """

    def __init__(
        self,
        tagger: Tagger,
        load: Callable[[int], Page],
        vote: str = VOTES[0],
        fields: Sequence[str] = (),
        model: VoteModel | None = None,
    ) -> None:
        if vote not in VOTES:
            raise InputError(f"vote must be one of {', '.join(VOTES)}, not {vote!r}.")
        more = [name for name in dict.fromkeys(fields) if name not in (NAME, ADDRESS)]
        if unknown := [name for name in more if name not in FIELDS]:
            known = ", ".join((NAME, ADDRESS, *FIELDS))
            raise InputError(f"a place has no field {unknown[0]!r}. Choose among {known}.")
        if more and vote != VOTES[0]:
            raise InputError(
                f"vote={vote} finds only names and addresses. Leave out vote or fields."
            )
        self.fields = (NAME, ADDRESS, *more)
        """Those of each record, less the ones that begin with `_`."""
        self._method, self._opinions = vote, Opinions(tagger)
        self._vote = PlaceVote(self._opinions, more, model)
        self._paper = PaperVote(self._opinions, load, self._vote.corrections)
        super().__init__(self._vote, load)

    def read(self, page: Page) -> list[Record] | None:
        if self._method == "none":
            return self.preview(page)
        return None if self._method == "paper" else super().read(page)

    def preview(self, page: Page) -> list[Record]:
        if self._method != "slots":
            return tagger_alone(page, self._opinions)
        # A teacher of its own, so that a guess leaves no corrections.
        guess = PlaceVote(self._opinions, model=self._vote.model)
        self.last_reader = guess.fit([page], [])
        return self.last_reader.read_member(page)

    def hold(self, key: int, page: Page) -> list[Settled]:
        return self._paper.hold(key) if self._method == "paper" else super().hold(key, page)

    def drain(self) -> Iterator[Settled]:
        return self._paper.drain() if self._method == "paper" else super().drain()

    def corrections(self) -> list[Record]:
        """Return a sample of the texts that the vote labelled otherwise than the tagger."""
        return list(self._vote.corrections.sample)

    def state(self) -> bytes:
        """Return what is known of settled templates, as JSON Lines. Held pages are not in it."""
        head = json.dumps({"format": _FORMAT, "corrections": self.corrections()})
        return head.encode() + b"\n" + super().state()

    def restore(self, data: bytes) -> None:
        """Add what a `state` holds to what is known."""
        try:
            first, *lines = data.split(b"\n")
            head = json.loads(first)
            if head["format"] == 1:
                old = (template_of_format_1(line, self._vote) for line in lines)
                self.templates = list({t.name: t for t in (*self.templates, *old) if t}.values())
            elif head["format"] == _FORMAT:
                super().restore(b"".join(lines))
            else:
                raise ValueError(head["format"])
            for each in head["corrections"]:
                self._vote.corrections.add(site_of(each["url"]), **each)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                "the saved state of the place finder is damaged or from another version. "
                "Start again with a new state."
            ) from error
