"""Reads format 2, which release 0.1.0 wrote: a guide's state, and the adaptive order's notes."""

from __future__ import annotations

import re

import numpy as np

from wiescrapy.relevance import evidence
from wiescrapy.relevance.arrays import Arrays, unpack

FORMAT = 2
STATE_HEADER = b"wiescrapy guide 2\n"
_TERMS = {
    "anchor": 8,
    "context": 16,
    "link_keys": 7,
    "gloss": 32,
    "name": 4,
    "folders": 4,
    "url_keys": 6,
}
_SUMS = (
    *("in_links", "navigation", "position", "context_profile", "context_topic", "adjacent"),
    *("parent_value", "neighbours", "mentions", "crowding", "out_links", "new_share"),
    *("beside", "part_of_relevant", "part_of_main"),
)
_PEAKS = (
    *("main_page", "folder_count", "parameters", "name_length", "numbered", "dictionary_entry"),
    *("anchor_topic", "lin", "like_titles", "signpost", "plural", "stray_signpost"),
    *("best_parent", "parent_title", "under_signpost", "under_plural", "nearness"),
    *("next_page", "list_size", "above", "other_section"),
)
RECORD = np.dtype(
    [
        *((name, "<u2", size) for name, size in _TERMS.items()),
        ("sums", "<f4", len(_SUMS)),
        ("peaks", "<f2", len(_PEAKS)),
        ("parent", "<u4"),
    ]
)
_RENAMED = {
    "judge.": "scorer.",
    "Adaptive.model.": "Adaptive.online.",
    "experience.": "site.",
    "site.values.": "site.by_key.",
    "site.glosses.": "site.by_gloss.",
    "site.lost": "site.miss_rate",
}
# The online model's examples hold features that are no longer those. Its keys' weights still hold.
_OUTDATED = re.compile(r"Adaptive\.(?:pages|parents|gains|online\.(?!key_|bias).*)")


def read_state(data: bytes) -> Arrays:
    """The arrays under today's names. Raises ValueError if it is damaged."""
    arrays = {}
    for name, array in unpack(STATE_HEADER, data).items():
        name = ".".join(part.removeprefix("_") for part in name.split("."))
        for old, new in _RENAMED.items():
            name = name.replace(old, new)
        if not _OUTDATED.fullmatch(name):
            arrays[name] = array
    return arrays


def read_notes(notes: bytes, anchor: bytes) -> bytes:
    """Today's record. Evidence that format 2 did not note starts at 0."""
    old, new = np.frombuffer(notes, RECORD)[0], np.zeros((), evidence.RECORD)
    known = dict(zip(_SUMS + _PEAKS, old["sums"].tolist() + old["peaks"].tolist(), strict=True))
    known |= {
        "anchor_precision": known["signpost"] ** 2,
        "anchor_match": known["anchor_topic"] * known["signpost"],
        "parent_match": abs(known["parent_title"]) ** 0.25,
        "arrival_match": known["under_signpost"] ** 2,
        "arrival_plural": known["under_plural"],
        "is_next": known["next_page"] > 0,
    }
    for name in (*evidence.TERMS, "parent"):
        new[name] = old[name]
    new["sums"] = [known.get(name, 0) for name in evidence.SUMS]
    new["peaks"] = [known.get(name, 0) for name in evidence.PEAKS]
    new["label"] = anchor
    return new.tobytes()
