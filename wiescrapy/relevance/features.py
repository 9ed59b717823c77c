"""A link's evidence as numbers, by all that the crawl knows now.

A key's lift is how much more reward its pages gave than the site's others did.
"""

from __future__ import annotations

import numpy as np

from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.evidence import LINK_KEYS, PEAKS, SUMS, TERMS, URL_KEYS, Records
from wiescrapy.relevance.meaning import LINK_FEATURES
from wiescrapy.relevance.page_scorer import PageScorer
from wiescrapy.relevance.site_statistics import CONTEXT, SiteStatistics

_KEYS = (*URL_KEYS, *LINK_KEYS)
# The online model's weights of single words count half as much as those of other keys.
KEY_STRENGTHS = np.array([1.0] * len(_KEYS) + [0.5] * (TERMS["anchor"] + TERMS["name"]))
# A match is raised to this power, so that only near-exact matches count.
_EXACT = 4
# A list is half long with this many further links.
_HALF_LONG = 8
_FEW_PAGES = 10
# Weights fitted to right answers cannot learn what it is worth to look around, so these two were
# chosen by simulated harvest. One draws a crawl to a site's root and table of contents until the
# topic is named. The other, while little is found, drives it from URL patterns that gave nothing.
OVERVIEW_BONUS, EXHAUSTED_PENALTY = 4.0, 1.0
# These were chosen likewise. They lead a topic's crawl from one wanted page to the list of them
# all, and not into that page's own parts, which are on the topic too. Where most links stand in
# prose, wanted pages lead to each other, and no list is needed.
HOME_BONUS, NEARBY_BONUS, ENTRY_BONUS, PART_PENALTY = 3.0, 3.0, 2.5, 2.0
_MOSTLY_PROSE = 0.5

# The features that can only speak for a link, under the reason that the report gives for them.
_REASONS = {
    "its meaning is near the topic": "meaning_topic shallow_meaning entry_meaning",
    "WordNet relates it to the topic": "gloss_topic lin",
    "its meaning resembles the relevant pages": (
        "gloss_profile gloss_term_lift gloss_lift meaning_links meaning_pages"
    ),
    "topic words in its anchor": (
        "anchor_precision anchor_match anchor_exact plural shallow_precision stray_precision"
        " shallow_plural front_word"
    ),
    "topic words in its URL": "name_topic folder_topic",
    "its URL resembles the relevant pages": "name_profile",
    "topic words around it": "context_topic list_topic spread_topic",
    "the text around it is about it": "mentions",
    "relevant pages link to it": (
        "parent_value best_parent relevant_in_links parent_meaning prose_parent"
    ),
    "listed on a page titled with the topic": "parent_match parent_exact parent_precision",
    "an entry of a list that the topic names": (
        "index_entry plural_entry long_entry spread_entry spread_meaning"
    ),
    "listed in a section named after the topic": (
        "heading_match heading_exact entry_match entry_exact arrival_match arrival_plural"
    ),
    "the links beside it led to relevant pages": "neighbours",
    "the next page of a useful list": "next_page next_page_lift",
    "similar URLs paid off": " ".join(f"{key}_lift" for key in URL_KEYS),
    "its sibling links paid off": (
        "parent_lift siblings_lift siblings_mean siblings_led_on spread_mean"
    ),
    "links in this place paid off": "place_lift route_lift preceding_lift",
    "similar anchors paid off": "form_lift bigram_lift words_lift",
    "an overview, to find the way": "overview unnamed_overview",
    "a main page, to find the way": "above site_root above_in_links unnamed_section shallow",
    "an untried part of the site": "new_area new_folder",
}
REASONS = {reason: names.split() for reason, names in _REASONS.items()}
_STORED = (*SUMS, *PEAKS, *(f"{key}_lift" for key in _KEYS), *LINK_FEATURES)
FEATURES = tuple(
    dict.fromkeys(
        [
            *_STORED,
            *(name for names in REASONS.values() for name in names),
            *("has_gloss", "levels", "section_page", "exhausted", "exploration", *CONTEXT),
            *("long_list", "inner", "part", "after_list", "tried_siblings", "section_share"),
        ]
    )
)
_ROW = {name: row for row, name in enumerate(FEATURES)}


def keys_of(records: Records) -> Slots:
    """What links may have in common: folders, URL patterns, places in pages, words."""
    return np.hstack([records[name] for name in ("url_keys", "link_keys", "anchor", "name")])


def features_of(
    records: Records, keys: Slots, site: SiteStatistics, scorer: PageScorer | None
) -> Floats:
    """One row of `FEATURES` for each record. A sum over in-links becomes their mean."""
    table = np.zeros((len(FEATURES), len(records)), np.float32)
    sums = records["sums"].T
    in_links = np.maximum(sums[SUMS.index("in_links")], 1)
    blocks = [sums / in_links, records["peaks"].T, site.by_key.lifts(keys[:, : len(_KEYS)]).T]
    if scorer and scorer.semantics and (space := scorer.semantics.profile):
        blocks.append(space.link_features(records["label"].tolist()))
    np.concatenate(blocks, out=table[: sum(map(len, blocks))])
    stored = dict(zip(_STORED, table, strict=False))
    derived = {
        "in_links": np.log(in_links),
        "above_in_links": stored["above"] * np.log(in_links),
        "relevant_in_links": np.log1p(sums[SUMS.index("parent_value")]),
        **dict(zip(CONTEXT, site.context(), strict=True)),
        **_by_rewards(records, keys, site, stored),
        **_by_place(site, stored),
        **_by_list(stored),
        **(_by_topic(records, scorer, stored) if scorer else {}),
    }
    known = stored | derived
    derived["exploration"] = _exploration(keys, site, known)
    if scorer and known["prose_share"] < _MOSTLY_PROSE:
        derived["exploration"] += _search_for_lists(site, known)
    for name, values in derived.items():
        table[_ROW[name]] = values
    return table.T


