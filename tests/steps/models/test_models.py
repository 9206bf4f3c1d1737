import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import runner
from runner.config.library import Library
from runner.config.options import parameter_names, tasks_of
from runner.errors import ConfigError, DataError
from runner.option import Option
from runner.steps import table as tables
from runner.steps.models.ensembles import (
    StackClassifier,
    StackRegressor,
    VoteClassifier,
    VoteRegressor,
)
from runner.steps.models.glm import GAMClassifier, GAMRegressor, GLMClassifier, GLMRegressor
from runner.steps.models.linear import LeastSquares
from tests import sweeps

NUMBERS = ["a", "b", "c"]
CLASSIFIERS = [LogisticRegression(), DecisionTreeClassifier(max_depth=2, random_state=0)]
REGRESSORS = [Ridge(), DecisionTreeRegressor(max_depth=2, random_state=0)]
OURS = [
    LeastSquares(),
    GLMRegressor(),
    GLMClassifier(alpha=0.1),
    GAMRegressor(alpha=0.1),
    GAMClassifier(alpha=0.1, n_splines=5),
    VoteRegressor([Ridge(), Ridge(5)]),
    VoteClassifier([LogisticRegression(tol=1e-10)]),
    StackRegressor([Ridge()], Ridge(), cv=2),
    StackClassifier([LogisticRegression(tol=1e-10)], LogisticRegression(tol=1e-10), cv=2),
]


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("estimator", OURS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {
        r["check_name"]: str(r["exception"])[:300] for r in results if r["status"] == "failed"
    }
    assert len(results) > 40 and not failed


def test_every_search_space_names_real_parameters():
    library = Library()
    for name in library.options("model"):
        node = library.option("model", name)
        option = Option.parse(node)
        known = [parameter_names("model", option, task) for task in tasks_of("model", option)]
        assert set(node["_meta_"].get("space", ())) <= set().union(*known), name


def test_least_squares_ignores_the_columns_units(sweep):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"big": random.normal(5e7, 1e7, 300), "small": random.uniform(size=300)})
    frame = frame.assign(
        level=random.choice(list("pqr"), 300), y=10 * frame.small + random.normal(0, 0.2, 300)
    )
    assert sweep(frame, model="linear,glm", scaler="none").results.r2.min() > 0.99


def test_ridge_on_unscaled_ames_is_the_same_sparse_or_dense(shared, fitted, monkeypatch):
    frame = pd.read_csv(shared / "ames.csv", keep_default_na=False).rename(
        columns={"Sale_Price": "y"}
    )
    dense = fitted(frame, model="ridge", scaler="none").predict(frame)
    monkeypatch.setattr(tables, "DENSE_BYTES", 0)
    np.testing.assert_allclose(
        fitted(frame, model="ridge", scaler="none").predict(frame), dense, rtol=1e-6
    )
    design = pd.get_dummies(frame.drop(columns="y"), dtype=float)
    assert np.abs(dense - frame.y).mean() == pytest.approx(
        np.abs(Ridge().fit(design, frame.y).predict(design) - frame.y).mean(), rel=0.01
    )


@pytest.mark.parametrize("scaler", ["standard", "none"])
@pytest.mark.parametrize(
    ("task", "model"),
    [
        *(
            ("regression", name)
            for name in ("linear", "ridge", "lasso", "elastic_net", "xgboost", "lightgbm")
        ),
        *(("classification", name) for name in ("ridge", "logistic")),
    ],
)
def test_a_sparse_matrix_gives_the_dense_answer(fitted, table, monkeypatch, task, model, scaler):
    if model in ("xgboost", "lightgbm"):
        pytest.importorskip(model)
    frame = table(task, categories=True)
    frame["c"] = 50 + 10 * frame.c
    weak = ["model.alpha=0.01"] * (model in ("lasso", "elastic_net"))
    answers = []
    for budget in (tables.DENSE_BYTES, 0):
        monkeypatch.setattr(tables, "DENSE_BYTES", budget)
        pipeline = fitted(frame, *weak, model=model, scaler=scaler)
        answers.append(
            getattr(pipeline, "decision_function", None)
            or getattr(pipeline, "predict_proba", pipeline.predict)
        )
        answers[-1] = answers[-1](frame)
    np.testing.assert_allclose(*answers, atol=1e-6)


