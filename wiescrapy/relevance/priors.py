"""What each piece of evidence on a link is worth before the crawl has learned anything.

The weights for topics were fitted to rank the waiting links of recorded crawls by what they led to;
`docs/benchmarks/crawling.md` names the sites. Those for records are set, not fitted: they try each
part of a site and leave the rest to what the crawl learns.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wiescrapy.relevance.arrays import Floats


class Feature(NamedTuple):
    on_encyclopedias: float
    on_other_sites: float
    for_records: float
    on_encyclopedias_without_wordnet: float
    reason: str = ""


FEATURES = {
    # What the link says.
    "gloss_topic": Feature(2.79, 0.5, 1.0, 0.0, "WordNet relates it to the topic"),
    "gloss_cosine": Feature(2.2, 0.5, 1.0, 0.0, "WordNet relates it to the topic"),
    "lin": Feature(2.67, 0.0, 0.0, 0.0, "WordNet relates it to the topic"),
    "gloss_profile": Feature(1.8, 0.5, 1.0, 0.0, "its meaning resembles the relevant pages"),
    "gloss_lift": Feature(2.8, 0.0, 0.0, 0.0, "its meaning resembles the relevant pages"),
    "anchor_topic": Feature(0.5, 0.5, 1.0, 0.5, "topic words in its anchor"),
    "whole_anchor": Feature(1.21, 3.46, 3.0, 1.43, "topic words in its anchor"),
    "plural": Feature(0.15, 0.15, 0.3, 0.15, "topic words in its anchor"),
    "stray_signpost": Feature(0.0, 1.02, 0.0, 1.8, "topic words in its anchor"),
    "shallow_signpost": Feature(0.0, 2.64, 0.0, 1.42, "topic words in its anchor"),
    "name_topic": Feature(0.92, 1.76, 1.0, 0.35, "topic words in its URL"),
    "folder_topic": Feature(0.7, 1.74, 1.0, 0.7, "topic words in its URL"),
    "anchor_profile": Feature(0.5, 0.5, 1.0, 1.72, "its anchor resembles the relevant pages"),
    "anchor_lift": Feature(1.63, 0.0, 0.0, 4.73, "its anchor resembles the relevant pages"),
    "like_titles": Feature(1.0, 0.5, 1.0, 1.0, "its anchor resembles the relevant pages"),
    "name_profile": Feature(0.35, 0.41, 0.7, 2.46, "its URL resembles the relevant pages"),
    "context_topic": Feature(0.61, 0.2, 0.4, 0.55, "topic words around it"),
    "context_profile": Feature(
        1.03, 0.35, 0.7, 2.04, "the text around it resembles the relevant pages"
    ),
    "adjacent": Feature(1.36, 0.48, 0.0, 0.0, "the text around it resembles the relevant pages"),
    # Where it stands.
    "parent_value": Feature(0.84, 0.4, 0.0, 3.1, "relevant pages link to it"),
    "parent_title": Feature(1.56, 3.95, 2.0, 2.06, "listed on a page titled with the topic"),
    "under_signpost": Feature(0.0, 0.26, 0.0, 0.17, "listed in a section named after the topic"),
    "under_plural": Feature(0.28, 0.98, 0.0, 0.52, "listed in a section named after the topic"),
    "list_under_signpost": Feature(
        0.0, 0.77, 0.0, 0.17, "listed in a section named after the topic"
    ),
    "neighbours": Feature(1.71, 0.59, 1.0, 1.78, "the links beside it led to relevant pages"),
    "relevant_in_links": Feature(0.0, 0.0, 1.0, 0.0, "relevant pages link to it"),
    "next_page_yield": Feature(0.5, 1.0, 1.5, 1.0, "the next page of a useful list"),
    "next_page": Feature(2.0, 2.0, 1.0, 2.0, "the next page of a useful list"),
    # What links like it have given.
    "pattern_yield": Feature(0.2, 2.69, 0.8, 0.2, "similar URLs paid off"),
    "folder_yield": Feature(0.15, 0.15, 0.3, 0.15, "similar URLs paid off"),
    "area_yield": Feature(0.0, 0.29, 0.2, 0.0, "similar URLs paid off"),
    "name_yield": Feature(0.22, 0.46, 0.2, 0.62, "similar URLs paid off"),
    "siblings_yield": Feature(0.25, 0.2, 1.0, 0.2, "its sibling links paid off"),
    "route_yield": Feature(0.15, 0.15, 1.0, 0.15, "links in this place paid off"),
    "form_yield": Feature(0.0, 0.48, 0.3, 0.63, "similar anchors paid off"),
    "words_yield": Feature(0.0, 1.64, 0.5, 0.0, "similar anchors paid off"),
    "gloss_yield": Feature(3.45, 0.1, 0.0, 0.0, "similar anchors paid off"),
    # How to get away from where nothing is found.
    "lost_overview": Feature(0.64, 0.5, 1.0, 0.5, "an overview, to find the way"),
    "site_overview": Feature(0.5, 4.0, 1.5, 0.5, "an overview, to find the way"),
    "lost_section_page": Feature(0.0, 0.93, 0.0, 0.0, "a main page, to find the way"),
    "lost_above": Feature(0.0, 2.02, 0.5, -0.01, "a main page, to find the way"),
    "lost_navigation": Feature(0.0, 0.87, 0.0, 0.0),
    "lost_levels": Feature(0.0, -1.41, 0.0, 0.0),
    "lost_nearness": Feature(0.0, 1.69, 3.0, 1.74),
    "lost_tried_siblings": Feature(-0.08, 0.0, -1.0, -0.2),
    "lost_tried_route": Feature(0.0, 0.0, -0.3, -0.08),
    "fruitless": Feature(0.0, -1.5, 0.0, 0.0),
    "new_area": Feature(0.0, 0.69, 0.3, 0.0),
    "new_pattern": Feature(0.0, 0.0, 1.5, 0.0),
    "section_share": Feature(0.0, -0.48, 0.0, 0.0),
    "tried_parent": Feature(0.25, 0.35, 0.0, 0.2),
    "siblings_led_on": Feature(0.0, 1.29, 0.0, 0.0),
    # The form of the link and its page, which is no reason by itself.
    "has_gloss": Feature(-1.92, -0.05, 0.0, 0.0),
    "dictionary_entry": Feature(-1.07, -0.25, 0.0, 0.0),
    "mentions": Feature(0.38, 0.02, 0.0, 0.28),
    "in_links": Feature(0.3, -0.39, 0.0, -0.11),
    "out_links": Feature(-0.36, -0.33, 0.0, -0.02),
    "new_share": Feature(-1.69, 0.86, 0.0, -1.37),
    "list_size": Feature(-0.19, -0.32, 0.0, -0.05),
    "crowding": Feature(-1.19, -1.53, 0.0, -0.83),
    "position": Feature(-0.01, -0.31, 0.0, 0.84),
    "navigation": Feature(-0.3, -1.25, 0.0, -0.3),
    "numbered": Feature(-0.19, 0.81, 0.0, -0.42),
    "name_length": Feature(0.49, -0.17, 0.0, 0.11),
    "parameters": Feature(-0.3, -0.3, -0.3, -0.3),
    "levels": Feature(0.0, -0.28, 0.0, 0.0),
    "beside": Feature(0.42, -0.6, 0.0, -0.17),
    "other_section": Feature(0.0, -0.42, 0.0, 0.0),
    "part_of_relevant": Feature(0.57, -1.95, 0.0, 0.6),
    "part_of_main": Feature(0.0, -0.53, 0.0, 0.0),
}
PRIORS = np.array([feature[:4] for feature in FEATURES.values()], np.float32).T


def prior_weights(
    encyclopedic: float, has_glosses: bool, has_topic: bool, wants_records: bool
) -> Floats:
    for_topic = encyclopedic * PRIORS[0 if has_glosses else 3] + (1 - encyclopedic) * PRIORS[1]
    records_share = wants_records / (1 + has_topic)
    weights: Floats = (1 - records_share) * for_topic + records_share * PRIORS[2]
    return weights
