import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss

import runner
from runner.config.quantiles import other_quantiles
from runner.errors import ConfigError


def test_pinball_follows_the_models_and_the_baseline_is_fair(sweep, table):
    frame, models = table("regression"), "model={use:quantile,quantile:0.85},baseline,ridge"
    run = sweep(frame, models, metric="pinball", refit=True)
    rows, results = runner.export(run, "predictions"), run.results.set_index("model")
    scores, constants = [], []
    for _, fold in rows.groupby("fold"):
        constant = np.quantile(frame.y.drop(fold.row), 0.85, method="inverted_cdf")
        scores.append(mean_pinball_loss(fold.actual, fold.prediction, alpha=0.85))
        constants.append(mean_pinball_loss(fold.actual, fold.actual * 0 + constant, alpha=0.85))
    assert results.index[0] == "quantile" and run.config["metric"]["quantile"] == 0.85
    assert run.summary["cv"] == pytest.approx(np.mean(scores))
    assert run.summary["baseline"] == pytest.approx(np.mean(constants))
    assert results.pinball["baseline"] == pytest.approx(np.mean(constants), rel=0.01)
    assert runner.resume(run, progress=False).results.id.tolist() == results.id.tolist()


@pytest.mark.parametrize(
    ("overrides", "told"),
    [
        ("+experiment=quantiles", []),
        ("model=quantile model.quantile=0.5,0.8", ["fits the 0.5 quantile"]),
        ("model=gradient_boosting,ridge", ["loss:'quantile',quantile:0.8}"]),
        ("model=lightgbm model.objective=quantile", ["fits the 0.9 quantile"]),
    ],
)
def test_a_model_that_fits_another_quantile_is_named(prepared, table, overrides, told):
    setup = prepared(
        table("regression"), *overrides.split(), "metric=pinball", "metric.quantile=0.8"
    )
    found = list(other_quantiles(setup.workspace.metric_options, setup.runnable))
    assert len(found) == len(told) and all(map(str.__contains__, found, told))


def test_models_that_disagree_need_the_quantile_said(prepared, table):
    with pytest.raises(ConfigError, match="fit 0.1 and 0.9"):
        prepared(table("regression"), "model=quantile", "model.quantile=0.1,0.9", metric="pinball")
