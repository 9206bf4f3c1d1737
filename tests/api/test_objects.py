"""Objects in place of names. scikit-learn's own tools give the expected scores."""

import json
import pickle
import re
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_samplers
from lightgbm import LGBMClassifier
from sklearn import metrics
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVR

import runner
from runner.config.files import read_yaml
from runner.config.objects import node_of
from runner.config.overrides import parse_values, render
from runner.data.given import given_columns
from runner.engine.plan import count_fits
from runner.errors import RunnerError
from runner.files import write_yaml
from runner.formatting import setting_value
from runner.importing import instantiate
from runner.object_nodes import inner_changes
from runner.own_code.fingerprint import fingerprint
from runner.own_code.imports import OwnImports
from runner.runs.store.code import changed_files
from runner.spec import Prediction
from tests.api.objects import fold_scores, numbers, only_scores, passengers, prepared_sweep
from tests.sweeps import ROOT

X, y = numbers()
TABLE, FATE = passengers()
CV = ms.KFold(3, shuffle=True, random_state=4)
PLAIN = {"scaler": "none", "cv": CV}
THREE = np.array(["b", "c", "a"])[np.digitize(y, np.quantile(y, [0.3, 0.6]))]


def close(expected):
    return pytest.approx(list(expected), rel=1e-8)


def titled():
    """It needs the raw columns: a name, a padded word, a truth value and the index."""

    def derive(rows):
        rows["title"] = rows.pop("name").str.split(".").str[0]
        return rows.assign(c=rows["port"] == " C", crowd=~rows["alone"], seat=rows.index % 3)

    columns = ColumnTransformer(
        [
            (
                "num",
                make_pipeline(SimpleImputer(), StandardScaler()),
                make_column_selector(dtype_include="number"),
            ),
            ("cat", OneHotEncoder(handle_unknown="ignore"), ["title", "port", "deck"]),
        ],
        remainder="passthrough",
    )
    steps = [
        ("derive", FunctionTransformer(derive)),
        ("pre", columns),
        ("clf", LogisticRegression()),
    ]
    return Pipeline(steps)


def as_searched(search):
    found = search.cv_results_
    return np.array([found[f"split{at}_test_score"] for at in range(search.n_splits_)]).T


@pytest.mark.parametrize(
    "grid",
    [
        {"clf__C": np.logspace(-1, 1, 2), "pre__num__simpleimputer__strategy": ("mean", "median")},
        [
            {"clf__class_weight": [{"lost": 1, "saved": 4}], "pre__cat": ["drop"], "clf__C": [3]},
            {"clf": [KNeighborsClassifier()], "clf__n_neighbors": [3, 5]},
            {"clf": [RandomForestClassifier(3, random_state=1)], "clf__n_estimators": [2, 4]},
        ],
    ],
)
def test_a_grid_search_over_a_pipeline_gives_equal_scores(grid):
    pipeline, keys = titled(), {"param_grid": grid, "cv": 3, "scoring": "roc_auc"}
    if isinstance(grid, list):
        pipeline["pre"].set_params(remainder="drop")
    before = fingerprint([pipeline, grid, TABLE])
    found = [scores for _, scores in fold_scores(TABLE, FATE, model=pipeline, **keys)]
    assert fingerprint([pipeline, grid, TABLE]) == before
    expected = as_searched(ms.GridSearchCV(pipeline, refit=False, **keys).fit(TABLE, FATE))
    assert np.array(sorted(found)) == pytest.approx(np.array(sorted(expected.tolist())), rel=1e-8)


