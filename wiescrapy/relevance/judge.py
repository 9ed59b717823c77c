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
from wiescrapy.relevance.reading import LEAD_TERMS, Reading
from wiescrapy.relevance.references import References
from wiescrapy.relevance.titles import Titles
from wiescrapy.relevance.topic import Concept, Topic, topic_words
from wiescrapy.relevance.urls import parse_url
from wiescrapy.relevance.wordnet import load_wordnet
from wiescrapy.relevance.yields import Yields

THRESHOLD = 0.25
_CLASSIFIER_THRESHOLD = 0.5
_HALF_DENSITY = 0.01
# A word that is rare on the site weighs up to twice as much as one that is all over it.
_IDF_RANGE = 2.0
# A topic may list alternatives, so its best-matched word counts for more than its share.
_BEST_WORD_SHARE = 0.2
# Pages of one template resemble each other, so resemblance alone never reaches the threshold.
_MOST_RESEMBLANCE = 0.3
# A page less like the user's documents than this loses relevance, and one more like them gains.
_USUAL_LIKENESS = 0.27
_LANGUAGES = (*STEMMED_LANGUAGES, "zh")

_BIAS = -3.2
# Each sign's part in the log-odds of relevance, and in the match with what the user gave.
_WEIGHTS = {
    "density": (2.0, 0.38),
    "lead": (1.2, 0.38),
    "coverage": (1.1, 0.09),
    "title": (0.4, 0.0),
    "main_page": (0.8, 0.05),
    "gloss": (1.6, 0.05),
    "lin": (0.7, 0.0),
    "named": (2.2, 0.05),
    "profile": (6.0, 0.0),
}


