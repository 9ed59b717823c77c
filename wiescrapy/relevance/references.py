"""The user's own documents: the topic that they share, and which of them a page matches."""

from __future__ import annotations

import math
import os
from collections import Counter, defaultdict

import numpy as np
from rank_bm25 import BM25Plus

from wiescrapy.errors import InputError
from wiescrapy.relevance.bm25 import K1, B, saturation
from wiescrapy.relevance.documents import DocumentReader, read_documents
from wiescrapy.relevance.languages import SLOTS, is_vague
from wiescrapy.relevance.postings import Postings
from wiescrapy.relevance.reading import Reading

KEYWORDS = 6
_NAMED = 3
_MAX_CHARACTERS = 300_000


class References:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        reader = DocumentReader()
        documents = read_documents(path, "references")
        read = {each.name: reader.read(each, _MAX_CHARACTERS) for each in documents}
        read = {name: reading for name, reading in read.items() if reading.terms}
        if not read:
            raise InputError(f"the references {path} have only stop words and numbers. Add text.")
        self.names = list(read)
        readings = list(read.values())
        self.keywords = _keywords(readings)
        self.vector = np.zeros(SLOTS, np.float32)
        for reading in readings:
            slots, frequencies = reading.vector
            self.vector[slots] += frequencies / np.linalg.norm(frequencies)
        self._direction = self.vector**2 / np.linalg.norm(self.vector**2)
        # With delta 0 this is BM25 with an IDF that stays positive for one or two documents.
        index = BM25Plus([reading.terms for reading in readings], k1=K1, b=B, delta=0)
        self._columns = {term: column for column, term in enumerate(index.idf)}
        self._postings = Postings.from_rows(
            [
                {
                    self._columns[term]: index.idf[term]
                    * (K1 + 1)
                    * saturation(n, size, index.avgdl)
                    for term, n in counts.items()
                }
                for counts, size in zip(index.doc_freqs, index.doc_len, strict=True)
            ],
            len(self._columns),
        )

    def likeness(self, reading: Reading) -> float:
        """The cosine of a page to the documents. The site's IDF would cancel the topic's words."""
        slots, frequencies = reading.vector
        weights = frequencies**2
        return float(weights @ self._direction[slots] / (np.linalg.norm(weights) + 1e-9))

    def scores(self, reading: Reading) -> list[float]:
        """Each document's BM25 score, with the page as the query."""
        shared = {self._columns[t]: n for t, n in reading.counts.items() if t in self._columns}
        return list(self._postings.dot(shared).tolist())

    def best_matches(self, reading: Reading) -> list[str]:
        """Up to three names, best first, leaving out those far behind the best."""
        ranked = sorted(zip(self.scores(reading), self.names, strict=True), key=lambda x: -x[0])
        return [name for score, name in ranked[:_NAMED] if score > ranked[0][0] / 2]


def _keywords(readings: list[Reading]) -> dict[str, float]:
    """The words that the documents use most, favouring those that many of them use."""
    weights: defaultdict[str, float] = defaultdict(float)
    documents_with = Counter(term for reading in readings for term in reading.counts)
    source: dict[str, Reading] = {}
    for reading in readings:
        counts = reading.counts + Counter(reading.title) + Counter(reading.lead)
        for term, count in counts.items():
            weights[term] += math.sqrt(documents_with[term] * count / len(reading.terms))
            source.setdefault(term, reading)
    common = sorted(weights, key=lambda term: -weights[term])[: 4 * KEYWORDS]
    words = {source[term].spellings([term])[0]: weights[term] for term in common}
    words = {word: weight / 2 if is_vague(word) else weight for word, weight in words.items()}
    return dict(sorted(words.items(), key=lambda item: -item[1])[:KEYWORDS])
