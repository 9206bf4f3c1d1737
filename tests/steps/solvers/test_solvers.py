"""Our subclasses answer as the library does, and alike in a sweep and in a pipeline."""

import pickle
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import linear_model as linear
from sklearn.base import clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.metrics import mean_pinball_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from runner import names
from runner.predicting.reasons.exact import ExactEffects
from runner.steps.base import takes_sparse
from runner.steps.models.linear import LeastSquares
from runner.steps.pipeline import ways
from runner.steps.sharing import SharedWork, shared
from runner.steps.solvers import kernels
from tests.pipelines import engine_results, prepared

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TRAIN = slice(150)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def rows(seed, classes=0, numbers=4):
    """Numbers off centre, and two categories. The training rows lack some of the 40 levels."""
    random = np.random.default_rng(seed)
    Z, shop = random.normal(size=(190, numbers)), random.integers(40, size=190)
    shop[TRAIN] %= 37
    y = Z[:, 0] + shop / 20 + random.normal(0, 0.5, 190)
    if classes:
        y = np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1]))
    X = np.c_[Z * 2 + 3, np.eye(40)[shop], np.eye(3)[random.integers(3, size=190)]]
    return X, y[TRAIN], random.uniform(0.5, 2, 150)


def answers(model, X):
    methods = ("predict", "decision_function", "predict_proba")
    return np.column_stack([getattr(model, m)(X) for m in methods if hasattr(model, m)])


LIBRARY = [
    linear.Ridge(0.01),
    linear.Ridge(0.0),
    linear.RidgeClassifier(3.0, class_weight="balanced"),
    linear.Lasso(0.01),
    linear.Lasso(0.01, positive=True, selection="random", random_state=0),
    linear.ElasticNet(0.02, l1_ratio=0.2),
    SVR(C=3, tol=1e-9),
    SVR(epsilon=100),
    SVC(gamma=0.1, tol=1e-9, class_weight="balanced"),
    SVC(gamma="auto", tol=1e-9),
    LinearDiscriminantAnalysis("lsqr", 0.2),
    LinearDiscriminantAnalysis("lsqr", "auto"),
    QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1),
    QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto"),
    LinearDiscriminantAnalysis(),
    linear.HuberRegressor(alpha=30, max_iter=6),
    MLPRegressor(hidden_layer_sizes=(5, 3), alpha=0.1, max_iter=8, random_state=0),
    MLPClassifier(6, tol=0.05, n_iter_no_change=2, random_state=0),
    GaussianNB(var_smoothing=1e-3),
]


@pytest.mark.parametrize("library", LIBRARY, ids=str)
@pytest.mark.parametrize(("seed", "numbers"), [(0, 4), (1, 4), (2, 160), (3, 4)])
def test_a_subclass_answers_as_the_library_does_on_a_dense_matrix(library, seed, numbers):
    X, y, weights = rows(seed, is_classifier(library) * (2, 4, 3, 2)[seed], numbers)
    if getattr(library, "alpha", None) == 0:
        X = X[:, :4]
    weights[:3] *= seed != 3
    given = [weights] if seed % 2 and has_fit_parameter(library, "sample_weight") else []
    theirs = clone(library).fit(X[TRAIN], y, *given)
    for form in (np.asarray, sparse.csr_array)[: 1 + takes_sparse(library)]:
        ours = ways.with_solvers(clone(library)).fit(form(X[TRAIN]), y, *given)
        assert type(ours) is not type(library)
        np.testing.assert_allclose(answers(ours, form(X)), answers(theirs, X), 1e-5, 1e-5)
        for name in {"coef_", "intercept_"} & vars(theirs).keys():
            assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))


