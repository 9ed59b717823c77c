"""The training loop: batches, learning-rate schedule, precision, progress and checkpoints."""

from __future__ import annotations

import math
import os
import random
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from wiescrapy.errors import InputError
from wiescrapy.tagger.checkpoint import Checkpoint
from wiescrapy.tagger.devices import best_device, has_bf16
from wiescrapy.tagger.options import Options

Batch = tuple[Tensor, ...]
Collate = Callable[[list[Any], random.Random], Batch]

_WARM_UP = 0.06
_SORTED_BATCHES = 50  # texts are sorted by length within this many batches, to save padding
_GPU_FEEDERS = 3  # processes that prepare batches
_LOSS_EVERY = 20  # reading the loss makes a GPU wait


@dataclass(frozen=True)
class Lesson:
    """What to train, and on what."""

    model: nn.Module
    rates: list[tuple[list[nn.Parameter], float]]
    items: Sequence[Any]
    lengths: Sequence[int]
    collate: Collate
    loss: Callable[..., Tensor]
    after_epoch: Callable[[int], None] = lambda epoch: None


class _Steps(Dataset[Batch]):
    """A run's batches. Each depends only on the seed and its number, so resuming is exact."""

    def __init__(self, lesson: Lesson, options: Options) -> None:
        self._items, self._lengths, self._collate = lesson.items, lesson.lengths, lesson.collate
        self._options = options
        self.per_epoch = math.ceil(len(lesson.items) / options.batch_size)
        self._plans: dict[int, list[list[int]]] = {}

    def __getitem__(self, step: int) -> Batch:
        epoch, place = divmod(step, self.per_epoch)
        if epoch not in self._plans:
            self._plans = {epoch: self._plan(epoch)}
        items = [self._items[index] for index in self._plans[epoch][place]]
        return self._collate(items, random.Random(f"{self._options.seed} step {step}"))

    def _plan(self, epoch: int) -> list[list[int]]:
        rng, size = random.Random(f"{self._options.seed} epoch {epoch}"), self._options.batch_size
        order = list(range(len(self._items)))
        rng.shuffle(order)
        for start in range(0, len(order), size * _SORTED_BATCHES):
            group = slice(start, start + size * _SORTED_BATCHES)
            order[group] = sorted(order[group], key=self._lengths.__getitem__)
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        rng.shuffle(batches)
        return batches


def fit(lesson: Lesson, options: Options, checkpoint: Checkpoint) -> None:
    """Train from the checkpoint's step to the end. The caller then removes the checkpoint."""
    device = best_device()
    bf16, on_gpu = has_bf16(device), device.type == "cuda"
    model = lesson.model.to(device)
    groups = [{"params": parameters, "lr": rate} for parameters, rate in lesson.rates]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    steps = _Steps(lesson, options)
    total, done = steps.per_epoch * options.epochs, checkpoint.step
    say(f"Training on {device.type} in {'bf16' if bf16 else 'fp32'}: {total} steps.")
    if done:
        say(f"Resuming after step {done}.")
        checkpoint.restore(model, optimizer)
        if done % steps.per_epoch == 0:
            lesson.after_epoch(done // steps.per_epoch)

    batches = DataLoader(
        steps,
        None,
        sampler=range(done, total),
        num_workers=_GPU_FEEDERS * on_gpu,
        worker_init_fn=_leave_process_group,
    )
    pause = 0.2 if sys.stderr.isatty() else 30
    saved_at = time.monotonic()
    with (
        tqdm(total=total, initial=done, unit="step", mininterval=pause, maxinterval=30) as bar,
        _stop_request() as stop,
    ):
        for step, batch in enumerate(batches, done + 1):
            torch.manual_seed(options.seed * total + step)
            for group, (_, rate) in zip(optimizer.param_groups, lesson.rates, strict=True):
                group["lr"] = rate * _schedule(step, total)
            _set_training(model)
            with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                loss = lesson.loss(*(tensor.to(device) for tensor in batch))
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()

            ends_epoch = step % steps.per_epoch == 0
            due = time.monotonic() - saved_at >= options.checkpoint_minutes * 60
            saving = ends_epoch or due or stop.is_set()
            if saving or (step - done) % _LOSS_EVERY == 1:
                bar.set_postfix(loss=_finite(loss), refresh=False)
            bar.update()
            if saving:
                checkpoint.save(step, model, optimizer)
                saved_at = time.monotonic()
                if stop.is_set():
                    say(f"Stopped after step {step}. The same command resumes from there.")
                    raise KeyboardInterrupt
            if ends_epoch:
                lesson.after_epoch(step // steps.per_epoch)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def _set_training(model: nn.Module) -> None:
    """Turn dropout on, but not in frozen layers, where it only costs time."""
    model.train()
    for module in model.modules():
        learns = [parameter.requires_grad for parameter in module.parameters()]
        if learns and not any(learns):
            module.eval()


def _leave_process_group(worker: int) -> None:
    """A signal to the whole group would kill the worker, and training with it, before it saved."""
    if hasattr(os, "setpgrp"):
        os.setpgrp()


def _schedule(step: int, total: int) -> float:
    return min(step / (_WARM_UP * total), (total + 1 - step) / ((1 - _WARM_UP) * total), 1.0)


def _finite(loss: Tensor) -> float:
    if not math.isfinite(value := loss.item()):
        raise InputError("training diverged. Start again with a lower --learning-rate.")
    return value


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """Turn a first Ctrl-C or SIGTERM into a request to stop once the step is saved."""
    stop = threading.Event()

    def request(number: int, frame: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, request) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
