"""A saved model is an ordinary pipeline: for every option, and as the release saved it too."""

import io
import json
import tarfile
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score, silhouette_score
from sklearn.model_selection import GridSearchCV, cross_validate
from threadpoolctl import threadpool_limits

from runner.errors import DataError
from tests.pipelines import prepared
from tests.runs.pin import PINNED, table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ARCHIVE = PINNED / "options-1.tar.xz"
SPLIT = [(np.arange(110), np.arange(110, 150))]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def one_case_per_option():
    with tarfile.open(ARCHIVE) as packed:
        cases = json.load(packed.extractfile("cases.json"))
    chosen = {}
    for name, case in cases.items():
        if not name.startswith("metric"):
            chosen.setdefault(name.removesuffix(f"-{case['kind']}"), (name, case["kind"]))
    return list(chosen.values())


@pytest.fixture(scope="module")
def released():
    with tarfile.open(ARCHIVE) as packed:
        files = {file.name: packed.extractfile(file).read() for file in packed}

    def load(name):
        try:
            return joblib.load(io.BytesIO(files[f"{name}.joblib"]))
        except ModuleNotFoundError as error:
            if error.name.partition(".")[0] == "runner":
                raise
            pytest.skip(f"{error.name} is not installed")

    return load


@cache
def rows(kind):
    frame = table(kind)
    return frame.drop(columns="y").set_axis(frame.index + 1000), frame["y"]


def fitted(kind, settings):
    setup = prepared(table(kind), "dataset.drop=[day]", *settings.split(), target="y")
    return setup.workspace.registry.pipeline(setup.candidates.grid[0]).fit(*rows(kind))


def first_steps(model):
    """Format 1 has no step after a sampler, and no pipeline that ends in one can transform."""
    end = -1
    while hasattr(model[end - 1], "fit_resample"):
        end -= 1
    return model[:end]


def assert_pandas_output(model, X, expected):
    frame = first_steps(model).transform(X)
    assert isinstance(frame, pd.DataFrame) and frame.index.equals(X.index)
    assert list(frame) == list(model[:-1].get_feature_names_out())
    if expected is not None:
        np.testing.assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize(("name", "kind"), one_case_per_option())
def test_a_released_model(released, name, kind):
    model, (X, y) = released(name), rows(kind)
    predicts = getattr(model[-1], "places_new_rows", True)
    names = list(model[:-1].get_feature_names_out())
    assert names == list(getattr(model[-1], "feature_names_in_", names))
    assert names == first_steps(model).transform(X).columns
    expected = model.predict(X) if predicts else None
    assert_pandas_output(model.set_output(transform="pandas"), X, expected)

    again = clone(model)
    with config_context(transform_output="pandas"):
        if predicts:
            scores = cross_validate(again, X, y, cv=SPLIT, error_score="raise")["test_score"]
            assert np.isfinite(scores).all()
        else:
            assert_pandas_output(again.fit(X), X, None)


@pytest.mark.parametrize(
    ("kind", "settings", "parameter"),
    [
        ("binary", "model=logistic", "model__estimator__C"),
        ("multiclass", "model=logistic resampling=smote", "resampling__sampler__k_neighbors"),
        ("binary", "model=logistic resampling=class_weight reducer=pca", "model__estimator__C"),
        ("regression", "model=ridge outliers=iqr outliers.action=drop", "model__estimator__alpha"),
        ("regression", "model=ridge dataset.weight=north", "model__estimator__alpha"),
        (
            "regression",
            "model=ridge target_transform=box_cox",
            "model__pipeline__model__estimator__alpha",
        ),
        (
            "binary",
            "model=logistic resampling=smote calibration=sigmoid threshold=tuned encoder=target",
            "model__pipeline__model__estimator__C",
        ),
    ],
)
def test_a_new_model(kind, settings, parameter):
    model, (X, y) = fitted(kind, settings), rows(kind)
    expected = model.predict(X)
    measure = r2_score if kind == "regression" else accuracy_score
    assert model.score(X, y) == measure(y, expected)
    assert model[:-1].transform(X).columns == list(model[:-1].get_feature_names_out())

    search = GridSearchCV(model, {parameter: [1, 3]}, cv=SPLIT, refit=False, error_score="raise")
    alone = cross_validate(clone(model).set_params(**{parameter: 3}), X, y, cv=SPLIT)
    assert search.fit(X, y).cv_results_["mean_test_score"][1] == alone["test_score"][0]

    assert_pandas_output(clone(model).set_output(transform="pandas").fit(X, y), X, expected)
    with config_context(transform_output="pandas"):
        assert isinstance(model.fit(X, y)[:-1].transform(X), pd.DataFrame)
        assert_pandas_output(model, X, expected)


def test_a_clustering_is_scored_by_its_silhouette(released):
    model, (X, _) = released("clustering-kmeans"), rows("multiclass")
    points = np.asarray(model[:-1].transform(X))
    assert model.score(X) == silhouette_score(points, model.predict(X))
    assert not hasattr(released("clustering-dbscan"), "score")


def test_a_frame_changed_between_steps_is_refused():
    model, (X, _) = fitted("regression", "model=ridge"), rows("regression")
    frame = model.set_output(transform="pandas")[:-1].transform(X)
    np.testing.assert_array_equal(model[-1].predict(frame), model.predict(X))
    frame["share"] = 0.0
    with pytest.raises(DataError, match="unchanged"):
        model[-1].predict(frame)
