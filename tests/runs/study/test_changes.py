"""Runs with other columns are paired, and the comparison says whether the change helped."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, mean_absolute_error

import runner
from tests.sweeps import ROOT


def test_a_column_is_named_and_judged(sweep, table):
    frame, keys = table(signal=2), {"model": "logistic", "holdout": 0.2, "refit": True}
    base = sweep(frame.drop(columns="a"), name="base", **keys)
    full = sweep(frame, name="full", **keys)
    spoilt = sweep(frame.assign(a=frame["c"] ** 2), model__C=2, **keys)
    found = runner.compare(spoilt, base, full)
    assert found.table["rank"].tolist() == [1, 2, 3] and found.ranking is None
    assert found.table.iloc[0][["name", "columns"]].tolist() == ["full", "+a"]
    assert found.changes["answer"].tolist() == ["helped", "hurt"]
    assert found.changes["changes"].tolist() == [
        "added column a",
        "changed column a; model.C=2 (was 1.0)",
    ]
    first = found.changes.iloc[0]
    assert first["difference"] == pytest.approx(full.summary["cv"] - base.summary["cv"])
    assert 0 < first["low"] < first["difference"] < first["high"]
    assert first["holdout"] == found.table["holdout"][0] == full.summary["holdout"]
    assert "full against base: The change helped: roc_auc is higher by" in found.notes[-2]

    by_loss = runner.compare(base, full, metric="brier").changes.iloc[0]
    held = runner.export(full, "predictions").query("part == 'holdout'")
    assert by_loss["answer"] == "helped" and by_loss["difference"] < 0
    expected = brier_score_loss(held["actual"] == "yes", held["probability_yes"])
    assert by_loss["holdout"] == pytest.approx(expected)


def test_a_scorer_pairs_with_the_same_metric_of_ours(sweep, table):
    base = sweep(table().drop(columns="a"), model="logistic")
    full = sweep(table(), model="logistic", scoring="roc_auc")
    difference = runner.compare(base, full).changes["difference"][0]
    assert difference == pytest.approx(full.summary["cv"] - base.summary["cv"])


def test_only_the_same_rows_are_paired(sweep, table):
    """Sorted by class, any table has the same target and folds."""
    frame = table().sort_values("y", ignore_index=True)
    shuffled = frame.sample(frac=1, random_state=0).sort_values("y", ignore_index=True)
    others = {
        "logged": (frame.assign(a=np.exp(frame["a"]), b=np.exp(frame["b"])), True),
        "shuffled": (shuffled, False),
        "another table": (table(seed=1).sort_values("y", ignore_index=True), False),
    }
    base = sweep(frame, model="logistic")
    for name, (other, paired) in others.items():
        run = sweep(other, model="logistic")
        assert run.manifest["folds_sha256"] == base.manifest["folds_sha256"]
        assert (runner.compare(base, run).changes["answer"][0] != "unpaired") == paired, name


def test_an_unsorted_target_shows_the_rows_but_weights_count_too(sweep, table):
    frame, keys = table().assign(w=1.0), {"model": "logistic", "dataset__weight": "w"}
    base = sweep(frame[["a", "w", "y"]], **keys)
    apart = sweep(frame[["b", "w", "y"]], **keys)
    weighted = sweep(frame.assign(w=np.arange(len(frame)) % 3 + 1.0), **keys)
    changes = runner.compare(base, apart, weighted).changes
    assert changes["changes"][0] == "added column b; removed column a"
    assert changes["difference"].notna().tolist() == [True, False]


def test_a_column_that_parts_copies_still_gets_an_answer(sweep, table, tmp_path):
    frame, keys = table("regression", signal=2), {"model": "ridge", "metric": "mae"}
    frame.loc[:19, ["b", "c"]] = frame.loc[20:39, ["b", "c"]].to_numpy()
    frame.loc[:19, "y"] = frame.loc[20:39, "y"].to_numpy()
    base, full = sweep(frame.drop(columns="a"), **keys), sweep(frame, **keys)
    assert (base.manifest["copied_rows"], full.manifest["copied_rows"]) == (40, 0)
    found = runner.compare(base, full)
    errors = [
        mean_absolute_error(rows["actual"], rows["prediction"])
        for rows in (runner.export(run, "predictions").query("row >= 40") for run in (base, full))
    ]
    assert found.changes["difference"][0] == pytest.approx(errors[1] - errors[0])
    assert "on 200 rows that both scored" in found.notes[-1]

    runner.export(base, "folds", tmp_path / "folds.csv")
    again = sweep(frame, validation="predefined", validation__path=tmp_path / "folds.csv", **keys)
    assert runner.compare(base, again).table["rank"].tolist() == [1, 2]


def test_a_run_of_format_1_pairs_with_a_new_one(tmp_path):
    old = runner.load(shutil.copytree(ROOT / "tests/runs/pinned/run-1", tmp_path / "old"))
    assert "column_digests" not in json.loads((old.folder / "manifest.json").read_text())["data"]
    frame = pd.read_parquet(old.folder / "data.parquet")
    frame = frame.assign(square=frame["share"] ** 2, size=frame["size"] / 1000)
    keys = {"output_dir": tmp_path / "new", "report": False, "progress": False}
    new = runner.reproduce(old, data=frame, **keys).run
    found = runner.compare(old, new)
    assert found.table["rank"].is_unique
    assert found.changes["changes"][0].startswith("added column square; changed column size")
    assert "allows for picking" in found.notes[-1]
