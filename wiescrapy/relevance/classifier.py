"""A trained page classifier: an RBF-SVM and a linear model over TF-IDF."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited, write_atomically
from wiescrapy.relevance.arrays import Floats, pack, unpack
from wiescrapy.relevance.languages import SLOTS, slot
from wiescrapy.relevance.terms import Terms

_KIND = b"wiescrapy topic classifier "
_HEADER = _KIND + b"1\n"
_NUMBER = re.compile(r"\d+")


def features(reading: Terms) -> Counter[str]:
    """Terms; and, as they tell a page's type, its title, opening bigrams and numbers' lengths."""
    counts = reading.counts.copy()
    counts.update(map(" ".join, pairwise(reading.lead)))
    counts.update(f"#{len(number)}" for number in _NUMBER.findall(reading.text[:600]))
    for word in reading.title_words:
        if term := f"#{len(word)}" if word.isdigit() else reading.tokeniser.term(word):
            counts[f"^{term}"] += 3
    return counts


@dataclass
class Classifier:
    """Its log-odds for a unit vector x are linear·x + Σ dual·exp(-gamma‖x - support‖²) + bias."""

    vocabulary: Sequence[str]
    idf: Floats
    linear: Floats
    supports: csc_array
    dual: Floats
    gamma: float
    bias: float
    salience: Floats
    """How much more the relevant examples use each feature than the others do."""
    keywords: dict[str, float]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {feature: column for column, feature in enumerate(self.vocabulary)}

    @property
    def vector(self) -> Floats:
        """The salience of plain terms, by slot."""
        vector = np.zeros(SLOTS, np.float32)
        for column in np.argsort(-self.salience, kind="stable")[:1000]:
            if self.salience[column] > 0 and self.vocabulary[column].isalpha():
                vector[slot(self.vocabulary[column])] = self.salience[column]
        return vector

    @property
    def title_vector(self) -> Floats:
        """The salience of terms in titles, by slot; the strongest is 1. Anchors echo titles."""
        vector = np.zeros(SLOTS, np.float32)
        for feature, salience in zip(self.vocabulary, self.salience.tolist(), strict=True):
            if feature.startswith("^"):
                vector[slot(feature[1:])] = salience
        vector /= np.abs(vector).max() + 1e-9
        return vector

    def log_odds(self, reading: Terms) -> float:
        counts = features(reading)
        columns = np.fromiter((self._columns.get(name, -1) for name in counts), int, len(counts))
        known = columns >= 0
        # Unknown features count towards the length, or one known word would decide a whole page.
        weights = 1 + np.log(np.fromiter(counts.values(), np.float32, len(counts)))
        weights *= np.where(known, self.idf[columns], self.idf.max())
        weights = weights[known] / (np.linalg.norm(weights) + 1e-9)
        columns = columns[known]
        cosines = self.supports[:, columns] @ weights
        kernel = np.exp(2 * self.gamma * (cosines - 1))
        return float(self.linear[columns] @ weights + self.dual @ kernel + self.bias)

    def save(self, path: str | os.PathLike[str]) -> None:
        arrays = {
            "vocabulary": np.frombuffer("\n".join(self.vocabulary).encode(), np.uint8),
            "keywords": np.array(list(self.keywords)),
            "keyword_weights": np.array(list(self.keywords.values())),
            "gamma": np.array(self.gamma),
            "bias": np.array(self.bias),
            **{name: getattr(self, name) for name in ("idf", "linear", "dual", "salience")},
            "starts": self.supports.indptr,
            "rows": self.supports.indices,
            "values": self.supports.data,
        }
        write_atomically(path, pack(_HEADER, arrays))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Classifier:
        data = read_limited(path, "classifier")
        advice = "Make one with `wiescrapy train-topic`."
        if not data.startswith(_KIND):
            raise InputError(f"{path} is not a topic classifier. {advice}")
        if not data.startswith(_HEADER):
            raise InputError(f"the classifier {path} is of another version. {advice}")
        try:
            stored = unpack(_HEADER, data)
            words, weights = stored["keywords"].tolist(), stored["keyword_weights"].tolist()
            classifier = cls(
                stored["vocabulary"].tobytes().decode().split("\n"),
                stored["idf"],
                stored["linear"],
                csc_array(
                    (stored["values"], stored["rows"], stored["starts"]),
                    shape=(len(stored["dual"]), len(stored["idf"])),
                ),
                stored["dual"],
                float(stored["gamma"]),
                float(stored["bias"]),
                stored["salience"],
                dict(zip(words, weights, strict=True)),
            )
            classifier._check()
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"the classifier {path} is damaged. {advice}") from error
        return classifier

    def _check(self) -> None:
        self.supports.check_format()
        size, values = len(self.vocabulary), self.supports.data
        numbers = (self.idf, self.linear, self.salience, self.dual, values, self.gamma, self.bias)
        if not (
            self.idf.shape == self.linear.shape == self.salience.shape == (size,)
            and all(np.isfinite(each).all() for each in numbers)
            and self.keywords
            and all(isinstance(word, str) and weight > 0 for word, weight in self.keywords.items())
        ):
            raise ValueError("its parts do not fit together")
