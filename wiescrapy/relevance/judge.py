"""How relevant a page is, from the topic, the user's documents and a classifier."""

from __future__ import annotations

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
from wiescrapy.relevance.topic import Concept, Topic, topic_words
from wiescrapy.relevance.urls import parse_url
from wiescrapy.relevance.wordnet import load_wordnet
from wiescrapy.relevance.yields import Yields

THRESHOLD = 0.35
_CLASSIFIER_THRESHOLD = 0.5
_HALF_DENSITY = 0.01
_IDF_FLOOR = 2.0
# Pages of one template resemble each other, so resemblance alone never reaches the threshold.
_MOST_RESEMBLANCE = 0.3
_LANGUAGES = (*STEMMED_LANGUAGES, "zh")

_BIAS = -3.0
# Each sign's part in the log-odds of relevance, and in the match with what the user gave.
_WEIGHTS = {
    "density": (2.0, 0.38),
    "lead": (1.2, 0.38),
    "coverage": (0.6, 0.09),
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
        self.titles = classifier.title_vector if classifier else None
        self._examples = examples.vector if examples else None
        self._languages_met = np.zeros(len(_LANGUAGES), np.bool_)
        self.profile.refresh(self.topic.vector, self._examples)

    def judge(self, page: Page) -> Judgement:
        reading = self.read(page)
        signs = self.signs(reading, page)
        names = self._references.best_matches(reading) if self._references else []
        logit = _BIAS + sum(_WEIGHTS[name][0] * sign for name, sign in signs.items())
        match = sum(_WEIGHTS[name][1] * sign for name, sign in signs.items())
        relevance = float(sigmoid(logit))
        if self._classifier:
            verdict = self._classifier.log_odds(reading)
            match = float(sigmoid(0.6 * verdict + 0.7 * logit + 0.5))
            relevance = float(sigmoid(verdict)) if self._classifier_decides else match
        return Judgement(relevance, names, reading=reading, match=match)

    def read(self, page: Page) -> Reading:
        language = detect_language(page.text or page.title, page.language)
        self._languages_met[_LANGUAGES.index(language)] = True
        return Reading(self.topic.analyzer(language), page.text, page.title)

    def signs(self, reading: Reading, page: Page) -> dict[str, float]:
        """The evidence that a page is on the topic, each from 0 to 1."""
        signs = dict.fromkeys(_WEIGHTS, 0.0)
        lead, title = Counter(reading.lead), Counter(reading.title)
        concepts = self._weighed(reading)
        for concept in concepts:
            count = _count(concept, reading.counts)
            dense = count / (count + _HALF_DENSITY * (len(reading.terms) + LEAD_TERMS))
            signs["density"] += concept.weight * dense
            signs["lead"] += concept.weight * saturation(_count(concept, lead), 1, 1)
            signs["coverage"] += concept.weight * min(count, 1)
            signs["title"] += concept.weight * min(_count(concept, title), 1)
        signs["main_page"] = signs["coverage"] * parse_url(page.url or "").is_main_page
        wordnet = self.topic.wordnet
        if wordnet and reading.analyzer.language == "en":
            if noun := wordnet.phrase(reading.title_words):
                signs["gloss"] = min(float(self.topic.vector[list(noun.gloss)].sum()), 1)
            signs["lin"] = self.topic.lin(tuple(reading.title_words)) ** 2
        signs["named"] = self._names_topic(reading, page, concepts)
        resemblance = max(self.profile.similarity(reading), 0) * self.profile.best_match() ** 0.5
        signs["profile"] = min(resemblance, _MOST_RESEMBLANCE)
        return signs

    def _weighed(self, reading: Reading) -> list[Concept]:
        """The topic's concepts, with less weight on those that are all over the site."""
        concepts = self.topic.concepts(reading.analyzer)
        slots = [reading.analyzer.term_slot(next(iter(each.terms))) for each in concepts]
        weights = (self.profile.idf[slots] + _IDF_FLOOR) * [each.weight for each in concepts]
        shares = (weights / weights.sum()).tolist()
        return [Concept(share, each.terms) for share, each in zip(shares, concepts, strict=True)]

    def _names_topic(self, reading: Reading, page: Page, concepts: list[Concept]) -> float:
        """Whether the page links to the topic by name, as breadcrumbs and tags do, but not menus."""
        weights = {reading.analyzer.term_slot(next(iter(c.terms))): c.weight for c in concepts}
        best = 0.0
        for anchor in {link.anchor for link in page.links[:300] if len(link.anchor) < 80}:
            if shared := weights.keys() & reading.analyzer.slots(anchor):
                best = max(best, sum(weights[at] for at in sorted(shared)))
        # A menu is on every page, so the sign counts once pages without it have been seen.
        self._pages += 1
        self._pages_naming += best**3
        return best**3 * min(3 * (1 - float(self._pages_naming / self._pages)), 1)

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
            | prefixed("terms", own_arrays(self.term_yields))
        )

    def after_restore(self) -> None:
        for index in np.flatnonzero(self._languages_met):
            self.topic.analyzer(_LANGUAGES[index])


def _count(concept: Concept, counts: Mapping[str, int]) -> float:
    return sum(strength * counts.get(term, 0) for term, strength in concept.terms.items())
