import numpy as np
import pytest

from runner.steps import cores


@pytest.mark.parametrize(
    ("model", "task"),
    [
        ("random_forest", "regression"),
        ("extra_trees", "classification"),
        ("balanced_random_forest", "classification"),
    ],
)
def test_threads_change_no_bit_of_a_forest(fitted, table, monkeypatch, model, task):
    monkeypatch.setattr(cores, "cpu_count", lambda: 3)
    monkeypatch.setattr(cores, "_ROWS_PER_THREAD", 10)
    frame, method = table(task), "predict" if task == "regression" else "predict_proba"
    keys = {"model": model, "model__n_estimators": 12, "model__min_samples_leaf": 3}
    alone = getattr(fitted(frame, **keys), method)(frame)
    with cores.using_cores():
        pipeline = fitted(frame, **keys)
        forest = pipeline[-1].estimator_
        monkeypatch.setattr(forest, method, None)  # the threads don't call it
        assert np.array_equal(getattr(pipeline, method)(frame), alone)
    assert forest.n_jobs is None