@pytest.mark.parametrize(
    ("family", "link", "theirs"),
    [
        ("gaussian", None, sm.families.Gaussian()),
        ("gaussian", "log", sm.families.Gaussian(sm.families.links.Log())),
        ("poisson", None, sm.families.Poisson()),
        ("gamma", None, sm.families.Gamma(sm.families.links.Log())),
        ("inverse_gaussian", None, sm.families.InverseGaussian(sm.families.links.Log())),
        ("negative_binomial", None, sm.families.NegativeBinomial(alpha=1)),
        ("tweedie", None, sm.families.Tweedie(var_power=1.5)),
        ("binomial", "probit", sm.families.Binomial(sm.families.links.Probit())),
    ],
)
def test_glm_is_statsmodels(table, family, link, theirs):
    frame, weights = table("regression"), np.arange(240) % 4 + 1.0
    X, y = frame[NUMBERS].to_numpy(), frame.y.to_numpy()
    kind, y = (GLMClassifier, (y > 1) * 1) if family == "binomial" else (GLMRegressor, y)
    ours = kind(family, link).fit(X, y, weights)
    expected = sm.GLM(y, sm.add_constant(X), theirs, var_weights=weights).fit(tol=1e-12).params
    np.testing.assert_allclose(np.r_[ours.intercept_, ours.coef_.ravel()], expected, atol=1e-5)


def test_glm_names_a_target_outside_its_family():
    with pytest.raises(DataError, match="family=gamma needs targets above 0, but one is 0"):
        GLMRegressor("gamma").fit(np.eye(3), [0, 1, 2])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (GLMRegressor("poison"), 'Did you mean "poisson"'),
        (GLMRegressor("poisson", "logit"), "link=logit does not go with family=poisson"),
        (GLMClassifier(alpha=-1), "alpha must be a number from 0"),
        (GAMRegressor(n_splines=3), "n_splines must be a whole number from 4"),
    ],
)
def test_glm_names_a_wrong_parameter(model, words):
    with pytest.raises(ConfigError, match=words):
        model.fit(np.eye(3), [0, 1, 1])


def test_gam_finds_the_curve_keeps_the_line_and_extrapolates():
    random = np.random.default_rng(0)
    X = random.uniform(-3, 3, (500, 2))
    truth = np.sin(2 * X[:, 0]) + X[:, 1]
    model = GAMRegressor().fit(X, truth + random.normal(0, 0.3, 500))
    assert np.std(model.predict(X) - truth) < 0.08
    assert model.predict([[0, 30]])[0] == pytest.approx(30, abs=1.5)


@pytest.fixture(scope="module")
def panel():
    random = np.random.default_rng(0)
    subject, x = np.repeat(np.arange(15), 10), random.normal(size=150)
    y = random.normal(0, 2, 15)[subject] + random.normal(1, 1, 15)[subject] * x
    return pd.DataFrame(
        {"subject": [f"s{n}" for n in subject], "x": x, "y": y + random.normal(size=150)}
    )


@pytest.mark.parametrize("groups", ["dataset.group=subject", "model.group=subject"])
@pytest.mark.parametrize("slopes", ["", "x"])
def test_mixed_is_statsmodels(fitted, panel, groups, slopes):
    ours = fitted(panel, groups, f"model.slopes=[{slopes}]", model="mixed")
    theirs = smf.mixedlm("y ~ x", panel, groups="subject", re_formula=f"~{slopes or 1}").fit()
    np.testing.assert_allclose(ours.predict(panel), theirs.fittedvalues, atol=2e-3)
    np.testing.assert_allclose(
        ours.predict(panel.assign(subject="new")), theirs.predict(panel), atol=2e-3
    )


def test_mixed_needs_groups(prepared, panel):
    with pytest.raises(ConfigError, match="model=mixed needs groups"):
        prepared(panel, model="mixed")
    with pytest.raises(ConfigError, match='"x" is numeric'):
        prepared(panel, "model.group=x", model="mixed")


def test_votes_and_stacks_are_scikit_learns(table):
    frame, folds = table("regression"), KFold(3, shuffle=True, random_state=0)
    X, y, weights = frame[NUMBERS], frame.y, np.arange(240) % 3 + 1.0
    classifiers, regressors = (
        list(zip("pq", parts, strict=True)) for parts in (CLASSIFIERS, REGRESSORS)
    )
    for ours, theirs in [
        (VoteRegressor(REGRESSORS, [1, 3]), ensemble.VotingRegressor(regressors, weights=[1, 3])),
        (VoteClassifier(CLASSIFIERS), ensemble.VotingClassifier(classifiers, voting="soft")),
        (
            StackRegressor(REGRESSORS, LinearRegression(), folds),
            ensemble.StackingRegressor(regressors, LinearRegression(), cv=folds),
        ),
        (
            StackClassifier(CLASSIFIERS, LogisticRegression(), folds),
            ensemble.StackingClassifier(classifiers, cv=folds),
        ),
    ]:
        method, target = (
            ("predict_proba", y > 1) if hasattr(ours, "predict_proba") else ("predict", y)
        )
        answers = [
            getattr(m.fit(X, target, sample_weight=weights), method)(X) for m in (ours, theirs)
        ]
        np.testing.assert_allclose(*answers, atol=1e-8)


