import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss, mean_absolute_error

import runner
from runner.cli.main import main
from runner.errors import ConfigError, DataError
from runner.files import csv_text
from tests.runs.analysis.conftest import LABELS, ODD
from tests.sweeps import mixed_table, sweep

NUMBERS = mixed_table("regression")[["share", "count", "y"]]


def test_predictions_keep_the_order_and_join_back(odd_run, odd_table, tmp_path):
    new = pd.read_csv(odd_table, dtype=str).sample(30, random_state=0)
    new["count"] = "0" + new["count"]
    new.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    out = tmp_path / "out.parquet"
    found = runner.predict(odd_run, tmp_path / "new.csv", out, keep=["count,y", ODD])
    assert pd.read_parquet(out).equals(found)
    assert (found.iloc[:, :4].to_numpy() == new[["key", "count", "y", ODD]].to_numpy()).all()
    typed = pd.read_csv(tmp_path / "new.csv")
    assert found["prediction"].tolist() == odd_run.model.predict(typed).tolist()
    chances = found[[f"probability_{label}" for label in sorted(LABELS.values())]]
    assert found.attrs["scores"]["log_loss"] == pytest.approx(log_loss(new["y"], chances))


def test_the_command_says_what_it_changed_for_spreadsheets(odd_run, odd_table, capsys):
    assert main(["predict", str(odd_run.folder), str(odd_table)]) == 0
    printed = capsys.readouterr()
    table = pd.read_csv(io.StringIO(printed.out), dtype=str)
    assert table["key"][7] == "0007" and "'=1+1" in set(table["prediction"])
    assert ".parquet" in printed.err and "roc_auc" in printed.err


@pytest.mark.parametrize("text", ["+", "-", "+/-", "-5 to 0", "<=50K", "-1e-3", "-aB3_xYz", "="])
def test_harmless_labels_are_not_changed(text):
    assert csv_text(pd.DataFrame({"a": [text]})) == f"a\n{text}\n"


@pytest.mark.parametrize("text", ["=A1", "-A1", "-2+3", "+SUM(A1)", "@SUM(1)", "-a|b!c", "\t=1"])
def test_formulas_stay_text(text):
    assert csv_text(pd.DataFrame({"a": [text]})) == f"a\n'{text}\n"


def test_gaps_strange_labels_and_clashing_names(odd_run, odd_table):
    new = pd.read_csv(odd_table).head(20).set_axis(range(100, 80, -1)).assign(prediction=1)
    new.loc[100, "y"], new.loc[99, ["y", "shop"]] = None, "other"
    found = runner.predict(odd_run, new, keep="prediction")
    assert found.index.equals(new.index) and list(found)[:3] == ["key", "prediction", "prediction_"]
    notes = " ".join(found.attrs["notes"])
    assert "18 rows" in notes and "known class: 1 row" in notes and '"shop" has new' in notes


def test_mistakes_are_named_and_no_input_is_replaced(odd_run, odd_table):
    frame, before = pd.read_csv(odd_table), odd_table.read_bytes()
    with pytest.raises(DataError, match='no column "size"'):
        runner.predict(odd_run, frame.drop(columns="size"))
    with pytest.raises(DataError, match='Did you mean "shop"'):
        runner.predict(odd_run, frame, keep="shoq")
    for output in (odd_table, odd_run.folder / "results.csv", odd_run.folder / "model.joblib"):
        with pytest.raises(ConfigError):
            runner.predict(odd_run, frame, output)
    assert odd_table.read_bytes() == before


