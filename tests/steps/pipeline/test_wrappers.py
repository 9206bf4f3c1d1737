import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.preprocessing import PowerTransformer
from sklearn.svm import SVC

import runner
from runner.errors import ConfigError
from runner.metrics.classification import f1
from runner.metrics.scoring import Metric
from runner.metrics.thresholds import best_cut
from runner.steps.target_scales import PowerScale, square

NUMBERS = ["a", "b", "c"]
SCALES = {
    "log": {"func": np.log, "inverse_func": np.exp},
    "log1p": {"func": np.log1p, "inverse_func": np.expm1},
    "sqrt": {"func": np.sqrt, "inverse_func": np.square},
    "box_cox": {"transformer": PowerTransformer("box-cox")},
    "yeo_johnson": {"transformer": PowerTransformer()},
}


def test_errors_are_on_the_targets_own_scale(sweep, prepared, table):
    frame = table("regression", signal=0.5)
    folds = [(s.train, s.test) for s in prepared(frame, holdout=0).folds.splits]
    results = sweep(frame, model="linear", target_transform=list(SCALES)).results
    for name, rmse in zip(results.target_transform, results.rmse, strict=True):
        model = TransformedTargetRegressor(LinearRegression(), **SCALES[name])
        scores = cross_validate(
            model, frame[NUMBERS], frame.y, cv=folds, scoring="neg_root_mean_squared_error"
        )
        assert rmse == pytest.approx(-scores["test_score"].mean(), rel=1e-7)


def test_a_target_outside_the_domain_is_found_before_fitting(prepared, table):
    frame = table("regression")
    for least, skipped in [(0, {"log", "box_cox"}), (-2, {"log", "box_cox", "sqrt", "log1p"})]:
        frame.loc[7, "y"] = least
        grid = prepared(frame, target_transform=list(SCALES)).candidates.grid
        reasons = {c.settings["target_transform"]: c.skipped for c in grid if c.skipped}
        assert reasons.keys() == skipped and f"the least is {least})" in reasons["log"]


@pytest.mark.parametrize("method", ["box-cox", "yeo-johnson"])
def test_powers_survive_large_targets_and_wild_predictions(method):
    y = 1e9 * np.random.default_rng(0).normal(10, 1, (300, 1)) ** -0.3
    scale = PowerScale(method).fit(y)
    np.testing.assert_allclose(scale.inverse_transform(scale.transform(y)), y, rtol=1e-8)
    with pytest.warns(UserWarning, match="beyond the transform's range"):
        assert np.isfinite(scale.inverse_transform(np.array([[-1e4], [1e4]]))).all()


def test_a_negative_root_means_zero():
    assert square(np.array([-3.0, 3.0])).tolist() == [0, 9]


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("classes", [2, 3])
def test_calibration_is_scikit_learns(fitted, table, method, classes):
    frame = table("regression")
    frame["y"] = pd.qcut(frame.y, classes, labels=False)
    if classes > 2:  # numbered as they first appear, as the model gets them
        frame["y"] = pd.factorize(frame.y)[0]
    ours = fitted(frame, model="svm", calibration=method, scaler="none")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    theirs = CalibratedClassifierCV(SVC(), method=method, cv=folds, ensemble=False)
    theirs.fit(frame[NUMBERS], frame.y)
    np.testing.assert_allclose(
        ours.predict_proba(frame), theirs.predict_proba(frame[NUMBERS]), atol=1e-7
    )


