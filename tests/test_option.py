import pickle

import pytest

import runner
from runner.option import Meta, upgraded
from tests.sweeps import sweep


def own_option(folder, meta):
    (folder / "model").mkdir(exist_ok=True)
    text = f"_target_: sklearn.linear_model.BayesianRidge\n_meta_: {meta}\n"
    (folder / "model" / "bayes.yaml").write_text(text)
    return {"dataset": "diabetes", "model": "bayes", "config_dir": folder}


@pytest.mark.parametrize(
    ("meta", "message"),
    [
        ("{agrmax: true}", r'no key "model._meta_.agrmax".\s+Did you mean "argmax"'),
        ("{tasks: [regresion]}", r'(?s)model._meta_.tasks must be .*Did you mean "regression"'),
        ("{max_rows: many}", "model._meta_.max_rows must be a whole number from 1"),
    ],
)
def test_a_mistake_in_meta_is_named(tmp_path, meta, message):
    with pytest.raises(runner.RunnerError, match=message):
        runner.plan(**own_option(tmp_path, meta))


def test_meta_is_written_back_as_it_was_given():
    given = {"tasks": ["regression"], "argmax": False, "about": "x", "space": {"alpha": [1, 2]}}
    meta = pickle.loads(pickle.dumps(Meta.parse(given)))
    assert list(meta.as_dict().items()) == list(given.items())
    assert (meta.tasks, meta.weights) == (("regression",), True)


def test_a_saved_config_with_a_key_that_nothing_read_still_runs(tmp_path):
    run = sweep(tmp_path / "run", **own_option(tmp_path, "{about: Mine.}"), refit=False)
    best = run.folder / "best.yaml"
    best.write_text(best.read_text().replace("about: Mine.", "author: me"))
    again = runner.reproduce(best, output_dir=tmp_path / "again", progress=False)
    assert again.run.summary["cv"] == run.summary["cv"]


def test_only_targets_are_renamed_in_a_stored_config():
    old = "runner.steps.models.glm.GLMRegressor"
    stored = {"model": {"_target_": {"regression": old}, "note": old, "_meta_": {"gaps": True}}}
    found = upgraded(stored)["model"]
    assert (found["_target_"], found["note"]) == ({"regression": "runner.models.GLMRegressor"}, old)
    assert Meta.parse(found["_meta_"]).takes_missing is True
