"""Picks the hardware and precision, and runs a torch network over batches of token ids."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from wiescrapy.tagger.decoding import Floats
from wiescrapy.tagger.reader import Scorer

_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    # cuDNN's attention builds a plan for each new shape, and nearly every batch has one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda")


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is native here. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def padded(rows: Sequence[Sequence[int]], filler: int = 0) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (width - len(row))] for row in rows])


def mask_of(rows: Sequence[Sequence[int]]) -> Tensor:
    lengths = torch.tensor([len(row) for row in rows])
    return torch.arange(int(lengths.max())) < lengths[:, None]


def torch_scorer(network: nn.Module) -> Scorer:
    """Score in fp32 with a network that maps padded ids and their mask to tag scores."""
    device = next(network.eval().parameters()).device

    @torch.inference_mode()
    def score(runs: list[list[int]]) -> list[Floats]:
        order = sorted(range(len(runs)), key=lambda index: -len(runs[index]))
        scores: dict[int, Floats] = {}
        while len(scores) < len(runs):
            done = len(scores)
            count = max(1, _BATCH_TOKENS[device.type] // len(runs[order[done]]))
            batch = order[done : done + count]
            rows = [runs[index] for index in batch]
            output = network(padded(rows).to(device), mask_of(rows).to(device)).cpu().numpy()
            for index, own in zip(batch, output, strict=True):
                scores[index] = own[: len(runs[index])]
        return [scores[index] for index in range(len(runs))]

    return score