class Judge:
    def __init__(
        self, topic: str | None, references: References | None, classifier: Classifier | None
    ) -> None:
        self._references = references
        self._classifier = classifier
        self._classifier_decides = topic is None and references is None
        self.threshold = _CLASSIFIER_THRESHOLD if self._classifier_decides else THRESHOLD
        self.has_examples = references is not None or classifier is not None
        examples = classifier or references
        words = dict.fromkeys(topic_words(topic), 1.0) if topic is not None else {}
        self.topic = Topic(words or (examples.keywords if examples else {}), load_wordnet())
        self.profile = Profile()
        self._pages = np.zeros((), np.int64)
        self._pages_naming = np.zeros((), np.float64)
        self.term_yields = Yields()
        self._titles = Titles()
        self.title_terms = classifier.title_vector if classifier else None
        self._examples = examples.vector if examples else None
        self._languages_met = np.zeros(len(_LANGUAGES), np.bool_)
        self.profile.refresh(self.topic.vector, self._examples)

    def judge(self, page: Page) -> Judgement:
        reading = self.read(page)
        signs = self.signs(reading, page)
        names = self._references.best_matches(reading) if self._references else []
        logit = _BIAS + sum(_WEIGHTS[name][0] * sign for name, sign in signs.items())
        match = sum(_WEIGHTS[name][1] * sign for name, sign in signs.items())
        if self._references:
            likeness = self._references.likeness(reading)
            evidence = min(math.log((likeness + 0.02) / _USUAL_LIKENESS), 1)
            logit += 1.3 * evidence
            match *= float(sigmoid(2 * evidence + 1))
        relevance = float(sigmoid(logit))
        if self._classifier:
            verdict = self._classifier.log_odds(reading)
            match = float(sigmoid(0.6 * verdict + 0.7 * logit + 0.5))
            relevance = float(sigmoid(verdict)) if self._classifier_decides else match
        return Judgement(relevance, names, reading=reading, match=match)

    def read(self, page: Page) -> Reading:
        language = detect_language(page.text or page.title, page.language)
        self._languages_met[_LANGUAGES.index(language)] = True
        return Reading(self.topic.analyzer(language), page.text, self._titles.own_part(page.title))

    def signs(self, reading: Reading, page: Page) -> dict[str, float]:
        """The evidence that a page is on the topic, each from 0 to 1."""
        signs = dict.fromkeys(_WEIGHTS, 0.0)
        lead, title = Counter(reading.lead), Counter(reading.title)
        concepts = self._weighed(reading)
        counts = np.array([[_count(c, t) for c in concepts] for t in (reading.counts, lead, title)])
        by_word = {
            "density": counts[0] / (counts[0] + _HALF_DENSITY * (len(reading.terms) + LEAD_TERMS)),
            "coverage": np.minimum(counts[0], 1),
            "lead": saturation(counts[1], 1, 1),
            "title": np.minimum(counts[2], 1),
        }
        shares = np.array([concept.weight for concept in concepts]) * (1 - _BEST_WORD_SHARE)
        for name, each in by_word.items():
            signs[name] = float(each @ shares + _BEST_WORD_SHARE * each.max())
        signs["main_page"] = signs["coverage"] * parse_url(page.url or "").is_main_page
        if reading.analyzer.language == "en":
            signs["gloss"], signs["lin"] = self._meaning(reading.title_words)
        signs["named"] = self._names_topic(reading, page, concepts)
        resemblance = self.profile.similarity(reading) * self.profile.best_match() ** 0.5
        signs["profile"] = min(resemblance, _MOST_RESEMBLANCE)
        return signs

    def _meaning(self, title: list[str]) -> tuple[float, float]:
        """The topic's share of the title's gloss, and their Lin similarity, squared."""
        wordnet = self.topic.wordnet
        if wordnet is None or (noun := wordnet.phrase(title)) is None:
            return 0.0, 0.0
        sureness = 1.0 if wordnet.noun(" ".join(title)) else 0.6
        gloss = min(float(self.topic.vector[list(noun.gloss)].sum()), 1)
        return sureness * gloss, sureness * self.topic.lin(tuple(title)) ** 2

    def _weighed(self, reading: Reading) -> list[Concept]:
        """The topic's concepts, with less weight on those that are all over the site."""
        concepts = self.topic.concepts(reading.analyzer)
        slots = [reading.analyzer.term_slot(next(iter(each.terms))) for each in concepts]
        weights = 1 + np.minimum(self.profile.idf[slots] / _IDF_RANGE, 1)
        weights *= [each.weight for each in concepts]
        shares = (weights / weights.sum()).tolist()
        return [Concept(share, each.terms) for share, each in zip(shares, concepts, strict=True)]

    def _names_topic(self, reading: Reading, page: Page, concepts: list[Concept]) -> float:
        """Whether the page links to the topic by name, as breadcrumbs and tags do."""
        weights = {reading.analyzer.term_slot(next(iter(c.terms))): c.weight for c in concepts}
        best = 0.0
        for anchor in {link.anchor for link in page.links[:300] if len(link.anchor) < 80}:
            if shared := weights.keys() & reading.analyzer.slots(anchor):
                best = max(best, sum(weights[at] for at in sorted(shared)))
        # A menu is on every page, so the sign counts once pages without it have been seen.
        self._pages += 1
        self._pages_naming += best**3
        return min(best**3, 3 * max(best**3 - float(self._pages_naming / self._pages), 0))

    def learn(self, judgement: Judgement) -> None:
        if judgement.reading is not None:
            self.profile.add(judgement.reading, judgement.match)
            self.term_yields.add(judgement.reading.vector[0], judgement.relevance)
            if self.profile.is_stale():
                self.profile.refresh(self.topic.vector, self._examples)

    def arrays(self) -> Arrays:
        return (
            {name: own_arrays(self)[name] for name in ("_languages_met", "_pages", "_pages_naming")}
            | prefixed("profile", own_arrays(self.profile))
            | prefixed("titles", own_arrays(self._titles))
            | prefixed("terms", own_arrays(self.term_yields))
        )

    def after_restore(self) -> None:
        for index in np.flatnonzero(self._languages_met):
            self.topic.analyzer(_LANGUAGES[index])


def _count(concept: Concept, counts: Mapping[str, int]) -> float:
    return sum(strength * counts.get(term, 0) for term, strength in concept.terms.items())
