"""Files as they really come, through the commands that read them."""

import numpy as np
import pandas as pd
import pytest

import runner
from runner.data.load import load
from tests.sweeps import mixed_table, sweep

RATES = np.random.default_rng(0).integers(2, 90, 40)


def trained(tmp_path, frame):
    frame.to_csv(tmp_path / "train.csv", index=False)
    return sweep(tmp_path / "run", data=tmp_path / "train.csv", target="y", model="linear")


def test_decimal_commas_are_no_separator_even_without_a_target(tmp_path):
    (tmp_path / "t.csv").write_text("before;after\n1,5;2,3\n2,5;3,1\n3,5;4,2\n")
    frame = load({"path": tmp_path / "t.csv"}, need_target=False).frame
    assert frame.to_dict("list") == {"before": [1.5, 2.5, 3.5], "after": [2.3, 3.1, 4.2]}


def test_several_rows_of_summaries_are_no_data(tmp_path):
    rows = "".join(f"{'ab'[n % 2]},{n * 7 % 11},{n * 3 % 17}\n" for n in range(30))
    (tmp_path / "t.csv").write_text(f"shop,x,y\n{rows}Sum,150,240\nMean,5,8\n")
    dataset = load({"path": tmp_path / "t.csv", "target": "y"})
    assert len(dataset.frame) == 30
    assert "(totals), and 1 more" in " ".join(dataset.notes)


@pytest.mark.parametrize("signed_in_training", [True, False])
def test_percentages_and_shares_are_never_mixed(tmp_path, signed_in_training):
    forms = [RATES / 100, [f"{rate}%" for rate in RATES]]
    run = trained(tmp_path, pd.DataFrame({"rate": forms[signed_in_training], "y": RATES * 2.5}))
    same, other = (pd.DataFrame({"rate": forms[signed_in_training ^ swap]}) for swap in (0, 1))
    assert runner.predict(run, same)["prediction"].tolist() == pytest.approx(RATES * 2.5)
    with pytest.raises(runner.RunnerError, match="percentages"):
        runner.predict(run, other)


def test_predict_takes_a_files_dialect_and_bears_a_pending_target(tmp_path):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(RATES, "D")
    run = trained(tmp_path, pd.DataFrame({"day": days, "y": RATES * 2.5}))
    (tmp_path / "new.csv").write_text("day,y\n01/02/2024,TBD\n02/02/2024,TBD\n")
    with pytest.raises(runner.RunnerError, match="dataset.date_format"):
        runner.predict(run, tmp_path / "new.csv")
    table = runner.predict(run, tmp_path / "new.csv", overrides=["dataset.date_format=%d/%m/%Y"])
    assert table["prediction"].tolist() == pytest.approx([31 * 2.5, 32 * 2.5])
    assert '"y" is left out' in table.attrs["notes"][0]


def test_a_doubt_in_an_unused_column_stops_no_test_or_formula(tmp_path):
    frame = mixed_table("regression").assign(when=["01/02/2024", "03/04/2024"] * 60)
    frame.to_csv(tmp_path / "t.csv", index=False)
    keys = {"data": tmp_path / "t.csv", "report": False}
    test = runner.hypothesis(test__value="y", test__by="colour", output_dir=tmp_path / "h", **keys)
    assert len(test.groups) == 3
    fit = runner.diagnose(formula="y ~ share", output_dir=tmp_path / "d", **keys)
    assert len(fit.coefficients) == 2
    with pytest.raises(runner.RunnerError, match="dataset.date_format"):
        runner.diagnose(formula="y ~ .", output_dir=tmp_path / "all", **keys)


def test_runs_at_different_costs_are_not_paired(tmp_path):
    keys = {"model": "logistic", "metric": "cost", "costs__false_positive": 1, "refit": False}
    runs = sweep(tmp_path, "costs.false_negative=1,10", **keys)
    found = runner.compare(runs)
    assert found.table["rank"].tolist() == [1, 1]
    assert "different settings of the metric" in " ".join(found.notes)
