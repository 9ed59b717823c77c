"""A link's evidence as numbers, by all that the crawl knows now."""

from __future__ import annotations

import numpy as np

from wiescrapy.relevance import meaning
from wiescrapy.relevance.arrays import Floats, Slots
from wiescrapy.relevance.evidence import LINK_KEYS, PEAKS, SUMS, TERMS, URL_KEYS, Records
from wiescrapy.relevance.page_scorer import PageScorer
from wiescrapy.relevance.site_statistics import SiteStatistics

_KEYS = (*URL_KEYS, *LINK_KEYS)
_WORDS = TERMS["anchor"] + TERMS["name"]
KEY_STRENGTHS = np.array([1.0] * len(_KEYS) + [0.5] * _WORDS)

_BY_TOPIC = ("gloss_profile", "anchor_profile", "name_profile", "gloss_lift", "anchor_lift")
FEATURES = (
    *SUMS,
    *PEAKS,
    *(f"{key}_lift_" for key in _KEYS),
    *(f"{key}_tried" for key in _KEYS),
    *("relevant_in_links", "has_gloss", "levels", "words_lift", "gloss_reward", "siblings_led_on"),
    *(
        "exhausted",
        "parent_mean",
        "siblings_mean",
        "section_share",
        "fresh_overview",
        "next_page_lift",
    ),
    *("anchor_exact", "parent_exact", "heading_exact", "entry_exact", "match_gap"),
    *("miss_rate", "age", "prose_share", "best_match"),
    *(
        "site_root",
        "section_page",
        "site_overview",
        "shallow_precision",
        "shallow_meaning",
        "new_area",
        "new_section",
        "menu_links",
        "stray_precision",
    ),
    *("unnamed_overview", "unnamed_section", "entry_meaning", "prose_parent", "below_main"),
    *_BY_TOPIC,
    *meaning.LINK_FEATURES,
)


def _g(text):
    return tuple(text.split())


REASONS = {
    "its meaning is near the topic": _g("meaning_topic shallow_meaning entry_meaning"),
    "WordNet relates it to the topic": _g("gloss_topic lin"),
    "its meaning resembles the relevant pages": _g(
        "gloss_profile gloss_lift gloss_reward meaning_links meaning_pages meaning_kernel"
    ),
    "topic words in its anchor": _g(
        "anchor_topic anchor_precision anchor_match anchor_exact match_gap "
        "plural shallow_precision stray_precision"
    ),
    "topic words in its URL": _g("name_topic folder_topic"),
    "its anchor resembles the relevant pages": _g("anchor_profile anchor_lift like_titles"),
    "its URL resembles the relevant pages": _g("name_profile"),
    "topic words around it": _g("context_topic"),
    "the text around it resembles the relevant pages": _g("context_profile adjacent mentions"),
    "relevant pages link to it": _g(
        "parent_value best_parent relevant_in_links parent_meaning prose_parent"
    ),
    "listed on a page titled with the topic": _g("parent_match parent_exact"),
    "listed in a section named after the topic": _g(
        "heading_match heading_exact entry_match entry_exact arrival_match arrival_plural"
    ),
    "the links beside it led to relevant pages": _g("neighbours"),
    "the next page of a useful list": _g("next_page next_page_lift"),
    "similar URLs paid off": tuple(f"{key}_lift_" for key in URL_KEYS),
    "its sibling links paid off": _g(
        "parent_lift_ siblings_lift_ parent_mean siblings_mean siblings_led_on"
    ),
    "links in this place paid off": _g("place_lift_ route_lift_"),
    "similar anchors paid off": (*_g("form_lift_ bigram_lift_ words_lift"), "words before_lift_"),
    "an overview, to find the way": _g(
        "overview fresh_overview site_overview meaning_overview unnamed_overview"
    ),
    "a main page, to find the way": _g("above site_root menu_links unnamed_section"),
    "an untried part of the site": _g("new_area new_section"),
}
_ROW = {name: row for row, name in enumerate(FEATURES)}


def keys_of(records: Records) -> Slots:
    """What links may have in common: folders, URL patterns, places in pages, words."""
    return np.hstack([records[name] for name in ("url_keys", "link_keys", "anchor", "name")])


