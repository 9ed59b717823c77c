"""Adds to a page's links the evidence that only the crawl has: what it made of their page."""

from __future__ import annotations

import numpy as np

from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.evidence import LINK_KEYS, PEAKS, RECORD, Columns, Records
from wiescrapy.relevance.languages import slot_of
from wiescrapy.relevance.outlinks import Outlinks
from wiescrapy.relevance.strategies.base import JudgedPage, Strategy
from wiescrapy.relevance.urls import parse_url

# What each click keeps of a page's nearness to a start page.
_NEARNESS_KEPT = 0.7
_MOST_NEIGHBOURS = 200
# A neighbour this many links away counts half.
_HALF_DISTANCE = 5


def add_crawl_evidence(
    records: Records, links: Outlinks, page: JudgedPage, strategy: Strategy, top: int
) -> None:
    """`top` is the number of folders in the site's shallowest URL."""
    columns, judgement, scorer = Columns(records), page.judgement, strategy.scorer
    worth = judgement.relevance if scorer else judgement.value
    content = 1 - columns["navigation"]
    columns["parent_value"][:] = columns["best_parent"][:] = worth
    columns["part_of_relevant"] *= worth
    columns["neighbours"][:] = _neighbours(page, columns["position"])
    new = sum(not each.fetched and not each.evidence for each in page.targets)
    columns["new_share"][:] = new / (len(page.targets) + 2)
    columns["nearness"][:] = 1
    url = parse_url(page.analysis.url)
    columns["parent_shallow"][:] = 0.5 ** max(len(url.folders) - top - url.is_main_page, 0)
    if page.notes:
        arrival = np.frombuffer(page.notes, RECORD)["peaks"][0].tolist()
        columns["arrival_match"][:] = content * arrival[PEAKS.index("anchor_precision")]
        columns["arrival_plural"][:] = content * arrival[PEAKS.index("plural")]
        columns["nearness"][:] = _NEARNESS_KEPT * arrival[PEAKS.index("nearness")]
        columns["parent_listed"][:] = arrival[PEAKS.index("plural_entry")] > 0
    if strategy.wants_records and judgement.value > 0.5:
        # Pages with records share a template, so each of its first links is a route of its own.
        routes = records["link_keys"][:, LINK_KEYS.index("route")]
        routes[:] = slot_of(routes + links.readings["rank"].astype(int))
    if scorer is not None:
        title = strategy.analyser.reader(page.analysis.language).wording.words(judgement.title)
        columns["parent_match"][:] = content * (1 - columns["in_prose"]) * title.match
        columns["parent_precision"][:] = content * title.precision
        columns["parent_meaning"][:] = judgement.features.get("meaning", 0)
        index = content * columns["index_entry"]
        plural = title.plural + columns["arrival_plural"] + columns["plural_entry"]
        columns["plural_entry"][:] = index * (plural > 0)
        # One of the topic's words is enough: "Courses" lists what "course lectures exams" asks for.
        names = ("parent_precision", "arrival_match", "heading_match")
        columns["index_entry"][:] = index * sum(columns[name] > 0 for name in names) / len(names)


def _neighbours(page: JudgedPage, positions: Floats) -> Floats:
    """The mean reward of the page's links that are already fetched, nearer ones counting more."""
    rewards = np.array([each.value for each in page.targets], np.float32)  # None becomes NaN.
    every = Columns(page.links.readings["record"])
    rows = np.flatnonzero(~np.isnan(rewards) & (every["navigation"] == 0))[:_MOST_NEIGHBOURS]
    distances = np.abs(positions[:, None] - every["position"][rows]) * len(rewards)
    closeness = 1 / (1 + distances / _HALF_DISTANCE)
    means: Floats = closeness @ rewards[rows] / (closeness.sum(axis=1) + 0.5)
    return means
