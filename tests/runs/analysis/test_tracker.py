import sys

import pytest

import runner
from runner.errors import ConfigError
from runner.runs.tracking import MLflow
from tests.sweeps import mixed_table, sweep

KEYS = {"data": mixed_table("regression"), "target": "y", "tracker": "mlflow"}


@pytest.fixture
def mlflow(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    return pytest.importorskip("mlflow")


def test_a_sweep_is_logged_to_a_real_store(mlflow, tmp_path):
    uri = f"sqlite:///{tmp_path}/store/mlflow.db"
    words = ["model=ridge", "model.alpha=1,100,-1", f"tracker.uri={uri}", "tracker.experiment=e 1"]
    run = runner.run(words, output_dir=tmp_path / "r", progress=False, **KEYS)
    client = mlflow.MlflowClient(uri)
    logged = client.search_runs([client.get_experiment_by_name("e 1").experiment_id])
    (parent,) = [r for r in logged if "mlflow.parentRunId" not in r.data.tags]
    assert parent.info.status == "FINISHED" and parent.data.params["validation.folds"] == "5"
    assert parent.data.metrics["corrected_rmse"] == run.summary["corrected"]["estimate"]
    assert parent.data.metrics["holdout_rmse"] == run.summary["holdout"]
    children = {r.data.params["model.alpha"]: r for r in logged if r is not parent}
    assert children["100"].data.metrics["rmse"] == run.results["rmse"][1]
    assert children["-1"].info.status == "FAILED"
    files = {path.name for path in (tmp_path / "store").rglob("*")}
    assert {"report.html", "model.joblib", "results.csv", "leaderboard.svg"} <= files
    assert not {"data.parquet", "store.sqlite"} & files


def test_a_store_that_cannot_be_written_loses_nothing(mlflow, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="the tracker failed"):
        run = sweep(tmp_path / "r", "model=ridge", f"tracker.uri={tmp_path}/file/store", **KEYS)
    assert not run.failed


def test_a_missing_extra_is_named_before_the_sweep(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(ConfigError, match=r"\[mlflow\]"):
        sweep(tmp_path / "r", "model=ridge", **KEYS)
    assert not (tmp_path / "r").exists()


def assert_not_saved(folder, secret):
    assert not [p for p in folder.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]


@pytest.mark.parametrize("written", ["tiger77", "${oc.env:TRACKER_PASSWORD}"])
def test_the_tracker_gets_its_password_and_nothing_else_does(
    mlflow, tmp_path, monkeypatch, written
):
    def log(self, run):
        received.append(self.uri)
        raise OSError(f"no answer from {self.uri}")

    received, uri = [], "https://ada:{}@tracker.invalid"
    monkeypatch.setattr(MLflow, "log", log)
    monkeypatch.setenv("TRACKER_PASSWORD", "tiger77")
    given, hidden = f"tracker.uri='{uri.format(written)}'", r"ada:\*\*\*@"
    with pytest.warns(UserWarning, match=hidden):
        run = sweep(tmp_path / "r", "model=ridge", given, **KEYS)
    with pytest.raises(ConfigError, match=r"Give tracker\.uri again"):
        runner.resume(run.folder, progress=False)
    with pytest.warns(UserWarning, match=hidden):
        runner.resume(run.folder, given, progress=False)
    assert received == [uri.format("tiger77")] * 2
    assert_not_saved(tmp_path, "tiger77")


def test_the_executor_gets_its_password_and_nothing_else_does(tmp_path, monkeypatch):
    def refuse(self, *arguments):
        raise ConfigError(f"{len(self.address)} characters")

    address = "tcp://ada:tiger77@scheduler.invalid:8786"
    monkeypatch.setattr("runner.engine.executors.dask.DaskExecutor.open", refuse)
    words = ["model=ridge", "executor=dask", f"executor.address={address}"]
    with pytest.raises(ConfigError, match=f"{len(address)} characters"):
        sweep(tmp_path / "r", *words, data=KEYS["data"], target="y")
    assert "ada:***@" in (tmp_path / "r" / "config.yaml").read_text()
    assert_not_saved(tmp_path, "tiger77")
