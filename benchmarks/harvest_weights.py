"""The link weights that a benchmark's crawl gets: those that were fitted without its site."""

import json
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np

from benchmarks.harvest_cases import FOLDS, university_fold
from wiescrapy.relevance import weights
from wiescrapy.relevance.evidence import URL_KEYS
from wiescrapy.relevance.languages import SLOTS
from wiescrapy.relevance.strategies import BY_NAME
from wiescrapy.relevance.strategies.adaptive import Adaptive
from wiescrapy.relevance.urls import parse_url
from wiescrapy.relevance.wording import url_keys

WHOLE_SITES = ("schools-wikipedia", "webkb")
"""The folds split these by subject and by university, so each is also left out as a whole."""
_SECTION = URL_KEYS.index("section")


def weights_without(work, part):
    """`part` is a fold's number, or the name of a family of sites."""
    return work / "weights" / f"without-{part}.json"


def held_out(case, work):
    """One file, or for WebKB one for each university, as a crawl takes in all four."""
    files = [
        weights_without(work, fold)
        for fold in (range(FOLDS) if case.family == "webkb" else [case.fold])
    ]
    if not files[0].exists():
        raise SystemExit(f"{files[0]} is missing. Run `python -m training.links` first.")
    return files


@contextmanager
def using(files, site, root):
    """Guides that are made meanwhile get these weights, or with no file the shipped ones.

    `site` is the folder that is served at the URL `root`.
    """
    with ExitStack() as patches:
        patches.enter_context(patch.object(weights, "source", files[0] if files else None))
        if len(files) > 1:
            patches.enter_context(patch.dict(BY_NAME, adaptive=_by_university(files, site, root)))
        yield


def _by_university(files, site, root):
    """An order that scores each link with the weights that never saw the link's university."""
    folds = np.zeros(SLOTS, np.uint8)
    for host in site.iterdir():
        folds[url_keys(parse_url(f"{root}{host.name}/"))[_SECTION]] = university_fold(host.name)

    class ByUniversity(Adaptive):
        def __init__(self, analyser, scorer, wants_records):
            super().__init__(analyser, scorer, wants_records)
            self._by_fold = [self._networks_of(json.loads(file.read_bytes())) for file in files]

        def _read(self, records):
            features, keys, priors = super()._read(records)
            for fold, networks in enumerate(self._by_fold):
                if len(rows := np.flatnonzero(folds[keys[:, _SECTION]] == fold)):
                    priors[rows] = self._prior(features[rows], networks)
            return features, keys, priors

    return ByUniversity
