"""The crawlers of the paper: its page score, and that score sharpened by SGD, an SVM, or both."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wiescrapy.page import Page
from wiescrapy.relevance.arrays import Arrays, Floats, own_arrays, prefixed, sigmoid
from wiescrapy.relevance.bm25 import saturation
from wiescrapy.relevance.contract import Judgement
from wiescrapy.relevance.judge import Judge
from wiescrapy.relevance.languages import slot
from wiescrapy.relevance.sgd import MEMORY, OnlineModel
from wiescrapy.relevance.strategies.base import Candidate, Strategy, Visit
from wiescrapy.relevance.strategies.simple import FixedScore
from wiescrapy.relevance.urls import parse_url

THRESHOLD = 0.5
_LIN_WORDS = 20
_TERMS = 16
_RECORD = np.dtype([("dense", "<f4", 4), ("terms", "<u2", _TERMS)])
_REFIT_EVERY = 20
_GAMMA = 2.0


class _PaperScored(Strategy):
    """Judges a page by the mean, over body, title, bold text and headings, of max(Lin, BM25)."""

    def __init__(self, judge: Judge | None, wants_records: bool) -> None:
        super().__init__(judge, wants_records)
        self._field_lengths = np.zeros(4)
        self._pages = np.zeros((), np.int64)
        if judge is not None and not judge.has_examples:
            self.threshold = THRESHOLD

    def assess(self, page: Page) -> Judgement:
        judgement = super().assess(page)
        if self.judge is None or self.judge.has_examples:
            return judgement
        fields = self._fields(page, judgement)
        averages = (self._field_lengths + [len(words) for words in fields]) / (self._pages + 1)
        scores = map(self._field_score, [judgement] * 4, fields, averages.tolist())
        judgement.relevance = sum(scores) / 4
        return judgement

    def learn(self, notes: bytes | None, visit: Visit | None) -> None:
        if visit is not None:
            self._field_lengths += [len(each) for each in self._fields(visit.page, visit.judgement)]
            self._pages += 1

    def arrays(self) -> Arrays:
        return own_arrays(self)

    @staticmethod
    def _fields(page: Page, judgement: Judgement) -> list[list[str]]:
        reading = judgement.reading
        assert reading is not None
        marked = (" ".join(texts)[:3000] for texts in (page.bold, page.headings))
        fields = map(reading.analyzer.words, (reading.text, page.title[:300], *marked))
        return [list(filter(reading.analyzer.term, words)) for words in fields]

    def _field_score(self, judgement: Judgement, words: list[str], average_length: float) -> float:
        assert self.judge is not None and judgement.reading is not None
        if not words:
            return 0.0
        topic, analyzer = self.judge.topic, judgement.reading.analyzer
        counts = Counter(map(analyzer.term, words))
        bm25 = total = 0.0
        for concept in topic.concepts(analyzer):
            idf = float(self.judge.profile.idf[slot(next(iter(concept.terms)))])
            count = sum(counts[term] for term in concept.terms)
            bm25 += idf * saturation(count, len(words), average_length)
            total += idf
        frequent = Counter(words).most_common(_LIN_WORDS)
        lin = sum(n * topic.lin((word,)) for word, n in frequent) / sum(n for _, n in frequent)
        return max(lin, bm25 / total)


class Paper(_PaperScored, FixedScore):
    """Links inherit the score of the page that they are on."""

    def describe(self, visit: Visit | None, candidates: Sequence[Candidate]) -> list[bytes]:
        inherited = visit.judgement.relevance if visit else 0.0
        return self.keep_best(candidates, [inherited] * len(candidates))

    def explain(self, notes: bytes) -> str:
        return f"on a page that scored {np.frombuffer(notes, '<f4')[0]:.2f}"


class _Learner(_PaperScored):
    """Notes a link's inherited score, its text's Lin, topic share and TF-IDF cosine, and terms."""

    notes_size = _RECORD.itemsize
    learns = True

    def describe(self, visit: Visit | None, candidates: Sequence[Candidate]) -> list[bytes]:
        assert self.judge is not None
        topic, profile = self.judge.topic, self.judge.profile
        reading = visit.judgement.reading if visit else None
        analyzer = reading.analyzer if reading else topic.analyzer("en")
        records = np.zeros(len(candidates), _RECORD)
        dense, terms = records["dense"], records["terms"]
        for row, each in enumerate(candidates):
            slots = analyzer.slots(f"{each.link.anchor[:200]} {parse_url(each.url).name}")
            bigrams = [slot(f"{first} {second}") for first, second in pairwise(slots[:8])]
            kept = list(dict.fromkeys(slots[:8] + bigrams))
            terms[row, : len(kept)] = kept
            dense[row, 1] = topic.lin(tuple(analyzer.words(each.link.anchor[:200])))
        dense[:, 0] = visit.judgement.relevance if visit else 0.0
        dense[:, 2] = np.minimum(topic.vector[terms].sum(axis=1), 1)
        dense[:, 3] = np.sqrt(profile.cosines(terms, profile.vector))
        for row, each in enumerate(candidates):
            if each.notes:
                dense[row] = np.maximum(dense[row], np.frombuffer(each.notes, _RECORD)["dense"][0])
        return [record.tobytes() for record in records]

    def explain(self, notes: bytes) -> str:
        inherited, lin, _, cosine = np.frombuffer(notes, _RECORD)["dense"][0]
        return f"page score {inherited:.2f}, Lin {lin:.2f}, TF-IDF cosine {cosine**2:.2f}"


class Sgd(_Learner):
    """A linear model, learned by minibatch SGD, over those scores, unigrams and bigrams."""

    def __init__(self, judge: Judge | None, wants_records: bool) -> None:
        super().__init__(judge, wants_records)
        self._model = OnlineModel(np.ones(4), np.full(_TERMS, 1 / math.sqrt(2)))

    def learn(self, notes: bytes | None, visit: Visit | None) -> None:
        super().learn(notes, visit)
        if notes is not None:
            record = np.frombuffer(notes, _RECORD)[0]
            self._model.add(record["dense"], record["terms"], visit.judgement.value if visit else 0)
            self._model.step()

    def score(self, notes: bytes, depths: Floats) -> Floats:
        records = np.frombuffer(notes, _RECORD)
        scores: Floats = sigmoid(self._model.scores(records["dense"], records["terms"]))
        return scores

    def arrays(self) -> Arrays:
        return super().arrays() | prefixed("model", own_arrays(self._model))


class Svm(_Learner):
    """An RBF-SVM over those scores, which tells links to the better of the fetched pages."""

    def __init__(self, judge: Judge | None, wants_records: bool) -> None:
        super().__init__(judge, wants_records)
        self._examples = np.zeros((MEMORY, 4), np.float32)
        self._values = np.zeros(MEMORY, np.float32)
        self._seen = np.zeros((), np.int64)
        self._supports = np.zeros((MEMORY, 4), np.float32)
        self._dual = np.zeros(MEMORY, np.float32)
        self._bias = np.zeros((), np.float32)

    def learn(self, notes: bytes | None, visit: Visit | None) -> None:
        super().learn(notes, visit)
        if notes is not None:
            row = int(self._seen) % MEMORY
            self._examples[row] = np.frombuffer(notes, _RECORD)["dense"][0]
            self._values[row] = visit.judgement.value if visit else 0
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
        supports = self._supports[used]
        distances = (dense**2).sum(axis=1)[:, None] - 2 * dense @ supports.T + (supports**2).sum(1)
        margins = np.exp(-_GAMMA * distances) @ self._dual[used] + self._bias
        scores: Floats = sigmoid(margins + dense.sum(axis=1))
        return scores


class Hybrid(Sgd, Svm):
    """The mean of both."""

    def score(self, notes: bytes, depths: Floats) -> Floats:
        return (Sgd.score(self, notes, depths) + Svm.score(self, notes, depths)) / 2
