"""Defaults that follow the rows, and values that keep their library's meaning."""

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import RUSBoostClassifier
from sklearn import datasets, ensemble, linear_model, svm
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import runner
from runner.errors import ConfigError
from runner.steps.models.rusboost import RusBoost
from tests.pipelines import engine_results, prepared

NUMBERS = ["a", "b", "c"]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def means(frame, metric, *overrides):
    setup = prepared(frame, *overrides, target="y")
    results = engine_results(setup)
    assert not [r.error for found in results.values() for r in found if r.error]
    return [np.mean([r.scores[metric] for r in results[c.id]]) for c in setup.runnable]


def line(rows, unit=1.0, offset=0.0):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=NUMBERS)
    return frame.assign(y=offset + unit * (2 * frame.a - frame.b / 2 + random.normal(0, 0.3, rows)))


@pytest.mark.parametrize(
    ("rows", "unit", "offset"),
    [(32, 1, 0), (90, 1e-9, 0), (90, 0.1, 12), (90, 1e9, 0), (90, 1, 1e9)],
)
def test_no_regression_is_without_skill_on_a_plain_line(rows, unit, offset):
    models = "lasso,elastic_net,svm,quantile,tree,random_forest,adaboost,lightgbm,xgboost"
    models += ",gradient_boosting,catboost"
    settings = [f"model={models}", "model.n_estimators=20", "validation.folds=3"]
    assert min(means(line(rows, unit, offset), "r2", *settings, "dataset.task=regression")) > 0.5


@pytest.mark.parametrize(
    ("settings", "theirs"),
    [
        ("model=lasso model.alpha=900", linear_model.Lasso(900)),
        ("model=elastic_net model.alpha=1.0", linear_model.ElasticNet()),
        ("model=svm model.C=5000", svm.SVR(C=5000)),
        ("model=svm model.C=5000 model.epsilon=800", svm.SVR(C=5000, epsilon=800)),
        ("model=voting model.estimators=[{use:lasso,alpha:900}]", linear_model.Lasso(900)),
        (
            "model=gradient_boosting model.min_samples_leaf=20 model.max_iter=9",
            ensemble.HistGradientBoostingRegressor(max_iter=9),
        ),
    ],
)
def test_a_number_that_the_user_sets_is_the_librarys(fitted, settings, theirs):
    frame = line(90, 1e4, 2e5)
    expected = theirs.fit(frame[NUMBERS], frame.y).predict(frame[NUMBERS])
    found = fitted(frame, *settings.split(), scaler="none").predict(frame)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_sd_counts_the_targets_standard_deviations(fitted):
    frame = line(90, 1e4, 2e5)
    X, spread = frame[NUMBERS], frame.y.std(ddof=0)
    lasso = fitted(frame, "model=lasso", "model.alpha=0.1sd", scaler="none")
    np.testing.assert_allclose(
        lasso[-1].coef_, linear_model.Lasso(spread / 10).fit(X, frame.y).coef_
    )
    mixed = fitted(frame, "model=svm", "model.epsilon=800", scaler="none")
    np.testing.assert_allclose(
        mixed.predict(frame), svm.SVR(C=spread, epsilon=800).fit(X, frame.y).predict(X)
    )


def test_tuned_values_say_their_unit_and_suit_the_rows():
    planned = runner.plan(line(32), "model=lasso,knn", "tune=true", target="y").candidates
    assert planned["model.alpha"].dropna().str.fullmatch(r"[\d.]+sd").all()
    assert set(planned["model.n_neighbors"].dropna()) == {3, 5, 9}


def test_the_librarys_leaf_size_is_another_candidate_than_none(sweep):
    run = sweep(line(32), "model=gradient_boosting", "model.max_iter=30", "validation.folds=2")
    wider = runner.resume(run, "model.min_samples_leaf=20", progress=False)
    assert wider.results["id"][0] == run.results["id"][0]
    assert wider.results["rmse"][0] < 0.8 * wider.results["rmse"][1]


def test_coefficients_go_with_the_sorted_classes(fitted, table):
    frame = table("regression")
    for labels in (["stay", "churn"], ["m", "z", "a"]):
        y = pd.qcut(frame.y, [0, 0.7, 1] if len(labels) == 2 else 3, labels=labels).astype(str)
        ours = fitted(frame.assign(y=y), model="lda", scaler="none")[-1]
        theirs = type(ours.estimator)().fit(frame[NUMBERS], y)
        np.testing.assert_allclose(ours.coef_, theirs.coef_)
        np.testing.assert_allclose(ours.intercept_, theirs.intercept_)


def test_a_parts_class_weight_and_priors_are_those_of_its_labels(fitted, table):
    frame = table("regression")
    frame["y"] = pd.qcut(frame.y, 3, labels=[2, 3, 1]).astype(int)
    parts = "{use:logistic,class_weight:{1:9},tol:1e-10},{use:lda,priors:[0.7,0.2,0.1]}"
    ours = fitted(frame, f"model.estimators=[{parts}]", model="voting", scaler="none")
    lda = type(ours[-1].estimator.estimators[1])(priors=[0.7, 0.2, 0.1])
    logistic = linear_model.LogisticRegression(class_weight={1: 9}, tol=1e-10)
    X = frame[NUMBERS]
    expected = sum(part.fit(X, frame.y).predict_proba(X) for part in (logistic, lda)) / 2
    np.testing.assert_allclose(ours.predict_proba(frame), expected, atol=1e-6)


