"""`dataset.path=` changes the path alone."""

from textwrap import indent

import pytest

import runner
from runner.config.compose import compose_single
from runner.errors import ConfigError
from tests.config.configs import saved, spaces, write

OWN = {"target": "y", "drop": ["leak"], "query": "a > -1", "positive": "no"}
KEYS = "target: y\ndrop: [leak]\nquery: a > -1\npositive: no\n"
GLOBAL = "# @package _global_\n"
QUICK = {"report": False, "progress": False, "executor__workers": 1}


@pytest.fixture
def conf(tmp_path):
    files = {
        "dataset/churn.yaml": f"path: {tmp_path / 'old.csv'}\n{KEYS}",
        "dataset/named.yaml": f"name: named\npath: old.csv\n{KEYS}",
        "dataset/wine.yaml": f"name: wine\npath: old.csv\n{KEYS}",
        "dataset/pathless.yaml": KEYS,
        "experiment/chosen.yaml": GLOBAL + "defaults: [{override /dataset: churn}]",
        "experiment/moved.yaml": GLOBAL
        + "defaults: [{override /dataset: churn}]\ndataset: {path: new.csv}",
        "experiment/inline.yaml": GLOBAL
        + indent(f"dataset:\nname: mine\npath: old.csv\n{KEYS}", "  ").lstrip(),
    }
    return write(tmp_path / "conf", files)


def dataset(line, **places):
    return spaces(line, **places)[0].sweep.root["dataset"]


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"dataset={name} dataset.path=new.csv"
            for name in ("churn", "named", "wine", "pathless")
        ),
        "+experiment=chosen dataset.path=new.csv",
        "+experiment=inline dataset.path=new.csv",
        "+experiment=moved",
    ],
)
def test_an_option_of_ones_own_keeps_its_settings(conf, tmp_path, line):
    (space,) = spaces(line, config_dir=conf)
    assert space.sweep.root["dataset"].items() >= {**OWN, "path": "new.csv"}.items()
    again = dataset("dataset.path=newer.csv", **saved(space, tmp_path))
    assert again.items() >= {**OWN, "path": "newer.csv"}.items()


@pytest.mark.parametrize("command", ["profile", "diagnose", "hypothesis"])
@pytest.mark.parametrize("moved", [["dataset.path=new.csv"], []])
def test_so_it_does_for_the_other_commands_and_for_a_frame(conf, command, moved):
    config = compose_single(
        ["dataset=churn", *moved], config_name=command, config_dir=conf, has_frame=not moved
    )
    assert config["dataset"].items() >= OWN.items()


def test_a_built_in_tables_settings_give_way_to_a_file(tmp_path):
    (space,) = spaces("dataset=wine dataset.drop=[ash]")
    found = dataset("dataset.path=new.csv", **saved(space, tmp_path))
    assert (found["name"], found["target"], found["drop"]) == ("file", None, None)
    assert dataset("dataset.path=new.csv")["target"] is None


def test_an_experiments_path_is_not_slipped_under_another_option(conf):
    with pytest.raises(ConfigError, match="dataset=named has its own path"):
        dataset("+experiment=moved dataset=named", config_dir=conf)


def test_a_run_and_its_winner_reproduce_from_moved_data(conf, tmp_path, table):
    frame = table(rows=120)
    frame = frame.assign(leak=(frame.y == "yes") + frame.c / 100)
    frame.to_csv(tmp_path / "old.csv", index=False)
    run = runner.run(
        "dataset=churn", model="logistic", config_dir=conf, output_dir=tmp_path / "run", **QUICK
    )
    moved = (tmp_path / "old.csv").rename(tmp_path / "new.csv")
    assert runner.reproduce(run, path=moved, output_dir=tmp_path / "again", **QUICK).matches
    for name, data in [("file", moved), ("frame", frame)]:
        best = runner.reproduce(
            run.folder / "best.yaml", data=data, output_dir=tmp_path / name, **QUICK
        )
        assert best.results["roc_auc"][0] == pytest.approx(run.results["roc_auc"][0])
