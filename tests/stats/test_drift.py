"""The statistics of drift, and what `predict` and `profile` make of them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import runner
from runner.errors import RunnerError
from runner.runs.store.database import Store
from runner.runs.training_rows import training_rows
from runner.stats import drift

KINDS = {"x": "numeric", "skewed": "numeric", "plan": "categorical", "day": "date"}


def rows(count, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.normal(size=count), "skewed": random.lognormal(size=count)})
    frame["plan"] = random.choice(["a", "b", "c"], count, p=[0.6, 0.3, 0.1])
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 365, count), "D")
    return frame.assign(y=frame.x + random.normal(size=count))


def flagged(before, after, kinds=KINDS, groups=(None, None)):
    summary = json.loads(json.dumps(drift.summarise(before, kinds, groups[0]), allow_nan=False))
    return {e.column: e for e in drift.compare(summary, after, groups[1]) if e.moved or e.outside}


def test_surprise_is_half_the_g_statistic():
    g = stats.chi2_contingency([[30, 70], [5, 35]], correction=False, lambda_=0).statistic
    assert drift.surprise(0.3, 100, 5 / 40, 40) == pytest.approx(g / 2)


@pytest.mark.parametrize(("before", "after"), [(30, 5), (1000, 5), (50, 50_000), (500, 500)])
def test_a_fresh_sample_is_quiet(before, after):
    assert [flagged(rows(before, seed), rows(after, 100 + seed)) for seed in range(5)] == [{}] * 5


def test_a_sure_but_small_shift_is_quiet():
    assert flagged(rows(50_000, 0), rows(50_000, 1).eval("x = x + 0.1")) == {}


def test_each_kind_of_shift_is_named_with_its_size():
    before, after = rows(1000, 0), rows(500, 1)
    after["x"] += 0.7
    after["plan"] = after["plan"].replace({"b": "c"})
    after["day"] += pd.Timedelta(days=400)
    after.loc[:99, "skewed"] = np.nan
    found = flagged(before, after)
    assert found["x"].shift == pytest.approx(stats.ks_2samp(before.x, after.x).statistic, abs=0.03)
    shares = [side["plan"].value_counts(normalize=True) for side in (before, after)]
    assert found["plan"].shift == pytest.approx(
        shares[0].sub(shares[1], fill_value=0).abs().sum() / 2
    )
    assert (found["day"].below, found["day"].above, found["day"].shift) == (0, 500, 1)
    assert (found["skewed"].values, found["skewed"].share_after) == ("missing", 0.2)


def test_rare_levels_and_new_groups_are_expected():
    def sample(seed):
        random = np.random.default_rng(seed)
        shop = np.repeat(np.arange(12), 100)
        codes = random.integers(0, 3000, len(shop)).astype(str)
        return pd.DataFrame({"shop": shop, "size": random.normal(size=12)[shop], "code": codes})

    before, after, kinds = sample(0), sample(1), {"size": "numeric", "code": "categorical"}
    assert list(flagged(before, after, kinds)) == ["size"]
    assert flagged(before, after, kinds, (before.shop, after.shop)) == {}


def test_predict(tmp_path):
    (path := tmp_path / "train.csv").write_text(rows(300, 0).to_csv(index=False))
    keys = {"report": False, "progress": False, "executor__workers": 1, "refit": True}
    run = runner.run(path=path, target="y", model="ridge", output_dir=tmp_path / "run", **keys)
    stored = training_rows(run, run.candidate())
    with Store(run.folder, write=True) as store:  # as in a run that stored none
        store.set_meta(training_rows=None)
    assert training_rows(run, run.candidate()) == stored
    path.unlink()
    assert "far outside" in runner.predict(run, rows(5, 1).assign(x=-99)).attrs["notes"][0]
    with Store(run.folder, write=True) as store:
        store.set_meta(training_rows=stored)

    assert runner.predict(run, rows(2000, 1)).attrs["notes"] == []
    (note,) = runner.predict(run, pd.concat([rows(300, 0), rows(100, 1)])).attrs["notes"]
    assert "trained on 240 of 400 rows" in note
    new = rows(100, 1).eval("x = x - 5")
    found = runner.predict(run, new).attrs
    below = (new.x < stored["columns"]["x"]["cuts"][0]).sum()
    assert [(each["column"], each["below"]) for each in found["drift"] if each["moved"]] == [
        ("x", below)
    ]
    assert "moved" in found["notes"][0] and f'{below} of 100 rows: "x"' in found["notes"][1]


def test_profile_compares_two_tables(tmp_path):
    first = rows(300, 0).assign(y=lambda frame: frame.y > 0)
    second = rows(300, 1).eval("x = x + 1").drop(columns="skewed").assign(y=first.y)
    keys = {"target": "y", "dataset__query": "plan != 'c'", "report": False}
    found = runner.profile(first, against=second, output_dir=tmp_path / "a", **keys)
    saved = pd.read_csv(found.folder / "drift.csv")
    assert saved["column"][saved["moved"]].tolist() == ["x"] and len(saved) == 4
    assert {"Drift", "Absent columns"} <= {verdict.title for verdict in found.verdicts}
    again = runner.profile(config_name=found.folder / "config.yaml", output_dir=tmp_path / "b")
    pd.testing.assert_frame_equal(again.drift, found.drift)


def test_profile_compares_early_rows_with_late_ones(tmp_path):
    frame = rows(400, 0)
    is_late = frame.day >= "2020-10-01"
    frame.loc[is_late, "plan"] = "c"
    keys = {"dataset__time": "day", "report": False}
    for folder, late in enumerate(("2020-10-01", float(is_late.mean()))):
        found = runner.profile(frame, late=late, output_dir=tmp_path / str(folder), **keys)
        assert found.drift.query("moved")[["column", "share_after"]].values.tolist() == [
            ["plan", 1]
        ]
        assert len(found.comparison.sides.after) == is_late.sum()
    for late, message in ("soon", "must be a share"), ("2030-01-01", "no late rows"):
        with pytest.raises(RunnerError, match=message):
            runner.profile(frame, late=late, **keys)
