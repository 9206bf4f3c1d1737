"""Our encoders of codes give what scikit-learn's give, and never fail on an unseen level."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.model_selection import KFold
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from runner.steps.preprocessing.encoders import OneHot, TargetMean
from tests.pipelines import prepared, preprocessed

SIZES = ["S"] * 6 + ["L"] * 4 + ["XL", "XS"]
FRAME = pd.DataFrame({"size": SIZES, "y": np.arange(12) % 5 + 0.5})
NEW = pd.DataFrame({"size": ["S", "L", "XL", "new"]})


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@settings(max_examples=150)
@given(
    arrays(float, (14, 2), elements=st.sampled_from([0, 1, 2, 4, 5, np.nan]), fill=st.nothing()),
    st.sampled_from([None, 2, 4, 0.2]),
    st.sampled_from([None, 2, 3]),
    st.sampled_from([None, "first", "if_binary"]),
)
def test_one_hot_is_scikit_learns(train, min_frequency, max_categories, drop):
    given = {"min_frequency": min_frequency, "max_categories": max_categories, "drop": drop}
    theirs = OneHotEncoder(handle_unknown="infrequent_if_exist", **given).fit(train)
    ours = OneHot(**given).fit(train)
    new = np.tile([[0], [1], [2], [3], [4], [5], [9], [np.nan]], 2)
    np.testing.assert_array_equal(ours.transform(new).toarray(), theirs.transform(new).toarray())
    assert len(ours.get_feature_names_out()) == len(theirs.get_feature_names_out())


@pytest.mark.parametrize(
    ("encoder", "plain", "lumped"),
    [
        ("ordinal", [1, 0, 2, -1], [1, 0, 2, 2]),
        ("frequency", [6 / 12, 4 / 12, 1 / 12, 0], [6 / 12, 4 / 12, 2 / 12, 2 / 12]),
        ("native", ["S", "L", "XL", np.nan], ["S", "L", "other", "other"]),
    ],
)
def test_rare_and_unseen_levels(encoder, plain, lumped):
    for least, expected in [(None, plain), (2, lumped)]:
        keys = {"encoder": encoder, "encoder__min_frequency": least, "model": "gradient_boosting"}
        _, test = preprocessed(FRAME, new=NEW, **keys)
        pd.testing.assert_series_equal(
            test["size"].astype(object),
            pd.Series(expected, name="size", dtype=object),
            check_exact=False,
        )


def test_indicators_are_named_by_their_levels():
    train, _ = preprocessed(FRAME.replace("L", "other"), "encoder.min_frequency=2")
    assert list(train) == ["size_S", "size_other", "size_other_"]


def test_ordinal_follows_a_declared_order_with_levels_that_the_rows_lack():
    levels = "dataset.levels=[{column:size,order:[XS,S,M,L,XL]}]"
    _, test = preprocessed(FRAME, levels, encoder="ordinal", new=NEW.replace("new", "M"))
    assert test["size"].tolist() == [1, 3, 4, 2]


def test_categories_that_no_encoder_names_are_not_taken_for_amounts():
    frame = FRAME.assign(colour=["red", "blue", "green"] * 4)
    train, _ = preprocessed(frame, "encoder=frequency", "encoder.columns=[size]")
    assert list(train) == ["size", "colour_blue", "colour_green", "colour_red"]


@pytest.mark.parametrize(("task", "classes"), [("regression", 9), ("classification", 3)])
def test_target_encoding_is_scikit_learns(task, classes):
    random = np.random.default_rng(0)
    X, y = random.integers(0, 8, (90, 2)), random.integers(0, classes, 90)
    folds = list(KFold(3).split(X))
    theirs = TargetEncoder(target_type="continuous" if task == "regression" else "auto", cv=folds)
    ours = TargetMean(cv=folds, task=task)
    scaled = (y - y.mean()) / y.std() if task == "regression" else y
    np.testing.assert_allclose(ours.fit_transform(X, y), theirs.fit_transform(X, scaled))
    np.testing.assert_allclose(ours.transform(X + 1), theirs.transform(X + 1))


def test_target_encoding_never_tells_a_row_its_own_groups_target():
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 5)
    frame = pd.DataFrame(
        {"patient": [f"p{n}" for n in patient], "y": random.normal(size=40)[patient]}
    )
    frame["card"] = frame["patient"].str.upper()
    train, _ = preprocessed(frame, "dataset.group=patient", encoder="target")
    assert train["card"].nunique() <= 5


def test_target_encoding_in_time_uses_only_earlier_rows():
    frame = pd.DataFrame({"t": np.arange(120), "c": ["a", "b"] * 60, "y": np.arange(120) + 0.5})
    train, _ = preprocessed(frame, "dataset.time=t", encoder="target")
    first = train["c"] == frame["y"].mean()
    assert first.sum() <= 40 and (train["c"] < frame["y"])[~first].all()


def test_target_encoding_of_copied_rows_is_skipped():
    frame = FRAME.assign(y=["a", "b"] * 6)
    steps = "steps=[imputer,scaler,resampling,encoder,model]"
    setup = prepared(frame, steps, "encoder=target", "resampling=none,oversample", target="y")
    assert "own target" in setup.candidates.grid[1].skipped
