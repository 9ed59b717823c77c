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
from torch import Tensor, nn
from transformers.models.bert.modeling_bert import BertSelfAttention

from wiescrapy.errors import InputError
from wiescrapy.tagger.description import ONNX_WEIGHTS, TORCH_WEIGHTS, read_model, write_model
from wiescrapy.tagger.network import Network


def export_tagger(
    source: Path, output: Path, *, int8: bool = True, about: dict[str, Any] | None = None
) -> None:
    description, files = read_model(source)
    if ONNX_WEIGHTS in files:
        raise InputError(f"{source} is exported already. Give the folder that training wrote.")
    if (output / TORCH_WEIGHTS).exists() or (output / "config.json").exists():
        raise InputError(f"exporting would spoil the model in {output}. Choose another folder.")
    sample = description.splitter.framed(description.splitter.split("a b c").ids)
    model = _traced(Network.restore(description, files), sample)
    description = replace(description, about=about or description.about)
    write_model(output, description, {ONNX_WEIGHTS: _quantised(model) if int8 else model})


class _AttentionOperator(torch.autograd.Function):
    """Exports as ONNX Runtime's one operator for self-attention."""

    @staticmethod
    def forward(context: Any, hidden: Tensor, weight: Tensor, bias: Tensor, heads: int) -> Tensor:
        return hidden.clone()  # tracing needs only the shape

    @staticmethod
    def symbolic(graph: Any, hidden: Any, weight: Any, bias: Any, heads: int) -> Any:
        output = graph.op("com.microsoft::Attention", hidden, weight, bias, num_heads_i=heads)
        return output.setType(hidden.type())


class _FusedAttention(nn.Module):
    """Stands in for BERT's self-attention, whose many small steps dominate on short texts."""

    def __init__(self, attention: BertSelfAttention) -> None:
        super().__init__()
        parts = (attention.query, attention.key, attention.value)
        self.weight = nn.Parameter(torch.cat([part.weight for part in parts]).T.contiguous())
        self.bias = nn.Parameter(torch.cat([part.bias for part in parts]))
        self.heads = attention.num_attention_heads

    def forward(self, hidden: Tensor, *unused: Any, **unused_options: Any) -> tuple[Tensor, None]:
        return _AttentionOperator.apply(hidden, self.weight, self.bias, self.heads), None  # type: ignore[no-untyped-call]


def _traced(network: Network, sample: list[int]) -> bytes:
    network.encoder.set_attn_implementation("eager")
    for name, module in list(network.named_modules()):
        if isinstance(module, BertSelfAttention) and not module.is_decoder:
            network.set_submodule(name, _FusedAttention(module))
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
                extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
            )
            return path.read_bytes()
    finally:
        logging.disable(disabled)
