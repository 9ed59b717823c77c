"""Exact-span precision, recall and F1, by label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.tagger.corpus import read_sentences
from wiescrapy.tagger.spans import Mark, Sentence
from wiescrapy.tagger.tagger import Tagger


class Score(NamedTuple):
    right: int
    found: int
    true: int

    @property
    def precision(self) -> float:
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.found + self.true, 1)


def score_tagger(tagger: Tagger, sentences: Sequence[Sentence]) -> dict[str, Score]:
    """Score each label. A span is right only if its start, end and label all are."""
    true = {(row, mark) for row, sentence in enumerate(sentences) for mark in sentence.marks}
    found = {
        (row, Mark(span.start, span.end, span.label))
        for row, spans in enumerate(tagger.tag(sentence.text for sentence in sentences))
        for span in spans
    }
    groups = (true & found, found, true)
    return {
        label: Score(*(sum(mark.label == label for _, mark in group) for group in groups))
        for label in sorted({mark.label for _, mark in true | found})
    }


def overall(scores: dict[str, Score]) -> Score:
    """The micro average."""
    return Score(*(sum(score[part] for score in scores.values()) for part in range(3)))


def table(scores: dict[str, Score]) -> str:
    width = max(map(len, ["label", *scores]))
    rows = [
        f"{label:<{width}}  {s.precision:9.2%}  {s.recall:7.2%}  {s.f1:7.2%}{s.true:8}{s.found:8}"
        for label, s in [*scores.items(), ("all", overall(scores))]
    ]
    return "\n".join([f"{'label':<{width}}  precision   recall       F1    true   found", *rows])


def evaluate_tagger(tagger: str, data: str) -> str:
    """Return the table of a tagger's scores on a CoNLL or JSON Lines file."""
    sentences = read_sentences(data)
    loaded = Tagger.load(tagger)
    labels = {mark.label for sentence in sentences for mark in sentence.marks}
    if labels and labels.isdisjoint(loaded.labels):
        raise InputError(
            f"{data} has the labels {', '.join(sorted(labels))}, but {tagger} gives "
            f"{', '.join(loaded.labels)}. Rename the labels in the data, or choose another tagger."
        )
    return table(score_tagger(loaded, sentences))
