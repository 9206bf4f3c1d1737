import numpy as np
import pandas as pd
import pytest

import runner
from runner.cli.main import main
from runner.errors import ConfigError


@pytest.fixture(scope="module")
def customers(table):
    return table(rows=100, categories=True).assign(key=[f"{n:03}x" for n in range(100)])


@pytest.fixture(scope="module")
def run(customers, tmp_path_factory):
    words = "model=logistic", "dataset.id=key", "validation.folds=2", "executor.workers=1"
    folder = tmp_path_factory.mktemp("run")
    return runner.run(
        customers, *words, target="y", report=False, progress=False, output_dir=folder
    )


@pytest.mark.parametrize(("top", "rows"), [(7, 7), ("7", 7), (0.07, 7), ("6.1%", 7), (500, 100)])
def test_the_top_rows_keep_their_own_columns(run, customers, top, rows):
    new = customers.set_axis(range(300, 200, -1))
    asked = {"keep": "colour", "reasons": 2, "interval": 0.9, "progress": False}
    whole, found = runner.predict(run, new, **asked), runner.predict(run, new, top=top, **asked)
    expected = whole.nlargest(rows, "probability_yes")
    pd.testing.assert_frame_equal(found.drop(columns="row"), expected, check_dtype=False)
    assert new["key"].iloc[found["row"]].equals(found["key"])
    assert found.attrs["scores"] == whole.attrs["scores"]


def test_the_other_end_of_the_list(run, customers):
    lowest = runner.predict(run, customers, top=5, ascending=True)
    assert lowest.equals(runner.predict(run, customers, top=5, label="no"))
    assert lowest["probability_yes"].is_monotonic_increasing


def test_a_cut_through_a_tie_is_said(run, customers):
    found = runner.predict(run, customers.iloc[[0] * 5], top=2)
    assert found["row"].tolist() == [0, 1] and "3 tied rows" in found.attrs["notes"][-1]


@pytest.mark.parametrize(
    ("rename", "old"), [("y", "prediction"), ("probability=y", "probability_yes")]
)
def test_a_submission_file(run, customers, tmp_path, rename, old):
    new, out = tmp_path / "new.csv", tmp_path / "out.csv"
    customers.to_csv(new, index=False)
    words = [run.folder, new, "--rename", rename, "--submission", "-o", out]
    assert main(["predict", *map(str, words)]) == 0
    expected = runner.predict(run, new)[["key", old]].set_axis(["key", "y"], axis=1)
    pd.testing.assert_frame_equal(pd.read_csv(out), expected)


def test_values_of_mixed_types_reach_a_parquet_file(run, customers, tmp_path, capsys):
    found = runner.predict(run, customers, tmp_path / "out.parquet", reasons=1)
    values = [customers.loc[at, name] for at, name in found["reason_1"].items()]
    assert found["reason_1_value"].tolist() == values and {*map(type, values)} == {str, np.float64}
    assert pd.read_parquet(tmp_path / "out.parquet")["reason_1_value"].tolist() == [
        *map(str, values)
    ]
    assert "100/100 rows explained" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"reasons": 0}, "whole number from 1"),
        ({"interval": 90}, "below 1"),
        ({"top": "ten"}, "a share such as"),
        ({"top": 1.5}, "a share such as"),
        ({"sort": True, "label": "yess"}, 'Did you mean "yes"'),
        ({"rename": "key"}, 'second column "key"'),
        ({"rename": {"probabilty_no": "p"}}, 'Did you mean "probability_no"'),
        ({"rename": "prediction="}, "new name"),
        ({"submission": True, "reasons": 2}, "no reasons"),
    ],
)
def test_mistakes_are_named(run, customers, asked, said):
    with pytest.raises(ConfigError, match=said):
        runner.predict(run, customers, **asked)


def test_several_classes_are_sorted_by_the_one_named(saved, table):
    frame = table().assign(y=lambda frame: np.digitize(frame.a, [-0.5, 0.5]))
    run = saved(frame, "model=logistic")
    with pytest.raises(ConfigError, match="--label with 0, 1 or 2"):
        runner.predict(run, frame, sort=True)
    assert runner.predict(run, frame, sort=True, label=1)["probability_1"].is_monotonic_decreasing


def test_clusters_can_be_renamed_but_have_no_reasons(saved, table):
    run = saved(table(), "model=kmeans", "dataset.task=clustering")
    assert list(runner.predict(run, table(), rename="segment", submission=True)) == ["segment"]
    with pytest.raises(ConfigError, match="not clusters"):
        runner.predict(run, table(), reasons=1)
