"""The paper's network: a BERT encoder, a BiLSTM and a CRF."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torchcrf import CRF
from transformers import AutoConfig, AutoModel

from wiescrapy.errors import InputError
from wiescrapy.tagger.decoding import Chain
from wiescrapy.tagger.description import ENCODER_CONFIG, TORCH_WEIGHTS, Description, write_model
from wiescrapy.tagger.spans import bioes_tags


class Network(nn.Module):
    def __init__(self, encoder: Any, tag_count: int, lstm_size: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(0.1)
        self.lstm = nn.LSTM(
            encoder.config.hidden_size, lstm_size, batch_first=True, bidirectional=True
        )
        self.output = nn.Linear(2 * lstm_size, tag_count)
        self.crf = CRF(tag_count, batch_first=True)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """Score each tag for each token. Without a mask, no row is padded."""
        return self.emissions(self.embeddings(ids, mask), mask)

    def embeddings(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        attention = None if mask is None else mask.long()
        hidden: Tensor = self.encoder(input_ids=ids, attention_mask=attention).last_hidden_state
        return hidden

    def emissions(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        # Recurrences lose too much in bf16, and are a small part of the work.
        with torch.autocast(hidden.device.type, enabled=False):
            hidden = self.dropout(hidden.float())
            if mask is None:
                states = self.lstm(hidden)[0]
            else:
                lengths = mask.sum(dim=1).cpu()
                rows = pack_padded_sequence(hidden, lengths, batch_first=True, enforce_sorted=False)
                states = pad_packed_sequence(self.lstm(rows)[0], batch_first=True)[0]
            scores: Tensor = self.output(self.dropout(states))
        return scores

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The CRF's negative log-likelihood of the true tags, per text."""
        likelihood: Tensor = self.crf(emissions, tags, mask, reduction="mean")
        return -likelihood

    def chain(self) -> Chain:
        crf = self.crf
        scores = (crf.start_transitions, crf.transitions, crf.end_transitions)
        return Chain(*(own.detach().cpu().double().numpy() for own in scores))

    def save(self, folder: Path, description: Description) -> None:
        files = {
            ENCODER_CONFIG: self.encoder.config.to_json_string(use_diff=False).encode(),
            TORCH_WEIGHTS: _serialised(self.state_dict()),
        }
        write_model(folder, description, files)

    @classmethod
    def restore(cls, description: Description, files: dict[str, bytes]) -> Network:
        try:
            config = AutoConfig.for_model(**json.loads(files[ENCODER_CONFIG]))
            encoder = AutoModel.from_config(config, trust_remote_code=False)  # type: ignore[no-untyped-call]
            network = cls(encoder, len(bioes_tags(description.labels)), description.lstm_size)
            network.load_state_dict(safetensors.torch.load(files[TORCH_WEIGHTS]))
        except (ValueError, RuntimeError) as error:
            raise InputError(
                "the tagger's weights do not fit its description, or this version of "
                "transformers. Copy or train it again."
            ) from error
        return network.eval()


def _serialised(tensors: dict[str, Tensor]) -> bytes:
    # Copies, because safetensors refuses tied weights and an LSTM's shared storage.
    return safetensors.torch.save(
        {name: own.detach().to("cpu", copy=True).contiguous() for name, own in tensors.items()}
    )
