import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit, cross_val_predict

from runner.errors import ConfigError, DataError, RunnerError
from runner.validation.layouts import Rows
from runner.validation.splitters import KFold

ROLES = {
    "group": {"dataset__group": "site"},
    "time": {"dataset__time": "day"},
    "place": {"dataset__coordinates": ("east", "north")},
}


@pytest.fixture(scope="module")
def frame(table):
    random = np.random.default_rng(1)
    return table(rows=400, share=0.4).assign(
        site=[f"s{n}" for n in random.geometric(0.05, 400)],
        day=random.integers(0, 120, 400),
        east=random.uniform(0, 100, 400),
        north=random.uniform(0, 100, 400),
    )


def every_cut(setup):
    """The holdout, the folds, and the first fold's inner folds, as positions in the frame."""
    first, workspace = setup.folds.splits[0].train, setup.workspace
    inner = workspace.registry.inner(
        workspace.truth.values[first], workspace.table.take(first).roles
    )
    outer = [(split.train, split.test) for split in (setup.folds.holdout, *setup.folds.splits)]
    return [*outer, *((first[train], first[test]) for train, test in inner)]


@pytest.mark.parametrize("scheme", ["kfold", "group", "split", "bootstrap", "loo"])
def test_no_cut_parts_a_group(prepared, frame, scheme):
    setup = prepared(frame, validation=scheme, metric="accuracy", **ROLES["group"])
    for train, test in every_cut(setup):
        assert len(test) and not set(frame.site[train]) & set(frame.site[test])
    assert len(setup.folds.holdout.test) == pytest.approx(80, abs=10)
    assert setup.folds.notes == ('In every split, each "site" stays on one side.',)


@pytest.mark.parametrize(("scheme", "gap"), [("kfold", 0), ("split", 0), ("time_series", 3)])
def test_every_cut_tests_on_later_times(prepared, frame, scheme, gap):
    setup = prepared(
        frame, *[f"validation.gap={gap}"] * bool(gap), validation=scheme, **ROLES["time"]
    )
    for train, test in every_cut(setup):
        assert frame.day[train].max() + gap < frame.day[test].min()


def test_time_series_in_table_order_is_scikit_learns(prepared, frame):
    setup = prepared(
        frame, "validation.gap=2", "validation.window=90", validation="time_series", holdout=0
    )
    ours = [(split.train.tolist(), split.test.tolist()) for split in setup.folds.splits]
    theirs = TimeSeriesSplit(5, gap=2, max_train_size=90).split(frame[2:])
    assert [len(test) for _, test in ours] == [len(test) for _, test in theirs]
    for train, test in ours:
        assert train == list(range(max(test[0] - 92, 0), test[0] - 2))
    assert "in the table's order" in setup.folds.notes[0]


def test_blocks_stay_whole_and_the_buffer_empty(prepared, frame):
    setup = prepared(
        frame,
        "validation.block_size=20",
        "validation.buffer=5",
        validation="spatial",
        **ROLES["place"],
    )
    places = frame[["east", "north"]].to_numpy()
    blocks = places // 20 @ [1, 100]
    for train, test in every_cut(setup):
        assert not set(blocks[train]) & set(blocks[test])
        assert cdist(places[train], places[test]).min() > 5


def test_declared_coordinates_keep_a_site_from_scoring_itself(sweep):
    random = np.random.default_rng(0)
    sites = random.uniform(0, 100, (60, 2))
    places = np.repeat(sites, 10, axis=0) + random.normal(0, 0.2, (600, 2))
    frame = pd.DataFrame(np.hstack([places, places]), columns=["east", "north", "u", "v"])
    frame["y"] = np.repeat(random.normal(size=60), 10)
    assert sweep(frame, model="knn").results.r2[0] > 0.8
    assert sweep(frame, model="knn", **ROLES["place"]).results.r2[0] < 0


def test_short_lived_groups_are_kept_together_with_time(prepared, frame):
    visits = frame.assign(site=(frame.day + np.arange(400) % 3) // 4)
    for train, test in every_cut(prepared(visits, **ROLES["group"], **ROLES["time"])):
        assert visits.day[train].max() < visits.day[test].min()
        assert not set(visits.site[train]) & set(visits.site[test])


def test_a_panel_has_to_choose_between_groups_and_time(prepared, frame):
    roles = ROLES["group"] | ROLES["time"]
    with pytest.raises(DataError, match="(?s)can't both be kept.*time_series.*validation=group"):
        prepared(frame, **roles)
    assert "doesn't use dataset.time" in prepared(frame, validation="group", **roles).folds.notes[0]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("validation=group", "needs dataset.group"),
        ("validation=spatial", "needs dataset.coordinates"),
        ("validation=bootstrap dataset.time=day", "after the test rows"),
        ("validation=loo dataset.time=day", "after the test rows"),
        ("validation.repeats=2 dataset.time=day", "same splits in time"),
        ("validation=time_series validation.gap=500", "leaves no times"),
        ("validation=split validation.test_size=2", "a number above 0 and below 1"),
        ("validation=bootstrap validation.repeats=10000000", "too many"),
        ("validation=loo metric=roc_auc", "each row is scored by another model"),
        ("dataset.group=site validation.folds=80", "as many groups"),
        ("validation=spatial dataset.coordinates=[east,north] validation.buffer=500", "no rows"),
        ("validation=spatial dataset.coordinates=[east,north] validation.block_size=0", "above 0"),
    ],
)
def test_what_cannot_be_honoured_is_refused(prepared, frame, overrides, message):
    with pytest.raises(RunnerError, match=message):
        prepared(frame, *overrides.split())


