"""Rounds that boosters find for themselves, and CatBoost's categories."""

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

from runner.engine.plan import count_fits
from tests.pipelines import engine_results, prepared

ROUNDS = {
    "gradient_boosting": "max_iter",
    **dict.fromkeys(("lightgbm", "xgboost", "catboost"), "n_estimators"),
}


@pytest.mark.parametrize(("model", "key"), ROUNDS.items())
def test_auto_is_the_checkpoints_of_one_fit(table, model, key):
    pytest.importorskip(model if key == "n_estimators" else "sklearn")
    keys = f"model={model}", f"model.{key}=auto", "model.learning_rate=0.5"
    setup = prepared(table(), *keys, target="y")
    rounds = [candidate.settings[f"model.{key}"] for candidate in setup.runnable]
    assert rounds == [10, 15, 20, 30, 50, 70, 100, 150, 200]
    assert count_fits(map(setup.workspace.registry.recipe, setup.runnable))[-1] == ("model", 9, 1)


def test_noise_gets_few_rounds_and_a_signal_many(table, sweep):
    keys = "model=lightgbm", "model.n_estimators=auto", "model.learning_rate=0.3", "metric=log_loss"
    noise = table(signal=0)
    steps = noise.assign(y=np.where(noise.a.round(1) * 10 % 8 < 4, "yes", "no"))
    runs = [sweep(frame, *keys, "validation.folds=2") for frame in (noise, steps)]
    few, many = (run.results["model.n_estimators"][0] for run in runs)
    assert few == 10 and many >= 30


def test_catboost_takes_every_level_missing_values_and_weights(table, tmp_path, monkeypatch):
    catboost = pytest.importorskip("catboost")
    monkeypatch.chdir(tmp_path)
    frame = table("regression", rows=900)
    codes = np.arange(900) // 3
    frame = frame.assign(shop=[f"s{code:03}" for code in codes], w=1.0 + codes % 2)
    frame.loc[::50, "a"] = np.nan
    keys = ["model=catboost", "model.iterations=8", "model.depth=3", "encoder=native"]
    keys += ["imputer=none", "scaler=none", "dataset.weight=w", "validation=split"]
    setup = prepared(frame, *keys, "dataset.types=[{column:shop,type:categorical}]", target="y")
    ((ours,),), (split,) = engine_results(setup).values(), setup.folds.splits
    seen = np.unique(codes[split.train])
    assert len(seen) > 255
    numbers = np.where(np.isin(codes, seen), np.searchsorted(seen, codes), -1)
    X = frame[["a", "b", "c"]].assign(shop=numbers)
    theirs = catboost.CatBoostRegressor(
        8, 0.1, 3, border_count=64, random_seed=0, verbose=False, allow_writing_files=False
    ).fit(X.iloc[split.train], frame.y[split.train], ["shop"], sample_weight=frame.w[split.train])
    expected = root_mean_squared_error(
        frame.y[split.test], theirs.predict(X.iloc[split.test]), sample_weight=frame.w[split.test]
    )
    assert ours.scores["rmse"] == pytest.approx(expected, rel=1e-8)
    assert list(tmp_path.iterdir()) == []
