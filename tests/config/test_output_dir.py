"""Interpolations in `output_dir`, and `${hydra:...}` anywhere."""

import re
from pathlib import Path

import pytest

import runner
from runner.config.compose import compose_single
from runner.config.output_dir import run_folders
from runner.errors import ConfigError
from tests.config.configs import grid, spaces

QUICK = {"report": False, "refit": False, "progress": False, "executor__workers": 1}


def folders(line):
    root, found = run_folders([space.sweep.settings.output_dir for space in spaces(line)])
    return str(root), [str(folder) for folder in found]


@pytest.mark.parametrize(
    ("line", "root", "expected"),
    [
        ("output_dir=runs", "runs", "runs"),
        ("output_dir=${seed}", "0", "0"),
        ("seed=4,5 output_dir=runs", "runs", "runs/0 runs/1"),
        ("seed=4,5 output_dir=runs/s${seed}", "runs", "runs/s4 runs/s5"),
        ("seed=4,5 output_dir=s${seed}", ".", "s4 s5"),
        ("seed=4,5 dataset=iris,wine output_dir=r/s${seed}", "r", "r/s4/0 r/s4/1 r/s5/0 r/s5/1"),
        ("dataset=iris,wine output_dir=r/${hydra:runtime.choices.dataset}", "r", "r/iris r/wine"),
        ("model=knn output_dir=${hydra:runtime.choices.model}", "knn", "knn"),
        ("seed=4,5 output_dir=r/${hydra:job.name}${hydra:job.num}", "r", "r/runner0 r/runner1"),
        ("seed=4,5 hydra.sweep.dir=r/${hydra.job.num}", "r", "r/0 r/1"),
        (
            "+experiment=imbalance output_dir=${hydra:runtime.choices.experiment}",
            "imbalance",
            "imbalance",
        ),
    ],
)
def test_each_run_gets_the_folder_that_its_own_values_name(line, root, expected):
    assert folders(line) == (root, expected.split())


def test_the_runs_of_a_command_agree_on_the_time():
    root, found = folders("seed=4,5 output_dir=r/${now:%S-%f}")
    assert found == [f"{root}/0", f"{root}/1"]


def test_hydras_values_resolve_in_any_key():
    (space,) = spaces("dataset.path=${hydra:runtime.cwd}/a.csv")
    assert space.sweep.root["dataset"]["path"] == f"{Path.cwd()}/a.csv"
    assert grid("model.random_state=${hydra:job.num}")[0].model.params["random_state"] == 0
    config = compose_single(["output_dir=${hydra:runtime.choices.dataset}"], config_name="profile")
    assert config["output_dir"] == "iris"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("output_dir=r/${sed}", "key 'sed' not found"),
        ("output_dir=r/${oc.env:NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE"),
        ("output_dir=r/${seed", "can't resolve"),
        ("output_dir=r/${model}", "${hydra:runtime.choices.model}"),
        ("model.max_depth=1,2 output_dir=r/${model.max_depth}", "share its folder"),
        ("model=knn,tree output_dir=${hydra:runtime.choices.model}", "no one value"),
        ("output_dir=${hydra:runtime.choices.modle}", 'Did you mean "model"'),
        ("output_dir=${hydra:job.override_dirname}", "output_dir=runs/seed${seed}"),
        ("tracker.uri=${hydra:runtime.output_dir} tracker=mlflow", "${output_dir}"),
        ("output_dir=${hydra:launcher.n_jobs}", "job.num"),
        ("hydra.sweep.subdir=${seed}", "in output_dir"),
        ("output_dir=choice(r,r/inner)", "one run inside another"),
    ],
)
def test_nothing_becomes_a_folder_of_its_literal_name(line, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        folders(line)


def test_nor_in_the_other_commands():
    with pytest.raises(ConfigError, match="can't resolve"):
        compose_single(["output_dir=r/${seed}"], config_name="profile")


def test_the_folder_above_the_runs_is_a_study(tmp_path):
    pattern = f"{tmp_path}/runs/${{dataset.name}}/s${{seed}}"
    runner.run(dataset="iris", model="tree", seed=[0, 1], output_dir=pattern, **QUICK)
    study = runner.load(tmp_path / "runs" / "iris")
    assert [(run.folder.name, run.config["seed"]) for run in study.runs] == [("s0", 0), ("s1", 1)]
    assert len(runner.load(tmp_path / "runs").runs) == 2
