"""Exact-span precision, recall and F1, by label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from wiescrapy.errors import InputError
from wiescrapy.records.scores import Tally
from wiescrapy.tagger.corpus import read_sentences
from wiescrapy.tagger.spans import Mark, Sentence
from wiescrapy.tagger.tagger import Tagger


def score_tagger(tagger: Tagger, sentences: Sequence[Sentence]) -> dict[str, Tally]:
    """Score each label. A span is right only if its start, end and label all are."""
    scores: dict[str, Tally] = defaultdict(Tally)
    tagged = tagger.tag(sentence.text for sentence in sentences)
    for sentence, spans in zip(sentences, tagged, strict=True):
        found = [Mark(span.start, span.end, span.label) for span in spans]
        for label in {mark.label for mark in (*sentence.marks, *found)}:
            scores[label].add(
                [mark for mark in sentence.marks if mark.label == label],
                [mark for mark in found if mark.label == label],
            )
    return dict(sorted(scores.items()))


def overall(scores: dict[str, Tally]) -> Tally:
    """The micro average."""
    return sum(scores.values(), Tally())


def table(scores: dict[str, Tally]) -> str:
    width = max(map(len, ["label", *scores]))
    rows = [
        f"{label:<{width}}  {s.precision:9.2%}  {s.recall:7.2%}  {s.f1:7.2%}"
        f"{s.expected:8}{s.extracted:8}"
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
