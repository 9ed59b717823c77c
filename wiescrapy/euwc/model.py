"""The vote's fitted model. `training/places_vote.py` writes it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from wiescrapy.records.models import shipped
from wiescrapy.records.trees import Trees


class VoteModel(NamedTuple):
    """Each part gives the chance that something is right."""

    name: Trees
    address: Trees
    """Like `name`: that a segment is such a value, give or take its ends."""
    name_extent: Trees
    address_extent: Trees
    """Like `name_extent`: that a segment which is nearly such a value is it exactly."""
    pair: Trees
    """A record of a name and an address."""
    lone: Trees
    """A record of only one of them."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> VoteModel:
        return cls(*(Trees(data[part]) for part in cls._fields))


@cache
def shipped_model() -> VoteModel:
    return VoteModel.from_json(json.loads(shipped("places-vote", "vote.json")))
