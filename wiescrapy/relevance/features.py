"""A link's evidence as numbers, and what each is worth before the crawl has learned anything."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.evidence import LINK_KEYS, PEAKS, SUMS, TERMS, URL_KEYS, Records
from wiescrapy.relevance.judge import Judge
from wiescrapy.relevance.languages import SLOTS, Analyzer


class Feature(NamedTuple):
    prior: float
    reason: str


FEATURES = {
    "gloss_topic": Feature(3.0, "WordNet relates it to the topic"),
    "gloss_profile": Feature(1.5, "its meaning resembles the relevant pages"),
    "best_anchor": Feature(1.0, "topic words in its anchor"),
    "name_topic": Feature(0.5, "topic words in its URL"),
    "folder_topic": Feature(0.5, "topic words in its URL"),
    "anchor_profile": Feature(1.5, "its anchor resembles the relevant pages"),
    "name_profile": Feature(1.0, "its URL resembles the relevant pages"),
    "context_profile": Feature(1.5, "the text around it resembles the relevant pages"),
    "context_topic": Feature(0.5, "topic words around it"),
    "parent_value": Feature(1.0, "relevant pages link to it"),
    "parent_match": Feature(0.0, "relevant pages link to it"),
    "parent_title": Feature(0.5, "listed on a page titled with the topic"),
    "hub_share": Feature(0.5, "relevant pages link to it"),
    "in_links": Feature(-0.5, "many pages link to it"),
    "neighbours": Feature(1.0, "the links beside it led to relevant pages"),
    "next_page": Feature(2.0, "the next page of a useful list"),
    "navigation": Feature(-0.5, "in the site's navigation"),
    "position": Feature(0.0, "its place in the page"),
    "below": Feature(0.0, "in a folder below its parent"),
    "beside": Feature(0.0, "in its parent's folder"),
    "index_page": Feature(0.0, "a folder's main page"),
    "levels": Feature(0.0, "its depth in the site's folders"),
    "parameters": Feature(-0.3, "its URL's parameters"),
    "lost_in_links": Feature(0.3, "a central page, to find the way"),
    "lost_overview": Feature(1.0, "an overview, to find the way"),
    "whole_anchor": Feature(1.0, "topic words in its anchor"),
    "parent_whole_title": Feature(1.0, "listed on a page titled with the topic"),
    "from_outside": Feature(0.5, ""),
    "new_area": Feature(0.0, ""),
    "known_gloss_topic": Feature(0.0, ""),
    "known_gloss_profile": Feature(0.0, ""),
    "known_has_gloss": Feature(0.0, ""),
    "known_lin": Feature(0.0, ""),
    "section_share": Feature(-2.0, ""),
    "area_share": Feature(-1.0, ""),
    "new_folder": Feature(0.3, "a folder not yet explored"),
    "new_pattern": Feature(0.3, "a kind of URL not yet explored"),
}

KEY_REASONS = (
    *["similar URLs paid off"] * len(URL_KEYS),
    *["its sibling links paid off"] * 2,
    *["links in this place paid off"] * 2,
    *["similar anchors paid off"] * 2,
    "links after these words paid off",
    *["similar anchors paid off"] * TERMS["anchor"],
    *["similar URLs paid off"] * TERMS["name"],
)
KEY_STRENGTHS = np.array(
    [1.0] * (len(URL_KEYS) + len(LINK_KEYS)) + [0.5] * (TERMS["anchor"] + TERMS["name"])
)

_OVERVIEW = np.zeros(SLOTS, np.bool_)
_OVERVIEW[
    Analyzer().slots("contents sitemap toc categories directory catalogue catalog browse")
] = True


def keys_of(records: Records) -> Slots:
    return np.hstack([records[name] for name in ("url_keys", "link_keys", "anchor", "name")])


def features_of(records: Records, judge: Judge | None, key_counts: Floats, known: float) -> Floats:
    """One row of `FEATURES` for each record, by the topic's profile as it is now."""
    sums = records["sums"]
    in_links = np.maximum(sums[:, SUMS.index("in_links")], 1)
    columns = dict(zip(SUMS, sums.T / in_links, strict=True))
    columns.update(zip(PEAKS, records["peaks"].astype(np.float32).T, strict=True))
    columns["in_links"] = np.log(in_links)
    columns["hub_share"] = np.log1p(sums[:, SUMS.index("hub_share")] / 0.003)
    columns["has_gloss"] = records["gloss"][:, 0] > 0
    visits = key_counts[records["url_keys"]]
    columns["new_folder"] = 1 / (1 + visits[:, URL_KEYS.index("folder")])
    columns["new_pattern"] = 1 / (1 + visits[:, URL_KEYS.index("pattern")])
    if judge is not None:
        profile, topic = judge.profile, judge.topic.vector
        for name in ("gloss", "anchor", "name"):
            columns[f"{name}_profile"] = np.sqrt(profile.cosines(records[name], profile.vector))
        columns["gloss_topic"] = np.sqrt(profile.cosines(records["gloss"], topic))
        columns["name_topic"] = topic_share(records["name"], topic)
        columns["folder_topic"] = topic_share(records["folders"], topic)
    lost = 1 - judge.profile.best_match() if judge else 0.5
    overview = _OVERVIEW[records["anchor"]].any(axis=1) | _OVERVIEW[records["name"]].any(axis=1)
    columns["lost_in_links"] = lost * columns["in_links"]
    columns["lost_overview"] = lost * overview
    columns["whole_anchor"] = columns["best_anchor"] ** 4
    columns["new_area"] = 1 / (1 + visits[:, URL_KEYS.index("upper folder")])
    for name in ("gloss_topic", "gloss_profile", "has_gloss", "lin"):
        columns[f"known_{name}"] = known**2 * columns.get(name, 0)
    fetched = max(float(key_counts[0]), 10)
    columns["section_share"] = np.sqrt(visits[:, URL_KEYS.index("section")] / fetched)
    columns["area_share"] = np.sqrt(visits[:, URL_KEYS.index("upper folder")] / fetched)
    table = np.zeros((len(FEATURES), len(records)), np.float32)
    for row, name in zip(table, FEATURES, strict=True):
        row[:] = columns.get(name, 0)
    return table.T


def topic_share(rows: Slots, topic: Floats, whole: float = 1) -> Floats:
    """How much of the topic each row of term slots holds, from 0 to 1."""
    shares: Floats = np.minimum(topic[rows].sum(axis=1) / whole, 1)
    return shares
