"""Any Hugging Face token classifier as a tagger."""

from __future__ import annotations

from typing import Any

from torch import Tensor, nn
from transformers import AutoModelForTokenClassification

from wiescrapy.errors import InputError
from wiescrapy.tagger.decoding import Chain
from wiescrapy.tagger.devices import best_device, torch_scorer
from wiescrapy.tagger.pretrained import load_pretrained
from wiescrapy.tagger.reader import Reader

_WINDOW = 256


class _Logits(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids=ids, attention_mask=mask.long()).logits
        return logits


def classifier_reader(name: str) -> Reader:
    advice = "Check the name or folder, and the network."
    loaded = load_pretrained(name, AutoModelForTokenClassification, "tagger", advice)
    config = loaded.model.config
    kinds = config.architectures or ["ForTokenClassification"]
    if loaded.missing or not any(kind.endswith("ForTokenClassification") for kind in kinds):
        raise InputError(
            f"{name} is not a trained token classifier. Choose one, such as dslim/bert-base-NER, "
            f"or train one with `wiescrapy train-tagger --encoder {name}`."
        )
    tags = [config.id2label[index] for index in range(config.num_labels)]
    return Reader(
        loaded.splitter(),
        loaded.window(_WINDOW),
        torch_scorer(_Logits(loaded.model).to(best_device())),
        tags,
        Chain.independent(len(tags)),
        whole_words=True,
    )
