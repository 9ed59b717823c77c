"""Writes a BERT checkpoint as an int8 ONNX graph, for models that are published without one.

It needs no torch. The graph reads one unpadded text, and uses ONNX Runtime's fused operators.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

_RUNTIME = "com.microsoft"
# Without VNNI, x86 adds pairs of byte products in 16 bits, which full-range weights overflow.
_WEIGHT_RANGE = 63
_EMBEDDING_RANGE = 127


def bert_to_onnx(config_file: Path, weights_file: Path) -> bytes:
    """Raises ValueError for another kind of model."""
    config = json.loads(config_file.read_bytes())
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("it has no ONNX file, and is not a BERT model")
    with safe_open(weights_file, "numpy") as weights:
        graph = _Graph(weights, config)
        states = graph.embed("input_ids")
        for layer in range(config["num_hidden_layers"]):
            states = graph.layer(states, f"encoder.layer.{layer}")
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
    shape: list[int | str] = [1, "tokens", config["hidden_size"]]
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, shape)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", [ids], [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._prefix = "bert." * any(name.startswith("bert.") for name in weights.keys())  # noqa: SIM118
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def embed(self, ids: str) -> str:
        table, scales = _quantised(self._read("embeddings.word_embeddings"), _EMBEDDING_RANGE)
        words = self._add("Cast", self._add("Gather", table, ids), to=TensorProto.FLOAT)
        words = self._add("Mul", words, self._add("Gather", scales[:, None], ids))
        places = self._read("embeddings.position_embeddings")
        places = places + self._read("embeddings.token_type_embeddings")[0]
        length, first = self._add("Shape", ids, start=1), np.array([0])
        used = self._add("Slice", places[None], first, length, first + 1)
        return self._add_and_normalise(words, used, "embeddings")

    def layer(self, states: str, name: str) -> str:
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        attended = self._add(
            "MultiHeadAttention",
            *(self._dense(states, part) for part in parts),
            domain=_RUNTIME,
            num_heads=self._config["num_attention_heads"],
        )
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_normalise(attended, states, f"{name}.attention.output")
        wide = self._add("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_RUNTIME)
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._add_and_normalise(narrow, states, f"{name}.output")

    def _dense(self, states: str, name: str) -> str:
        matrix, scales = _quantised(self._read(name), _WEIGHT_RANGE)
        inputs = (states, matrix.T, scales, "", self._read(name, "bias"))
        return self._add("DynamicQuantizeMatMul", *inputs, domain=_RUNTIME)

    def _add_and_normalise(self, states: str, residual: str, name: str) -> str:
        scale, shift = (self._read(f"{name}.LayerNorm", part) for part in ("weight", "bias"))
        options = {"domain": _RUNTIME, "epsilon": self._config["layer_norm_eps"]}
        return self._add("SkipLayerNormalization", states, residual, scale, shift, **options)

    def _read(self, name: str, part: str = "weight") -> NDArray[np.float32]:
        tensor = self._weights.get_tensor(f"{self._prefix}{name}.{part}")
        return np.asarray(tensor, np.float32)

    def _add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = []
        for each in inputs:
            if isinstance(each, np.ndarray):
                self.constants.append(numpy_helper.from_array(each, f"c{len(self.constants)}"))
            names.append(each if isinstance(each, str) else self.constants[-1].name)
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output


def _quantised(rows: NDArray[np.float32], limit: int) -> tuple[NDArray[np.int8], NDArray[Any]]:
    """Each row as whole numbers up to `limit`, and its scale. `rows` is overwritten."""
    scales = np.maximum(rows.max(axis=1), -rows.min(axis=1)) / limit + np.float32(1e-12)
    rows /= scales[:, None]
    return np.rint(rows, out=rows).astype(np.int8), scales