def test_a_machine_on_too_many_rows_for_a_kernel_answers_alike(monkeypatch):
    monkeypatch.setattr(kernels, "_MOST_ROWS", 0)
    X, y, _ = rows(0, 3)
    for X in (X, sparse.csr_array(X)):  # noqa: B020
        ours, theirs = kernels.SharedSVC().fit(X[TRAIN], y), SVC().fit(X[TRAIN], y)
        np.testing.assert_allclose(answers(ours, X), answers(theirs, X), atol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_least_squares_within_levels_has_the_shortest_slopes_too(seed):
    X, y, weights = rows(seed, numbers=(4, 4, 4, 130)[seed])
    X[: 20 * (seed == 2), 4:44] = 0  # as when the first level is dropped
    given = [weights][: seed % 2]
    dense = LeastSquares().fit(X[TRAIN], y, *given)
    ours = LeastSquares().fit(sparse.csr_array(X[TRAIN]), y, *given)
    np.testing.assert_allclose(ours.predict(X), dense.predict(X), atol=1e-8)


@pytest.mark.parametrize(("alpha", "constant"), [(0, True), (0.01, True), (0.01, False)])
def test_the_dual_programme_reaches_the_same_least_loss(alpha, constant):
    X, y, weights = rows(0)
    library = linear.QuantileRegressor(quantile=0.3, alpha=alpha, fit_intercept=constant)
    losses = []
    for model in (library, ways.with_solvers(clone(library))):
        found = model.fit(X[TRAIN], y, weights).predict(X[TRAIN])
        loss = mean_pinball_loss(y, found, sample_weight=weights, alpha=0.3)
        losses.append(loss + alpha * abs(model.coef_).sum())
    assert losses[1] == pytest.approx(losses[0], rel=1e-8)


def test_a_lasso_with_no_gram_matrix_keeps_a_column_that_lies_far_from_zero():
    X, y, weights = rows(0)
    X = np.c_[X + 1e9 * (np.arange(X.shape[1]) == 0), np.zeros((len(X), 300))]
    theirs = linear.Lasso(0.01).fit(X[TRAIN], y, weights)
    ours = ways.with_solvers(linear.Lasso(0.01)).fit(sparse.csr_matrix(X[TRAIN]), y, weights)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("settings", [(), ("lsqr", "auto")])
def test_a_discriminant_is_unmoved_by_a_constant_or_a_far_off_column(classes, settings):
    X, y, _ = rows(0, classes)
    X, library = X[:, :4], LinearDiscriminantAnalysis(*settings)
    awkward = X + [1e8, 0, 0, 0] if settings else np.c_[X, np.full((len(X), 2), [0.1, 2019.7])]
    ours = ways.with_solvers(clone(library)).fit(awkward[TRAIN], y).predict_proba(awkward)
    np.testing.assert_allclose(ours, library.fit(X[TRAIN], y).predict_proba(X), atol=1e-5)


def test_a_bad_parameter_gets_the_librarys_error():
    with pytest.raises(ValueError, match="'alpha' parameter of Lasso"):
        ways.with_solvers(linear.Lasso(-1))


def test_a_value_is_kept_only_for_the_same_source_and_settings():
    table, other, made = object(), object(), []

    def ask(source, setting):
        return shared(source, "name", lambda: made.append(setting) or len(made), setting)

    with SharedWork(table).active():
        assert [ask(table, np.array(s)) for s in ([1], [1], [2], [1])] == [1, 1, 2, 3]
        assert [ask(other, 1), ask(other, 1)] == [4, 5]
    assert ask(table, np.array([1])) == 6


def test_weights_that_were_changed_in_place_are_other_weights():
    table, weights = object(), np.ones(2)
    with SharedWork(table).active():
        assert shared(table, "sum", weights.sum, weights) == 2
        weights *= 2
        assert shared(table, "sum", weights.sum, weights) == 4


# In a sweep


def shops(task, count=260):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(count, 2)), columns=["a", "b"])
    shop = np.where(random.random(count) < 0.2, 0, random.integers(400, size=count))
    y = frame.a + (shop == 0) + random.normal(0, 0.5, count)
    y = y if task == "regression" else np.array(["p", "q", "r"])[np.digitize(y, [-0.3, 0.7])]
    frame["b"] = frame.b.round()  # zeros, which XGBoost must not take for missing
    return frame.assign(shop=[f"shop {n}" for n in shop], w=random.uniform(1, 2, count), y=y)


def swept(task, overrides, frame=None, **keys):
    frame = shops(task) if frame is None else frame
    frame = frame if keys else frame.drop(columns="w")
    metric = "rmse" if task == "regression" else "accuracy"
    words = [
        *overrides.split(),
        "validation.folds=2",
        "dataset.types=[{column:shop,type:categorical}]",
    ]
    return frame, prepared(frame, *words, target="y", metric=metric, **keys)


def fitted(setup, candidate, frame):
    train = frame.iloc[setup.folds.splits[0].train]
    return setup.workspace.registry.pipeline(candidate).fit(train.drop(columns="y"), train.y)


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr("runner.steps.pipeline.model.FEWEST_ROWS", 0)
    monkeypatch.setattr("runner.steps.solvers.margins._FEWEST_CELLS", 0)


TREES = "model.n_estimators=3 model.learning_rate=0.1,0.3"
SWEEPS = [
    "model=ridge model.alpha=0.1,3",
    "model=svm model.C=1,9 model.gamma=scale,0.3",
    "model=knn model.n_neighbors=2,5 model.weights=uniform,distance",
    "model=knn model.weights=uniform,distance",
    "model=gradient_boosting model.max_iter=3 model.min_samples_leaf=3,9 model.max_bins=9,255",
    f"model=lightgbm {TREES} model.min_child_samples=3,9",
    f"model=xgboost {TREES} model.max_bin=4,256",
    "model=random_forest,extra_trees model.n_estimators=3 model.min_samples_leaf=1,3",
    f"model=catboost {TREES}",
    "model=voting model.estimators=[ridge,tree] model.weights=[1,1],[1,3]",
]


