"""The `evaluate` command."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from wiescrapy.errors import InputError
from wiescrapy.launch.tool import Tool, add_fetch_options, fetcher

if TYPE_CHECKING:
    from wiescrapy.records.scores import Tally
    from wiescrapy.wrapper.scoring import Score


class Command(Tool):
    """Score a wrapper or a tagger against labelled data.

    For a wrapper, or a folder of them, DATA is a file of examples as for `learn`,
    with every record of each page labelled. For a tagger it is labelled text, as
    for `train-tagger`.
    """

    example = "wiescrapy evaluate books.wrapper truth.jsonl"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL", help="a wrapper, or a tagger")
        parser.add_argument("data", metavar="DATA", help="the labelled pages or text")
        group = parser.add_argument_group("options for a wrapper")
        group.add_argument(
            "--skip", type=int, default=0, metavar="N", help="leave out the first N pages"
        )
        group.add_argument(
            "--misses", type=int, default=30, metavar="N", help="list at most N misses (30)"
        )
        group.add_argument("--json", action="store_true", help="print JSON, with every miss")
        add_fetch_options(parser)

    def execute(self, options: argparse.Namespace) -> None:
        if _is_wrapper(Path(options.model)):
            score = _score(options)
            print(_as_json(score) if options.json else _as_table(score, max(options.misses, 0)))
            return
        if options.skip or options.json or options.render:
            raise InputError(
                f"--skip, --json and --render are for wrappers, and {options.model} is not one."
            )
        from wiescrapy.tagger.evaluation import evaluate_tagger

        print(evaluate_tagger(options.model, options.data))


def _is_wrapper(model: Path) -> bool:
    from wiescrapy.wrapper.wrapper_set import is_wrapper_file

    if model.is_dir():
        return any(map(is_wrapper_file, model.glob("*")))
    return model.is_file() or model.suffix == ".wrapper"


def _score(options: argparse.Namespace) -> Score:
    from wiescrapy.wrapper import WrapperSet, read_examples
    from wiescrapy.wrapper.scoring import Score

    wrappers = WrapperSet.load(options.model)
    examples = read_examples(options.data, fetcher(options))
    if not 0 <= options.skip < len(examples):
        raise InputError(f"--skip must be from 0 to {len(examples) - 1}; got {options.skip}.")
    del examples[: options.skip]
    score = Score()
    while examples:
        example = examples.pop(0)  # so that its tree is freed
        best = wrappers.best(example.page, typed=False)
        score.add_example(example, best[1].records if best else [])
    return score


def _as_table(score: Score, most: int) -> str:
    tallies = [*score.fields.items(), ("all values", score.values), ("records", score.records)]
    width = max(len(name) for name, _ in tallies)
    lines = [f"{'field':<{width}}  precision  recall     F1  labelled  found"]
    lines += [
        f"{name:<{width}}  {t.precision:9.3f}  {t.recall:6.3f}  {t.f1:5.3f}"
        f"  {t.expected:8}  {t.extracted:5}"
        for name, t in tallies
    ]
    lines += ["", "Misses:" if score.misses else "No misses."]
    for miss in score.misses[:most]:
        sides = (("missing", miss.missing), ("wrong", miss.wrong))
        shown = "; ".join(f"{side} {_some(texts)}" for side, texts in sides if texts)
        lines.append(f"  {miss.page}: {miss.field}: {shown}")
    if len(score.misses) > most:
        lines.append(f"  and {len(score.misses) - most} more; see --misses.")
    return "\n".join(lines)


def _some(texts: list[str]) -> str:
    shown = ", ".join(repr(text[:60] + "…" * (len(text) > 60)) for text in texts[:3])
    return shown + (f" and {len(texts) - 3} more" if len(texts) > 3 else "")


def _as_json(score: Score) -> str:
    def summary(tally: Tally) -> dict[str, float]:
        ratios = {"precision": tally.precision, "recall": tally.recall, "f1": tally.f1}
        return {name: round(ratio, 4) for name, ratio in ratios.items()} | vars(tally)

    document = {
        "value": summary(score.values),
        "record": summary(score.records),
        "fields": {name: summary(tally) for name, tally in score.fields.items()},
        "misses": [miss._asdict() for miss in score.misses],
    }
    return json.dumps(document, ensure_ascii=False, indent=2)