def own_classifier():
    class Hopeful(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.cut_, self.classes_ = X[y == "a", 1].mean(), np.unique(y)
            return self

        def predict(self, X):
            return np.where(X[:, 1] > self.cut_, "a", "c")

    return Hopeful()


@pytest.mark.parametrize(
    ("model", "table", "target"),
    [
        (SVR(), X, y * 40),
        (HistGradientBoostingRegressor(max_iter=3), X, y),
        (FrozenEstimator(Ridge(50).fit(X, y)), X, y),
        (
            RandomForestClassifier(4, random_state=2, class_weight={"a": 3, "b": 1, "c": 2}),
            X,
            THREE,
        ),
        (own_classifier(), X, THREE),
        (make_pipeline(FunctionTransformer(lambda X: X[:, :2]), Ridge()), X, y),
        (
            make_pipeline(
                StandardScaler().set_output(transform="pandas"),
                FunctionTransformer(lambda X: X[["x1"]]),
                Ridge(),
            ),
            X,
            y,
        ),
        (
            make_pipeline(FunctionTransformer(lambda X: X.select(pl.col("column_1") * 2)), Ridge()),
            pl.DataFrame(X),
            y,
        ),
        (make_pipeline(CountVectorizer(), LogisticRegression()), TABLE["name"].tolist(), FATE),
        (with_samplers(SMOTE(k_neighbors=2, random_state=1), LogisticRegression()), X, THREE),
        (
            TransformedTargetRegressor(
                make_pipeline(PCA(2), Ridge()), func=np.log, inverse_func=np.exp
            ),
            X,
            y,
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_model_scores_as_in_the_users_script(model, table, target):
    keys = {"cv": CV, "scoring": "r2" if target.dtype == float else "accuracy"}
    found = only_scores(table, target, model=model, scaler="none", **keys)
    assert found == close(ms.cross_val_score(model, table, target, **keys))


def test_steps_mix_with_names_and_show_their_changed_parameters():
    square = FunctionTransformer(lambda X: X**2)
    scalers = ["standard", MinMaxScaler((0, 2)), (square, "minmax")]
    found = fold_scores(X, y, scaler=scalers, model=[Ridge(alpha=9), "knn"], cv=CV, metric="r2")
    plain = [[StandardScaler()], [MinMaxScaler((0, 2))], [square, MinMaxScaler()]]
    each = [make_pipeline(*s, m) for s in plain for m in (Ridge(9), KNeighborsRegressor())]
    for (_, scores), pipeline in zip(found, each, strict=True):
        assert scores == close(ms.cross_val_score(pipeline, X, y, cv=CV))
    shown = found[2][0].settings
    assert shown == {"scaler": "MinMaxScaler(feature_range=(0,2))", "model": "Ridge(alpha=9)"}
    assert found[5][0].settings["scaler"].startswith("[FunctionTransformer(func=lambda_")


def test_a_step_keeps_its_own_columns_parameter_and_gets_the_tables_order():
    class Keep(TransformerMixin, BaseEstimator):
        def __init__(self, columns=None):
            self.columns = columns

        def fit(self, X, y=None):
            return self

        def transform(self, X):
            return X.iloc[:, self.columns]

    table = pd.DataFrame({"kind": THREE, "a": X[:, 0], "b": X[:, 1]})
    expected = ms.cross_val_score(Ridge(), X[:, :1], y, cv=CV)
    for step in (Keep([1]), ColumnTransformer([("a", "passthrough", [1])])):
        assert only_scores(table, y, features=step, model="ridge", metric="r2", **PLAIN) == close(
            expected
        )


def test_a_features_step_reads_a_left_out_column_that_it_names():
    def title(rows):
        return rows["name"].str.split(".").str[0]

    keys = {"model": "logistic", "cv": CV}
    expected = only_scores(TABLE.assign(title=title), FATE, **keys)
    for step in (lambda X: X.assign(title=title), lambda X: X.assign(name=title)):
        assert only_scores(TABLE, FATE, features=step, **keys) == pytest.approx(expected, abs=0.01)
    assert only_scores(TABLE, FATE, **keys) != pytest.approx(expected, abs=0.01)


def test_a_features_step_gets_the_same_columns_from_a_file(tmp_path):
    def titled(X):
        return X.assign(title=X["name"].str[:3]).drop(columns=["name", "id"])

    table = TABLE.assign(id=range(1, len(TABLE) + 1), fate=FATE)[["id", "name", "age", "fate"]]
    table.to_csv(file := tmp_path / "train.csv", index=False)
    keys = {"target": "fate", "model": "logistic", "cv": CV}
    expected = close(only_scores(titled(table), **keys))
    assert only_scores(table, features=titled, **keys) == expected
    assert only_scores(str(file), features=titled, **keys) == expected


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (SGDClassifier(loss="modified_huber", random_state=0), {"alpha": [1e-3]}),
        (LGBMClassifier(min_child_samples=2, n_jobs=1, verbose=-1), {"n_estimators": [1, 3]}),
        (HistGradientBoostingClassifier(min_samples_leaf=2), {"max_iter": [1, 3]}),
    ],
)
def test_a_grid_over_a_bare_model_is_ranked_as_in_scikit_learn(model, grid):
    """No scaler comes between, and probabilities have ties that decision values lack."""
    table, target = X * [1, 1, 50, 1], y > 9
    keys = {"param_grid": grid, "cv": CV, "scoring": "roc_auc"}
    expected = ms.GridSearchCV(model, **keys).fit(table, target).cv_results_["mean_test_score"]
    found = fold_scores(table, target, estimator=model, **keys)
    assert [np.mean(scores) for _, scores in found] == close(expected)


def test_a_model_that_points_to_columns_gets_them_as_they_are():
    table, keys = TABLE[["port", "age"]], {"cv": CV, "scoring": "neg_log_loss"}
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "random_state": 0}
    model = partial(CatBoostClassifier, 3, **quiet)
    expected = -ms.cross_val_score(model(cat_features=("port",)), table, FATE, **keys)
    assert only_scores(table, FATE, model=model(cat_features=["port"]), **keys) == close(expected)


def test_a_booster_inside_a_pipeline_gets_one_thread_unless_it_asks_for_more():
    models = [make_pipeline(StandardScaler(), LGBMClassifier(n_jobs=n)) for n in (None, 3)]
    with prepared_sweep(X, y > 9, model=models) as setup:
        made = [setup.workspace.registry.recipe(c).model.estimator for c in setup.preview]
    assert [model.estimator.n_jobs for model in made] == [1, 3]


def test_a_change_deep_in_a_pipeline_is_named():
    def node(strategy, columns, *more):
        front = ColumnTransformer([("num", SimpleImputer(strategy=strategy), columns)])
        return node_of(Pipeline([("pre", front), *more, ("last", Ridge())]))

    old, new = node("mean", ["a"]), node("median", ["a", "b"], ("pca", PCA()))
    assert list(inner_changes("model", old, new)) == [
        ("model.pre.num.strategy", "default", "median"),
        ("model.pre.num.columns", ["a"], ["a", "b"]),
        ("model.pca", None, node_of(PCA())),
    ]


def test_models_may_be_listed_with_names():
    models = {"a": Ridge(2), "b": SVR()}
    for listed in (models, list(models.items())):
        with prepared_sweep(X, y, model=listed, scoring=None) as setup:
            assert [c.model.name for c in setup.preview] == ["Ridge", "SVR"]


@pytest.mark.parametrize("model", ["logistic", make_pipeline(OneHotEncoder(), Ridge())])
def test_a_saved_model_holds_no_value_of_a_dropped_column(model):
    table = TABLE[["port"]].assign(mail=pd.Categorical([" ann@a.org", "bo@b.org"] * 45))
    target = FATE if model == "logistic" else np.arange(90.0)
    with prepared_sweep(table, target, model=model, dataset__drop=["mail"]) as setup:
        fitted = setup.workspace.registry.pipeline(setup.preview[0]).fit(table, target)
    assert b"a.org" not in pickle.dumps(fitted)
    assert len(fitted.predict(table)) == 90


def test_the_two_scripts_in_the_manual_give_equal_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    section = (ROOT / "docs/python.md").read_text("utf-8").split("\n## From GridSearchCV")[1]
    names = {
        "__name__": "__main__",
        "runner": SimpleNamespace(run=partial(runner.run, report=False)),
    }
    for block in re.findall(r"```python\n(.*?)```", section.split("\n## ")[0], re.S):
        exec(block, names)
    theirs = pd.DataFrame(names["search"].cv_results_).set_index(
        ["param_pca__n_components", "param_clf__C"]
    )
    ours = names["run"].results.set_index(["model.pca.n_components", "model.clf.C"])
    assert len(ours) == 4
    assert ours["f1_macro"].to_dict() == pytest.approx(
        theirs["mean_test_score"].to_dict(), rel=1e-8
    )


def test_a_pipelines_front_is_fitted_once_and_objects_take_shortcuts():
    pipeline = Pipeline([("scaler", StandardScaler()), ("pca", PCA()), ("model", Ridge())])
    grid = {"pca__n_components": [2, 3], "model__alpha": [1.0, 5, 20]}

    def fits(**keys):
        with prepared_sweep(X, y, **keys) as setup:
            return count_fits(map(setup.workspace.registry.recipe, setup.preview))

    assert fits(model=pipeline, **grid)[1:] == [
        ("model.scaler", 6, 1),
        ("model.pca", 6, 2),
        ("model", 6, 2),
    ]
    assert fits(model=[KNeighborsRegressor(), KNeighborsRegressor(9)])[-1] == ("model", 2, 1)
    found = fold_scores(X, y, model=pipeline, cv=CV, metric="r2", **grid)
    for candidate, scores in found:
        chosen = {k[6:].replace(".", "__"): v for k, v in candidate.settings.items()}
        assert scores == close(
            ms.cross_val_score(clone(pipeline).set_params(**chosen), X, y, cv=CV)
        )


def test_ids_follow_the_code_and_what_it_refers_to():
    def shifted(by):
        return FunctionTransformer(lambda X: X + by)

    def redefined(source):
        exec(source, names := {"__name__": "__main__", "Base": FunctionTransformer, "by": 1})
        return names["Mine"]()

    body = "class Mine(Base):\n def transform(self, X): return X + {}"
    same = [shifted(1), shifted(1), redefined(body.format(1)), redefined("\n\n" + body.format(1))]
    others = [
        shifted(2),
        redefined(body.format(2)),
        *(redefined(f"by={n}\n" + body.format("by")) for n in (1, 2)),
    ]
    with prepared_sweep(X, y, features=same + others) as setup:
        labels = [candidate.settings["features"] for candidate in setup.preview]
    assert len(set(labels)) == len(labels) == 6


def test_a_redefined_class_counts_as_edited_but_one_more_version_does_not():
    first, second = (f"pickled_Mine_{digit * 16}.py" for digit in "01")
    assert changed_files({first: "a"}, {second: "b"}) == ["Mine"]
    assert changed_files({first: "a"}, {first: "other bytes", second: "b"}) == []


def profit(truth, called):
    return 5 * np.sum((truth == "saved") & (called == "saved")) - np.sum(called == "saved")


def worst(truth, predicted):
    return np.abs(truth - predicted).max()


make = metrics.make_scorer
TWO = np.where(y > 10, "saved", "lost")


@pytest.mark.parametrize(
    ("metric", "target", "scorer", "better"),
    [
        (lambda t, p: worst(t, p), y, make(worst), "lower"),
        (lambda t, p: -worst(t, p), y, make(worst, greater_is_better=False), "higher"),
        (lambda t, p: profit(t, p), TWO, make(profit), "higher"),
        (
            metrics.get_scorer("neg_median_absolute_error"),
            y,
            make(metrics.median_absolute_error),
            "lower",
        ),
        (metrics.log_loss, THREE, make(metrics.log_loss, response_method="predict_proba"), "lower"),
        (metrics.roc_auc_score, TWO, "roc_auc", "higher"),
        (partial(metrics.f1_score, average="macro"), THREE, "f1_macro", "higher"),
        (make(metrics.f1_score, pos_label="lost"), TWO, None, "higher"),
        (
            make(metrics.brier_score_loss, response_method="predict_proba", pos_label="lost"),
            TWO,
            None,
            "higher",
        ),
        (make(metrics.hinge_loss, response_method="decision_function"), TWO, None, "higher"),
        (lambda model, X, y: model.predict_proba(X)[y == "a", 0].mean(), THREE, None, "higher"),
    ],
)
def test_a_metric_gets_its_response_its_labels_and_its_direction(metric, target, scorer, better):
    model = Ridge() if target is y else LogisticRegression()
    keys = {"model": model, "metric": metric, "metrics": [], **PLAIN}
    expected = ms.cross_val_score(model, X, target, cv=CV, scoring=scorer or metric)
    assert only_scores(X, target, **keys) == close(expected)
    with prepared_sweep(X, target, **keys) as setup:
        assert setup.workspace.metric_options[0].meta.better == better


@pytest.mark.parametrize(
    ("name", "classes"),
    [("f1", 2), ("f1_macro", 2), ("recall_macro", 3), ("roc_auc_ovo", 3), ("roc_auc_ovr", 3)],
)
def test_a_scorers_bootstrap_samples_score_as_its_own_function_says(name, classes):
    random, scorer = np.random.default_rng(0), metrics.get_scorer(name)
    truth = (np.arange(60) % 7).clip(1, classes) - 1
    model = LogisticRegression().fit(table := X + truth[:, None], truth)
    with prepared_sweep(
        table, truth, scoring=name, dataset__positive=0 if classes == 2 else None
    ) as setup:
        metric, known = setup.workspace.metrics[0], setup.workspace.truth
    draws = random.poisson(size=(5, 60)) * 1.0
    said = Prediction(model.predict(table), model.predict_proba(table), True)
    samples = (np.repeat(np.arange(60), draw.astype(int)) for draw in draws)
    expected = [scorer(model, table[rows], truth[rows]) for rows in samples]
    assert metric(known.outcome(np.arange(60), said, draws)).tolist() == close(expected)


@pytest.mark.parametrize(
    "cv",
    [
        ms.RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=3),
        ms.ShuffleSplit(3, test_size=0.3, random_state=3),
        ms.StratifiedGroupKFold(3),
        ms.TimeSeriesSplit(2, gap=3),
        ms.PredefinedSplit(np.arange(60) % 3 - 1),
        [(np.arange(40), np.arange(40, 60)), (list(range(20, 60)), list(range(20)))],
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_a_splitter_cuts_its_own_folds(cv):
    groups = np.arange(60) % 13
    with prepared_sweep(X, TWO, validation=cv, groups=groups) as setup:
        found = [(split.train.tolist(), split.test.tolist()) for split in setup.folds.splits]
    cuts = cv if isinstance(cv, list) else cv.split(X, TWO, groups if "Group" in str(cv) else None)
    assert found == [(list(train), sorted(test)) for train, test in cuts]


def test_the_holdout_of_a_splitter_in_time_is_the_latest_rows():
    with prepared_sweep(X, y, validation=ms.TimeSeriesSplit(2), holdout=0.2) as setup:
        assert setup.folds.holdout.test.tolist() == list(range(48, 60))
        assert max(split.test.max() for split in setup.folds.splits) == 47


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metric": lambda t, p: np.mean(t - p)}, "better when higher or when lower"),
        ({"model": Ridge}, r"Write Ridge\(\)"),
        ({"scaler": LinearRegression()}, "scaler takes a transformer"),
        ({"model": make_pipeline(Ridge()), "scaler": "minmax"}, "scaler would have no effect"),
        ({"model": make_pipeline(Ridge()), "ridge__alhpa": [1, 2]}, 'Did you mean "ridge.alpha"'),
        ({"validation": ms.GroupKFold()}, "give groups="),
        ({"validation": [([0, 1], [60])]}, "lists row 60"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "also trains on them"),
        ({"features": FunctionTransformer(kw_args={"a": (n for n in "a")})}, "can't keep"),
    ],
)
def test_a_mistake_is_named_before_any_fit(keys, message):
    with pytest.raises(RunnerError, match=message), prepared_sweep(X, y, **keys):
        pass


LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["???", "${a}", "1e3", "a\\", np.float32, range(3), {1, 2}])
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.tuples(inner)
        | st.dictionaries(st.integers() | st.text(), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=30)
@given(VALUES)
def test_any_parameter_survives_the_command_line_and_a_saved_config(tmp_path, value):
    node = node_of(FunctionTransformer(kw_args={"columns": value}))
    (typed,) = parse_values("features", render(node), list)
    write_yaml({"features": json.loads(json.dumps(typed))}, tmp_path / "config.yaml")
    with OwnImports().in_use():
        made = instantiate(read_yaml(tmp_path / "config.yaml")["features"])
    assert repr(made.kw_args) == repr({"columns": value})
    assert setting_value(node).startswith("FunctionTransformer(")


def test_the_raw_columns_are_the_users_own_also_from_the_saved_table(tmp_path):
    from runner.data.formats.frames import save_frame

    days = pd.date_range("2024-03-01", periods=90, tz="Europe/Oslo")
    table = TABLE.assign(
        day=days,
        local=days.tz_localize(None),
        span=days - days[0],
        small=np.float32(0.1) * np.arange(90, dtype="float32"),
        count=pd.array([1, None, 3] * 30, "Int64"),
        maybe=np.array([True, np.nan, False] * 30, object),
        code=pd.Series(["007", "NA", "8"] * 30, TABLE.index, object),
    ).rename(columns={"age": 5, "family": " family  size"})
    with prepared_sweep(table, FATE, model=titled()) as setup:
        save_frame(setup.arguments.frame, tmp_path / "data.parquet")
    for raw in (
        setup.workspace.given,
        given_columns(setup.dataset, tmp_path / "data.parquet", None),
    ):
        pd.testing.assert_frame_equal(raw.layout.as_given(raw.frame), table)


