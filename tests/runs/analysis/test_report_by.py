import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import runner
from runner.cli.main import main
from runner.errors import RunnerError

WEAK = "=<b>west</b>"


@pytest.fixture(scope="module")
def frame(table):
    random, frame = np.random.default_rng(1), table(rows=900, signal=3, share=0.4)
    frame["region"] = random.choice(["north", "south", WEAK, None], 900)
    weak = frame.region == WEAK
    frame.loc[weak, "y"] = random.permutation(frame.y[weak])
    return frame.assign(age=random.integers(18, 90, 900), w=random.uniform(0.5, 2, 900))


@pytest.fixture(scope="module")
def run(frame, tmp_path_factory):
    """With a test file, whose unused columns the run did not read."""
    folder = tmp_path_factory.mktemp("by")
    frame[:800].to_csv(folder / "train.csv", index=False)
    frame[800:].to_csv(folder / "test.csv", index=False)
    keys = {"dataset__drop": ["region", "age"], "dataset__weight": "w", "executor__workers": 1}
    keys |= {"data": folder / "train.csv", "holdout": str(folder / "test.csv"), "report": False}
    return runner.run(
        target="y", model="logistic", output_dir=folder / "run", progress=False, **keys
    )


def test_subgroups_are_scored_and_the_weak_one_is_named(run, frame, capsys):
    assert main(["report", str(run.folder), "--by", "region", "--by", "Age"]) == 0
    table = pd.read_csv(run.folder / "subgroups.csv")
    rows = runner.export(run, "predictions", keep="region,w").query("part == 'cv'")
    levels = rows.groupby(rows.region.astype(object).fillna("(missing)").replace(WEAK, f"'{WEAK}"))
    for found in table[table.column == "region"].itertuples():
        own = levels.get_group(found.level)
        auc = roc_auc_score(own.actual == "yes", own.probability_yes, sample_weight=own.w)
        called = np.average(own.prediction == "yes", weights=own.w)
        assert [found.rows, found.roc_auc, found.predicted_positive] == pytest.approx(
            [len(own), auc, called]
        )
        assert found.roc_auc_low < auc < found.roc_auc_high
    assert table.groupby("column").rows.agg(["size", "sum"]).values.tolist() == [[5, 800], [4, 800]]
    assert table.level[table.worse].tolist() == [f"'{WEAK}"]
    assert f'Subgroup: "{WEAK}" of "region" has roc_auc' in capsys.readouterr().out
    page = (run.folder / "report.html").read_text()
    assert "=&lt;b&gt;west" in page and WEAK not in page
    assert (run.folder / "figures/subgroups_age.svg").exists()


def test_kept_columns_follow_the_rows_of_both_files(run, frame):
    rows = runner.export(run, "predictions", keep=["age"])
    assert rows.age.tolist() == frame.age[rows.row + 800 * (rows.part == "holdout")].tolist()


def test_mistakes_are_named(run):
    with pytest.raises(RunnerError, match='Did you mean "region"'):
        runner.report(run, by="regon")
    with pytest.raises(RunnerError, match="does not serve classification"):
        runner.report(run, by="region", metric="rmse")
    with pytest.raises(RunnerError, match="--keep is for predictions"):
        runner.export(run, "folds", keep="age")
