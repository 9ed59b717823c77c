"""Runs transformers' Trainer on batches that make a resumed run equal to an unbroken one."""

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
from operator import itemgetter
from typing import Any

import accelerate  # noqa: F401, so that its absence is reported like that of torch
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from wiescrapy.errors import InputError
from wiescrapy.tagger.checkpoint import Checkpoint
from wiescrapy.tagger.devices import best_device, has_bf16
from wiescrapy.tagger.options import Options
from wiescrapy.tagger.pretrained import quiet

Batch = tuple[Tensor, ...]
Collate = Callable[[list[Any], random.Random], Batch]

_WARM_UP = 0.06
_SORTED_BATCHES = 50  # texts are sorted by length within this many batches, to save padding
_GPU_FEEDERS = 3  # processes that prepare batches
_LOSS_EVERY = 20  # steps; reading the loss makes a GPU wait


@dataclass(frozen=True)
class Task:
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

    def __init__(self, task: Task, options: Options) -> None:
        self._items, self._lengths, self._collate = task.items, task.lengths, task.collate
        self._options = options
        self.per_epoch = math.ceil(len(task.items) / options.batch_size)
        self._plans: dict[int, list[list[int]]] = {}

    def __len__(self) -> int:
        return self.per_epoch * self._options.epochs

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


def fit(task: Task, options: Options, checkpoint: Checkpoint) -> None:
    """Train from the checkpoint's step to the end. The caller then removes the checkpoint."""
    device, steps = best_device(), _Steps(task, options)
    total, on_gpu, bf16 = len(steps), device.type == "cuda", has_bf16(device)
    groups = [{"params": parameters, "lr": rate} for parameters, rate in task.rates]
    task.model.to(device)
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    schedule = LambdaLR(optimizer, lambda done: _schedule(done + 1, total))

    class TaskTrainer(Trainer):
        def get_train_dataloader(self) -> DataLoader[Batch]:
            return DataLoader(
                steps,
                collate_fn=itemgetter(0),
                num_workers=_GPU_FEEDERS * on_gpu,
                worker_init_fn=_leave_process_group,
            )

        def _prepare_inputs(self, inputs: Any) -> Any:
            return [tensor.to(device) for tensor in inputs]

        def compute_loss(self, model: nn.Module, inputs: Any, *_: Any, **__: Any) -> Tensor:
            torch.manual_seed(options.seed * total + self.state.global_step + 1)
            _rest_frozen_layers(task.model)
            return task.loss(*inputs)

    arguments = TrainingArguments(
        str(checkpoint.path),
        max_steps=total,
        use_cpu=not on_gpu,
        bf16=bf16,
        save_strategy="no",
        save_total_limit=1,
        logging_steps=_LOSS_EVERY,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
    )
    say(f"Training on {device.type} in {'bf16' if bf16 else 'fp32'}: {total} steps.")
    if checkpoint.step:
        say(f"Resuming after step {checkpoint.step}.")
    pause = 0.2 if sys.stderr.isatty() else 30
    bar = tqdm(total=total, initial=checkpoint.step, unit="step", mininterval=pause, maxinterval=30)
    with bar, _stop_request() as stop, quiet(), checkpoint.explained():
        progress = _Progress(task, steps.per_epoch, options.checkpoint_minutes * 60, bar, stop)
        trainer = TaskTrainer(
            task.model, arguments, callbacks=[progress], optimizers=(optimizer, schedule)
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train(checkpoint.latest)


@dataclass
class _Progress(TrainerCallback):
    """Moves the bar, and saves after each epoch, every `interval` seconds and when told to stop."""

    task: Task
    per_epoch: int
    interval: float
    bar: Any
    stop: threading.Event
    saved_at: float = 0.0

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.on_save(args, state, control)  # a resumed run may have stopped just after saving

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()
        due = time.monotonic() - self.saved_at >= self.interval
        if due or self.stop.is_set() or state.global_step % self.per_epoch == 0:
            control.should_log = control.should_save = True

    def on_log(self, args: Any, state: Any, control: Any, **report: Any) -> None:
        if (loss := report["logs"].get("loss")) is not None:
            if not math.isfinite(loss):
                raise InputError("training diverged. Start again with a lower --learning-rate.")
            self.bar.set_postfix(loss=loss, refresh=False)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.saved_at = time.monotonic()
        if self.stop.is_set():
            say(f"Stopped after step {state.global_step}. The same command resumes from there.")
            raise KeyboardInterrupt
        epoch, rest = divmod(state.global_step, self.per_epoch)
        if epoch and not rest:
            self.task.after_epoch(epoch)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def _rest_frozen_layers(model: nn.Module) -> None:
    """Turn dropout off in frozen layers, where it only costs time."""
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