def test_rules_are_learnt_on_rows_that_were_not_resampled(sweep, table):
    frame = table(rows=1500, share=0.08)
    results = (
        sweep(
            frame,
            model="logistic",
            resampling="none,oversample",
            calibration="none,sigmoid",
            threshold="none,tuned",
            metric="f1",
        )
        .results.set_index(["resampling", "calibration", "threshold"])
        .sort_index()
    )
    plain, copied = results.loc["none", "none", "none"], results.loc["oversample"]
    assert copied.log_loss["none", "none"] > 1.8 * plain.log_loss
    assert copied.log_loss["sigmoid", "none"] == pytest.approx(plain.log_loss, rel=0.03)
    assert copied.f1["none", "tuned"] > copied.f1["none", "none"] + 0.02
    assert (
        copied.chosen_threshold["none", "tuned"] > 0.6 > copied.chosen_threshold["sigmoid", "tuned"]
    )
    assert np.isnan(plain.chosen_threshold)


def test_rules_find_nothing_in_noise(sweep, table):
    results = sweep(
        table(rows=600, signal=0),
        "validation.folds=3",
        model="tree,knn",
        resampling="none,smote",
        calibration="none,sigmoid,isotonic",
        threshold="tuned",
        metric="balanced_accuracy",
    ).results
    assert (results.status == "ok").all()
    assert results.balanced_accuracy.max() < 0.56 and results.roc_auc.max() < 0.58


@pytest.mark.parametrize("scheme", ["validation=bootstrap", "dataset.time=t", "dataset.group=g"])
def test_inner_folds_of_the_engine_are_the_pipelines(sweep, prepared, table, scheme):
    frame = table(share=0.5).assign(t=np.arange(240) // 2, g=np.arange(240) % 30)
    keys = {"model": "stacking", "model__estimators": ("logistic", "tree"), "model__cv": 2}
    keys |= {"calibration": "sigmoid", "threshold": "tuned", "metric": "f1", "holdout": 0}
    few = "validation.repeats=2" if "bootstrap" in scheme else "validation.folds=2"
    setup = prepared(frame, scheme, few, **keys)
    expected = cross_validate(
        setup.workspace.registry.pipeline(setup.candidates.grid[0]),
        setup.dataset.frame,
        frame.y,
        cv=[(s.train, s.test) for s in setup.folds.splits],
        scoring=["neg_log_loss", "accuracy"],
    )
    scores = sweep(frame, scheme, few, **keys).scores
    assert scores.log_loss.tolist() == pytest.approx(-expected["test_neg_log_loss"], rel=1e-8)
    assert scores.accuracy.tolist() == pytest.approx(expected["test_accuracy"], rel=1e-8)


def test_costs_drive_the_metric_and_the_threshold(sweep, table):
    frame = table(rows=3000)
    run = sweep(
        frame,
        "costs.false_positive=1",
        "costs.false_negative=9",
        model="logistic",
        threshold="none,cost,tuned",
        metric="cost",
        refit=True,
    )
    results, threshold = run.results.set_index("threshold"), run.summary["chosen_threshold"]
    assert results.cost["cost"] == results.cost["tuned"] < 0.6 * results.cost["none"]
    assert threshold == pytest.approx(1 / (1 + 9), abs=0.05)
    called = run.model.predict_proba(frame)[:, 1] >= threshold
    assert (run.model.predict(frame) == np.where(called, "yes", "no")).all()


def test_a_fixed_threshold_applies_to_the_positive_class(fitted, table):
    frame = table().replace({"yes": "churn", "no": "stay"})
    model = fitted(frame, "threshold.value=0.2", model="logistic", threshold="fixed", scaler="none")
    chance = LogisticRegression().fit(frame[NUMBERS], frame.y).predict_proba(frame[NUMBERS])[:, 0]
    assert ((model.predict(frame) == "churn") == (chance >= 0.2)).all()


def test_tuning_for_a_ranking_metric_says_what_it_did(sweep, table):
    top = sweep(table(), model="ridge", threshold="tuned").results.iloc[0]
    assert "tuned for balanced_accuracy, as no threshold changes roc_auc" in top.note
    assert top.chosen_threshold < 0


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ("threshold=cost", "needs costs.false_positive"),
        ("threshold=fixed model=svm", "needs probabilities.*calibration=sigmoid"),
        ("threshold=tuned dataset.target=colour", "needs two classes, but the target has 3"),
    ],
)
def test_a_threshold_that_cannot_work_says_why(prepared, table, overrides, reason):
    frame = table(categories=True)
    if "colour" in overrides:
        frame, overrides = frame.assign(y=frame.pop("colour")), "threshold=tuned"
    with pytest.raises(ConfigError, match=reason):
        prepared(frame, *overrides.split())


