import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

import runner
from runner.engine import memory
from runner.engine.executors.machine import cgroup_limits


@pytest.fixture
def limit(monkeypatch):
    return lambda size: monkeypatch.setattr(memory, "memory_limit", lambda: size)


def notes(frame, *overrides, **keys):
    keys = {"target": "y", "holdout": 0, "executor__workers": 2, **keys}
    return runner.plan(frame, *overrides, **keys).candidates["note"].tolist()


def test_a_kernel_matrix_is_counted_for_each_worker(table, limit):
    frame, sweep = table(rows=1000), ("model=logistic", "reducer=none,kernel_pca")
    limit(1.5 * 8 * 800**2)
    plain, kernel = notes(frame, *sweep)
    assert not plain and "in each of 2 workers" in kernel and "executor.workers=1" in kernel
    assert not any(notes(frame, *sweep, executor__workers=1))


def test_distances_are_counted_once_as_clustering_has_no_folds(table, limit):
    frame, sweep = table(rows=1000), ("model=kmeans,pam",)
    limit(8 * 1000**2)
    assert not any(notes(frame, *sweep))
    limit(7 * 1000**2)
    assert "Try model=clara" in notes(frame, *sweep)[1]


def test_expansions_are_followed_until_a_step_may_shrink_them(limit):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 30))).add_prefix("x")
    frame = frame.assign(level=[f"l{n % 300}" for n in range(2000)], y=np.arange(2000) % 2)
    _, square, fifth = notes(
        frame, "model=logistic", "features=none,polynomial", "features.degree=2,5"
    )
    assert not square and "makes 324,631 columns" in fifth
    limit(8 * 1600 * 300)
    assert "the 495 columns" in notes(frame, "model=logistic", "features=none,polynomial")[1]
    found = notes(frame, "model=logistic,naive_bayes", "encoder=onehot,ordinal")
    assert [bool(note) for note in found] == [False, True, False, False]
    assert "its 330 columns" in found[1]


def test_a_forest_is_skipped_by_the_size_that_its_trees_reach(table, limit):
    frame = table("regression", rows=1000)
    forest = RandomForestRegressor(20, random_state=0).fit(frame[:800][list("abc")], frame.y[:800])
    size, sweep = (
        5 * len(pickle.dumps(forest)),
        ("model=random_forest", "model.min_samples_leaf=1,20"),
    )
    limit(size)
    assert not any(notes(frame, *sweep, executor__workers=1))
    limit(int(0.7 * size))
    assert [bool(note) for note in notes(frame, *sweep, executor__workers=1)] == [True, False]


def test_resume_runs_it_on_a_larger_machine_and_keeps_it_on_a_smaller(sweep, table, limit):
    limit(1000)
    run = sweep(table(), "model=logistic", "reducer=none,kernel_pca")
    assert run.results["status"].tolist() == ["ok", "skipped"]
    for size in (10**9, 1000):
        limit(size)
        assert (runner.resume(run, progress=False).results["status"] == "ok").all()


@pytest.mark.parametrize(
    ("line", "folder", "name"),
    [("0::/job/step", "", "memory.max"), ("4:memory:/job/step", "memory", "memory.limit_in_bytes")],
)
def test_the_limit_of_a_control_group_above_counts(tmp_path, line, folder, name):
    (tmp_path / "own").write_text(f"1:cpu:/other\n{line}\n")
    (tmp_path / folder / "job" / "step").mkdir(parents=True)
    (tmp_path / folder / "job" / name).write_text("1024\n")
    (tmp_path / folder / "job" / "step" / name).write_text("max\n")
    assert list(cgroup_limits(tmp_path / "own", tmp_path)) == [1024]
