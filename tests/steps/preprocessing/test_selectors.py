"""Selectors find signal, invent none, and share one fit between sizes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import feature_selection
from sklearn.decomposition import PCA

import runner
from runner.steps.preprocessing import selectors
from tests.pipelines import engine_results, prepared, preprocessed
from tests.sweeps import mixed_table

SUPERVISED = ["f_test", "mutual_info", "chi2", "rfe", "sequential", "lasso", "trees"]
QUICK = {
    "selector=sequential": ["selector.k=1", "selector.cv=2"],
    "selector=trees": ["selector.n_estimators=10"],
}


def numbers(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def mean_score(frame, *settings):
    (results,) = engine_results(prepared(frame, "model=logistic", settings, target="y")).values()
    return np.mean([result.scores["roc_auc"] for result in results])


@pytest.mark.parametrize("step", [*(f"selector={name}" for name in SUPERVISED), "reducer=lda"])
def test_pure_noise_scores_at_chance(step):
    width = {"selector=sequential": 5, "selector=mutual_info": 40}.get(step, 300)
    settings = QUICK.get(step, [])
    tables = (numbers(150, width, seed).assign(y=["a", "b"] * 75) for seed in range(4))
    scores = [mean_score(frame, step, "validation.folds=3", *settings) for frame in tables]
    assert np.mean(scores) < 0.58


def test_the_noise_tables_would_show_a_leak():
    X, y = numbers(150, 300), ["a", "b"] * 75
    leaked = X.loc[:, feature_selection.SelectKBest().fit(X, y).get_support()]
    assert mean_score(leaked.assign(y=y), "validation.folds=3") > 0.7


@pytest.mark.parametrize("resampling", ["none", "oversample"])
def test_target_encoding_of_noise_neither_scores_nor_hides_the_signal(resampling):
    random = np.random.default_rng(0)
    frame = numbers(2000, 1).assign(code=random.integers(0, 500, 2000).astype(str))
    frame["code"] = "c" + frame["code"]
    frame["y"] = (frame["x0"] + random.normal(size=2000) > 1).astype(int)
    settings = ["encoder=target", f"resampling={resampling}"]
    assert mean_score(frame.drop(columns="x0"), *settings) == pytest.approx(0.5, abs=0.05)
    assert mean_score(frame, *settings) > mean_score(frame.drop(columns="code")) - 0.02


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("name", SUPERVISED)
def test_the_planted_columns_are_found_whatever_their_units(name, task):
    frame = numbers(400, 7)
    signal = frame["x2"] + frame["x5"] + frame.pop("x6") / 2
    frame["y"] = 1e5 * signal if task == "regression" and name != "chi2" else signal > 0
    frame["x2"] *= 1e4
    train, _ = preprocessed(frame, selector=name, selector__k=2)
    assert list(train) == ["x2", "x5"]


@pytest.mark.parametrize(
    ("ours", "score"),
    [(selectors.FTest, feature_selection.f_classif), (selectors.Chi2, feature_selection.chi2)],
)
def test_filters_choose_as_select_k_best_does(ours, score):
    X, y = numbers(50, 20).abs(), np.arange(50) % 3
    theirs = feature_selection.SelectKBest(score, k=4).fit(X, y)
    np.testing.assert_array_equal(ours(4).fit(X, y).get_support(), theirs.get_support())


def test_vif_keeps_or_drops_a_categorys_indicators_together():
    frame = numbers(300, 4).rename(columns={"x3": "y"})
    frame["sum"] = frame["x0"] + frame["x1"] + numbers(300, 1, 1)["x0"] / 50
    frame["town"] = np.random.default_rng(2).choice(list("abc"), 300)
    frame["twin"] = frame["town"].str.upper()
    train, _ = preprocessed(frame, selector="vif")
    assert list(train) == ["x0", "x1", "x2", "town_a", "town_b", "town_c"]


SIZES = ["reducer=pca", "reducer.n_components=1,2,0.9", "selector=mutual_info", "selector.k=1,3"]


@pytest.mark.parametrize("whiten", [False, True])
def test_sizes_cut_from_one_fit_predict_exactly_as_separate_fits(whiten, monkeypatch):
    frame = mixed_table("regression")
    settings = [*SIZES, f"reducer.whiten={whiten}", "model=ridge", "validation.folds=2"]
    setup, fits, fit = prepared(frame, settings, target="y"), [], PCA._fit
    monkeypatch.setattr(PCA, "_fit", lambda self, X: fits.append(self) or fit(self, X))
    results = engine_results(setup)
    assert len(fits) == 2
    for candidate in setup.candidates.grid:
        for split, result in zip(setup.folds.splits, results[candidate.id], strict=True):
            pipeline = setup.workspace.registry.pipeline(candidate)
            pipeline.fit(frame.iloc[split.train], frame["y"].iloc[split.train])
            expected = pipeline.predict(frame.iloc[split.test])
            np.testing.assert_array_equal(result.prediction.values, expected)


def test_a_size_that_is_too_large_fails_alone():
    settings = ["reducer=pca", "reducer.n_components=2,50", "model=ridge"]
    fine, large = engine_results(prepared(mixed_table("regression"), settings, target="y")).values()
    assert fine[0].error is None and "n_components=50" in large[0].error


def test_plan_counts_the_shared_fits():
    fits = runner.plan(mixed_table("regression"), SIZES, target="y").fits.set_index("step")
    assert fits.loc["reducer", ["separate", "needed"]].tolist() == [30, 5]
    assert fits.loc["selector", ["separate", "needed"]].tolist() == [30, 15]
