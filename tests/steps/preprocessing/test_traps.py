"""Settings that would otherwise do nothing, or the opposite, without a word."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import PowerTransformer

from runner.errors import ConfigError
from runner.steps.preprocessing.transforms import YeoJohnson
from tests.pipelines import engine_results, prepared, preprocessed
from tests.sweeps import mixed_table, sweep

RANDOM = np.random.default_rng(0)


def test_yeo_johnson_keeps_a_column_far_from_zero_and_leaves_others_to_scikit_learn():
    skewed = RANDOM.exponential(5, 300)
    made = YeoJohnson().fit_transform(np.column_stack([2000 + skewed, skewed]))
    assert np.array_equal(np.argsort(made[:, 0]), np.argsort(skewed))
    assert made[:, 0].std() == pytest.approx(1)
    np.testing.assert_allclose(made[:, [1]], PowerTransformer().fit_transform(skewed[:, None]))


def test_integer_codes_rank_a_new_measurement_between_its_neighbours():
    frame = pd.DataFrame({"quality": np.arange(20) * 1.5, "y": RANDOM.normal(size=20)})
    new = pd.DataFrame({"quality": [1.5, 2.0, 99.0]})
    _, test = preprocessed(frame, "features=integer", "features.columns=[quality]", new=new)
    assert test["quality"].tolist() == [2, 2.5, 20.5]


def test_an_unseen_level_is_not_lumped_with_the_commonest():
    frame = pd.DataFrame({"shop": ["a", "a", "b"] * 10, "y": RANDOM.normal(size=30)})
    _, test = preprocessed(frame, "features=lump", new=pd.DataFrame({"shop": ["new", "a"]}))
    assert test.to_numpy().tolist() == [[0, 0], [1, 0]]


@pytest.mark.parametrize("words", ["reducer=pca reducer.columns=encoded", "scaler.columns=date"])
def test_a_kind_that_a_step_never_gets_is_refused(words):
    with pytest.raises(ConfigError, match="gets no"):
        prepared(mixed_table("regression"), words.split(), target="y")


def test_no_means_false_on_the_command_line():
    tests = [
        prepared("dataset=iris", f"validation.shuffle={word}").folds.splits[0].test.tolist()
        for word in ("no", "false", "yes")
    ]
    assert tests[0] == tests[1] != tests[2]
    with pytest.raises(ConfigError, match="true or false"):
        prepared("dataset=iris", "validation.shuffle=flase")


def test_xgboosts_positive_weight_goes_to_the_positive_class():
    pytest.importorskip("xgboost")
    keys = {"model": "xgboost", "model__n_estimators": 3, "model__scale_pos_weight": [1, 50]}
    results = engine_results(prepared(mixed_table("binary"), target="y", **keys))
    plain, weighted = (np.mean([r.scores["recall"] for r in folds]) for folds in results.values())
    assert weighted > plain


def test_the_winner_is_refitted_on_the_window_that_it_was_ranked_with(tmp_path):
    frame = pd.DataFrame({"t": np.arange(100.0), "x": RANDOM.normal(size=100)})
    keys = {"validation": "time_series", "validation__window": 10, "dataset__time": "t"}
    run = sweep(
        tmp_path, frame.assign(y=frame["t"]), target="y", model="baseline", refit=True, **keys
    )
    assert run.model.predict(frame[:1]) == pytest.approx(np.arange(70, 80).mean())


def test_a_shifted_column_is_named(tmp_path, table):
    frame = table("regression").assign(b=lambda rows: rows.b.abs() + 1, c=np.arange(240) % 9 - 4)
    note = sweep(
        tmp_path, frame.drop(columns="a"), target="y", model="ridge", transform="log"
    ).results.note[0]
    assert note == 'transform=log: shifted "c" by 5, to lie within the function\'s domain'


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("~ I(a**2)", {"a", "b", "c", "I(a ** 2)"}),
        ("~ a + a:b - c", {"a", "b", "a:b"}),
    ],
)
def test_a_formula_with_keep_keeps_the_columns_that_it_uses(table, formula, expected):
    settings = ["features=formula", f"features.formula={formula}", "features.keep=true"]
    train, _ = preprocessed(table("regression"), *settings, model="ridge")
    assert sorted(train) == sorted(expected)
