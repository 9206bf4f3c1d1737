import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

import runner
from runner.cli.main import main
from runner.errors import ConfigError
from tests.sweeps import mixed_table, sweep


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    mixed_table("binary").to_csv(root / "t.csv", index=False)
    commands = {
        "a_$1 & b": "model=logistic model.C=0.1,1",
        "knn": "model=knn,baseline metric=accuracy",
        "seed": "model=logistic seed=1",
        "rows": "model=logistic dataset.query=count>0",
    }
    keys = {"data": root / "t.csv", "target": "y", "refit": False, "executor__workers": 1}
    return [sweep(root / name, words.split(), **keys) for name, words in commands.items()]


def test_runs_on_the_same_folds_are_paired_on_the_keys_that_differ(runs):
    found = runner.compare(*runs[:2])
    table = found.table.set_index("id")
    assert list(table.columns[:5]) == ["rank", "run", "model", "model.C", "roc_auc"]
    scores = pd.concat([run.results for run in runs[:2]]).set_index("id")["roc_auc"]
    assert table["difference"].to_dict() == pytest.approx((scores - scores.max()).to_dict())
    assert not table["tied"].iloc[-1] and "compared in pairs" in found.notes[0]


@pytest.mark.parametrize(
    ("other", "key", "what"), [(2, "seed", "folds"), (3, "dataset.query", "data")]
)
def test_other_folds_or_rows_are_not_paired(runs, other, key, what):
    found = runner.compare(runs[0], runs[other])
    assert found.table["rank"].tolist() == [1, 2, 1] and key in found.table
    assert np.isnan(found.table["p_adjusted"].iloc[-1]) and f"different {what}" in found.notes[0]


def test_a_new_metric_comes_from_the_stored_predictions(runs):
    best = runner.compare(runs[0], metric="mcc", top=1).table.iloc[0]
    rows = runner.export(runs[0], "predictions", candidate=best["id"])
    scores = [matthews_corrcoef(f["actual"], f["prediction"]) for _, f in rows.groupby("fold")]
    assert best["mcc"] == pytest.approx(np.mean(scores))
    with pytest.raises(ConfigError, match="rmse does not serve classification"):
        runner.compare(runs[0], metric="rmse")


def test_by_shows_the_best_candidate_of_each_value(runs):
    table = runner.compare(runs[:2], by="model").table.set_index("model")
    assert table["candidates"].to_dict() == {"logistic": 2, "knn": 1, "baseline": 1}
    assert table.loc["logistic", "best_raw"] == runs[0].summary["cv"]
    assert table.loc["logistic", "id"] == runs[0].summary["best"]
    with pytest.raises(ConfigError, match='Did you mean "model"'):
        runner.compare(runs[:2], by="modle")


def test_formats(runs, capsys):
    def printed(form):
        assert main(["compare", *(str(run.folder) for run in runs[:2]), "--format", form]) == 0
        return capsys.readouterr().out

    table = pd.read_csv(io.StringIO(printed("csv")))
    assert [row["id"] for row in json.loads(printed("json"))] == table["id"].tolist()
    assert r"a\_\$1 \& b" in printed("latex") and r"a\_\$1 \& b" in printed("markdown")


def test_a_sweep_over_data_sets_ends_with_their_ranks(tmp_path, capsys):
    words = "-m dataset=iris,wine,diabetes model=knn,tree,baseline report=false refit=false"
    assert main([*words.split(), "executor.workers=1", f"output_dir={tmp_path}"]) == 0
    assert "Friedman test over 3 data sets" in capsys.readouterr().out
    ranks = runner.compare(tmp_path).ranking.ranks.set_index("candidate")
    assert ranks.loc["model=knn"].tolist() == [1, 1, 1, 1]
    assert list(ranks.columns) == ["mean_rank", "iris", "wine", "diabetes"]
