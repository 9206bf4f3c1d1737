"""Lists of column sets are candidates of one run."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import runner
from runner.errors import RunnerError
from tests.config.configs import grid, spaces, write
from tests.pipelines import engine_results


def labels(line, key="dataset.columns", **places):
    return [candidate.settings[key] for candidate in grid(line, **places)]


def test_each_set_scores_as_scikit_learn_does_on_its_columns(prepared, table):
    frame, sets = table("regression", rows=60), [["a"], ["b", "a"], ["c"]]
    setup = prepared(frame, model="linear", dataset__columns=sets)
    results, folds = engine_results(setup), [(s.train, s.test) for s in setup.folds.splits]
    for columns, candidate in zip(sets, setup.candidates.grid, strict=True):
        scoring = "neg_root_mean_squared_error"
        plain = cross_val_score(
            LinearRegression(), frame[columns], frame.y, cv=folds, scoring=scoring
        )
        np.testing.assert_allclose([r.scores["rmse"] for r in results[candidate.id]], -plain)


def test_a_set_scores_as_a_run_with_that_set_alone(prepared, table):
    frame = table(rows=60, categories=True).assign(day=pd.date_range("2020-01-01", periods=60))
    keys = {"model__n_estimators": 3, "validation__folds": 2, "scaler__columns": ["a"]}
    sets = [["size", "b", "colour", "a"], ["a", "day"]]
    together = engine_results(prepared(frame, dataset__columns=sets, **keys))
    for columns, ours in zip(sets, together.values(), strict=True):
        (alone,) = engine_results(prepared(frame, dataset__columns=columns, **keys)).values()
        assert [r.scores for r in ours] == [r.scores for r in alone] != [{}, {}]


def test_the_winner_needs_only_its_columns_and_reproduces(sweep, table, tmp_path):
    frame = table("regression", rows=60).round(1)
    frame = pd.concat([frame, frame.head(20)], ignore_index=True)  # copies bear on the folds
    run = sweep(frame, "dataset.drop=[[a,b],[C]]", "model=linear", refit=True)
    assert run.results["dataset.drop"].tolist() == ["[C]", "[a,b]"]
    assert run.model.feature_names_in_.tolist() == ["a", "b"]
    expected = LinearRegression().fit(frame[["a", "b"]], frame.y).predict(frame[["a", "b"]])
    found = runner.predict(run, frame[["b", "a"]], reasons=2)
    np.testing.assert_allclose(found["prediction"], expected)
    assert set(found["reason_1"]) == {"a", "b"}
    assert runner.compare(run).table["p_adjusted"].notna().any()
    loser = run.results["id"][1]
    again = runner.reproduce(run, candidate=loser, output_dir=tmp_path / "again", progress=False)
    assert again.matches and again.results["id"].tolist() == [loser]


def test_resume_adds_sets_within_the_columns_that_were_read(sweep, table):
    frame = table("regression", rows=40)
    run = runner.resume(sweep(frame, "model=linear"), "dataset.drop=[[a]]", progress=False)
    assert run.results["dataset.drop"].tolist() == ["[]", "[a]"]
    narrow = sweep(frame, "model=linear", "dataset.columns=[[a],[b]]")
    assert len(runner.resume(narrow, "dataset.columns=[[a,b]]", progress=False).results) == 3
    with pytest.raises(RunnerError, match="would change"):
        runner.resume(narrow, "dataset.columns=[[a,c]]", progress=False)


def test_a_blend_of_sets_reads_the_columns_of_all_its_members(sweep, table, tmp_path):
    frame = table("regression", rows=80, signal=2).assign(y=lambda rows: rows.a + rows.b)
    run = sweep(frame, "dataset.columns=[[a],[b]]", "model=linear", "blend=true", refit=True)
    weights = run.summary["blend"]["weights"]
    of = run.results.set_index("id")["dataset.columns"]
    parts = {name: frame[[of[name].strip("[]")]] for name in weights}
    each = [weights[n] * LinearRegression().fit(X, frame.y).predict(X) for n, X in parts.items()]
    assert len(each) == 2
    np.testing.assert_allclose(runner.predict(run, frame[["a", "b"]])["prediction"], sum(each))
    again = runner.reproduce(run.folder / "best.yaml", output_dir=tmp_path / "b", progress=False)
    assert again.run.summary["cv"] == pytest.approx(run.summary["cv"])


def test_labels():
    assert labels("'dataset.columns=[[a],[a,b c],null]'") == ["[a]", "[a,b c]", "all"]
    assert labels("dataset.drop=[[],a]", "dataset.drop") == ["[]", "[a]"]
    assert labels("dataset.columns={few:[a],more:[a,b]}") == ["few", "more"]
    many = [f"column{n}" for n in range(9)]
    nested = [",".join(many[:end]) for end in (7, 9)]
    assert labels("dataset.columns=[[{}],[{}]]".format(*nested)) == [
        "[...]",
        "[...,column7,column8]",
    ]
    each_but_one = ",".join(f"[{','.join(n for n in many if n != out)}]" for out in many)
    assert labels(f"dataset.columns=[{each_but_one}]")[2] == "all but [column2]"


def test_an_experiment_file_and_the_rules(tmp_path):
    text = "# @package _global_\ndataset:\n  columns: [[a], [a, 1.10]]\n"
    places = {"config_dir": write(tmp_path, {"experiment/e.yaml": text})}
    line = "+experiment=e model=knn,tree"
    assert labels(line, **places) == ["[a]", "[a]", "[a,1.10]", "[a,1.10]"]
    assert len(grid(f"{line} exclude=[{{model:knn,dataset.columns:[a]}}]", **places)) == 3
    paired = grid("dataset.drop=[[],[a]] model=knn,tree pair=[model,dataset.drop]")
    assert [tuple(c.settings.values()) for c in paired] == [("[]", "knn"), ("[a]", "tree")]


def test_sets_with_commas_between_them_still_make_a_run_each():
    assert [s.sweep.varied for s in spaces("dataset.drop=[a],[b]")] == [
        {"dataset.drop": ["a"]},
        {"dataset.drop": ["b"]},
    ]


def test_only_a_set_with_missing_values_needs_an_imputer(prepared, table):
    frame = table(rows=40).assign(b=lambda rows: rows.b.mask(rows.b > 1))
    setup = prepared(frame, "dataset.drop=[[],[b]]", "imputer=none", "model=logistic")
    assert [bool(c.skipped) for c in setup.candidates.grid] == [True, False]


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ("dataset.drop=[[],[d]]", "no such column"),
        ("dataset.drop=[[],[y]]", "can't be dropped"),
        ("dataset.columns=[[],[a]]", "leaves no column"),
        ("dataset.columns=[[[a]]]", "a list of such lists"),
    ],
)
def test_a_wrong_set(prepared, table, sets, message):
    with pytest.raises(RunnerError, match=message):
        prepared(table(rows=40), sets)
