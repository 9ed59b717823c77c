"""`tagger.json`, which describes a trained or exported tagger and holds its CRF."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import numpy as np

from wiescrapy.errors import InputError
from wiescrapy.files import write_atomically
from wiescrapy.tagger.decoding import Chain
from wiescrapy.tagger.reader import Reader, Scorer
from wiescrapy.tagger.spans import bioes_tags
from wiescrapy.tagger.tokens import Splitter

FORMAT = "wiescrapy-tagger"
VERSION = 1
DESCRIPTION = "tagger.json"
TOKENIZER = "tokenizer.json"
ENCODER_CONFIG = "encoder.json"
TORCH_WEIGHTS = "weights.safetensors"
ONNX_WEIGHTS = "model.onnx"
LEAST_WINDOW = 8


@dataclass(frozen=True)
class Description:
    labels: list[str]
    window: int
    lstm_size: int
    chain: Chain
    splitter: Splitter
    about: dict[str, Any] = field(default_factory=dict)
    """Where the model came from: encoder, data, licence and scores."""

    def reader(self, scorer: Scorer) -> Reader:
        tags = bioes_tags(self.labels)
        return Reader(self.splitter, self.window, scorer, tags, self.chain.well_formed(tags))


def write_model(folder: Path, description: Description, files: dict[str, bytes]) -> None:
    """Write a model's files, and last the description that holds their checksums."""
    files = {**files, TOKENIZER: description.splitter.tokenizer_json.encode()}
    for name, data in files.items():
        write_atomically(folder / name, data)
    fold = description.splitter.fold
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "about": description.about,
        "labels": description.labels,
        "window": description.window,
        "lstm_size": description.lstm_size,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        "crf": {name: scores.tolist() for name, scores in vars(description.chain).items()},
        "fold": ["".join(fold), "".join(fold.values())],
    }
    lines = (f' "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in fields.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    write_atomically(folder / DESCRIPTION, text.encode(errors="backslashreplace"))


def read_model(folder: Traversable) -> tuple[Description, dict[str, bytes]]:
    """Read and check a model's description and files. The folder may be inside a zip file."""
    try:
        fields = json.loads(folder.joinpath(DESCRIPTION).read_bytes())
        if fields["format"] != FORMAT:
            raise ValueError("it is of another format")
        if fields["version"] != VERSION:
            raise InputError(
                f"the tagger {folder} has format version {fields['version']}, and this wiescrapy "
                f"reads version {VERSION}. Upgrade wiescrapy, or train the tagger again."
            )
        files = _checked_files(folder, fields["sha256"])
        return _description(fields, files[TOKENIZER].decode()), files
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"cannot read the tagger {folder}: {error}. Give the whole folder that "
            "`wiescrapy train-tagger` or `wiescrapy export-tagger` wrote."
        ) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"{DESCRIPTION} lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"the tagger {folder} is damaged ({cause}). Copy or train it again."
        ) from error


def _checked_files(folder: Traversable, checksums: dict[str, str]) -> dict[str, bytes]:
    weights = [ONNX_WEIGHTS] if ONNX_WEIGHTS in checksums else [TORCH_WEIGHTS, ENCODER_CONFIG]
    files = {name: folder.joinpath(name).read_bytes() for name in [TOKENIZER, *weights]}
    for name, data in files.items():
        if hashlib.sha256(data).hexdigest() != checksums[name]:
            raise ValueError(f"{name} does not match its checksum")
    return files


def _description(fields: dict[str, Any], tokenizer_json: str) -> Description:
    labels, window, lstm_size = fields["labels"], fields["window"], fields["lstm_size"]
    if not (
        isinstance(labels, list)
        and all(isinstance(label, str) and label for label in labels)
        and 0 < len(labels) == len(set(labels))
    ):
        raise ValueError("its labels are not a list of different names")
    if not (isinstance(window, int) and isinstance(lstm_size, int) and window >= LEAST_WINDOW):
        raise ValueError("its sizes are not valid")
    size = len(bioes_tags(labels))
    shapes = {"start": (size,), "transitions": (size, size), "end": (size,)}
    scores = {name: np.array(fields["crf"][name], float) for name in shapes}
    if any(s.shape != shapes[name] or not (abs(s) < 100).all() for name, s in scores.items()):
        raise ValueError("its CRF does not fit its labels")
    old, new = fields["fold"]
    if not (isinstance(old, str) and isinstance(new, str)):
        raise ValueError("its fold is not two strings")
    splitter = Splitter(tokenizer_json, dict(zip(old, new, strict=True)))
    return Description(labels, window, lstm_size, Chain(**scores), splitter, dict(fields["about"]))
