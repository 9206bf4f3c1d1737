"""The blend's weights and fold predictions, from made-up predictions of its candidates."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from runner.engine.blend import weights as weights_module
from runner.engine.blend.folds import FoldBlender
from runner.spec import FoldResult, Prediction
from runner.stats.comparison.out_of_fold import OutOfFold
from tests.pipelines import prepared

THREE = ("model=knn", "model.n_neighbors=1,2,3")


def blend(setup, said, truth=None):
    """`said` has each candidate's values, or probabilities of the second class, for every row."""
    workspace = replace(setup.workspace, truth=truth or setup.workspace.truth)
    candidates, splits = setup.candidates.grid, setup.folds.splits
    whole = {
        candidate.id: Prediction((each > 0.5) * 1, np.c_[1 - each, each], True)
        if workspace.truth.classes
        else Prediction(each)
        for candidate, each in zip(candidates, said, strict=True)
    }
    data = OutOfFold(
        workspace.truth, splits, lambda name: [whole[name].take(s.test) for s in splits]
    )
    results = [FoldResult(name, split.key) for name in whole for split in splits]
    return FoldBlender(workspace, data, candidates, results).run()


def weights_of(setup, found):
    held = dict(zip(found.candidate.members, found.candidate.model.params["weights"], strict=True))
    return [held.get(candidate, 0) for candidate in setup.candidates.grid]


def noisy(setup, seed=0):
    truth = setup.workspace.truth.values
    return truth + np.random.default_rng(seed).normal(size=(3, len(truth)))


@pytest.fixture(scope="module")
def numbers(table):
    frame = table("regression", rows=90)
    return frame.assign(g=np.arange(90) % 15, t=np.arange(90), w=np.arange(90) % 2)


@pytest.mark.parametrize(
    "scheme",
    [
        "validation=kfold",
        "validation.repeats=2",
        "validation=bootstrap validation.repeats=4",
        "validation=split validation.repeats=3",
        "validation=loo",
        "dataset.group=g",
        "validation=time_series dataset.time=t validation.gap=5",
    ],
)
def test_a_fold_depends_only_on_the_targets_of_its_training_rows(numbers, scheme):
    setup = prepared(numbers, *THREE, *scheme.split(), target="y")
    said, truth, splits = noisy(setup), setup.workspace.truth, setup.folds.splits
    before = blend(setup, said).results
    for at in (0, len(splits) - 2):
        values = said[2].copy()
        values[splits[at].train] = truth.values[splits[at].train]
        after = blend(setup, said, replace(truth, values=values)).results
        assert (after[at].prediction.values == before[at].prediction.values).all()
    after = blend(setup, said, replace(truth, values=said[2])).results
    assert after[at].prediction.values == pytest.approx(said[2][splits[at].test])


@pytest.mark.parametrize("role", ["dataset.group=g", "dataset.time=t"])
def test_on_a_lone_split_no_row_helps_to_predict_itself(numbers, role):
    setup = prepared(numbers, *THREE, "validation=split", role, target="y")
    said, truth, (split,) = noisy(setup), setup.workspace.truth, setup.folds.splits
    row = split.test[len(split.test) // 2]
    together = numbers.g == numbers.g[row] if "group" in role else numbers.t >= row
    moved = replace(truth, values=np.where(together, 100 * said[0], truth.values))
    before, after = (blend(setup, said, each).results[0].prediction for each in (truth, moved))
    same = before.values == after.values
    assert same[split.test == row].all() and not same.all()


def test_the_first_fold_in_time_leaves_out_a_wild_candidate(numbers):
    setup = prepared(numbers, *THREE, "dataset.time=t", target="y")
    said = noisy(setup) * [[1], [1e6], [1]]
    first = blend(setup, said).results[0]
    expected = said[[0, 2]].mean(axis=0)[setup.folds.splits[0].test]
    assert first.prediction.values == pytest.approx(expected)
    assert first.notes == ("equal weights where no earlier rows were scored",)


def test_rows_count_by_their_weights(numbers):
    setup = prepared(numbers, "model=ridge", "model.alpha=1,2,3", "dataset.weight=w", target="y")
    counted, truth = setup.workspace.truth.weights > 0, setup.workspace.truth.values
    said = [truth + ~counted * 9, truth + counted, truth + 2]
    assert weights_of(setup, blend(setup, said)) == [1, 0, 0]


@pytest.mark.parametrize(("metric", "weight"), [("rmse", 0.2), ("mae", 0)])
def test_the_metric_decides(numbers, metric, weight):
    """A fifth of the targets are 1, so their mean is 0.2 and their median 0."""
    setup = prepared(numbers, "model=knn", "model.n_neighbors=1,2", metric=metric, target="y")
    truth = replace(setup.workspace.truth, values=(np.arange(90) % 5 == 0) * 1.0)
    found = blend(setup, [np.zeros(90), np.ones(90)], truth)
    assert weights_of(setup, found)[1] == pytest.approx(weight, abs=0.03)


@pytest.mark.parametrize(("metric", "heavier"), [("accuracy", 0), ("balanced_accuracy", 1)])
def test_a_metric_of_labels_decides_whether_classes_count_equally(table, metric, heavier):
    frame = table(rows=1500, share=0.1)
    setup = prepared(frame, "model=knn", "model.n_neighbors=1,2", metric=metric, target="y")
    odds = 2 * (2 * setup.workspace.truth.values - 1 + np.random.default_rng(0).normal(size=1500))
    found = blend(setup, [expit(odds - np.log(9)), expit(odds)])
    assert weights_of(setup, found)[heavier] > 0.8


def test_a_sample_of_many_rows_keeps_the_share_of_a_rare_class(table, monkeypatch):
    monkeypatch.setattr(weights_module, "_MOST_ROWS", 2_000)
    frame = table(rows=10_000, share=0.1)
    setup = prepared(frame, "model=knn", "model.n_neighbors=1,2", metric="log_loss", target="y")
    found = blend(setup, [np.full(10_000, 0.01), np.full(10_000, 0.31)])
    assert weights_of(setup, found) == pytest.approx([0.7, 0.3], abs=0.06)


def test_a_folds_best_rounds_are_chosen_without_its_rows(numbers):
    """The first is far better on the first fold, and a little worse on all the others."""
    setup = prepared(numbers, "model=lightgbm", "model.n_estimators=5,20", target="y")
    truth, first = setup.workspace.truth.values, setup.folds.splits[0].test
    inside = np.isin(np.arange(90), first)
    found = blend(setup, [truth + np.where(inside, 0, 1.1), truth - np.where(inside, 9, 1)])
    assert weights_of(setup, found) == [1, 0]
    assert found.results[0].prediction.values == pytest.approx(truth[first] - 9)
    assert found.flattery == pytest.approx(9 / 5)