NOTEBOOK = """
import sys, numpy as np, pandas as pd, runner
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

WOMEN = {"Mrs", "Miss", "Ms"}

class Titles(TransformerMixin, BaseEstimator):
    def __init__(self, mark="."):
        self.mark = mark
    def fit(self, X, y):
        return self
    def transform(self, X):
        return X.assign(woman=X["name"].str.split(self.mark).str[0].isin(WOMEN))

def hits(truth, called):
    open("scored", "w").close()
    return np.mean(truth == called)

X = pd.read_pickle("table.pickle")
y, method = X.pop("fate"), Titles.transform
columns = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["woman", "port"]),
    (FunctionTransformer(lambda X: ~X), ["alone"]),
)
model = make_pipeline(Titles(), columns, LogisticRegression())
runner.run(
    X[:70], y[:70], model=model, logisticregression__C=[0.1, 10], metric=hits, report=False,
    logisticregression__tol=1e-6, cv=StratifiedKFold(2), holdout=(X[70:], y[70:]),
    output_dir="run", executor__workers=1, progress=False,
)
assert Titles.transform is method and not hasattr(model[-1], "coef_")
C = runner.load("run").results["model.logisticregression.C"][0]
model.set_params(logisticregression__C=C, logisticregression__tol=1e-6)
np.save("expected", model.fit(X[:70], y[:70]).predict_proba(X))
from runner.config.objects import option_of
print(option_of("model", model))
"""