@pytest.mark.parametrize(
    ("task", "overrides"),
    [
        *((task, sweep) for task in ("regression", "classification") for sweep in SWEEPS),
        ("regression", "model=lasso,elastic_net model.alpha=0.01,0.1sd,0.1"),
        ("regression", "model=quantile,huber model.alpha=0.01,9 model.max_iter=9"),
        ("regression", "model=linear_svm model.C=0.1,1"),
        (
            "classification",
            "model=logistic,linear_svm model.C=0.1,1 model.class_weight=null,balanced",
        ),
        ("classification", "model=lda,qda model.shrinkage=0.1,0.5"),
        ("classification", "model=naive_bayes model.var_smoothing=0.001,0.1"),
    ],
)
def test_shared_work_gives_each_candidate_its_own_pipelines_answer(small, task, overrides):
    for booster in ("lightgbm", "xgboost", "catboost"):
        if booster in overrides:
            pytest.importorskip(booster)
    weighs = task == "regression" and "knn" not in overrides
    frame, setup = swept(task, overrides, **{"dataset__weight": "w"} if weighs else {})
    results, new = engine_results(setup), frame.iloc[setup.folds.splits[0].test].drop(columns="y")
    for candidate in setup.candidates.grid:
        pipeline, ours = fitted(setup, candidate, frame), results[candidate.id][0].prediction
        alone = pipeline[-1].prediction(pipeline[:-1].transform(new))
        np.testing.assert_allclose(ours.values, alone.values, 1e-12, 1e-12)
        if alone.scores is not None:
            np.testing.assert_allclose(ours.scores, alone.scores, 1e-12, 1e-12)


@pytest.mark.parametrize(
    ("task", "overrides", "form"),
    [
        *(
            ("regression", f"model={name}", "sparse")
            for name in ("linear", "ridge", "lasso", "sgd model.penalty=null")
        ),
        *(("classification", f"model={name}", "sparse") for name in ("logistic", "perceptron")),
        ("regression", "model=xgboost model.n_estimators=3 model.max_depth=2", "sparse"),
        ("regression", "model=bagging model.estimator=ridge model.n_estimators=2", "sparse"),
        ("regression", "model=sgd model.alpha=0.01 model.tol=null model.max_iter=9", "sparse"),
        ("regression", "model=stacking model.estimators=[ridge,lasso]", "sparse"),
        ("regression", "model=ridge model.positive=true", None),
        ("regression", "model=knn model.metric=chebyshev", None),
        ("regression", "model=ridge encoder=ordinal", "dense"),
    ],
)
def test_the_form_of_the_matrix_leaves_the_answer(monkeypatch, tmp_path, task, overrides, form):
    if "xgboost" in overrides:
        pytest.importorskip("xgboost")
    frame, setup = swept(task, overrides)
    (candidate,), new = setup.candidates.grid, frame.drop(columns="y")
    dense = fitted(setup, candidate, frame)
    monkeypatch.setattr("runner.steps.pipeline.model.FEWEST_ROWS", 0)
    (tmp_path / "model").write_bytes(names.pickled(fitted(setup, candidate, frame)))
    quick = joblib.load(tmp_path / "model")
    assert (dense[-1].form_, quick[-1].form_) == (None, form)
    method = "predict" if task == "regression" else "decision_function"
    found = (
        getattr(p[-1].estimator_, method)(p[-1].matrix(p[:-1].transform(new)))
        for p in (quick, dense)
    )
    np.testing.assert_allclose(*found, atol=1e-6)


@pytest.mark.parametrize(
    ("penalty", "form"), [("null", "sparse"), ("l2", "dense"), ("l1", "dense")]
)
def test_penalised_descent_keeps_a_dense_matrix_while_levels_are_few(small, penalty, form):
    frame = shops("regression").assign(shop=[f"shop {n % 15}" for n in range(260)])
    frame, setup = swept("regression", f"model=sgd model.penalty={penalty}", frame)
    assert fitted(setup, setup.candidates.grid[0], frame)[-1].form_ == form