@pytest.mark.parametrize("model", ["sgd", "huber", "linear_svm", "mlp"])
def test_the_targets_unit_changes_nothing(fitted, table, model):
    frame = table("regression", rows=120)
    small, large = (fitted(frame.assign(y=frame.y * unit), model=model) for unit in (1, 2**20))
    np.testing.assert_allclose(large.predict(frame), 2**20 * small.predict(frame), rtol=1e-6)
    if model != "mlp":
        line = large[:-1].transform(frame).matrix() @ large[-1].coef_ + large[-1].intercept_
        np.testing.assert_allclose(line, large.predict(frame))


@pytest.mark.parametrize("model", ["gradient_boosting", "lightgbm", "xgboost"])
def test_native_categories_are_not_ordered_and_unseen_ones_are_gaps(fitted, model):
    if model != "gradient_boosting":
        pytest.importorskip(model)
    codes = np.random.default_rng(0).integers(0, 10, 2000)
    frame = pd.DataFrame({"level": [f"l{code}" for code in codes], "y": codes % 2 + codes / 1000})
    stump = ["model.max_iter=1"] if model == "gradient_boosting" else ["model.n_estimators=1"]
    keys = {"model": model, "encoder": "native", "imputer": "none", "task": "regression"}
    pipeline = fitted(frame, *stump, "model.max_depth=1", "model.learning_rate=1.0", **keys)
    assert np.abs(pipeline.predict(frame) - frame.y).max() < 0.1
    unseen, gap = pipeline.predict(pd.DataFrame({"level": ["other", None]}))
    assert unseen == gap


def test_native_takes_more_levels_than_a_histogram_and_skips_other_models(sweep, table):
    frame = table(rows=1200).assign(level=[f"l{n % 300}" for n in range(1200)])
    results = sweep(
        frame,
        "model.max_iter=3",
        "validation.folds=2",
        model="gradient_boosting,tree",
        encoder="native",
    ).results
    assert (
        results.status.tolist() == ["ok", "skipped"] and "model=tree can't take" in results.note[1]
    )


def test_tune_sweeps_the_parameters_left_unset(table):
    plan = runner.plan(
        table(), "tune=true", "model=knn,logistic", "model.weights=distance", target="y"
    )
    assert plan.candidates.model.value_counts().to_dict() == {"logistic": 6, "knn": 5}


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("imbalance", "classification"),
        *(
            (name, task)
            for name in ("compare_models", "preprocessing", "regularisation")
            for task in ("classification", "regression")
        ),
    ],
)
def test_shipped_experiments_run_on_a_users_file(table, tmp_path, name, task):
    table(task, rows=120, categories=True).to_csv(tmp_path / "own.csv", index=False)
    quick = ["model.max_iter=30"] * (name == "imbalance") + ["model.n_estimators=5"] * (
        name == "compare_models"
    )
    run = runner.run(
        f"+experiment={name}",
        "validation.folds=2",
        *quick,
        path=tmp_path / "own.csv",
        target="y",
        multirun=False,
        report=False,
        progress=False,
        output_dir=tmp_path / "run",
        executor__workers=1,
    )
    assert not run.failed and (run.results.status == "ok").sum() >= 8


def test_a_count_family_makes_small_counts_a_regression(prepared, table):
    frame = table().assign(y=np.arange(240) % 5)
    assert prepared(frame, model="glm").dataset.task == "classification"
    assert prepared(frame, "model.family=poisson", model="glm").dataset.task == "regression"


def test_the_size_of_weights_does_not_bend_a_gam(fitted, table):
    frame = table("regression").assign(w=np.arange(240) % 3 + 1.0)
    small, large = (
        fitted(frame.assign(w=frame.w * unit), "dataset.weight=w", model="gam").predict(frame)
        for unit in (1, 1000)
    )
    np.testing.assert_allclose(small, large)


def test_lda_does_not_depend_on_units_and_can_still_shrink(tmp_path):
    frame = sweeps.mixed_table("binary").assign(size=lambda rows: rows["size"] * 1e5)
    keys = {"model": "lda", "scaler": ["none", "standard"], "model__shrinkage": [None, 0.5]}
    rows = sweeps.sweep(tmp_path, frame, target="y", refit=False, **keys).results
    unshrunk = rows.loc[rows["model.shrinkage"] == "null", "log_loss"]
    assert unshrunk.iloc[0] == pytest.approx(unshrunk.iloc[1])
    assert set(rows["status"]) == {"ok"}
