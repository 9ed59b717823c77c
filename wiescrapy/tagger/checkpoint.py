"""Finds the Trainer's checkpoint of an unfinished run, and refuses that of any other run."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError

from wiescrapy.errors import InputError
from wiescrapy.files import write_atomically
from wiescrapy.tagger.options import Options

FILE = "checkpoint"


class Checkpoint:
    """Resumes only the run that wrote it: the same data under the same options."""

    def __init__(self, folder: Path, options: Options, data: Iterable[object]) -> None:
        self.path = folder / FILE
        run = asdict(options)
        del run["checkpoint_minutes"]
        digest = hashlib.sha256()
        for item in data:
            digest.update(repr(item).encode())
        run["data"] = digest.hexdigest()
        # The Trainer writes its state last, so a checkpoint without one was cut short.
        whole = self.path.glob("checkpoint-*/trainer_state.json")
        self.step = max((int(file.parent.name.split("-")[1]) for file in whole), default=0)
        self.latest = str(self.path / f"checkpoint-{self.step}") if self.step else None
        if not self.step:
            _check_unused(folder)
            write_atomically(self.path / "run.json", json.dumps(run).encode())
            return
        with self.explained():
            saved = json.loads((self.path / "run.json").read_bytes())
        if changed := [name for name, value in run.items() if saved.get(name) != value]:
            raise InputError(
                f"{folder} holds an unfinished run with different "
                f"{', '.join(changed).replace('_', ' ')}. Repeat the first command to resume it, "
                "or choose another output folder."
            )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Wraps the reading and writing of checkpoints."""
        try:
            yield
        except (SafetensorError, OSError, json.JSONDecodeError) as error:
            raise InputError(
                f"the checkpoint {self.path} is damaged or cannot be written ({error}). "
                "Make room for it, or delete it to start again."
            ) from error

    def remove(self) -> None:
        shutil.rmtree(self.path)


def _check_unused(folder: Path) -> None:
    """Find out before hours of training that the result replaces nothing."""
    if (folder / "checkpoint.safetensors").exists():
        raise InputError(
            f"{folder} holds an unfinished run of an earlier wiescrapy. Finish it with that "
            "version, or choose another folder."
        )
    if (folder / "tagger.json").exists() or (folder / "config.json").exists():
        raise InputError(f"{folder} already holds a model. Delete it, or choose another folder.")
