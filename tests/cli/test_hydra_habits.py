"""Hydra's flags, and tab completion."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from runner.cli.main import main
from tests.config.configs import write


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    write(tmp_path, {"conf/model/deep.yaml": "defaults: [tree, _self_]\nmax_depth: 30"})
    monkeypatch.chdir(tmp_path)


def output(capsys, line, status=0):
    assert main(shlex.split(line)) == status
    return "".join(capsys.readouterr())


@pytest.mark.parametrize("flag", ["--config-path", "-cp", "--config-dir"])
def test_a_package_of_a_config_in_ones_own_folder(capsys, flag):
    text = output(capsys, f"{flag} conf --run model=deep --cfg job --package model")
    assert text.startswith("# @package model\n")
    assert yaml.safe_load(text)["max_depth"] == 30
    assert yaml.safe_load(output(capsys, "-c job -p validation.folds validation.folds=7")) == 7


def test_info_names_each_file_and_folder(capsys, tmp_path):
    text = output(capsys, "-cd conf --info model=deep +experiment=imbalance")
    rows = [line.split() for line in text.splitlines()]
    assert [str(tmp_path / "conf")] in rows
    assert ["model/deep", "model", str(tmp_path / "conf/model/deep.yaml")] in rows
    assert ["experiment/imbalance", "_global_"] in [row[:2] for row in rows]
    assert ["max_depth:", "30"] in rows
    assert output(capsys, "--info config") == output(capsys, "--cfg job")
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("--cfg hydra", "--cfg job"),
        ("--cfg job --package modle", 'Did you mean "model"'),
        ("--package model", "Add --cfg job"),
        ("--info plugins", "runner list executor"),
        ("--info defaults-tree", "--info defaults"),
        ("--hydra-help", "runner --help"),
        ("--experimental-rerun config.pickle", "runner reproduce"),
        ("--run -m", "Leave one out"),
        ("-cd conf -cp .", "Give it once"),
        ("plan --info", "runner --info"),
        ("hydra.searchpath=[conf]", "--config-dir"),
        ("-sc install=fish", "install=bash"),
        ("--no-such-flag", "unrecognized arguments: --no-such-flag"),
    ],
)
def test_what_is_not_served_is_refused_with_ours(capsys, line, remedy):
    assert remedy in output(capsys, line, status=2)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("repr", "reproduce"),
        ("sca", "scaler. scaler="),
        ("-m datas", "dataset. dataset="),
        ("plan model=knn,logi", "model=knn,logistic"),
        ("model=knn model.n_n", "model.n_neighbors="),
        ("validation.fo", "validation.folds="),
        ("validation=loo validation.fo", ""),
        ("dataset.tar", "dataset.target="),
        ("dataset.path=", ""),
        ("+expe", "+experiment="),
        ("+experiment=imb", "+experiment=imbalance"),
        ("tune=", "tune=false tune=true"),
        ("metrics=[f1,bri", "metrics=[f1,brier"),
        ("-cd conf model=dee", "model=deep"),
        ("-cd nowhere model=", ""),
        ("-cd ", ""),
        ("list scal", "scaler"),
        ("hypothesis test=spea", "test=spearman"),
        ("resume ", ""),
        ("resume run see", "seed="),
        ("compare --piv", "--pivot"),
    ],
)
def test_completions(capsys, monkeypatch, line, expected):
    monkeypatch.setenv("COMP_LINE", f"runner {line}")
    assert output(capsys, "-sc query=bash").split() == expected.split()


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs bash")
def test_the_tab_key_in_a_real_bash(tmp_path):
    (tmp_path / "churn.csv").touch()
    keys = (
        'eval "$(runner --shell-completion install=bash)"\n'
        "runner sca\t=minm\tdataset.path=chu\t\x01echo \n"  # Ctrl-A goes to the line's start
        'eval "$(runner -sc uninstall=bash)"; complete -p runner || echo gone\n'
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "--norc", "-i"],
        input=keys,
        env={**os.environ, "PATH": path, "TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": ""},
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=60,
    )
    assert done.stdout.splitlines() == ["runner scaler=minmax dataset.path=churn.csv", "gone"]
