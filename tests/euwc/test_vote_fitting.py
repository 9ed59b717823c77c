import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from training.trees import trees_to_json
from wiescrapy.euwc import pairing, slots
from wiescrapy.euwc.model import shipped_model
from wiescrapy.records.trees import Trees


def test_exported_trees_give_scikit_learns_probabilities():
    rows = np.random.default_rng(0).integers(0, 9, (1200, 3)).astype(np.float32)
    model = HistGradientBoostingClassifier(max_iter=5, max_depth=4)
    model.fit(rows, rows[:, 0] > rows[:, 1] * 2)
    trees = Trees(trees_to_json(model, "abc"))
    assert trees.chances(rows) == pytest.approx(model.predict_proba(rows)[:, 1], abs=1e-3)


def test_the_shipped_vote_was_fitted_on_todays_features():
    wanted = [*[slots.FEATURES] * 4, pairing.PAIR_FEATURES, pairing.LONE_FEATURES]
    assert [tuple(trees.names) for trees in shipped_model()] == wanted
