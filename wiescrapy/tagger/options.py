"""The options of training, with their defaults and checks."""

from __future__ import annotations

import argparse
import math
from dataclasses import dataclass, field, fields
from typing import Any, Self

from wiescrapy.errors import InputError

DEFAULT_ENCODER = "hfl/chinese-bert-wwm-ext"
FALLBACK_ENCODER = "google-bert/bert-base-chinese"


def _number(default: float, meaning: str, least: float) -> Any:
    return field(default=default, metadata={"help": meaning, "least": least})


@dataclass(frozen=True)
class Options:
    """What pre-training and training share."""

    encoder: str = field(
        default=DEFAULT_ENCODER, metadata={"help": "a Hugging Face encoder, by name or folder"}
    )
    epochs: int = _number(4, "passes over the data", 1)
    batch_size: int = _number(32, "texts in a step", 1)
    learning_rate: float = _number(5e-5, "the encoder's peak learning rate", 0)
    window: int = _number(256, "the most tokens read at once; longer texts are split", 8)
    seed: int = _number(0, "seed of the order of texts and of new weights", 0)
    checkpoint_minutes: float = _number(10.0, "time between checkpoints", 0)

    def __post_init__(self) -> None:
        for option in fields(self):
            value, least = getattr(self, option.name), option.metadata.get("least")
            if least is not None and not least <= value < math.pow(2, 32):
                raise InputError(
                    f"{_flag(option.name)} must be at least {least} and below 2^32, not {value}."
                )

    @classmethod
    def add_to(cls, parser: argparse.ArgumentParser) -> None:
        for option in fields(cls):
            parser.add_argument(
                _flag(option.name),
                type=type(option.default),
                default=option.default,
                metavar="NAME" if isinstance(option.default, str) else "N",
                help=f"{option.metadata['help']} (default: %(default)s)",
            )

    @classmethod
    def parsed(cls, arguments: argparse.Namespace) -> Self:
        return cls(**{option.name: getattr(arguments, option.name) for option in fields(cls)})


@dataclass(frozen=True)
class TaggerOptions(Options):
    head_learning_rate: float = _number(1e-3, "the BiLSTM's and CRF's peak learning rate", 0)
    lstm_size: int = _number(128, "units in each direction of the BiLSTM", 1)
    top_layers: int = _number(0, "train only the encoder's top N layers; 0 trains it all", 0)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
