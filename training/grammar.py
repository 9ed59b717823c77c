"""Writes labelled text from the rules of a grammar, for the recipes of the shipped taggers.

A rule is a `[heading]` followed by alternatives that white space separates; under
`[heading:characters]` each character is one. In an alternative:

    _            a space                   {a|b|c}       one of these words
    {rule}       a text of that rule       {1-99}        a number; {01-12} keeps its zeros
    {label:rule} the same, as a span       {...?30}      present 30% of the time; `?` alone is 50%
    *5           at the end, its weight    {word?}       an optional word, if no rule is so named
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from wiescrapy.tagger.spans import Mark, Sentence, trimmed

Writer = Callable[[random.Random], str]

_OPEN, _MIDDLE, _CLOSE = "\x01", "\x02", "\x03"
_SPAN = re.compile(f"{_OPEN}(.*?){_MIDDLE}(.*?){_CLOSE}")
_HEADING = re.compile(r"\[([A-Za-z-]+)(:characters)?\]")
_SLOT = re.compile(r"\{([^{}]+?)(\?\d*)?\}")


class Generator:
    def __init__(self, grammar: str, lists: Mapping[str, Sequence[str]]) -> None:
        """`lists` are further rules, whose alternatives are taken as they are."""
        rules = _rules(grammar)
        self._names = {*rules, *lists}
        self._choices: dict[str, Sequence[str | Writer]] = dict(lists)
        for name, alternatives in rules.items():
            self._choices[name] = [
                writer
                for text, weight in map(_weighted, alternatives)
                for writer in [self._compile(text)] * weight
            ]

    def sentence(self, rule: str, rng: random.Random) -> Sentence:
        parts = _SPAN.split(self._write(rule, rng).strip())
        text, marks = parts[0], []
        for label, value, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            start, text = len(text), text + value
            marks.append(Mark(*trimmed(text, start, len(text)), label))
            text += after
        return Sentence(text, tuple(marks))

    def sentences(self, count: int, seed: str, rule: str = "text") -> list[Sentence]:
        rng = random.Random(seed)
        return [self.sentence(rule, rng) for _ in range(count)]

    def _compile(self, alternative: str) -> str | Writer:
        pieces = _SLOT.split(alternative.replace("_", " "))
        if len(pieces) == 1:
            return pieces[0]
        first = pieces[0]
        rest = [
            (self._slot(body), int(chance[1:] or 50) / 100 if chance else 1.0, after)
            for body, chance, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True)
        ]
        return lambda rng: (
            first
            + "".join(
                [
                    slot(rng) + after if rng.random() < chance else after
                    for slot, chance, after in rest
                ]
            )
        )

    def _slot(self, body: str) -> Writer:
        if body in self._names:
            return lambda rng: self._write(body, rng)
        if numbers := re.fullmatch(r"(\d+)-(\d+)", body):
            low, high, width = int(numbers[1]), int(numbers[2]), len(numbers[1])
            return lambda rng: str(rng.randint(low, high)).zfill(width)
        label, _, rule = body.partition(":")
        if rule in self._names:
            return lambda rng: marked(label, self._write(rule, rng))
        if re.fullmatch(r"[a-z][a-z:-]+", body):
            raise ValueError(f"the grammar has no rule {body}")
        words = body.split("|")
        return lambda rng: rng.choice(words)

    def _write(self, rule: str, rng: random.Random) -> str:
        choice = rng.choice(self._choices[rule])
        return choice if isinstance(choice, str) else choice(rng)


def marked(label: str, value: str) -> str:
    """Write a span as it stands in a generated text or in one of the generator's lists."""
    return f"{_OPEN}{label}{_MIDDLE}{value}{_CLOSE}"


def read_grammar(path: Path) -> str:
    """Read a file of rules, or all those in a folder."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def _rules(grammar: str) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    current: list[str] = []
    by_character = False
    for line in grammar.splitlines():
        if heading := _HEADING.fullmatch(line):
            if heading[1] in rules:
                raise ValueError(f"the grammar has two rules {heading[1]}")
            current = rules[heading[1]] = []
            by_character = bool(heading[2])
        elif not line.startswith("# "):
            current += line if by_character else line.split()
    return rules


def _weighted(alternative: str) -> tuple[str, int]:
    match = re.fullmatch(r"(.+)\*(\d+)", alternative)
    return (match[1], int(match[2])) if match else (alternative, 1)