@pytest.mark.parametrize("penalty", ["l2", "elasticnet", "l1"])
def test_penalised_descent_on_many_levels_is_close_to_the_librarys_dense_fit(small, penalty):
    frame, setup = swept("regression", f"model=sgd model.penalty={penalty} model.alpha=1e-4,0.01")
    train = frame.iloc[setup.folds.splits[0].train]
    y = (train.y - train.y.mean()) / train.y.std(ddof=0)
    for candidate in setup.candidates.grid:
        pipeline = fitted(setup, candidate, frame)
        X, descent = pipeline[:-1].transform(train).matrix(), pipeline[-1].estimator_
        assert pipeline[-1].form_ == "sparse" and not sparse.issparse(X)
        assert np.std(descent.predict(X) - clone(descent).fit(X, y).predict(X)) < 0.01


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_every_forest_and_bag_gets_many_levels_in_a_sparse_matrix(small, task):
    models = "random_forest,extra_trees,bagging,adaboost"
    if task == "classification":
        models += ",balanced_random_forest,balanced_bagging,easy_ensemble,rusboost"
    frame, setup = swept(task, f"model={models} model.n_estimators=1", shops(task, 600))
    assert {fitted(setup, c, frame)[-1].form_ for c in setup.candidates.grid} == {"sparse"}


def test_neighbours_in_small_chunks_are_the_librarys_even_among_ties(small, monkeypatch):
    monkeypatch.setattr("runner.steps.pipeline.ways._LEAST_CHUNK_BYTES", 0)
    frame = shops("regression", 600).round({"a": 0})
    frame, setup = swept("regression", "model=knn model.n_neighbors=2,5", frame)
    results, new = engine_results(setup), frame.iloc[setup.folds.splits[0].test].drop(columns="y")
    for candidate in setup.candidates.grid:
        pipeline = fitted(setup, candidate, frame)
        rows = pipeline[-1].matrix(pipeline[:-1].transform(new))
        assert sparse.issparse(rows)
        for found in (results[candidate.id][0].prediction.values, pipeline.predict(new)):
            np.testing.assert_allclose(found, pipeline[-1].estimator_.predict(rows), 1e-12, 1e-12)


def test_trees_get_missing_values_in_a_dense_matrix(small):
    frame = shops("regression", 600)
    frame, setup = swept(
        "regression", "model=tree imputer=none,median", frame.assign(a=frame.a.mask(frame.b > 0))
    )
    assert [fitted(setup, c, frame)[-1].form_ for c in setup.candidates.grid] == ["dense", "sparse"]


def test_trees_fitted_on_a_sparse_matrix_take_a_missing_value_in_new_rows(small):
    frame, setup = swept("regression", "model=tree imputer=none", shops("regression", 600))
    pipeline, new = fitted(setup, setup.candidates.grid[0], frame), frame.head(9).assign(a=np.nan)
    expected = pipeline[-1].estimator_.predict(pipeline[:-1].transform(new).matrix())
    assert pipeline[-1].form_ == "sparse"
    np.testing.assert_array_equal(pipeline.predict(new), expected)


def test_xgboost_answers_alike_after_a_pickle_and_however_new_rows_are_stored(small):
    pytest.importorskip("xgboost")
    frame, setup = swept("regression", "model=xgboost model.n_estimators=3")
    pipeline = fitted(setup, setup.candidates.grid[0], frame)
    model, table = pipeline[-1], pipeline[:-1].transform(frame)
    assert ways.quickest_form(pickle.loads(pickle.dumps(model.estimator)), table) == "sparse"
    for store in (np.asarray, sparse.csr_array):
        blocks = {
            kind: replace(block, values=store(table.only([kind]).matrix()))
            for kind, block in table.predictors()
        }
        found = model.predict(replace(table, blocks=blocks))
        np.testing.assert_array_equal(found, model.predict(table))


def test_a_perceptron_takes_the_librarys_batches():
    X, y, _ = rows(0)
    X, y = np.tile(X[TRAIN], (3, 1)), np.tile(y, 3)
    library = MLPRegressor(hidden_layer_sizes=4, max_iter=3, random_state=1)
    ours = ways.with_solvers(clone(library)).fit(X, y)
    np.testing.assert_allclose(ours.loss_curve_, library.fit(X, y).loss_curve_, 1e-12)


@pytest.mark.parametrize(
    "model", ["ridge", "linear_svm", "quantile", "tree", "xgboost", "lightgbm"]
)
def test_a_model_on_a_sparse_matrix_has_exact_reasons(small, model):
    for package in {"tree": ["shap"], "xgboost": ["shap", model], "lightgbm": ["shap", model]}.get(
        model, []
    ):
        pytest.importorskip(package)
    frame, setup = swept("regression", f"model={model}", shops("regression", 600))
    pipeline = fitted(setup, setup.candidates.grid[0], frame)
    table = pipeline[0].transform(frame.drop(columns="y").head(9))
    effects = ExactEffects(pipeline[1:], table, lambda: table)(table, np.zeros(9, int))
    assert pipeline[-1].form_ == "sparse"
    np.testing.assert_allclose(
        effects.base + effects.values.sum(axis=1), pipeline.predict(frame.head(9)), atol=1e-4
    )
