"""Trains the page classifier, and measures it on examples that it has not seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_matrix
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, OneClassSVM

from wiescrapy.errors import InputError
from wiescrapy.records.scores import f1_score
from wiescrapy.relevance.arrays import Floats
from wiescrapy.relevance.classifier import Classifier, features
from wiescrapy.relevance.documents import Document
from wiescrapy.relevance.terms import Terms

Labels = NDArray[np.bool_]

METHODS = ("hybrid", "svm", "sgd")
GAMMA = 0.5
# The SVM's cost is quadratic, so past this it learns from the examples nearest to the boundary.
_MAX_SVM_EXAMPLES = 5000
_MAX_FEATURES = 200_000
_KEYWORDS = 6
ONE_CLASS_CUT = 0.55


class HeldOut(NamedTuple):
    """Cross-validated. Precision is unknown without irrelevant examples."""

    relevant: int
    irrelevant: int
    folds: int
    recall: float
    precision: float | None

    @property
    def f1(self) -> float | None:
        return None if self.precision is None else f1_score(self.precision, self.recall)


class _Model(NamedTuple):
    linear: Floats
    supports: Any
    dual: Floats
    bias: float

    def margins(self, rows: Any) -> Floats:
        blocks = (rows[at : at + 2000] for at in range(0, rows.shape[0], 2000))
        kernel = np.concatenate([_kernel(block, self.supports) @ self.dual for block in blocks])
        margins: Floats = rows @ self.linear + kernel + self.bias
        return margins


def train(
    relevant: Sequence[Document], irrelevant: Sequence[Document] = (), method: str = METHODS[0]
) -> tuple[Classifier, HeldOut]:
    positives, negatives = _distinct(relevant, "relevant"), _distinct(irrelevant, "irrelevant")
    if not positives:
        raise InputError("there are no relevant examples. Give at least two.")
    labels = np.arange(len(positives) + len(negatives)) < len(positives)
    vocabulary, idf, rows = _vectorise(positives + negatives, weigh_rare=bool(negatives))
    folds = min(5 if len(labels) < 3000 else 3, len(positives), len(negatives) or 5)
    margins = np.zeros(len(labels))
    for seen, unseen in StratifiedKFold(folds, shuffle=True, random_state=0).split(rows, labels):
        margins[unseen] = _fit(rows[seen], labels[seen], method).margins(rows[unseen])
    slope, offset = _calibrate(margins, labels)
    model = _fit(rows, labels, method)

    salience = np.asarray(rows[labels].mean(axis=0)).ravel()
    if negatives:
        salience -= np.asarray(rows[~labels].mean(axis=0)).ravel()
    classifier = Classifier(
        vocabulary,
        idf,
        (slope * model.linear).astype(np.float32),
        csc_array(model.supports, dtype=np.float32),
        slope * model.dual,
        GAMMA,
        slope * model.bias + offset,
        salience.astype(np.float32),
        _keywords(positives, negatives),
    )
    accepted = slope * margins + offset >= 0
    hits = int(accepted[labels].sum())
    precision = hits / max(int(accepted.sum()), 1) if negatives else None
    return classifier, HeldOut(
        len(positives), len(negatives), folds, hits / len(positives), precision
    )


def _distinct(documents: Sequence[Document], kind: str) -> list[Terms]:
    """Copies would stand on both sides of a fold and flatter the scores."""
    distinct = {(each.title, each.text): each for each in documents}.values()
    texts = [terms for terms in map(Document.terms, distinct) if terms.all]
    if documents and len(texts) < 2:
        raise InputError(
            f"training needs at least two different {kind} examples with words in them, "
            f"and got {len(texts)}. Add more."
        )
    return texts


def _vectorise(texts: list[Terms], weigh_rare: bool) -> tuple[list[str], Floats, Any]:
    """Unit TF-IDF rows. Among relevant examples alone the common words are the topic: no IDF."""
    vectoriser = DictVectorizer()
    rows = csr_matrix(vectoriser.fit_transform(map(features, texts)))
    rows = csr_matrix((1 + np.log(rows.data), rows.indices.astype("i4"), rows.indptr.astype("i4")))
    pages_with = np.bincount(rows.indices)
    idf = 1 + weigh_rare * np.log((len(texts) + 1) / (pages_with + 1))
    rows.data *= idf[rows.indices]
    common = np.argsort(-pages_with, kind="stable")[:_MAX_FEATURES]
    kept = np.sort(common[pages_with[common] >= (2 if len(texts) > 200 else 1)])
    vocabulary = [vectoriser.feature_names_[column] for column in kept]
    if not vocabulary:
        raise InputError("no two examples share a word. Give longer texts.")
    return vocabulary, idf[kept].astype(np.float32), normalize(rows)[:, kept]


def _kernel(rows: Any, others: Any) -> Floats:
    kernel: Floats = (rows @ others.T).toarray()
    kernel -= 1
    kernel *= 2 * GAMMA
    return np.exp(kernel, out=kernel)


def _gram(rows: Any) -> Floats:
    """The rows are of unit length with the rare features that were dropped from them."""
    gram = _kernel(rows, rows)
    np.fill_diagonal(gram, 1)
    return gram


def _weights(labels: Labels) -> Floats:
    """Halfway to balanced: a rare class is learned without flooding the results."""
    return np.where(labels, np.sqrt((~labels).sum() / labels.sum()), 1.0)


def _fit(rows: Any, labels: Labels, method: str) -> _Model:
    if labels.all():
        return _fit_one_class(rows[:: rows.shape[0] // _MAX_SVM_EXAMPLES + 1])
    weights = _weights(labels)
    weights /= weights.mean()
    sgd = SGDClassifier(
        "modified_huber", alpha=1 / max(len(labels), 100), max_iter=30, tol=None, random_state=0
    ).fit(rows, labels, sample_weight=weights)
    linear, bias = sgd.coef_[0], float(sgd.intercept_[0])
    if method == "sgd":
        return _Model(linear, rows[:0], np.zeros(0), bias)
    margins = rows @ linear + bias
    hardness = np.argsort(np.where(labels, margins, -margins), kind="stable")
    room = _MAX_SVM_EXAMPLES - min(int(labels.sum()), _MAX_SVM_EXAMPLES // 2)
    negatives = hardness[~labels[hardness]][:room]
    positives = hardness[labels[hardness]][: _MAX_SVM_EXAMPLES - len(negatives)]
    chosen = np.concatenate([positives, negatives])
    svm = SVC(C=3, kernel="precomputed").fit(_gram(rows[chosen]), labels[chosen], weights[chosen])
    share = 1.0 if method == "svm" else 0.5
    return _Model(
        (1 - share) * linear,
        rows[chosen[svm.support_]],
        share * svm.dual_coef_[0],
        (1 - share) * bias + share * float(svm.intercept_[0]),
    )


def _fit_one_class(rows: Any) -> _Model:
    """Its margin is 0 for a page that shares no word with the examples."""
    svm = OneClassSVM(kernel="precomputed", nu=0.9).fit(_gram(rows))
    dual = svm.dual_coef_[0] / svm.dual_coef_[0].sum()
    return _Model(np.zeros(rows.shape[1]), rows[svm.support_], dual, -float(np.exp(-2 * GAMMA)))


def _calibrate(margins: Floats, labels: Labels) -> tuple[float, float]:
    """The slope and offset that turn a margin into log-odds."""
    if labels.all():
        typical = max(float(np.median(margins)), 1e-3)
        return 8 / typical, -8 * ONE_CLASS_CUT
    if min(labels.sum(), (~labels).sum()) < 10:
        return 6.0, 0.0
    platt = LogisticRegression(C=10).fit(margins[:, None], labels, _weights(labels))
    return max(float(platt.coef_[0, 0]), 1.0), float(platt.intercept_[0])


def _keywords(relevant: list[Terms], irrelevant: list[Terms]) -> dict[str, float]:
    """The words that best mark the relevant examples, to score links by."""
    wanted, others = _prominence(relevant), _prominence(irrelevant)
    gains = {term: share - others.get(term, 0) for term, share in wanted.items()}
    best = sorted(gains, key=lambda term: -gains[term])[:_KEYWORDS]
    keywords = {
        next(each for each in relevant if term in each.counts).spellings([term])[0]: gains[term]
        for term in best
        if gains[term] > 0
    }
    if not keywords:
        raise InputError("no word marks the relevant examples. Are both sets the same texts?")
    return keywords


def _prominence(texts: list[Terms]) -> dict[str, float]:
    """For each term, the shares of the texts, of their openings and of their titles that use it."""
    counts: Counter[str] = Counter()
    for terms in texts:
        for part in (terms.all, terms.lead, terms.title):
            counts.update(dict.fromkeys(part, 1))
    return {term: count / len(texts) for term, count in counts.items()}
