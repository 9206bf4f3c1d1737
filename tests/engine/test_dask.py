"""Real Dask schedulers and workers, all on this machine's loopback address."""

import json
import subprocess
import sys
import threading

import psutil
import pytest

import runner
from tests.probes import allow_fits, wait_for, write_options
from tests.sweeps import ENVIRONMENT, by_candidate, sweep

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, *words, environment=ENVIRONMENT):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [*DASK, *map(str, words), *LOOPBACK]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, **quiet))
        return self.processes[-1]

    def add_worker(self, *flags, **keys):
        return self.start("worker", self.address, "--nthreads", "1", *flags, **keys)

    def await_workers(self, count):
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)

    def stop(self):
        for process in self.processes:
            if process.poll() is None:
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    member.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "cluster").mkdir()
    started = Cluster(tmp_path / "cluster")
    yield started
    started.stop()


def test_a_sweep_outlives_a_killed_worker_and_gives_the_local_scores(cluster, tmp_path):
    doomed = cluster.add_worker("--no-nanny")
    cluster.add_worker()
    cluster.await_workers(2)
    log = tmp_path / "fits"
    keys = {
        "config_dir": write_options(tmp_path / "conf"),
        "dataset": "diabetes",
        "model": "probe",
        "model__alpha": [1, 10, 100],
        "model__mode": ["ok", "crash"],
        "model__log": log,
    }
    allow_fits(log, 0)

    def kill_it_at_work():
        """Each worker is held in its first fit, and so is one that joins later."""
        wait_for(log.exists)
        cluster.add_worker("--no-nanny")
        wait_for(lambda: len(log.read_text().splitlines()) >= 3)
        doomed.kill()
        allow_fits(log, None)

    killer = threading.Thread(target=kill_it_at_work)
    killer.start()
    run = sweep(tmp_path / "dask", executor="dask", executor__address=cluster.address, **keys)
    killer.join()
    assert doomed.poll() is not None
    assert run.results["status"].tolist() == ["ok"] * 3 + ["failed"] * 3
    local = sweep(tmp_path / "local", **keys)
    assert by_candidate(run).equals(by_candidate(local))
    assert run.summary["holdout"] == local.summary["holdout"]


def test_a_worker_with_other_versions_is_refused(cluster, tmp_path):
    record = tmp_path / "site" / "statsmodels-0.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: statsmodels\nVersion: 0.1\n")
    cluster.add_worker("--no-nanny", environment={**ENVIRONMENT, "PYTHONPATH": str(record.parent)})
    cluster.await_workers(1)
    with pytest.raises(runner.RunnerError, match=r"other versions.*statsmodels .* to 0\.1"):
        sweep(tmp_path / "run", dataset="iris", executor="dask", executor__address=cluster.address)


def test_its_own_cluster_listens_on_loopback_only_and_keeps_time_limits(tmp_path):
    log, listening = tmp_path / "fits", []

    def look():
        wait_for(log.exists)
        found = psutil.Process().net_connections("tcp")
        listening.extend(c.laddr.ip for c in found if c.status == psutil.CONN_LISTEN)

    looker = threading.Thread(target=look)
    looker.start()
    run = sweep(
        tmp_path / "run",
        ["dataset=diabetes", "model=probe", "model.mode=ok,hang"],
        ["executor=dask", "executor.timeout=2"],
        config_dir=write_options(tmp_path / "conf"),
        model__log=log,
    )
    looker.join()
    assert set(listening) == {"127.0.0.1"}
    assert run.results["status"].tolist() == ["ok", "failed"]


def test_a_long_job_is_handed_in_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("runner.engine.executors.dask._JOB_SECONDS", 0.0)
    keys = {"dataset": "diabetes", "model": "probe", "model__alpha": [1, 2, 3], "refit": False}
    keys |= {"model__pause": 0.3, "validation__folds": 2}
    keys["config_dir"] = write_options(tmp_path / "conf")
    parts = sweep(tmp_path / "dask", executor="dask", executor__workers=1, **keys)
    assert by_candidate(parts).equals(by_candidate(sweep(tmp_path / "local", **keys)))
