"""OPTICS over any distance between pages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np

Summary = TypeVar("Summary")


def cluster(
    pages: Sequence[Summary],
    distance: Callable[[Summary, Summary], float],
    radius: float,
    least_points: int,
) -> tuple[list[list[int]], list[int]]:
    """Return the clusters, largest first, and the noise, as indexes into `pages`.

    `radius` is the paper's ε and `least_points` its MinPts.
    """
    everyone = list(range(len(pages)))
    if len(pages) < least_points:
        return [], everyone
    distances = np.zeros((len(pages), len(pages)))
    for first, second in combinations(everyone, 2):
        distances[first, second] = distances[second, first] = distance(pages[first], pages[second])
    near = distances <= radius
    # The two ends of the scale need no ordering, which spares most crawls the import.
    if near.all():
        return [everyone], []
    if near.sum(axis=1).max() < least_points:
        return [], everyone

    from sklearn.cluster import OPTICS

    optics = OPTICS(
        min_samples=least_points, max_eps=radius, metric="precomputed", cluster_method="dbscan"
    )
    members: dict[int, list[int]] = {}
    for index, label in enumerate(optics.fit_predict(distances).tolist()):
        members.setdefault(label, []).append(index)
    noise = members.pop(-1, [])
    return sorted(members.values(), key=len, reverse=True), noise
