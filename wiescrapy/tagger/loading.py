"""Finds out what kind of tagger a name means, and imports only what that kind needs."""

from __future__ import annotations

import os
import re
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from wiescrapy.errors import InputError, needing_extra
from wiescrapy.tagger.description import DESCRIPTION, ONNX_WEIGHTS, read_model
from wiescrapy.tagger.reader import Reader
from wiescrapy.tagger.shipped import BY_LANGUAGE

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def load_reader(source: str | os.PathLike[str], threads: int | None) -> Reader:
    name, shipped = os.fspath(source), shipped_models()
    if isinstance(source, str) and name in shipped:
        return _own_reader(shipped[name], threads)
    folder = os.path.expanduser(name)
    if name and os.path.isfile(os.path.join(folder, DESCRIPTION)):
        return _own_reader(Path(folder), threads)
    if os.path.isdir(folder) and not os.path.isfile(os.path.join(folder, "config.json")):
        raise InputError(
            f"the folder {name} holds no tagger: it has neither {DESCRIPTION} nor config.json. "
            "Give the folder that a finished `wiescrapy train-tagger` wrote."
        )
    if not os.path.isdir(folder) and (os.path.exists(folder) or not _HUB_NAME.fullmatch(name)):
        names = ", ".join([*sorted(shipped), BY_LANGUAGE])
        raise InputError(
            f"there is no tagger {name!r}. Give a shipped model ({names}), a "
            "tagger's folder, or a Hugging Face model as OWNER/NAME, such as dslim/bert-base-NER."
        )
    with needing_extra("train", f"the tagger {name}"):
        from wiescrapy.tagger.classifier import classifier_reader
    return classifier_reader(folder)


def shipped_models() -> dict[str, Traversable]:
    root = resources.files("wiescrapy.models")
    entries = root.iterdir() if root.is_dir() else ()
    return {entry.name: entry for entry in entries if entry.joinpath(DESCRIPTION).is_file()}


def _own_reader(folder: Traversable, threads: int | None) -> Reader:
    description, files = read_model(folder)
    if ONNX_WEIGHTS in files:
        from wiescrapy.tagger.runtime import onnx_scorer

        return description.reader(onnx_scorer(files[ONNX_WEIGHTS], threads))
    with needing_extra("train", f"the tagger {folder}"):
        from wiescrapy.tagger.devices import best_device, torch_scorer
        from wiescrapy.tagger.network import Network
    return description.reader(torch_scorer(Network.restore(description, files).to(best_device())))
