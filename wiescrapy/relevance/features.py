"""A link's evidence as numbers, by all that the crawl knows now."""

from __future__ import annotations

import numpy as np

from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.evidence import LINK_KEYS, PEAKS, SUMS, TERMS, URL_KEYS, Records
from wiescrapy.relevance.experience import Experience
from wiescrapy.relevance.judge import Judge
from wiescrapy.relevance.languages import SLOTS, Analyzer
from wiescrapy.relevance.priors import FEATURES

_KEYS = (*URL_KEYS, *LINK_KEYS)
_USEFUL_MEAN = 0.2
_WORDS = TERMS["anchor"] + TERMS["name"]
KEY_STRENGTHS = np.array([1.0] * len(_KEYS) + [0.5] * _WORDS)

_OVERVIEW = np.zeros(SLOTS, np.bool_)
_OVERVIEW[
    Analyzer().slots("contents sitemap toc categories directory catalogue catalog browse")
] = True


def keys_of(records: Records) -> Slots:
    """What links may have in common: folders, URL patterns, places in pages, words."""
    return np.hstack([records[name] for name in ("url_keys", "link_keys", "anchor", "name")])


def features_of(records: Records, judge: Judge | None, experience: Experience) -> Floats:
    """One row of `FEATURES` for each record."""
    sums = records["sums"]
    in_links = np.maximum(sums[:, SUMS.index("in_links")], 1)
    columns = dict(zip(SUMS, sums.T / in_links, strict=True))
    columns.update(zip(PEAKS, records["peaks"].astype(np.float32).T, strict=True))
    columns["in_links"] = np.log(in_links)
    columns["relevant_in_links"] = np.log1p(sums[:, SUMS.index("parent_value")])
    columns["has_gloss"] = records["gloss"][:, 0] > 0
    columns["whole_anchor"] = columns["anchor_topic"] ** 4
    columns["list_under_signpost"] = columns["list_size"] * columns["under_signpost"]
    below_top = np.maximum(columns["folder_count"] - np.float32(experience.top), 0)
    columns["levels"] = np.log1p(below_top)
    shallow = 0.5 ** np.maximum(below_top - columns["main_page"], 0)
    columns["shallow_signpost"] = shallow * columns["signpost"]
    keys = keys_of(records)
    words = keys[:, len(_KEYS) :]
    # One table of contents is worth a fetch; a word that keeps recurring means something else.
    columns["overview"] = (_OVERVIEW.take(words) / (1 + experience.values.counts.take(words))).max(
        1
    )
    columns["site_overview"] = columns["overview"] * (below_top == 0)
    columns["section_page"] = columns["main_page"] * (below_top == 1)
    columns |= _by_experience(records, keys, experience)
    # A list's own pages are seldom wanted, which must not hold back one whose entries are.
    useful_list = (columns["next_page"] > 0) & (columns["parent_mean"] > _USEFUL_MEAN)
    if useful_list.any():
        for name in ("pattern_yield", "name_yield", "form_yield", "words_yield", "fruitless"):
            columns[name][useful_list] = 0
    columns["next_page_yield"] = (columns["next_page"] > 0) * columns["parent_yield"]
    if judge is not None:
        columns |= _by_topic(records, judge)
    lost = np.float32(experience.lost)
    for name in (
        "above",
        "levels",
        "navigation",
        "overview",
        "section_page",
        "nearness",
        "tried_siblings",
        "tried_route",
    ):
        columns[f"lost_{name}"] = lost * columns[name]
    table = np.zeros((len(FEATURES), len(records)), np.float32)
    for row, name in enumerate(FEATURES):
        table[row] = columns.get(name, 0)
    return table.T


def _by_experience(records: Records, keys: Slots, experience: Experience) -> dict[str, Floats]:
    shared = keys[:, : len(_KEYS)]
    lifts = dict(zip(_KEYS, experience.values.lifts(shared).T, strict=True))
    visits = dict(zip(_KEYS, experience.values.counts.take(shared).T, strict=True))
    siblings = shared[:, _KEYS.index("siblings")]
    return {f"{name}_yield": lift for name, lift in lifts.items()} | {
        "words_yield": experience.values.mean_lifts(keys[:, len(_KEYS) :]),
        "gloss_yield": experience.glosses.mean_lifts(records["gloss"]),
        "siblings_led_on": experience.new_links.lifts(siblings),
        "fruitless": np.log1p(experience.values.misses(shared[:, _KEYS.index("pattern")])),
        "parent_mean": experience.values.means(shared[:, _KEYS.index("parent")]),
        "tried_parent": np.log1p(visits["parent"]),
        "tried_siblings": np.log1p(visits["siblings"]),
        "tried_route": np.log1p(visits["route"]),
        "new_area": 1 / (1 + visits["area"]),
        "new_pattern": 1 / (1 + visits["pattern"]),
        "section_share": np.sqrt(visits["section"] / max(float(experience.values.pages), 10)),
    }


def _by_topic(records: Records, judge: Judge) -> dict[str, Floats]:
    profile, topic = judge.profile, judge.topic
    return {
        f"{name}_profile": np.sqrt(profile.cosines(records[name], profile.vector))
        for name in ("gloss", "anchor", "name")
    } | {
        "gloss_cosine": np.sqrt(profile.cosines(records["gloss"], topic.vector)),
        "gloss_topic": topic.shares(records["gloss"]),
        "name_topic": topic.shares(records["name"]),
        "folder_topic": topic.shares(records["folders"]),
        "gloss_lift": judge.term_yields.mean_lifts(records["gloss"]),
        "anchor_lift": judge.term_yields.mean_lifts(records["anchor"]),
    }
