"""What each piece of evidence on a link is worth before the crawl has learned anything.

The weights were fitted to rank the waiting links of recorded crawls by what they led to.
`docs/benchmarks/crawling.md` names the sites.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wiescrapy.relevance.arrays import Floats


class Feature(NamedTuple):
    on_encyclopedias: float
    on_other_sites: float
    for_records: float
    reason: str = ""


FEATURES = {
    # What the link says.
    "gloss_topic": Feature(2.63, 0.5, 1.0, "WordNet relates it to the topic"),
    "gloss_cosine": Feature(1.92, 0.5, 1.0, "WordNet relates it to the topic"),
    "lin": Feature(2.37, 0.0, 0.0, "WordNet relates it to the topic"),
    "gloss_profile": Feature(2.54, 0.5, 1.0, "its meaning resembles the relevant pages"),
    "gloss_lift": Feature(1.99, 0.0, 0.0, "its meaning resembles the relevant pages"),
    "anchor_topic": Feature(0.5, 0.5, 1.0, "topic words in its anchor"),
    "whole_anchor": Feature(1.39, 3.01, 3.0, "topic words in its anchor"),
    "plural": Feature(0.15, 0.23, 0.3, "topic words in its anchor"),
    "stray_signpost": Feature(0.0, 0.42, 0.0, "topic words in its anchor"),
    "shallow_signpost": Feature(0.0, 3.5, 0.0, "topic words in its anchor"),
    "name_topic": Feature(0.35, 0.94, 0.7, "topic words in its URL"),
    "folder_topic": Feature(0.7, 1.92, 0.7, "topic words in its URL"),
    "anchor_profile": Feature(0.69, 0.52, 1.0, "its anchor resembles the relevant pages"),
    "anchor_lift": Feature(0.38, 0.0, 0.0, "its anchor resembles the relevant pages"),
    "like_titles": Feature(1.0, 0.5, 1.0, "its anchor resembles the relevant pages"),
    "name_profile": Feature(0.77, 0.35, 0.7, "its URL resembles the relevant pages"),
    "context_topic": Feature(0.36, 0.2, 0.4, "topic words around it"),
    "context_profile": Feature(0.35, 0.35, 0.7, "the text around it resembles the relevant pages"),
    "adjacent": Feature(1.09, 0.24, 0.0, "the text around it resembles the relevant pages"),
    # Where it stands.
    "parent_value": Feature(1.03, 0.4, 0.0, "relevant pages link to it"),
    "parent_title": Feature(1.59, 3.36, 3.0, "listed on a page titled with the topic"),
    "under_signpost": Feature(0.0, 1.12, 0.0, "listed in a section named after the topic"),
    "under_plural": Feature(0.1, 0.56, 0.0, "listed in a section named after the topic"),
    "list_under_signpost": Feature(0.0, 0.62, 0.0, "listed in a section named after the topic"),
    "neighbours": Feature(1.1, 1.54, 0.5, "the links beside it led to relevant pages"),
    "next_page": Feature(2.0, 2.0, 2.0, "the next page of a useful list"),
    # What links like it have given.
    "pattern_yield": Feature(0.2, 2.54, 0.2, "similar URLs paid off"),
    "folder_yield": Feature(0.15, 0.15, 0.15, "similar URLs paid off"),
    "area_yield": Feature(0.0, 0.0, 0.0, "similar URLs paid off"),
    "name_yield": Feature(0.23, 0.22, 0.0, "similar URLs paid off"),
    "siblings_yield": Feature(0.2, 0.2, 0.64, "its sibling links paid off"),
    "route_yield": Feature(0.15, 0.21, 0.15, "links in this place paid off"),
    "form_yield": Feature(0.0, 0.08, 0.07, "similar anchors paid off"),
    "words_yield": Feature(0.0, 1.43, 0.0, "similar anchors paid off"),
    "gloss_yield": Feature(1.82, 0.11, 0.0, "similar anchors paid off"),
    # How to get away from where nothing is found.
    "lost_overview": Feature(0.6, 0.5, 0.5, "an overview, to find the way"),
    "lost_above": Feature(0.0, 1.95, 2.06, "a main page, to find the way"),
    "lost_navigation": Feature(0.0, 0.7, 0.5),
    "lost_levels": Feature(0.0, -0.93, -1.22),
    "lost_nearness": Feature(0.0, 2.03, 3.94),
    "lost_tried_siblings": Feature(0.0, -0.28, -0.47),
    "lost_tried_route": Feature(-0.18, 0.0, -0.11),
    "new_area": Feature(0.0, 0.83, 0.0),
    "new_pattern": Feature(0.0, 0.0, 0.5),
    "section_share": Feature(0.0, 0.0, -0.8),
    "tried_parent": Feature(0.54, 0.44, 0.14),
    "siblings_led_on": Feature(0.0, 1.45, 1.09),
    # The form of the link and its page, which is no reason by itself.
    "has_gloss": Feature(-1.44, -0.1, 0.0),
    "dictionary_entry": Feature(-1.25, -0.43, 0.0),
    "mentions": Feature(0.28, 0.0, 0.0),
    "in_links": Feature(0.21, -0.21, -0.79),
    "out_links": Feature(-0.48, -0.35, -0.02),
    "new_share": Feature(-1.45, 0.97, -1.18),
    "list_size": Feature(-0.07, -0.29, -0.15),
    "crowding": Feature(-1.4, -1.75, 4.28),
    "position": Feature(0.0, -0.09, -2.45),
    "navigation": Feature(-0.3, -1.15, 0.0),
    "numbered": Feature(-0.87, 0.86, -0.48),
    "name_length": Feature(0.36, -0.2, 0.1),
    "parameters": Feature(-0.3, -0.3, -0.3),
    "levels": Feature(0.0, -0.54, 0.14),
    "beside": Feature(0.22, -0.51, -0.16),
    "other_section": Feature(0.0, -0.42, -1.16),
    "part_of_relevant": Feature(0.45, -1.99, 0.91),
    "part_of_main": Feature(0.0, -0.58, 0.73),
}
PRIORS = np.array([feature[:3] for feature in FEATURES.values()], np.float32).T


def prior_weights(encyclopedic: float, has_topic: bool, wants_records: bool) -> Floats:
    for_topic = encyclopedic * PRIORS[0] + (1 - encyclopedic) * PRIORS[1]
    records_share = wants_records / (1 + has_topic)
    weights: Floats = (1 - records_share) * for_topic + records_share * PRIORS[2]
    return weights
