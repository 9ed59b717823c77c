"""Continued pre-training of an encoder with whole-word masking."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import rjieba
import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM

from wiescrapy.errors import InputError
from wiescrapy.files import write_atomically
from wiescrapy.tagger.checkpoint import Checkpoint
from wiescrapy.tagger.devices import mask_of, padded
from wiescrapy.tagger.loop import Batch, Task, fit
from wiescrapy.tagger.options import Options
from wiescrapy.tagger.pretrained import Pretrained, load_encoder, quiet
from wiescrapy.tagger.tokens import Splitter

CHOSEN, MASKED, REPLACED = 0.15, 0.8, 0.1
UNSCORED = -100

Word = tuple[int, ...]


def words_of(text: str, splitter: Splitter) -> list[Word]:
    """Group a text's token ids by the words that Chinese word segmentation finds."""
    owners = [number for number, word in enumerate(rjieba.cut(text)) for _ in word]
    words: list[Word] = []
    reached = -1
    for token, (start, end) in zip(*splitter.split(text), strict=True):
        start += len(text[start:end]) - len(text[start:end].lstrip())
        if words and owners[min(start, end - 1)] <= reached:
            words[-1] += (token,)
        else:
            words.append((token,))
        reached = owners[end - 1]
    return words


@dataclass(frozen=True)
class Masker:
    """Chooses 15% of words; of those 80% are masked, 10% replaced and 10% left, each whole."""

    splitter: Splitter
    mask_id: int
    ordinary_ids: Sequence[int]

    def mask(self, words: Sequence[Word], rng: random.Random) -> tuple[list[int], list[int]]:
        """Return the ids to read and the ids to predict."""
        # Rounded at random so that short texts get their share too.
        chosen = set(rng.sample(range(len(words)), int(CHOSEN * len(words) + rng.random())))
        ids: list[int] = []
        targets: list[int] = []
        for index, word in enumerate(words):
            targets += word if index in chosen else [UNSCORED] * len(word)
            draw = rng.random() if index in chosen else 1.0
            if draw < MASKED:
                ids += [self.mask_id] * len(word)
            elif draw < MASKED + REPLACED:
                ids += rng.choices(self.ordinary_ids, k=len(word))
            else:
                ids += word
        return ids, targets

    def collate(self, texts: list[list[Word]], rng: random.Random) -> Batch:
        masked = [self.mask(words, rng) for words in texts]
        rows = [self.splitter.framed(ids) for ids, _ in masked]
        before = [UNSCORED] * len(self.splitter.opening)
        after = [UNSCORED] * len(self.splitter.closing)
        targets = [[*before, *own, *after] for _, own in masked]
        return padded(rows), mask_of(rows), padded(targets, UNSCORED)


def pretrain_encoder(texts: Sequence[str], output: Path, options: Options) -> None:
    """Adapt an encoder to `texts` and write it to `output` as a Hugging Face model."""
    if not any(text.strip() for text in texts):
        raise InputError("there is no text to learn from. Give a file with a paragraph a line.")
    checkpoint = Checkpoint(output, options, texts)
    torch.manual_seed(options.seed)
    encoder = load_encoder(options.encoder, AutoModelForMaskedLM)
    model, tokenizer = encoder.model, encoder.tokenizer
    if tokenizer.mask_token_id is None:
        raise InputError(f"{options.encoder} has no mask token. Choose a BERT-like encoder.")
    splitter, window = encoder.splitter(), encoder.window(options.window)
    ordinary = sorted(set(tokenizer.get_vocab().values()) - set(tokenizer.all_special_ids))
    items = [run for text in texts for run in _runs(words_of(text, splitter), window)]
    if not items:
        raise InputError(f"{options.encoder} finds no tokens in the text. Check the file.")

    def loss(ids: Tensor, mask: Tensor, targets: Tensor) -> Tensor:
        scored = targets != UNSCORED
        # Scoring the vocabulary costs more than a small encoder, so only chosen tokens get there.
        decoder = model.get_output_embeddings()
        with decoder.register_forward_pre_hook(lambda _, inputs: inputs[0][scored]):
            logits = model(input_ids=ids, attention_mask=mask.long()).logits
        summed = torch.nn.functional.cross_entropy(logits, targets[scored], reduction="sum")
        return summed / scored.sum().clamp(min=1)

    task = Task(
        model,
        [(list(model.parameters()), options.learning_rate)],
        items,
        [sum(map(len, words)) for words in items],
        Masker(splitter, tokenizer.mask_token_id, ordinary).collate,
        loss,
    )
    fit(task, options, checkpoint)
    _save(encoder, output)
    checkpoint.remove()


def _runs(words: list[Word], window: int) -> Iterator[list[Word]]:
    run: list[Word] = []
    size = 0
    for word in words:
        for start in range(0, len(word), window):
            part = word[start : start + window]
            if size + len(part) > window:
                yield run
                run, size = [], 0
            run.append(part)
            size += len(part)
    if run:
        yield run


def _save(encoder: Pretrained, output: Path) -> None:
    with tempfile.TemporaryDirectory(dir=output) as scratch, quiet():
        encoder.model.save_pretrained(scratch)
        encoder.tokenizer.save_pretrained(scratch)
        for path in Path(scratch).iterdir():
            write_atomically(output / path.name, path.read_bytes())
