"""Teaches a small tagger from the true tags and from a large tagger that shares its tokens."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from wiescrapy.tagger.network import Network
from wiescrapy.tagger.training import Objective

_TEMPERATURE = 2.0
_STATE_WEIGHT = 2.0


class Distillation(Objective):
    """Adds the distance from the teacher's tag scores, and from its middle layer's states.

    The states carry what BERT knows of words, which the tags alone do not.
    """

    def __init__(self, teacher: Network, network: Network) -> None:
        super().__init__(network)
        # Not registered as a part, so that it is neither trained nor written to checkpoints.
        self._teachers = (teacher.eval(),)
        sizes = (own.encoder.config.hidden_size for own in (network, teacher))
        self.projection = nn.Linear(*sizes)

    def forward(self, ids: Tensor, mask: Tensor, tags: Tensor) -> Tensor:
        (teacher,) = self._teachers
        with torch.no_grad():
            states = teacher.encoder(ids, mask.long(), output_hidden_states=True).hidden_states
            wanted = teacher.emissions(states[-1], mask)
        hidden = self.network.embeddings(ids, mask)
        emissions = self.network.emissions(hidden, mask)
        divergence = functional.kl_div(
            (emissions / _TEMPERATURE).log_softmax(dim=-1),
            (wanted / _TEMPERATURE).softmax(dim=-1),
            reduction="none",
        ).sum(dim=-1)
        distance = (self.projection(hidden).float() - states[len(states) // 2].float()).square()
        imitation: Tensor = _TEMPERATURE * divergence + _STATE_WEIGHT * distance.mean(dim=-1)
        return self.network.loss(emissions, tags, mask) + (imitation * mask).sum() / len(ids)