def _by_rewards(
    records: Records, keys: Slots, site: SiteStatistics, stored: dict[str, Floats]
) -> dict[str, Floats]:
    pattern, siblings = (keys[:, _KEYS.index(key)] for key in ("pattern", "siblings"))
    tried = dict(zip(_KEYS, site.by_key.counts.take(keys[:, : len(_KEYS)].T), strict=True))
    siblings_mean = site.by_key.means(siblings)
    return {
        "words_lift": site.by_key.mean_lifts(keys[:, len(_KEYS) :]),
        "gloss_lift": site.by_gloss.mean_lifts(records["gloss"]),
        "siblings_mean": siblings_mean,
        "spread_mean": siblings_mean * stored["spread"],
        "siblings_led_on": site.new_links.lifts(siblings),
        "next_page_lift": stored["is_next"] * stored["parent_lift"],
        "exhausted": np.log1p(site.by_key.misses(pattern)),
        "new_area": 1 / (1 + tried["area"]),
        "new_folder": 1 / (1 + tried["folder"]),
        "tried_siblings": np.log1p(tried["siblings"]),
        "section_share": np.sqrt(tried["section"] / max(float(site.by_key.pages), _FEW_PAGES)),
    }


def _by_place(site: SiteStatistics, stored: dict[str, Floats]) -> dict[str, Floats]:
    """Pages near a site's top show the way, most of all while no anchor has named the topic."""
    levels, main = np.maximum(stored["folder_count"] - np.float32(site.top), 0), stored["main_page"]
    shallow, unnamed = np.exp2(-np.maximum(levels - main, 0)), 1 - float(site.best_match) ** _EXACT
    return {
        "levels": np.log1p(levels),
        "site_root": main * (levels == 0),
        "section_page": main * (levels == 1),
        "unnamed_section": main * (levels <= 1) * unnamed,
        "unnamed_overview": stored["overview"] * (levels == 0) * unnamed,
        "shallow": shallow,
        "shallow_plural": shallow * stored["plural"],
        "front_word": stored["parent_shallow"] * (stored["anchor_precision"] > 0),
        "shallow_precision": shallow * stored["anchor_precision"],
        "shallow_meaning": shallow * np.maximum(stored["meaning_topic"], 0),
    }


def _by_list(stored: dict[str, Floats]) -> dict[str, Floats]:
    """Things of one kind stand side by side in a list, and each keeps its parts in its folder."""
    spread, further = stored["spread"], np.expm1(stored["list_size"])
    long = further / (further + _HALF_LONG)
    inside = stored["part_of_relevant"] > 0
    return {
        "long_list": long,
        "long_entry": long * stored["index_entry"],
        "spread_entry": spread * stored["plural_entry"],
        "spread_topic": spread * stored["list_topic"],
        "spread_meaning": spread * stored["parent_meaning"],
        "inner": inside * (1 - stored["parent_shallow"]) * (1 - spread),
        "part": stored["part_of_relevant"] * (1 - stored["main_page"]),
        "after_list": stored["parent_listed"] * (1 - long),
    }


def _exploration(keys: Slots, site: SiteStatistics, features: dict[str, Floats]) -> Floats:
    """A bonus in log-odds. One table of contents is worth a fetch, but not a word that recurs."""
    fresh = 1 / (1 + site.by_key.counts.take(keys[:, len(_KEYS) :]).max(axis=1))
    root = features["site_root"] * features["above"] * features["unnamed_section"]
    bonus: Floats = OVERVIEW_BONUS * (root + fresh * features["unnamed_overview"])
    return bonus - EXHAUSTED_PENALTY * float(site.miss_rate) * features["exhausted"]


def _search_for_lists(site: SiteStatistics, features: dict[str, Floats]) -> Floats:
    """A further bonus in log-odds."""
    home = features["site_root"] * (features["section_share"] > 0)
    nearby = float(site.miss_rate) * features["nearness"] * features["new_folder"] ** 2
    entry = features["arrival_plural"] * features["parent_shallow"]
    bonus: Floats = HOME_BONUS * home + NEARBY_BONUS * nearby + ENTRY_BONUS * entry
    return bonus - PART_PENALTY * features["inner"]


def _by_topic(records: Records, scorer: PageScorer, stored: dict[str, Floats]) -> dict[str, Floats]:
    named = ("anchor", "parent", "heading", "entry")
    return {f"{name}_exact": stored[f"{name}_match"] ** _EXACT for name in named} | {
        "has_gloss": np.sign(records["gloss"][:, 0]),
        "gloss_profile": np.sqrt(scorer.profile.cosines(records["gloss"])),
        "name_profile": np.sqrt(scorer.profile.cosines(records["name"])),
        "gloss_term_lift": scorer.term_rewards.mean_lifts(records["gloss"]),
        "stray_precision": stored["anchor_precision"] * (1 - stored["best_parent"]),
        "prose_parent": stored["in_prose"] * stored["parent_value"],
        "entry_meaning": stored["dictionary_entry"] * stored["meaning_topic"],
    }