@settings(max_examples=25)
@given(st.integers(0, 999))
def test_no_cut_beats_the_chosen_one(seed):
    random = np.random.default_rng(seed)
    scores, weights = random.integers(0, 11, 30) / 10, random.uniform(size=30)
    actual = np.r_[True, False, random.uniform(size=28) < scores[2:]]
    cut = best_cut(scores, actual, weights, Metric("f1", f1, higher_is_better=True))
    chosen, *others = (
        metrics.f1_score(actual, scores >= at, sample_weight=weights) for at in (cut, *set(scores))
    )
    assert chosen == pytest.approx(max(others))


def test_inner_folds_in_time_wait_for_the_rare_class(sweep, table):
    frame = table().assign(t=range(240))
    frame.loc[:60, "y"] = "no"
    keys = {"model": "logistic", "resampling": "smote", "calibration": "sigmoid"}
    assert sweep(frame, "dataset.time=t", validation="split", **keys).results.roc_auc[0] > 0.7


def test_pooled_folds_report_their_threshold(sweep, table):
    keys = {"model": "lda", "validation": "loo", "metric": "f1", "threshold": "fixed"}
    assert sweep(table(rows=16), "threshold.value=0.3", **keys).results.chosen_threshold[0] == 0.3


def growth(rows=80):
    random = np.random.default_rng(0)
    x = np.linspace(0, 2, rows)
    return pd.DataFrame({"x": x, "y": np.exp(3 + x + random.normal(0, 0.02, rows))})


@pytest.mark.parametrize("scale", SCALES)
def test_a_wild_prediction_is_bounded_and_a_near_one_is_not(fitted, scale):
    frame = growth()
    model, most = fitted(frame, model="linear", target_transform=scale), frame.y.max()
    theirs = TransformedTargetRegressor(LinearRegression(), **SCALES[scale])
    near = pd.DataFrame({"x": [-0.15, 2.15]})
    expected = theirs.fit(frame[["x"]], frame.y).predict(near)
    assert expected[0] < frame.y.min() and (expected[1] > most or scale == "sqrt")
    np.testing.assert_allclose(model.predict(near), expected, rtol=1e-6)
    with pytest.warns(UserWarning, match="bounded 1 prediction "):
        assert model.predict(pd.DataFrame({"x": [5.0]})) == pytest.approx(most * 4 / 3)


def test_a_linear_scale_is_not_bounded(fitted):
    far = pd.DataFrame({"x": [50.0]})
    plain, scaled = (
        fitted(growth(), model="linear", target_transform=s) for s in ("none", "standard")
    )
    assert scaled.predict(far) == pytest.approx(plain.predict(far))


@pytest.mark.parametrize("scheme", ["kfold", "loo"])
def test_bounded_predictions_are_counted_for_each_candidate(sweep, scheme):
    frame = growth(40)
    frame.loc[20, "x"] = 9
    keys = {"model": "ridge", "target_transform": "log", "validation": scheme}
    notes = sweep(frame, "model.alpha=0.1,1e6", **keys).results.set_index("model.alpha").note
    assert "target_transform: bounded 1 prediction " in notes[0.1] and "bounded" not in notes[1e6]


def test_predict_counts_the_bounded_predictions(sweep):
    run = sweep(growth(), model="linear", target_transform="log", refit=True)
    found = runner.predict(run, pd.DataFrame({"x": [1, 7, 9000]}))
    assert found["prediction"].max() == pytest.approx(growth().y.max() * 4 / 3)
    assert any("bounded 2 predictions" in note for note in found.attrs["notes"])
