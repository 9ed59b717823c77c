"""The crawlers of the paper: its page score, and that score sharpened by SGD, an SVM, or both."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wiescrapy.records.models import sigmoid
from wiescrapy.records.networks import squared_distances
from wiescrapy.relevance.analysis import Analyser, Analysis
from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.bm25 import saturation
from wiescrapy.relevance.contract import Judgement
from wiescrapy.relevance.languages import slot
from wiescrapy.relevance.outlinks import Outlinks
from wiescrapy.relevance.page_scorer import PageScorer
from wiescrapy.relevance.sgd import MEMORY, OnlineModel
from wiescrapy.relevance.strategies.base import JudgedPage, Strategy
from wiescrapy.relevance.strategies.simple import FixedScore
from wiescrapy.relevance.terms import MAX_CHARACTERS
from wiescrapy.relevance.urls import parse_url

THRESHOLD = 0.5
_LIN_WORDS = 20
_TERMS = 16
_RECORD = np.dtype([("dense", "<f4", 4), ("terms", "<u2", _TERMS)])
_REFIT_EVERY = 20
_GAMMA = 2.0


class _PaperScored(Strategy):
    """Judges a page by the mean, over body, title, bold text and headings, of max(Lin, BM25)."""

    reads_emphasis = True
    stored: ClassVar[tuple[str, ...]] = ("_field_lengths", "_pages")

    def __init__(self, analyser: Analyser, scorer: PageScorer | None, wants_records: bool) -> None:
        super().__init__(analyser, scorer, wants_records)
        assert scorer is not None
        self._scorer = scorer
        self._field_lengths = np.zeros(4)
        self._pages = np.zeros((), np.int64)
        if not scorer.has_examples:
            self.threshold = THRESHOLD

    def judge(self, page: Analysis) -> Judgement:
        judgement = super().judge(page)
        if self._scorer.has_examples:
            return judgement
        fields = self._fields(page)
        averages = (self._field_lengths + [len(words) for words in fields]) / (self._pages + 1)
        scores = map(self._field_score, [page.language] * 4, fields, averages.tolist())
        judgement.relevance = sum(scores) / 4
        return judgement

    def learn(self, notes: bytes | None, page: JudgedPage | None) -> None:
        if page is not None:
            self._field_lengths += [len(each) for each in self._fields(page.analysis)]
            self._pages += 1

    def _fields(self, page: Analysis) -> list[list[str]]:
        tokeniser = self._scorer.topic.tokeniser(page.language)
        fields = map(tokeniser.words, (page.text[:MAX_CHARACTERS], page.title, *page.emphasis))
        return [list(filter(tokeniser.term, words)) for words in fields]

    def _field_score(self, language: str, words: list[str], average_length: float) -> float:
        if not words:
            return 0.0
        topic, tokeniser = self._scorer.topic, self._scorer.topic.tokeniser(language)
        counts = Counter(map(tokeniser.term, words))
        bm25 = total = 0.0
        for concept in topic.concepts(language):
            idf = float(self._scorer.profile.idf[slot(next(iter(concept.terms)))])
            count = sum(counts[term] for term in concept.terms)
            bm25 += idf * saturation(count, len(words), average_length)
            total += idf
        frequent = Counter(words).most_common(_LIN_WORDS)
        lin = sum(n * topic.lin((word,)) for word, n in frequent) / sum(n for _, n in frequent)
        return max(lin, bm25 / total)


class Paper(_PaperScored, FixedScore):
    """Links inherit the score of the page that they are on."""

    name = "Paper"

    def describe(
        self, page: JudgedPage | None, links: Outlinks, old: Sequence[bytes | None]
    ) -> bytes:
        inherited = page.judgement.relevance if page else 0.0
        return self.keep_best(old, [inherited] * len(old))

    def explain(self, notes: bytes) -> str:
        return f"on a page that scored {np.frombuffer(notes, '<f4')[0]:.2f}"


class _LinkModel(_PaperScored):
    """Notes a link's inherited score, its text's Lin, topic share and TF-IDF cosine, and terms."""

    notes_size = _RECORD.itemsize
    learns = True

    def describe(
        self, page: JudgedPage | None, links: Outlinks, old: Sequence[bytes | None]
    ) -> bytes:
        topic, language = self._scorer.topic, page.analysis.language if page else "en"
        tokeniser, records = topic.tokeniser(language), np.zeros(len(old), _RECORD)
        dense, terms = records["dense"], records["terms"]
        for row, (url, anchor) in enumerate(zip(links.urls, links.anchors, strict=True)):
            slots = tokeniser.slots(f"{anchor} {parse_url(url).name}")
            bigrams = [slot(f"{first} {second}") for first, second in pairwise(slots[:8])]
            kept = list(dict.fromkeys(slots[:8] + bigrams))
            terms[row, : len(kept)] = kept
            dense[row, 1] = topic.lin(tuple(tokeniser.words(anchor)))
        dense[:, 0] = page.judgement.relevance if page else 0.0
        dense[:, 2] = np.minimum(topic.vector(language)[terms].sum(axis=1), 1)
        dense[:, 3] = np.sqrt(self._scorer.profile.cosines(terms))
        for row, notes in enumerate(old):
            if notes:
                dense[row] = np.maximum(dense[row], np.frombuffer(notes, _RECORD)["dense"][0])
        return records.tobytes()

    def explain(self, notes: bytes) -> str:
        inherited, lin, _, cosine = np.frombuffer(notes, _RECORD)["dense"][0]
        return f"page score {inherited:.2f}, Lin {lin:.2f}, TF-IDF cosine {cosine**2:.2f}"


class Sgd(_LinkModel):
    """A linear model, learned by minibatch SGD, over those scores, unigrams and bigrams."""

    name = "Sgd"
    stored = (*_LinkModel.stored, "_model")

    def __init__(self, analyser: Analyser, scorer: PageScorer | None, wants_records: bool) -> None:
        super().__init__(analyser, scorer, wants_records)
        self._model = OnlineModel(np.ones(4), np.full(_TERMS, 1 / math.sqrt(2)))

    def learn(self, notes: bytes | None, page: JudgedPage | None) -> None:
        super().learn(notes, page)
        if notes is not None:
            record = np.frombuffer(notes, _RECORD)[0]
            self._model.add(record["dense"], record["terms"], page.judgement.value if page else 0)
            self._model.step()

    def score(self, notes: bytes, depths: Floats) -> Floats:
        records = np.frombuffer(notes, _RECORD)
        scores: Floats = sigmoid(self._model.scores(records["dense"], records["terms"]))
        return scores


class Svm(_LinkModel):
    """An RBF-SVM over those scores, which tells links to the better of the fetched pages."""

    name = "Svm"
    stored = (*_LinkModel.stored, "_examples", "_values", "_seen", "_supports", "_dual", "_bias")

    def __init__(self, analyser: Analyser, scorer: PageScorer | None, wants_records: bool) -> None:
        super().__init__(analyser, scorer, wants_records)
        self._examples = np.zeros((MEMORY, 4), np.float32)
        self._values = np.zeros(MEMORY, np.float32)
        self._seen = np.zeros((), np.int64)
        self._supports: NDArray[Any] = np.zeros((MEMORY, 4), np.float32)
        self._dual = np.zeros(MEMORY, np.float32)
        self._bias = np.zeros((), np.float32)

    def learn(self, notes: bytes | None, page: JudgedPage | None) -> None:
        super().learn(notes, page)
        if notes is not None:
            row = int(self._seen) % MEMORY
            self._examples[row] = np.frombuffer(notes, _RECORD)["dense"][0]
            self._values[row] = page.judgement.value if page else 0
            self._seen += 1
            if self._seen % _REFIT_EVERY == 0:
                self._refit(min(int(self._seen), MEMORY))

    def _refit(self, held: int) -> None:
        from sklearn.svm import SVC

        better = self._values[:held] > self._values[:held].mean()
        if 0 < better.sum() < held:
            fitted = SVC(gamma=_GAMMA, class_weight="balanced").fit(self._examples[:held], better)
            self._supports[:] = self._examples
            self._dual[:] = 0
            self._dual[fitted.support_] = fitted.dual_coef_[0]
            self._bias[...] = fitted.intercept_[0]

    def score(self, notes: bytes, depths: Floats) -> Floats:
        dense = np.frombuffer(notes, _RECORD)["dense"]
        used = np.flatnonzero(self._dual)
        distances = squared_distances(dense, self._supports[used])
        margins = np.exp(-_GAMMA * distances) @ self._dual[used] + self._bias
        scores: Floats = sigmoid(margins + dense.sum(axis=1))
        return scores


class Hybrid(Sgd, Svm):
    """The mean of both."""

    name = "Hybrid"
    stored = Sgd.stored + Svm.stored

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return (Sgd.score(self, notes, depths) + Svm.score(self, notes, depths)) / 2
