"""How relevant a page is, from the topic, the user's documents and a classifier."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from wiescrapy.records.models import Linear, sigmoid, weigh
from wiescrapy.relevance.analysis import Analyser, Analysis, Content, count_of
from wiescrapy.relevance.arrays import Arrays, Floats, Learner, prefixed
from wiescrapy.relevance.bm25 import saturation
from wiescrapy.relevance.contract import Judgement
from wiescrapy.relevance.languages import TREATED_LANGUAGES, slot
from wiescrapy.relevance.meaning import Embedding
from wiescrapy.relevance.profile import TopicProfile
from wiescrapy.relevance.rewards import MeanRewards
from wiescrapy.relevance.semantics import Semantics
from wiescrapy.relevance.terms import LEAD_TERMS, MAX_CHARACTERS, opening
from wiescrapy.relevance.titles import Titles
from wiescrapy.relevance.urls import parse_url
from wiescrapy.relevance.weights import load_weights

THRESHOLD = 0.25
WORD_FEATURES = (
    *("density", "lead", "coverage", "title", "main_page"),
    *("gloss", "lin", "named", "profile"),
)
MEANING_FEATURES = ("meaning", "meaning_profile")
# These come from what the crawl has learned, and so have no part in a page's `match`.
_LEARNED_FEATURES = ("profile", "meaning_profile")
_CLASSIFIER_THRESHOLD = 0.5
_HALF_DENSITY = 0.01
# A word that is rare on the site weighs up to twice as much as one that is all over it.
_IDF_RANGE = 2.0
# A topic may list alternatives, so its best-matched word counts for more than its share.
_BEST_WORD_SHARE = 0.2
# Pages of one template resemble each other, so resemblance counts only this far.
_MOST_RESEMBLANCE = 0.3
# A page less like the user's documents than this loses relevance, and one more like them gains.
_USUAL_LIKENESS = 0.27
# Encoding a page costs more than all else. So a page whose words give less than this relevance is
# no longer encoded, once so many pages have gone by in which meaning has saved no such page.
_UNLIKELY, PATIENCE = 0.1, 200


class PageScorer(Learner):
    stored = ("_languages_met", "_pages", "_pages_naming", "_since_saved", "profile", "_titles")

    def __init__(self, analyser: Analyser, semantics: Semantics | None, classifier_decides: bool):
        assert analyser.topic is not None
        self.topic, self.semantics = analyser.topic, semantics
        self._weights: dict[str, Linear] = load_weights()["pages"]
        self._classifier_decides = classifier_decides
        self.threshold = _CLASSIFIER_THRESHOLD if classifier_decides else THRESHOLD
        examples = analyser.classifier or analyser.references
        self.has_examples = examples is not None
        self._examples = examples.vector if examples else None
        self.profile = TopicProfile()
        self.term_rewards = MeanRewards()
        self._titles = Titles()
        self._pages = np.zeros((), np.int64)
        self._pages_naming = np.zeros((), np.float64)
        self._since_saved = np.zeros((), np.int64)
        self._languages_met = np.array([each == "en" for each in TREATED_LANGUAGES])
        self._refresh()

    def arrays(self) -> Arrays:
        own = super().arrays()
        return own | prefixed("terms", self.term_rewards) | prefixed("meaning", self.semantics)

    @property
    def is_frugal(self) -> bool:
        """Words tell little if the topic is in another language, or is given by examples."""
        by_words = bool(self.semantics and self.semantics.is_english) and not self.has_examples
        return by_words and int(self._since_saved) >= PATIENCE

    def judge(self, page: Analysis) -> Judgement:
        content = page.content
        assert content is not None
        judgement = Judgement(page, 0.0, content.references)
        judgement.title = self._titles.own_part(page.title, parse_url(page.url).host)
        features = judgement.features = self._word_features(page, content, judgement.title)
        words = self._weights["words"]
        is_unlikely = sigmoid(words["bias"] + weigh(words, features)) < _UNLIKELY
        space = self.semantics.profile_for(page.language) if self.semantics else None
        if space and not (is_unlikely and self.is_frugal):
            vector = space.page_vector(content.embedding, opening(page.title, page.text))
            features["meaning"] = max(float(space.nearness(vector)), 0)
            features["meaning_profile"] = min(float(space.likeness(vector)), _MOST_RESEMBLANCE)
            judgement.embedding = Embedding(space.name, vector)
        weights = self._weights["meaning" if "meaning" in features else "words"]
        logit = weights["bias"] + weigh(weights, features)
        given = {name: value for name, value in features.items() if name not in _LEARNED_FEATURES}
        match = weigh(weights, given) / sum(weights[name] for name in given)
        if content.likeness is not None:
            evidence = min(math.log((content.likeness + 0.02) / _USUAL_LIKENESS), 1)
            logit += 1.3 * evidence
            match *= sigmoid(2 * evidence + 1)
        relevance = sigmoid(logit)
        if content.verdicts:
            verdict = content.verdicts.get(judgement.title, next(iter(content.verdicts.values())))
            match = sigmoid(0.6 * verdict + 0.7 * logit + 0.5)
            relevance = sigmoid(verdict) if self._classifier_decides else match
        is_saved = is_unlikely and relevance >= self.threshold
        self._since_saved[...] = 0 if is_saved else self._since_saved + 1
        judgement.relevance, judgement.match = relevance, match
        return judgement

    def _word_features(self, page: Analysis, content: Content, title: str) -> dict[str, float]:
        """The evidence in a page's words that it is on the topic, each from 0 to 1."""
        tokeniser, concepts = (
            self.topic.tokeniser(page.language),
            self.topic.concepts(page.language),
        )
        title_terms = Counter(tokeniser.codes(title))
        titled = np.array([count_of(concept, title_terms) for concept in concepts])
        whole, lead = content.counts + titled
        by_concept = {
            "density": whole / (whole + _HALF_DENSITY * (content.length + LEAD_TERMS)),
            "coverage": np.minimum(whole, 1),
            "lead": saturation(lead, 1, 1),
            "title": np.minimum(titled, 1),
        }
        shares = self._shares(page.language)
        table = np.array(list(by_concept.values()))
        means = (1 - _BEST_WORD_SHARE) * table @ shares + _BEST_WORD_SHARE * table.max(axis=1)
        features = dict(zip(by_concept, means.tolist(), strict=True))
        features["main_page"] = features["coverage"] * parse_url(page.url).is_main_page
        features["gloss"], features["lin"] = self._in_wordnet(tokeniser.words(title), page.language)
        features["named"] = self._names_topic(content, shares.tolist())
        resemblance = self.profile.similarity(content.slots, content.frequencies)
        features["profile"] = min(resemblance * self.profile.best_match() ** 0.5, _MOST_RESEMBLANCE)
        return features

    def _in_wordnet(self, title: list[str], language: str) -> tuple[float, float]:
        """The topic's share of the title's gloss, and their Lin similarity, squared."""
        wordnet = self.topic.wordnet
        if wordnet is None or language != "en" or (noun := wordnet.phrase(title)) is None:
            return 0.0, 0.0
        sureness = 1.0 if wordnet.noun(" ".join(title)) else 0.6
        gloss = min(float(self.topic.vector("en")[list(noun.gloss)].sum()), 1)
        return sureness * gloss, sureness * self.topic.lin(tuple(title)) ** 2

    def _shares(self, language: str) -> Floats:
        """The weights of the topic's concepts, with less on those that are all over the site."""
        concepts = self.topic.concepts(language)
        slots = [slot(next(iter(each.terms))) for each in concepts]
        weights = 1 + np.minimum(self.profile.idf[slots] / _IDF_RANGE, 1)
        weights *= [each.weight for each in concepts]
        shares: Floats = weights / weights.sum()
        return shares

    def _names_topic(self, content: Content, shares: list[float]) -> float:
        """Whether the page links to the topic by name, as breadcrumbs and tags do."""
        best = max((sum(shares[at] for at in named) for named in content.named), default=0.0) ** 3
        # A menu is on every page, so this counts once pages without it have been seen.
        self._pages += 1
        self._pages_naming += best
        return min(best, 3 * max(best - float(self._pages_naming / self._pages), 0))

    def learn(self, page: Analysis, judgement: Judgement) -> None:
        content = page.content
        assert content is not None
        if page.language in TREATED_LANGUAGES:
            self._languages_met[TREATED_LANGUAGES.index(page.language)] = True
        tokeniser, text = self.topic.tokeniser(page.language), page.text[:MAX_CHARACTERS]
        self.profile.add(
            content.slots,
            content.frequencies,
            judgement.match,
            lambda slots: tokeniser.spellings(f"{page.title} {text}", slots),
        )
        self.term_rewards.add(content.slots, judgement.relevance)
        space = self.semantics.profile if self.semantics else None
        if space and judgement.embedding and judgement.embedding.encoder == space.name:
            space.add_page(judgement.embedding.vector, judgement.relevance)
        if self.profile.is_stale():
            self._refresh()

    def _refresh(self) -> None:
        met = (TREATED_LANGUAGES[index] for index in np.flatnonzero(self._languages_met))
        self.profile.refresh(np.max(list(map(self.topic.vector, met)), axis=0), self._examples)
