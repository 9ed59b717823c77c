"""What is known about a waiting link: a fixed-size record that grows surer with each in-link."""

from __future__ import annotations

import zlib

import numpy as np
from numpy.typing import NDArray

from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.wordnet.lexicon import GLOSS_TERMS

# Keys are what links may have in common, hashed, so that rewards can be counted by them.
URL_KEYS = ("folder", "area", "section", "pattern", "name", "kind")
LINK_KEYS = ("parent", "siblings", "place", "route", "form", "bigram", "preceding")
TERMS = {
    "anchor": 8,
    "link_keys": len(LINK_KEYS),
    "gloss": GLOSS_TERMS,
    "name": 4,
    "url_keys": len(URL_KEYS),
}
LABEL_BYTES = 56
# Over all the in-links, these are added up. A link's parent is the page that it is on.
SUMS = (
    "in_links",
    *("navigation", "in_prose", "position", "crowding"),  # Where it stands in its parent.
    "context_topic",  # The topic's share of the words round it.
    "mentions",  # How often its parent's text has its anchor's words.
    *("parent_value", "parent_meaning"),
    "neighbours",  # The rewards of the links near it.
    *("out_links", "new_share"),  # How many links its parent has, and how many were new.
    *("beside", "part_of_relevant", "part_of_main"),  # In or under its parent's folder.
)
# Of these the largest is kept. A match says how nearly some words are the topic's.
PEAKS = (
    *("main_page", "folder_count", "parameters", "name_length", "name_topic", "folder_topic"),
    *("anchor_precision", "anchor_match", "numbered", "overview", "plural"),
    *("dictionary_entry", "gloss_topic", "lin"),  # What WordNet says of its name.
    *("heading_match", "entry_match", "parent_match"),  # What it is listed under.
    *("arrival_match", "arrival_plural"),  # The anchor that led to its parent.
    *("best_parent", "list_size"),
    "nearness",  # To a start page, in clicks.
    *("is_next", "next_page"),  # Whether it leads to a list's next page, and what that promises.
    *("above", "other_section"),  # A main page above its parent; under another top folder.
    *("spread", "list_topic"),  # Whether its list leads into many folders, and names the topic.
    # Its parent is a page of many links and little else, which a topic word or its plural names.
    *("index_entry", "plural_entry"),
    *("parent_precision", "parent_shallow", "parent_listed"),
)
RECORD = np.dtype(
    [
        *((name, "<u2", size) for name, size in TERMS.items()),
        ("sums", "<f4", len(SUMS)),
        ("peaks", "<f2", len(PEAKS)),
        ("parent", "<u4"),
        ("label", f"S{LABEL_BYTES}"),
    ]
)
"""`label` is the link's name as a sentence encoder reads it; `parent` is who first linked to it."""
Records = NDArray[np.void]

SIDE_TERMS = 8
READING = np.dtype([("record", RECORD), ("context", "<u2", 2 * SIDE_TERMS), ("rank", "u1")])
"""A link's record as if this page were its only in-link, the terms round it, and its rank among
the links in its place."""


def page_id(url: str) -> int:
    return zlib.crc32(url.encode("utf-8", "replace")) or 1


class Columns(dict[str, Floats]):
    """Views by name of the records' sums and peaks, each made when it is asked for."""

    def __init__(self, records: Records) -> None:
        self._sums, self._peaks = records["sums"], records["peaks"]

    def __missing__(self, name: str) -> Floats:
        if name in SUMS:
            return self._sums[:, SUMS.index(name)]
        return self._peaks[:, PEAKS.index(name)]


def merge(old: Records, new: Records) -> Records:
    """Add a further in-link to each record. The words of the best parent's link are kept."""
    merged = old.copy()
    best = PEAKS.index("best_parent")
    better = new["peaks"][:, best] > old["peaks"][:, best]
    for name in ("anchor", "link_keys", "gloss"):
        take = (better | (old[name][:, 0] == 0)) & (new[name][:, 0] > 0)
        merged[name][take] = new[name][take]
    # A label changes only for a much longer one, as each costs a run of the encoder.
    longer = np.strings.str_len(new["label"]) > 2 * np.strings.str_len(old["label"])
    merged["label"][longer] = new["label"][longer]
    merged["sums"] += new["sums"]
    merged["peaks"] = np.maximum(old["peaks"], new["peaks"])
    return merged