def test_three_positives_are_too_few_for_five_folds(prepared, table):
    with pytest.raises(DataError, match=r'(?s)class "yes" has 3 rows.*validation.folds=3'):
        prepared(table(rows=60, share=0.05), holdout=0)


def test_bootstrap_scores_out_of_bag_and_keeps_copies_together(prepared, frame):
    setup = prepared(frame, validation="bootstrap")
    for split in setup.folds.splits:
        assert len(split.train) == 320
        assert set(split.test) == set(setup.folds.holdout.train) - set(split.train)
    assert all(not set(train) & set(test) for train, test in every_cut(setup))


def test_leave_one_out_scores_the_pooled_predictions(sweep, table):
    frame = table("regression", rows=25)
    top = sweep(frame, validation="loo", model="linear").results.iloc[0]
    predicted = cross_val_predict(
        LinearRegression(), frame.drop(columns="y"), frame.y, cv=LeaveOneOut()
    )
    assert top.rmse == pytest.approx(mean_squared_error(frame.y, predicted) ** 0.5)
    assert top.r2 == pytest.approx(r2_score(frame.y, predicted))


def test_leave_one_out_gives_no_ranking_metric(sweep, table):
    top = sweep(table(rows=20), validation="loo", model="baseline", metric="accuracy").results.iloc[
        0
    ]
    assert top.accuracy == 0.75 and np.isnan(top.roc_auc)


def test_weights_govern_the_fit_and_the_score(sweep, prepared, table):
    frame = table("regression").assign(w=np.random.default_rng(0).exponential(size=240))
    keys = {"model": "ridge", "scaler": "none", "dataset__weight": "w", "holdout": 0}
    X, expected = frame[["a", "b", "c"]].to_numpy(), []
    for split in prepared(frame, **keys).folds.splits:
        train, test = split.train, split.test
        predicted = Ridge().fit(X[train], frame.y[train], frame.w[train]).predict(X[test])
        expected.append(
            mean_squared_error(frame.y[test], predicted, sample_weight=frame.w[test]) ** 0.5
        )
    assert sweep(frame, **keys).scores.rmse.tolist() == pytest.approx(expected)


def folds_file(tmp_path, rows):
    path = tmp_path / "folds.csv"
    pd.DataFrame({"row": range(rows), "repeat1": np.arange(rows) % 4}).to_csv(path, index=False)
    return {"validation": "predefined", "validation__path": path}


@pytest.mark.parametrize("rows", [399, 401])
def test_folds_made_for_another_table_are_refused(prepared, frame, tmp_path, rows):
    with pytest.raises(DataError, match="made for another table"):
        prepared(frame, **folds_file(tmp_path, rows))


def test_given_folds_follow_dropped_rows_and_warn_of_parted_groups(prepared, frame, tmp_path):
    numbered = frame.assign(n=range(400))
    setup = prepared(
        numbered, "dataset.query=n < 390", **folds_file(tmp_path, 400), **ROLES["group"]
    )
    assert setup.folds.splits[1].test.tolist() == list(range(1, 390, 4))
    assert 'tests on a "site" that it trains on' in setup.folds.notes[0]


def test_unshuffled_repeats_are_refused(prepared, frame):
    with pytest.raises(ConfigError, match="needs validation.shuffle"):
        prepared(frame, "validation.repeats=2", "validation.shuffle=false")


@settings(max_examples=100)
@given(st.integers(0, 999), st.integers(2, 6), st.integers(0, 40))
def test_group_folds_test_each_row_once_and_share_out_a_rare_class(seed, folds, more):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(folds + more), random.integers(2, 30, folds + more))
    target = (np.r_[True, np.diff(groups) > 0] & (groups < folds)).astype(int)
    rows = Rows(len(groups), "classification", target, {"group": groups})
    splits = KFold(folds).splits(rows, seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(groups)))
    for split in splits:
        assert not set(groups[split.train]) & set(groups[split.test])
        assert target[split.test].sum() == 1


def test_repeats_of_unequal_groups_differ():
    groups = np.repeat(np.arange(20), np.arange(5, 25))
    splits = KFold(4, repeats=3).splits(Rows(len(groups), "clustering", None, {"group": groups}), 0)
    assert len({tuple(split.test) for split in splits}) == 12
