"""Trains the BERT, BiLSTM and CRF tagger on labelled text."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from wiescrapy.errors import InputError
from wiescrapy.tagger.checkpoint import Checkpoint
from wiescrapy.tagger.description import Description, read_model
from wiescrapy.tagger.devices import mask_of, padded, torch_scorer
from wiescrapy.tagger.evaluation import overall, score_tagger
from wiescrapy.tagger.loop import Batch, Task, fit, say
from wiescrapy.tagger.network import Network
from wiescrapy.tagger.options import TaggerOptions
from wiescrapy.tagger.pretrained import load_encoder
from wiescrapy.tagger.spans import Mark, Sentence, bioes_tags, tags_of
from wiescrapy.tagger.tagger import Tagger
from wiescrapy.tagger.tokens import Splitter, windows

_SENTENCE_ENDS = frozenset("。！？；.!?;\n")


class Objective(nn.Module):
    """What training minimises. Any weights of its own are trained with the head, then dropped."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor, mask: Tensor, tags: Tensor) -> Tensor:
        return self.network.loss(self.network(ids, mask), tags, mask)


def train_tagger(
    sentences: Sequence[Sentence],
    output: Path,
    options: TaggerOptions,
    dev: Sequence[Sentence] = (),
    *,
    fold: dict[str, str] | None = None,
    objective: Callable[[Network], Objective] = Objective,
) -> None:
    """Train into the folder `output`, resuming if it holds a checkpoint of this run.

    With `dev`, the epoch that scores best on it is kept; without, the last.
    """
    labels = _labels(sentences, dev)
    checkpoint = Checkpoint(output, options, [*sentences, None, *dev])
    torch.manual_seed(options.seed)
    encoder = load_encoder(options.encoder)
    splitter, window = encoder.splitter(), encoder.window(options.window)
    if fold is not None:
        splitter = Splitter(splitter.tokenizer_json, fold)
    if options.top_layers:
        _freeze_below(encoder.model, options.top_layers)
    tags = bioes_tags(labels)
    network = Network(encoder.model, len(tags), options.lstm_size)
    model = objective(network)
    keeper = _Keeper(network, labels, window, splitter, options, dev, output)
    if checkpoint.step:
        keeper.recall_best()

    items = [piece for sentence in sentences for piece in pieces(sentence, splitter, window)]
    in_encoder = set(network.encoder.parameters())
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    task = Task(
        model,
        [
            ([own for own in trained if own in in_encoder], options.learning_rate),
            ([own for own in trained if own not in in_encoder], options.head_learning_rate),
        ],
        items,
        [len(item.text) for item in items],
        partial(_collate, splitter, window, {tag: index for index, tag in enumerate(tags)}),
        model,
        keeper.after_epoch,
    )
    fit(task, options, checkpoint)
    checkpoint.remove()


@dataclass
class _Keeper:
    """Writes the model whenever an epoch is the best so far."""

    network: Network
    labels: list[str]
    window: int
    splitter: Splitter
    options: TaggerOptions
    dev: Sequence[Sentence]
    output: Path
    best: float = 0.0

    def recall_best(self) -> None:
        try:
            self.best = read_model(self.output)[0].about.get("dev_f1", 0.0)
        except InputError:
            self.best = 0.0  # the run was stopped before a model was whole

    def after_epoch(self, epoch: int) -> None:
        about = {"encoder": self.options.encoder, "epoch": epoch}
        chain, lstm_size = self.network.chain(), self.options.lstm_size
        description = Description(self.labels, self.window, lstm_size, chain, self.splitter, about)
        if self.dev:
            tagger = Tagger(description.reader(torch_scorer(self.network)))
            f1 = about["dev_f1"] = overall(score_tagger(tagger, self.dev)).f1
            say(f"Epoch {epoch}: F1 {f1:.2%} on the dev data.")
            if f1 < self.best:
                return
            self.best = f1
        self.network.save(self.output, description)


def pieces(sentence: Sentence, splitter: Splitter, window: int) -> Iterator[Sentence]:
    """Cut a long text to fit the window: outside spans, and at a full stop where there is one."""
    text, marks = sentence
    if len(text) <= window:
        if text.strip():
            yield sentence
        return
    offsets = splitter.split(text).offsets
    tags = tags_of(marks, offsets)
    first = 0
    while first < len(offsets):
        last = min(first + window, len(offsets))
        if last < len(offsets):
            free = [cut for cut in range(last, first, -1) if tags[cut][0] in "OBS"] or [last]
            stops = [cut for cut in free if text[offsets[cut - 1][1] - 1] in _SENTENCE_ENDS]
            last = (stops or free)[0]
        start, end = offsets[first][0], offsets[last - 1][1]
        inside = (
            Mark(max(mark.start, start) - start, min(mark.end, end) - start, mark.label)
            for mark in marks
            if mark.start < end and mark.end > start
        )
        yield Sentence(text[start:end], tuple(inside))
        first = last


def _collate(
    splitter: Splitter,
    window: int,
    numbers: dict[str, int],
    sentences: list[Sentence],
    rng: random.Random,
) -> Batch:
    rows, targets = [], []
    before, after = [0] * len(splitter.opening), [0] * len(splitter.closing)
    for text, marks in sentences:
        ids, offsets = splitter.split(text)
        tags = [numbers[tag] for tag in tags_of(marks, offsets)]
        # Byte-level tokens can outnumber characters, so even a short text may need windows.
        for part in [own.read for own in windows(len(ids), window)] or [slice(0)]:
            rows.append(splitter.framed(ids[part]))
            targets.append([*before, *tags[part], *after])
    return padded(rows), mask_of(rows), padded(targets)


def _labels(sentences: Sequence[Sentence], dev: Sequence[Sentence]) -> list[str]:
    labels = {mark.label for sentence in sentences for mark in sentence.marks}
    if not labels:
        raise InputError("the training data has no labelled span. Label at least one.")
    if unknown := {mark.label for sentence in dev for mark in sentence.marks} - labels:
        raise InputError(
            f"the dev data has labels that the training data lacks: {', '.join(sorted(unknown))}. "
            "Use the same labels in both."
        )
    return sorted(labels)


def _freeze_below(encoder: nn.Module, top: int) -> None:
    stacks = [module for module in encoder.modules() if isinstance(module, nn.ModuleList)]
    layers = max(stacks, key=len, default=nn.ModuleList())
    if top > len(layers):
        raise InputError(f"--top-layers must be at most {len(layers)} for this encoder, not {top}.")
    encoder.requires_grad_(False)
    layers[-top:].requires_grad_(True)
