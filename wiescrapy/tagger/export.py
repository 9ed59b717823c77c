"""Turns a trained tagger into an ONNX model that runs without torch."""

from __future__ import annotations

import io
import logging
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from wiescrapy.errors import InputError
from wiescrapy.tagger.description import ONNX_WEIGHTS, read_model, write_model
from wiescrapy.tagger.network import Network


def export_tagger(
    source: Path, output: Path, *, int8: bool = True, about: dict[str, Any] | None = None
) -> None:
    description, files = read_model(source)
    if ONNX_WEIGHTS in files:
        raise InputError(f"{source} is exported already. Give the folder that training wrote.")
    if output.resolve() == source.resolve():
        raise InputError(f"exporting into {source} would replace it. Choose another folder.")
    sample = description.splitter.framed(description.splitter.split("a b c").ids)
    model = _traced(Network.restore(description, files), sample)
    description = replace(description, about=about or description.about)
    write_model(output, description, {ONNX_WEIGHTS: _quantised(model) if int8 else model})


def _traced(network: Network, sample: list[int]) -> bytes:
    network.encoder.set_attn_implementation("eager")
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.tensor([sample]),),
            file,  # type: ignore[arg-type]
            input_names=["ids"],
            output_names=["scores"],
            dynamic_axes={"ids": {1: "tokens"}, "scores": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def _quantised(model: bytes) -> bytes:
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)  # the quantiser advises on every call, through the root logger
    try:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, ONNX_WEIGHTS)
            quantize_dynamic(
                onnx.load_from_string(model),
                path,
                weight_type=QuantType.QInt8,
                per_channel=True,
                # Full-range products overflow on x86 processors without VNNI.
                reduce_range=True,
            )
            return path.read_bytes()
    finally:
        logging.disable(disabled)