def features_of(
    records: Records, keys: Slots, site: SiteStatistics, scorer: PageScorer | None
) -> Floats:
    """One row of `FEATURES` for each record."""
    table = np.zeros((len(FEATURES), len(records)), np.float32)
    sums = records["sums"].T
    in_links = np.maximum(sums[SUMS.index("in_links")], 1)
    shared, words = keys[:, : len(_KEYS)], keys[:, len(_KEYS) :]
    tried = site.by_key.counts.take(shared).T
    blocks = (sums / in_links, records["peaks"].T, site.by_key.lifts(shared).T, np.log1p(tried))
    np.concatenate(blocks, out=table[: sum(map(len, blocks))])

    def column(name: str) -> Floats:
        values: Floats = table[_ROW[name]]
        return values

    def key(name: str) -> Slots:
        return shared[:, _KEYS.index(name)]

    pages = float(site.by_key.pages)
    below_top = np.maximum(column("folder_count") - np.float32(site.top), 0)
    shallow = 0.5 ** np.maximum(below_top - column("main_page"), 0)
    columns = {
        "in_links": np.log(in_links),
        "relevant_in_links": np.log1p(sums[SUMS.index("parent_value")]),
        "has_gloss": records["gloss"][:, 0] > 0,
        "levels": np.log1p(below_top),
        "site_root": column("main_page") * (below_top == 0),
        "section_page": column("main_page") * (below_top == 1),
        "site_overview": column("overview") * (below_top == 0),
        "shallow_precision": shallow * column("anchor_precision"),
        "stray_precision": column("anchor_precision") * (1 - column("best_parent")),
        "unnamed_overview": column("overview")
        * (below_top == 0)
        * (1 - float(site.best_match) ** 4),
        "unnamed_section": column("main_page")
        * (below_top <= 1)
        * (1 - float(site.best_match) ** 4),
        "prose_parent": column("in_prose") * column("parent_value"),
        "below_main": column("part_of_main") * (below_top > 0),
        "new_area": 1 / (1 + tried[_KEYS.index("area")]),
        "new_section": 1 / (1 + tried[_KEYS.index("section")]),
        "menu_links": column("above") * np.log(in_links),
        "words_lift": site.by_key.mean_lifts(words),
        "gloss_reward": site.by_gloss.mean_lifts(records["gloss"]),
        "siblings_led_on": site.new_links.lifts(key("siblings")),
        "exhausted": np.log1p(site.by_key.misses(key("pattern"))),
        "parent_mean": site.by_key.means(key("parent")),
        "siblings_mean": site.by_key.means(key("siblings")),
        "section_share": np.sqrt(tried[_KEYS.index("section")] / max(pages, 10)),
        "fresh_overview": column("overview") / (1 + site.by_key.counts.take(words).max(axis=1)),
        "next_page_lift": column("is_next") * column("parent_lift_"),
        "anchor_exact": column("anchor_match") ** 4,
        "parent_exact": column("parent_match") ** 4,
        "heading_exact": column("heading_match") ** 4,
        "entry_exact": column("entry_match") ** 4,
        "match_gap": column("anchor_match") / (float(site.best_match) + 0.1),
        "miss_rate": site.miss_rate,
        "age": min(np.log1p(pages), 5),
        "prose_share": site.prose_share,
        "best_match": site.best_match,
    }
    if scorer is not None:
        for name in ("gloss", "anchor", "name"):
            columns[f"{name}_profile"] = np.sqrt(scorer.profile.cosines(records[name]))
        for name in ("gloss", "anchor"):
            columns[f"{name}_lift"] = scorer.term_rewards.mean_lifts(records[name])
        if scorer.semantics and (space := scorer.semantics.profile):
            table[-len(meaning.LINK_FEATURES) :] = space.link_features(records["label"].tolist())
            columns["entry_meaning"] = column("dictionary_entry") * column("meaning_topic")
            columns["shallow_meaning"] = shallow * np.maximum(column("meaning_topic"), 0)
    for name, values in columns.items():
        table[_ROW[name]] = values
    return table.T
