"""The state of an unfinished training run, in one safetensors file."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from wiescrapy.errors import InputError
from wiescrapy.files import write_atomically
from wiescrapy.tagger.network import serialised
from wiescrapy.tagger.options import Options

FILE = "checkpoint.safetensors"
_VERSION = "1"


class Checkpoint:
    """Resumes only the run that wrote it: the same data under the same options."""

    def __init__(self, folder: Path, options: Options, data: Iterable[object]) -> None:
        self.path = folder / FILE
        settings = asdict(options)
        del settings["checkpoint_minutes"]
        digest = hashlib.sha256()
        for item in data:
            digest.update(repr(item).encode())
        self._run = {**settings, "data": digest.hexdigest()}
        self.step = self._saved_step() if self.path.is_file() else 0
        if not self.step:
            _check_unused(folder)

    def _saved_step(self) -> int:
        try:
            with safe_open(self.path, "pt") as file:
                header = file.metadata() or {}
            if header["version"] != _VERSION:
                raise ValueError("another format version")
            run, step = json.loads(header["run"]), int(header["step"])
        except (SafetensorError, OSError, KeyError, ValueError) as error:
            raise InputError(
                f"the checkpoint {self.path} is damaged or from another version. "
                "Delete it to start again."
            ) from error
        if changed := [name for name, value in self._run.items() if run.get(name) != value]:
            raise InputError(
                f"{self.path.parent} holds an unfinished run with different "
                f"{', '.join(changed).replace('_', ' ')}. Repeat the first command to resume it, "
                "or choose another output folder."
            )
        return step

    def save(self, step: int, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        header = {"version": _VERSION, "run": json.dumps(self._run), "step": str(step)}
        write_atomically(self.path, serialised(tensors, header))
        self.step = step

    def restore(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        parts: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        with safe_open(self.path, "pt") as file:
            for key in file.keys():  # noqa: SIM118, as the file is not iterable
                owner, _, name = key.partition("/")
                parts[owner][name] = file.get_tensor(key)
        try:
            model.load_state_dict(parts.pop("model"))
        except RuntimeError as error:
            raise InputError(
                f"the checkpoint {self.path} does not fit the encoder. Delete it to start again."
            ) from error
        state = {int(index): values for index, values in parts.items()}
        optimizer.load_state_dict({**optimizer.state_dict(), "state": state})

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def _check_unused(folder: Path) -> None:
    """Find out before hours of training that the result can be written and replaces nothing."""
    if (folder / "tagger.json").exists() or (folder / "config.json").exists():
        raise InputError(f"{folder} already holds a model. Delete it, or choose another folder.")
    probe = folder / ".writable"
    write_atomically(probe, b"")
    probe.unlink()
