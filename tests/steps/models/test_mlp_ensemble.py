"""The ensemble of perceptrons: its slopes, what it learns, and scikit-learn's conventions."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from runner.steps.models.mlp_ensemble import (
    MlpEnsembleClassifier,
    MlpEnsembleRegressor,
    activations,
    gradients,
)

SMALL = {"networks": 1, "hidden_layer_sizes": (8,), "batch_size": 32, "learning_rate": 0.03}


def test_its_slopes_are_those_of_finite_differences():
    random = np.random.default_rng(0)
    shapes = [(2, 3, 4), (2, 1, 4), (2, 4, 5), (2, 1, 5), (2, 5, 1), (2, 1, 1)]
    layers = [random.normal(size=shape) for shape in shapes]
    X, y = random.normal(size=(2, 9, 3)), random.normal(size=(2, 9, 1))
    masks = [(random.random((2, 9, size)) < 0.8) / 0.8 for size in (4, 5)]

    def loss():
        return ((activations(layers, X, masks)[-1] - y) ** 2).sum() / 2

    *inputs, output = activations(layers, X, masks)
    before = loss()
    for layer, slope in zip(layers, gradients(layers, inputs, output - y, 0.8), strict=True):
        for at in np.ndindex(layer.shape):
            layer[at] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[at], rel=1e-3, abs=1e-3)
            layer[at] -= 1e-7


def test_it_learns_what_no_line_can():
    X = np.random.default_rng(0).normal(size=(900, 4))
    y = X[:, 0] * X[:, 1]
    for kind, target in ((MlpEnsembleRegressor, y), (MlpEnsembleClassifier, y > 0)):
        model = kind(steps=200, random_state=0).fit(X[:600], target[:600])
        assert model.score(X[600:], target[600:]) > 0.85


def test_weights_move_the_probability_to_the_weighted_share():
    X, y = np.zeros((200, 1)), np.arange(200) % 2
    model = MlpEnsembleClassifier(steps=100, random_state=0).fit(X, y, np.where(y, 4, 1))
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("kind", [MlpEnsembleClassifier, MlpEnsembleRegressor])
def test_scikit_learns_estimator_checks(kind):
    exempt = {"check_sample_weight_equivalence_on_dense_data": "its batches are random"}
    results = check_estimator(
        kind(steps=40, **SMALL), expected_failed_checks=exempt, on_fail=None, on_skip=None
    )
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