@pytest.mark.parametrize("refit", [True, False, "all"])
def test_any_candidate_is_fitted_on_the_rows_that_refit_names(tmp_path, refit):
    run = sweep(tmp_path / "r", "model=linear,baseline", data=NUMBERS, target="y", refit=refit)
    parts = runner.export(run, "folds")["part"]
    train, test = NUMBERS[parts == "train"], NUMBERS[parts == "test"]
    rows, predictors = NUMBERS if refit == "all" else train, ["share", "count"]
    expected = LinearRegression().fit(rows[predictors], rows["y"]).predict(NUMBERS[predictors])
    assert runner.predict(run, NUMBERS)["prediction"].tolist() == pytest.approx(expected)
    other = runner.predict(run, NUMBERS, candidate=run.results["id"][1])
    assert other["prediction"].tolist() == pytest.approx([rows["y"].mean()] * len(NUMBERS))
    if refit:
        unseen = LinearRegression().fit(train[predictors], train["y"]).predict(test[predictors])
        assert run.summary["holdout_scores"]["mae"] == pytest.approx(
            mean_absolute_error(test["y"], unseen)
        )


@pytest.mark.parametrize("labels", [(True, False), (2, 7), ("01", "x")])
def test_labels_come_back_as_they_were_written(tmp_path, labels):
    frame = NUMBERS.assign(y=np.where(NUMBERS["y"] > NUMBERS["y"].median(), *labels))
    frame.to_csv(tmp_path / "t.csv", index=False)
    run = sweep(
        tmp_path / "r", "model=ridge", data=tmp_path / "t.csv", target="y", task="classification"
    )
    found = runner.predict(run, tmp_path / "t.csv", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert set(written["prediction"]) == set(map(str, labels)) and f"score_{labels[0]}" in written
    accuracy = (written["prediction"] == frame["y"].astype(str)).mean()
    assert found.attrs["scores"]["accuracy"] == pytest.approx(accuracy)


def test_exported_predictions_give_the_runs_scores(odd_run, odd_table):
    table, source = runner.export(odd_run, "predictions"), pd.read_csv(odd_table, dtype=str)
    assert sorted(table["row"]) == list(range(200))
    assert (table[["key", "actual"]].to_numpy() == source.loc[table["row"], ["key", "y"]]).all(
        axis=None
    )
    right = table["actual"] == table["prediction"]
    assert right.groupby(table["fold"]).mean().mean() == pytest.approx(
        odd_run.results["accuracy"][0]
    )
    held = right[table["part"] == "holdout"].mean()
    assert held == pytest.approx(odd_run.summary["holdout_scores"]["accuracy"])


def test_exported_data_is_scaled_by_the_training_rows_that_were_kept(tmp_path):
    frame = NUMBERS.assign(share=NUMBERS["share"].mask(NUMBERS.index % 40 == 5, 99.0))
    words = ["model=ridge", "outliers=iqr", "outliers.action=drop", "dataset.query=count>0"]
    table = runner.export(sweep(tmp_path / "r", words, data=frame, target="y"), "data")
    raw, train = frame.loc[table["row"]].reset_index(), table["part"] == "train"
    assert raw["share"][train].max() < 99 and (table["y"] == raw["y"]).all()
    scaled = (raw["share"] - raw["share"][train].mean()) / raw["share"][train].std(ddof=0)
    assert table["share"].tolist() == pytest.approx(scaled.tolist())


def test_exported_folds_and_config_give_the_same_scores(odd_run, tmp_path):
    last = odd_run.results.iloc[-1]
    for words in (["folds", "-o", f"{tmp_path}/f.csv"], ["config", "-o", f"{tmp_path}/c.yaml"]):
        assert main(["export", str(odd_run.folder), *words, "--candidate", last["id"]]) == 0
    folds = ["validation=predefined", f"validation.path={tmp_path}/f.csv", "report=false"]
    again = runner.reproduce(tmp_path / "c.yaml", folds, output_dir=tmp_path / "r", progress=False)
    assert again.results[["id", "roc_auc"]].iloc[0].tolist() == [last["id"], last["roc_auc"]]


def test_folds_in_time_are_exported_row_by_row(tmp_path):
    run = sweep(tmp_path / "r", "model=ridge", "validation=time_series", data=NUMBERS, target="y")
    table = runner.export(run, "folds")
    rows = table.groupby(["part", "fold"])["row"]
    assert (rows.max()["train"] < rows.min()["validation"]).all()
    assert table.query("part == 'test'")["row"].tolist() == list(range(96, 120))
