"""Loads Hugging Face models, with one plain message when that fails."""

from __future__ import annotations

import os
import string
from collections.abc import Iterator
from contextlib import contextmanager
from logging import ERROR
from typing import Any, NamedTuple

import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from wiescrapy.errors import InputError
from wiescrapy.tagger.options import DEFAULT_ENCODER, FALLBACK_ENCODER
from wiescrapy.tagger.tokens import Splitter

# Room for the first and last tokens, and for RoBERTa's positions, which start at 2.
_RESERVED_POSITIONS = 4


class Pretrained(NamedTuple):
    model: Any
    tokenizer: Any
    missing: list[str]
    """The weights that the model's files lacked, which are random."""

    def splitter(self) -> Splitter:
        backend = self.tokenizer.backend_tokenizer
        # bert-base-chinese keeps case but has no capitals, so it would read them all as unknown.
        known = backend.get_vocab()
        fold = {
            capital: capital.lower()
            for capital in string.ascii_uppercase + "".join(map(chr, range(0xFF21, 0xFF3B)))
            if capital not in known and capital.lower() in known
        }
        return Splitter(backend.to_str(), fold)

    def window(self, wanted: int) -> int:
        positions: int = getattr(self.model.config, "max_position_embeddings", 0)
        return min(wanted, positions - _RESERVED_POSITIONS) if positions > 0 else wanted


def load_encoder(name: str, kind: Any = AutoModel) -> Pretrained:
    advice = (
        f"Pass --encoder {FALLBACK_ENCODER}, which has the same shape."
        if name == DEFAULT_ENCODER
        else "Check the name or folder, and the network."
    )
    return load_pretrained(name, kind, "encoder", advice)


def load_pretrained(name: str, kind: Any, role: str, advice: str) -> Pretrained:
    """Load a model through the auto class `kind`. A model's own code is never run."""
    try:
        with quiet():
            model, report = kind.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
            )
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # the hub, JSON, safetensors and tokenizers each raise their own
        if isinstance(error, OSError) and not os.path.isdir(name):
            cause = "it is not a folder, and could not be downloaded from Hugging Face"
        else:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"cannot load the {role} {name}: {cause}. {advice}") from error
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(
            f"the {role} {name} has no tokenizer that gives character offsets. "
            "Choose a model with a tokenizer.json or a vocab.txt."
        )
    return Pretrained(model, tokenizer, sorted(report["missing_keys"]))


@contextmanager
def quiet() -> Iterator[None]:
    """Hide transformers' reports on unused heads, and its progress bars."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
