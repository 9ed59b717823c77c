"""Reads what earlier releases wrote: states and link notes of formats 2 and 3."""

from __future__ import annotations

import re

import numpy as np

from wiescrapy.relevance import evidence
from wiescrapy.relevance.arrays import Arrays, unpack

STATE_HEADERS = (b"wiescrapy guide 2\n", b"wiescrapy guide 3\n")
_TERMS = {"anchor": 8, "link_keys": 7, "gloss": 32, "name": 4, "url_keys": 6}
_TERMS_2 = {"anchor": 8, "context": 16, "link_keys": 7, "gloss": 32, "name": 4, "folders": 4}
_SUMS = {
    2: """in_links navigation position context_profile context_topic adjacent parent_value
    neighbours mentions crowding out_links new_share beside part_of_relevant part_of_main""",
    3: """in_links navigation in_prose position crowding context_topic context_profile mentions
    parent_value parent_meaning neighbours out_links new_share beside part_of_relevant
    part_of_main""",
}
_PEAKS = {
    2: """main_page folder_count parameters name_length numbered dictionary_entry anchor_topic lin
    like_titles signpost plural stray_signpost best_parent parent_title under_signpost under_plural
    nearness next_page list_size above other_section""",
    3: """main_page folder_count parameters name_length name_topic folder_topic anchor_precision
    anchor_match numbered overview plural dictionary_entry gloss_topic lin heading_match entry_match
    parent_match arrival_match arrival_plural best_parent list_size nearness is_next next_page above
    other_section""",
}
RECORDS = {
    version: np.dtype(
        [
            *((name, "<u2", size) for name, size in terms.items()),
            ("sums", "<f4", len(_SUMS[version].split())),
            ("peaks", "<f2", len(_PEAKS[version].split())),
            ("parent", "<u4"),
            *label,
        ]
    )
    for version, terms, label in (
        (2, _TERMS_2 | {"url_keys": 6}, []),
        (3, _TERMS, [("label", "S56")]),
    )
}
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
    for name, array in unpack(data[: len(STATE_HEADERS[0])], data).items():
        name = ".".join(part.removeprefix("_") for part in name.split("."))
        for old, new in _RENAMED.items():
            name = name.replace(old, new)
        if not _OUTDATED.fullmatch(name):
            arrays[name] = array
    return arrays


def read_notes(version: int, notes: bytes, anchor: bytes) -> bytes:
    """Today's record. Evidence that the format did not note starts at 0."""
    old, new = np.frombuffer(notes, RECORDS[version])[0], np.zeros((), evidence.RECORD)
    names = f"{_SUMS[version]} {_PEAKS[version]}".split()
    known = dict(zip(names, old["sums"].tolist() + old["peaks"].tolist(), strict=True))
    # With no note of its list, an entry or a next page would be taken for a mere part of its page.
    known["part_of_relevant"] = 0
    if version == 2:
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
    new["label"] = anchor if version == 2 else old["label"]
    return new.tobytes()
