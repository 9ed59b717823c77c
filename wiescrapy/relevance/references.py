"""The user's own documents: the topic that they share, and which of them a page matches."""

from __future__ import annotations

import math
import os
from collections import Counter, defaultdict

import numpy as np
from rank_bm25 import BM25Plus

from wiescrapy.errors import InputError
from wiescrapy.relevance.bm25 import K1, B
from wiescrapy.relevance.documents import read_documents
from wiescrapy.relevance.languages import SLOTS, is_vague
from wiescrapy.relevance.terms import Terms, opening

KEYWORDS = 6
_NAMED = 3
# A page asks for its documents with its most telling terms, as in a "more like this" search.
_QUERY_TERMS = 32
_MAX_CHARACTERS = 300_000


class References:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        documents = read_documents(path, "references")
        read = {each.name: each.terms(_MAX_CHARACTERS) for each in documents}
        read = {name: terms for name, terms in read.items() if terms.all}
        if not read:
            raise InputError(f"the references {path} have only stop words and numbers. Add text.")
        self.names = list(read)
        self.openings = [opening(each.title, each.text) for each in documents if each.name in read]
        texts = list(read.values())
        self.keywords = _keywords(texts)
        self.vector = np.zeros(SLOTS, np.float32)
        for terms in texts:
            slots, frequencies = terms.vector
            self.vector[slots] += frequencies / np.linalg.norm(frequencies)
        self._direction = self.vector**2 / np.linalg.norm(self.vector**2)
        # With delta 0 this is BM25 with an IDF that stays positive for one or two documents.
        self._index = BM25Plus([terms.all for terms in texts], k1=K1, b=B, delta=0)

    def likeness(self, terms: Terms) -> float:
        """The cosine of a page to the documents. The site's IDF would cancel the topic's words."""
        slots, frequencies = terms.vector
        weights = frequencies**2
        return float(weights @ self._direction[slots] / (np.linalg.norm(weights) + 1e-9))

    def scores(self, terms: Terms) -> list[float]:
        """Each document's BM25 score, with the page as the query."""
        idf, counts = self._index.idf, terms.counts
        shared = [term for term in counts if term in idf]
        query = sorted(shared, key=lambda term: -counts[term] * idf[term])[:_QUERY_TERMS]
        scores = np.zeros(len(self.names))
        for term in query:
            scores += counts[term] * self._index.get_scores([term])
        return list(scores.tolist())

    def best_matches(self, terms: Terms) -> list[str]:
        """Up to three names, best first, leaving out those far behind the best."""
        ranked = sorted(zip(self.scores(terms), self.names, strict=True), key=lambda x: -x[0])
        return [name for score, name in ranked[:_NAMED] if score > ranked[0][0] / 2]


def _keywords(texts: list[Terms]) -> dict[str, float]:
    """The words that the documents use most, favouring those that many of them use."""
    weights: defaultdict[str, float] = defaultdict(float)
    documents_with = Counter(term for terms in texts for term in terms.counts)
    source: dict[str, Terms] = {}
    for terms in texts:
        counts = terms.counts + Counter(terms.title) + Counter(terms.lead)
        for term, count in counts.items():
            weights[term] += math.sqrt(documents_with[term] * count / len(terms.all))
            source.setdefault(term, terms)
    common = sorted(weights, key=lambda term: -weights[term])[: 4 * KEYWORDS]
    words = {source[term].spellings([term])[0]: weights[term] for term in common}
    words = {word: weight / 2 if is_vague(word) else weight for word, weight in words.items()}
    return dict(sorted(words.items(), key=lambda item: -item[1])[:KEYWORDS])
