"""Two values of a group that name the same option."""

import pytest

import runner
from tests.config.configs import grid, saved, spaces

TWO = "model={use:knn,n_neighbors:3},{use:knn,n_neighbors:9}"
LABELS = ["knn(n_neighbors=3)", "knn(n_neighbors=9)"]


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        (f"{TWO},tree", [*LABELS, "tree"]),
        (f"{TWO} tune=true", LABELS),
        ("model=knn,{use:knn,p:1,n_neighbors:9} tune=true", ["knn", "knn(n_neighbors=9,p=1)"]),
        ("model={use:knn,p:1},tree", ["knn", "tree"]),
        (
            "model={use:knn,p:1,n_neighbors:2},{use:knn,p:2} model.n_neighbors=7",
            ["knn(p=1)", "knn(p=2)"],
        ),
        ("model={use:knn,p:1,_meta_:{name:city}},knn", ["city", "knn"]),
        (
            "imputer=[{use:knn,n_neighbors:2},mean],[{use:knn,n_neighbors:4},mean]",
            ["[knn(n_neighbors=2),mean]", "[knn(n_neighbors=4),mean]"],
        ),
        (
            "model={_target_:sklearn.svm.SVC,C:1},{_target_:sklearn.svm.SVC,C:2}",
            ["custom(C=1)", "custom(C=2)"],
        ),
    ],
)
def test_labels_tell_them_apart_and_survive_saving(tmp_path, line, labels):
    (space,) = spaces(line)
    group, first = line.partition("=")[0], space.grid()
    assert list(dict.fromkeys(c.settings[group] for c in first)) == labels
    second = grid("", **saved(space, tmp_path))
    assert [(c.id, c.settings) for c in second] == [(c.id, c.settings) for c in first]


def test_a_label_leaves_the_id_alone():
    assert grid(TWO)[0].id == grid("model=knn model.n_neighbors=3")[0].id


def test_what_is_set_beside_use_stays_untuned_in_a_saved_config(tmp_path):
    (space,) = spaces("model={use:knn,n_neighbors:4} tune=true")
    assert {c.model.params["n_neighbors"] for c in grid("", **saved(space, tmp_path))} == {4}


def test_results_comparisons_and_resumed_runs_use_the_labels(sweep, table):
    run = sweep(table(rows=80), TWO, refit=True)
    assert sorted(run.results["model"]) == LABELS
    assert all(label in (run.folder / "effects.csv").read_text() for label in LABELS)
    assert sorted(runner.compare(run.folder, by="model").table["model"]) == LABELS
    wider = runner.resume(run.folder, "model={use:knn,n_neighbors:5}", progress=False)
    assert sorted(wider.results["model"]) == sorted([*LABELS, "knn(n_neighbors=5)"])
