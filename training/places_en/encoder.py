"""Cuts a small encoder out of MiniLM: its lower layers, with their most active neurons."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from transformers.pytorch_utils import prune_linear_layer

from wiescrapy.tagger.pretrained import load_encoder, quiet

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
# About a twenty-fourth of BERT-base's multiplications.
LAYERS, NEURONS = 3, 768


@torch.no_grad()
def write_encoder(source: str, sample: Sequence[str], folder: Path) -> None:
    """Keep the feed-forward neurons that add most to their layer's output on the `sample`."""
    model, tokenizer, _ = load_encoder(source)
    layers = model.encoder.layer = model.encoder.layer[:LAYERS]
    activations: list[Tensor] = []
    for layer in layers:
        layer.intermediate.register_forward_hook(lambda _, __, out: activations.append(out))
    batch = tokenizer(list(sample), padding=True, truncation=True, return_tensors="pt")
    model.eval()(**batch)
    for layer, activation in zip(layers, activations, strict=True):
        active, outgoing = activation[batch["attention_mask"].bool()], layer.output.dense
        importance = active.std(dim=0) * outgoing.weight.norm(dim=0)
        kept = importance.topk(min(NEURONS, len(importance))).indices.sort().values
        # The mean output of the dropped neurons moves into the bias.
        outgoing.bias += outgoing.weight @ active.mean(dim=0).index_fill(0, kept, 0)
        layer.intermediate.dense = prune_linear_layer(layer.intermediate.dense, kept)
        layer.output.dense = prune_linear_layer(outgoing, kept, dim=1)
    # Without dropout in the encoder: no text is seen twice, and it costs a fifth of the time.
    model.config.update(
        {
            "num_hidden_layers": len(layers),
            "intermediate_size": layers[0].intermediate.dense.out_features,
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
        }
    )
    with quiet():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