def test_a_run_outlives_its_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.assign(fate=FATE).to_pickle("table.pickle")
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # The same source, at other lines and under another hash seed, has the same names.
    start = NOTEBOOK.partition("runner.run(")[0].replace("\n\n", "\n\n\n")
    exec(start, names := {"__name__": "__main__"})
    assert node_of(names["model"])["steps"][0]["items"][1]["_target_"] in done.stdout
    monkeypatch.setattr("runner.own_code.imports.PICKLED", {})

    (tmp_path / "scored").unlink()
    runner.compare("run")
    assert not (tmp_path / "scored").exists()

    TABLE.to_csv("new.csv", index=False)
    expected = np.load("expected.npy")
    assert joblib.load("run/model.joblib").predict_proba(TABLE) == pytest.approx(expected)
    for rows in (TABLE, "new.csv"):
        found = runner.predict("run", rows, reasons=1, progress=False)
        assert found["probability_saved"].to_numpy() == pytest.approx(expected[:, 1])
    assert set(found["reason_1"]) <= {"port", "alone"}

    ids = set(runner.load("run").results["id"])
    wider = runner.resume("run", "model.logisticregression.C=1.0", progress=False)
    assert set(wider.results["id"]) > ids
    runner.export("run", "bundle", "bundle")
    again = runner.reproduce("bundle", output_dir="again", executor__workers=1, progress=False)
    assert again.matches and again.compared == 6


def test_a_pipeline_gets_each_column_set_and_a_target_transform():
    table = pd.DataFrame(X, columns=list("abcd"))
    model = make_pipeline(PCA(1), Ridge())
    keys = {"model": model, "target_transform": "log", "metric": "r2", "cv": CV}
    found = fold_scores(table, y, dataset__columns=[["a", "b"], ["d", "b", "c"]], **keys)
    whole = TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)
    for (_, scores), names in zip(found, ["ab", "dbc"], strict=True):
        assert scores == close(ms.cross_val_score(whole, table[list(names)], y, cv=CV))


def test_of_a_file_a_pipeline_gets_what_pandas_would_read(tmp_path):
    TABLE.drop(columns="port").assign(fate=FATE).to_csv(path := tmp_path / "t.csv", index=False)
    with prepared_sweep(path, target="fate", model=titled()) as setup:
        given = setup.workspace.given
    expected = pd.read_csv(path).drop(columns="fate")
    pd.testing.assert_frame_equal(given.layout.as_given(given.frame), expected)
