import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import runner
from runner.errors import ConfigError

WORDS = ["poor", "fair", "good", "excellent"]


def rated(table, labels):
    frame = table("regression", signal=2)
    return frame.assign(y=np.array(labels)[pd.qcut(frame.y, 4, labels=False)])


def mean_kappa(rows, labels):
    return np.mean(
        [
            cohen_kappa_score(fold.actual, fold.prediction, labels=labels, weights="quadratic")
            for _, fold in rows.groupby("fold")
        ]
    )


@pytest.mark.parametrize("kind", ["numbers", "numerals", "declared", "ordered"])
def test_classes_are_taken_in_their_own_order(sweep, table, kind):
    labels = {"numbers": [8, 9, 10, 11], "numerals": ["8.5", "9", "9.5", "10"]}.get(kind, WORDS)
    frame = rated(table, labels)
    if kind == "ordered":
        frame["y"] = pd.Categorical(frame.y, WORDS, ordered=True)
    keys = {"dataset__levels": {"y": WORDS}} if kind == "declared" else {}
    keys |= {"dataset__task": "classification", "model": "logistic"}
    run = sweep(frame, metric="quadratic_kappa", refit=True, **keys)
    expected = mean_kappa(runner.export(run, "predictions"), labels)
    assert run.summary["cv"] == pytest.approx(expected)
    assert run.summary["corrected"]["estimate"] == pytest.approx(expected, abs=0.02)


def test_a_regression_is_rounded_to_the_nearest_rating(sweep, table):
    keys = {"dataset__task": "regression", "model": "ridge", "metric": "quadratic_kappa"}
    run = sweep(rated(table, [1, 2, 3, 4]), **keys)
    rows = runner.export(run, "predictions")
    rows["prediction"] = rows.prediction.round().clip(1, 4)
    assert run.summary["cv"] == pytest.approx(mean_kappa(rows, [1, 2, 3, 4]))


def test_a_blend_is_scored(sweep, table):
    keys = {"model": "logistic,lda", "blend": True, "dataset__task": "classification"}
    run = sweep(rated(table, [1, 2, 3, 4]), metric="quadratic_kappa", **keys)
    blend = run.results.set_index("model").loc["blend"]
    rows = runner.export(run, "predictions", candidate=blend.id)
    assert blend.quadratic_kappa == pytest.approx(mean_kappa(rows, [1, 2, 3, 4]))


def test_a_target_that_is_no_rating_is_refused(prepared, table):
    with pytest.raises(ConfigError, match="dataset.levels"):
        prepared(rated(table, WORDS), metric="quadratic_kappa")
    with pytest.raises(ConfigError, match="is for ratings"):
        prepared(table("regression"), metric="quadratic_kappa")
