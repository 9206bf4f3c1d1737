"""Commands under load: closed, full and narrow standard streams, and forks after OpenMP."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import runner
from runner.cli.main import main
from tests.probes import write_options
from tests.sweeps import ENVIRONMENT, mixed_table


def test_a_study_outlives_its_reader_and_forks_after_openmp(tmp_path):
    """The first seed's explanation runs OpenMP in the process that forks the second's worker."""
    pytest.importorskip("lightgbm")
    words = "-m dataset=iris model=lightgbm model.n_jobs=2 model.n_estimators=3 seed=0,1 "
    words += "model.verbose=1 explain=[importance] executor.workers=1 validation.folds=2 "
    words += "figures=[] output_dir=study"
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        ["sh", "-c", 'exec "$@" >&-', "sh", sys.executable, "-m", "runner", *words.split()],
        cwd=tmp_path,
        env=ENVIRONMENT,
        stderr=writer,
        timeout=200,
    )
    os.close(writer)
    assert done.returncode == 0
    assert [run.finished for run in runner.load(tmp_path / "study").runs] == [True, True]


@pytest.fixture
def broken():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as stream:
        yield stream


def test_from_python_too_a_sweep_outlives_its_reader(tmp_path, monkeypatch, broken):
    conf = write_options(tmp_path / "conf")
    broken.write("waiting to be flushed")
    monkeypatch.setattr(sys, "stderr", broken)
    keys = {"model": "probe", "model__mode": "chatty", "report": False, "refit": False}
    run = runner.run(dataset="diabetes", config_dir=conf, output_dir=tmp_path / "run", **keys)
    assert not run.failed


def test_the_exit_status_outlives_the_reader(monkeypatch, broken):
    monkeypatch.setattr(sys, "stdout", broken)
    monkeypatch.setattr(sys, "stderr", broken)
    assert (main(["--help"]), main(["lits"])) == (0, 2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
def test_output_that_could_not_be_written_is_an_error(monkeypatch, capsys):
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        assert main(["list", "model"]) == 2
    assert "can't write to standard output: No space left" in capsys.readouterr().err


def test_every_command_prints_to_a_windows_pipe(tmp_path, monkeypatch):
    def printed(words):
        monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        assert main(words.split()) == 0
        return out.buffer.getvalue()

    monkeypatch.chdir(tmp_path)
    frame = mixed_table("binary").rename(columns={"colour": "色", "share": "доля"})
    frame.replace({"y": {"stay": "猫", "churn": "café"}}).to_csv("表.csv", index=False)
    data = "dataset.path=表.csv dataset.target=y"
    assert rb"\u8d70" in printed(f"{data} model=logistic report=false output_dir=走")
    assert b"chi" in printed(f"hypothesis {data} test=chi2 test.value=y test.by=色 report=false")
    for words in (f"plan {data}", f"profile {data} report=false", f"diagnose {data} report=false"):
        assert printed(words).decode("cp1252")
    for words in ("predict 走 表.csv", "export 走 predictions"):
        assert set(pd.read_csv(io.BytesIO(printed(words)))["prediction"]) == {"猫", "café"}
    assert "表.csv" in printed("export 走 config").decode()
