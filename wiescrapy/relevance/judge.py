"""How relevant a page is, from the topic, the user's documents and a classifier."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from wiescrapy.page import Page
from wiescrapy.relevance.arrays import Arrays, own_arrays, prefixed, sigmoid
from wiescrapy.relevance.bm25 import saturation
from wiescrapy.relevance.classifier import Classifier
from wiescrapy.relevance.contract import Judgement
from wiescrapy.relevance.languages import STEMMED_LANGUAGES, detect_language
from wiescrapy.relevance.profile import Profile
from wiescrapy.relevance.reading import Reading
from wiescrapy.relevance.references import References
from wiescrapy.relevance.topic import Concept, Topic, topic_words
from wiescrapy.relevance.urls import parse_url
from wiescrapy.relevance.wordnet import load_wordnet

THRESHOLD = 0.5
_LEAD_TERMS = 100
_HALF_DENSITY = 0.01
IDF_FLOOR = 2.0
_LANGUAGES = (*STEMMED_LANGUAGES, "zh")

BIAS = -4.0
WEIGHTS = {
    "density": 3.0,
    "coverage": 0.0,
    "lead": 3.0,
    "title": 1.0,
    "gloss": 2.0,
    "profile": 8.0,
    "anchor": 0.0,
    "whole_title": 0.0,
    "main_page": 0.0,
    "all_words": 0.0,
}
MATCH_WEIGHTS = {"density": 0.4, "lead": 0.4, "all_words": 0.1, "anchor": 0.05, "gloss": 0.05, "main_page": 0.05}


class Judge:
    def __init__(
        self, topic: str | None, references: References | None, classifier: Classifier | None
    ) -> None:
        self._references = references
        self._classifier = classifier
        self.typed = topic is not None
        self.has_examples = references is not None or classifier is not None
        examples = classifier or references
        words = dict.fromkeys(topic_words(topic), 1.0) if topic is not None else {}
        self.topic = Topic(words or (examples.keywords if examples else {}), load_wordnet())
        self.profile = Profile()
        self._examples = examples.vector if examples else None
        self._languages_met = np.zeros(len(_LANGUAGES), np.bool_)
        self.profile.refresh(self.topic.vector, self._examples)

    def judge(self, page: Page) -> Judgement:
        reading = self.read(page)
        signs = self.signs(reading, page)
        names = self._references.best_matches(reading) if self._references else []
        match = sum(weight * signs[name] for name, weight in MATCH_WEIGHTS.items())
        match /= sum(MATCH_WEIGHTS.values())
        relevance = float(sigmoid(BIAS + sum(WEIGHTS[name] * signs[name] for name in signs)))
        if self._classifier:
            probability = self._classifier.probability(reading)
            alone = not self.typed and self._references is None
            match = relevance = probability if alone else math.sqrt(probability * relevance)
        return Judgement(relevance, names, reading=reading, match=match)

    def read(self, page: Page) -> Reading:
        language = detect_language(page.text or page.title, page.language)
        self._languages_met[_LANGUAGES.index(language)] = True
        return Reading(
            self.topic.analyzer(language), page.text, page.title
        )

    def signs(self, reading: Reading, page: Page) -> dict[str, float]:
        """The evidence that a page is on the topic, each from 0 to 1."""
        signs = dict.fromkeys(WEIGHTS, 0.0)
        lead = Counter(reading.terms[:_LEAD_TERMS])
        title = Counter(reading.title)
        concepts = self._weighed(reading)
        for concept in concepts:
            count = _count(concept, reading.counts)
            dense = count / (count + _HALF_DENSITY * (len(reading.terms) + _LEAD_TERMS))
            signs["density"] += concept.weight * dense
            signs["coverage"] += concept.weight * min(count, 1)
            signs["lead"] += concept.weight * saturation(_count(concept, lead), 1, 1)
            signs["title"] += concept.weight * min(_count(concept, title), 1)
        signs["whole_title"] = signs["title"] ** 3
        signs["anchor"] = self._best_anchor(reading, page, concepts)
        url = parse_url(page.url or "")
        signs["main_page"] = signs["coverage"] * url.is_main_page
        signs["all_words"] = signs["coverage"] ** 3
        wordnet = self.topic.wordnet
        if wordnet and (noun := wordnet.phrase(reading.title_words)):
            signs["gloss"] = min(float(self.topic.vector[list(noun.gloss)].sum()), 1)
        signs["profile"] = max(self.profile.similarity(reading), 0) * math.sqrt(
            self.profile.best_match()
        )
        return signs

    def _weighed(self, reading: Reading) -> list[Concept]:
        """The topic's concepts, with less weight on those that are all over the site."""
        concepts = self.topic.concepts(reading.analyzer)
        slots = [reading.analyzer.term_slot(next(iter(each.terms))) for each in concepts]
        weights = (self.profile.idf[slots] + IDF_FLOOR) * [each.weight for each in concepts]
        shares = (weights / weights.sum()).tolist()
        return [Concept(share, each.terms) for share, each in zip(shares, concepts, strict=True)]

    def _best_anchor(self, reading: Reading, page: Page, concepts: list[Concept]) -> float:
        """Whether the page links to the topic by name, as breadcrumbs and tags do."""
        weights = {reading.analyzer.term_slot(next(iter(c.terms))): c.weight for c in concepts}
        best = 0.0
        for anchor in {link.anchor for link in page.links[:300] if len(link.anchor) < 80}:
            if shared := weights.keys() & reading.analyzer.slots(anchor):
                best = max(best, sum(weights[at] for at in sorted(shared)))
        return best**3

    def learn(self, judgement: Judgement) -> None:
        if judgement.reading is not None:
            self.profile.add(judgement.reading, judgement.match)
            if self.profile.is_stale():
                self.profile.refresh(self.topic.vector, self._examples)

    def arrays(self) -> Arrays:
        return {"languages": self._languages_met, **prefixed("profile", own_arrays(self.profile))}

    def after_restore(self) -> None:
        for index in np.flatnonzero(self._languages_met):
            self.topic.analyzer(_LANGUAGES[index])


def _count(concept: Concept, counts: Mapping[str, int]) -> float:
    return sum(strength * counts.get(term, 0) for term, strength in concept.terms.items())