@pytest.mark.parametrize(("label", "expected"), [("no", "no"), ("true", "yes")])
def test_a_constant_is_a_label(fitted, table, label, expected):
    model = fitted(table(), "model.strategy=constant", f"model.constant={label}", model="baseline")
    assert set(model.predict(table())) == {expected}


def test_pairwise_decision_values_are_not_taken_for_those_of_classes():
    frame = datasets.load_iris(as_frame=True).frame.rename(columns={"target": "y"})
    by_class, by_pair = means(
        frame, "roc_auc", "model=svm", "model.decision_function_shape=ovr,ovo"
    )
    assert by_pair == by_class > 0.95


def test_rusboost_boosts_where_the_librarys_gives_up():
    X, y = datasets.make_classification(
        1200, 8, n_informative=5, n_classes=4, weights=[0.85, 0.07, 0.05], random_state=1
    )
    X, keys = StandardScaler().fit_transform(X), {"learning_rate": 0.3, "random_state": 0}
    with pytest.raises(ValueError, match="worse than random"):
        for seed in range(5):
            RUSBoostClassifier(random_state=seed).fit(X, y)
    ours = RusBoost(**keys).fit(X[:800], y[:800])
    recalls = [np.mean(ours.predict(X[800:])[y[800:] == label] == label) for label in range(4)]
    assert len(ours.estimators_) == 50 and np.mean(recalls) > 0.35


def test_rusboost_with_nothing_to_drop_is_adaboost():
    X, y = datasets.make_classification(200, 6, flip_y=0, class_sep=0.5, random_state=0)
    ours, theirs = (
        kind(n_estimators=9, learning_rate=0.3, random_state=0).fit(X, y)
        for kind in (RusBoost, ensemble.AdaBoostClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize(
    ("library", "settings", "params"),
    [
        ("lightgbm", "max_bin=5 eta=0.4", {"max_bin": 5, "learning_rate": 0.4}),
        ("lightgbm", "objective=quantile alpha=0.8", {"objective": "quantile", "alpha": 0.8}),
        ("lightgbm", "min_data=3 num_boost_round=4", {"min_child_samples": 3, "n_estimators": 4}),
        ("lightgbm", "monotone_constraints=[0,1,0]", {"monotone_constraints": [0, 1, 0]}),
        ("lightgbm", "monotone_constraints={b:1}", {"monotone_constraints": [0, 1, 0]}),
        ("xgboost", "monotone_constraints=[0,1,0]", {"monotone_constraints": (0, 1, 0)}),
        ("xgboost", "monotone_constraints={b:1}", {"monotone_constraints": (0, 1, 0)}),
        ("xgboost", "eta=0.05 alpha=9", {"learning_rate": 0.05, "reg_alpha": 9}),
        (
            "xgboost",
            "objective=reg:quantileerror quantile_alpha=0.8",
            {"objective": "reg:quantileerror", "quantile_alpha": 0.8},
        ),
    ],
)
def test_a_booster_takes_its_librarys_own_parameters(fitted, library, settings, params):
    module, frame = pytest.importorskip(library), line(200)
    kind, quiet = (module.LGBMRegressor, -1) if library == "lightgbm" else (module.XGBRegressor, 0)
    theirs = kind(**{"n_estimators": 9, "n_jobs": 1, "verbosity": quiet, **params})
    lines = [f"model.{line}" for line in f"n_estimators=9 {settings}".split()]
    X = frame[NUMBERS].to_numpy()
    np.testing.assert_allclose(
        fitted(frame, *lines, model=library, scaler="none").predict(frame),
        theirs.fit(X, frame.y).predict(X),
        atol=1e-6,
    )


@pytest.mark.parametrize("alias", ["num_boost_round", "num_iterations", "num_trees", "max_iter"])
def test_an_alias_of_the_number_of_trees_is_not_cut_short(alias):
    pytest.importorskip("lightgbm")
    frame, common = line(90), ["model=lightgbm", "validation.folds=2"]
    swept = means(frame, "rmse", *common, f"model.{alias}=12", "model.n_estimators=3,6")
    assert swept == 2 * means(frame, "rmse", *common, "model.n_estimators=12")


def test_whom_a_key_is_meant_for():
    pytest.importorskip("lightgbm")
    pytest.importorskip("xgboost")

    def having(name, *overrides):
        grid = prepared(line(40), *overrides, f"model.{name}=9", target="y").candidates.grid
        return [candidate.model.name for candidate in grid if name in candidate.model.params]

    assert having("alpha", "model=ridge,lightgbm,xgboost") == ["ridge"]
    assert having("max_bin", "model=ridge,lightgbm,xgboost") == ["lightgbm", "xgboost"]
    with pytest.raises(ConfigError, match='Did you mean "quantile_alpha"'):
        having("quantil_alpha", "model=xgboost")
