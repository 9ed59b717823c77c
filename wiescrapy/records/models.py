"""The models in `models/unlabelled/`, each loaded when first used."""

from __future__ import annotations

import json
from importlib import resources

from wiescrapy.records.trees import Trees


class _Shipped(dict[str, Trees]):
    """By name. Cross-validation puts the models of a fold here."""

    def __missing__(self, name: str) -> Trees:
        file = resources.files("wiescrapy.models") / "unlabelled" / f"{name}.json"
        model = self[name] = Trees(json.loads(file.read_bytes()))
        return model


MODELS = _Shipped()
