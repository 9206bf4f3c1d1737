import json
import os
import random
import resource
import signal
import subprocess
import sys
from collections import Counter

import pandas as pd
import psutil
import pytest

import runner
from runner.runs.store.database import Store
from tests.probes import allow_fits, wait_for, write_options
from tests.sweeps import ENVIRONMENT, by_candidate, command, mixed_table, sweep

SLOW = ["dataset=diabetes", "model=probe", "model.alpha=range(1,9)", "model.pause=0.01"]
REFITS = 2
"""The winner is fitted for the holdout, and then on all rows."""


@pytest.fixture
def conf(tmp_path):
    return write_options(tmp_path / "conf")


def start(tmp_path, conf, *more, **options):
    words = ["-m", "--config-dir", conf, *SLOW, f"model.log={tmp_path / 'fits'}", *more]
    words.append("executor.workers=2")
    return subprocess.Popen(
        [sys.executable, "-m", "runner", *map(str, words), "report=false", "output_dir=run"],
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def fits(tmp_path):
    log = tmp_path / "fits"
    return log.read_text().splitlines() if log.exists() else []


def has_stored(tmp_path, count):
    return len(fits(tmp_path)) >= count and len(runner.load(tmp_path / "run").scores) >= count


def await_stored(tmp_path, process, count):
    wait_for(lambda: process.poll() is not None or has_stored(tmp_path, count))
    assert process.poll() is None, process.communicate()


def assert_finishes_as_if_uninterrupted(tmp_path, conf):
    """Returns how many fits the resumed run made."""
    allow_fits(tmp_path / "fits", None)
    before = len(fits(tmp_path))
    resumed = runner.resume(tmp_path / "run", progress=False)
    made = len(fits(tmp_path)) - before
    whole = sweep(tmp_path / "whole", SLOW, config_dir=conf, model__log=tmp_path / "fits")
    assert by_candidate(resumed).equals(by_candidate(whole))
    assert resumed.summary["holdout"] == whole.summary["holdout"]
    return made


@pytest.mark.parametrize("moment", random.Random(0).sample(range(1, 36), 3))
def test_after_kill_9_only_the_missing_work_is_done(tmp_path, conf, moment):
    allow_fits(tmp_path / "fits", moment + 4)
    process = start(tmp_path, conf)
    await_stored(tmp_path, process, moment)
    process.kill()
    process.communicate(timeout=60)  # times out if a worker, which shares its pipes, lives on
    stored = len(runner.load(tmp_path / "run").scores)
    assert moment <= stored < 40
    assert assert_finishes_as_if_uninterrupted(tmp_path, conf) == 40 - stored + REFITS


def test_ctrl_c_writes_the_tables_and_says_how_to_go_on(tmp_path, conf):
    allow_fits(tmp_path / "fits", 14)
    # A test run that was started in the background ignores SIGINT, and would pass that on.
    process = start(tmp_path, conf, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    await_stored(tmp_path, process, 8)
    workers = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate()
    assert process.returncode == 130
    assert errors.rstrip().endswith("runner resume run")
    assert "Traceback" not in errors
    assert not any(worker.is_running() for worker in workers)
    table = pd.read_csv(tmp_path / "run" / "results.csv")
    assert set(table["status"]) == {"pending"}
    assert table["folds"].sum() == len(pd.read_csv(tmp_path / "run" / "scores.csv")) >= 8
    assert_finishes_as_if_uninterrupted(tmp_path, conf)


def test_a_full_disk_gets_a_message_and_loses_nothing(tmp_path, conf):
    limit = 1_200_000  # room for the empty store, and for some of the scores
    allow_fits(tmp_path / "fits", 0)
    process = start(
        tmp_path, conf, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    for count in range(1, 41):  # one at a time, as scores that come together take less room
        allow_fits(tmp_path / "fits", count)
        wait_for(lambda count=count: process.poll() is not None or has_stored(tmp_path, count))
    allow_fits(tmp_path / "fits", None)
    _, errors = process.communicate()
    assert process.returncode == 2
    assert "can't write" in errors
    assert "runner resume run" in errors
    assert "Traceback" not in errors
    stored = len(runner.load(tmp_path / "run").scores)
    assert 0 < stored < 40
    assert assert_finishes_as_if_uninterrupted(tmp_path, conf) == 40 - stored + REFITS


def test_a_run_in_progress_can_be_read_but_not_written(tmp_path, conf):
    process = start(tmp_path, conf, "model.mode=ok,hang")
    try:
        await_stored(tmp_path, process, 1)
        with pytest.raises(runner.RunnerError, match="another process is writing"):
            runner.resume(tmp_path / "run")
        assert runner.load(tmp_path / "run").results["folds"].sum() >= 1
        compared = command("compare", "run", cwd=tmp_path)
        assert "pending" in compared.stdout
    finally:
        process.kill()
        process.communicate()


def test_widening_computes_only_what_is_new_and_counts_looks_at_the_holdout(
    tmp_path, conf, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    keys = {
        "config_dir": conf,
        "dataset": "diabetes",
        "model": "probe",
        "model__log": tmp_path / "fits",
    }
    run = sweep(tmp_path / "run", model__alpha=[1000, 3000], **keys)
    assert run.summary["holdout_looks"] == 1
    run = runner.resume(run, "model.alpha=1,1000", progress=False)
    assert Counter(line.split()[1] for line in fits(tmp_path)) == {"1000": 7, "3000": 5, "1": 7}
    assert run.summary["holdout_looks"] == 2
    assert runner.resume(run, progress=False).summary["holdout_looks"] == 2
    assert len(fits(tmp_path)) == 19
    whole = sweep(tmp_path / "whole", model__alpha=[1, 1000, 3000], **keys)
    assert by_candidate(run).equals(by_candidate(whole))
    assert runner.reproduce(run, progress=False).compared == 15


def test_widening_keeps_the_values_that_were_not_swept(tmp_path):
    run = sweep(tmp_path, mixed_table("regression"), target="y", model="ridge", model__alpha=3)
    first = run.results["id"][0]
    rows = runner.resume(run, "model.fit_intercept=false", "scaler=robust", progress=False).results
    assert len(rows) == 4
    assert rows.set_index("id").loc[first, ["model.fit_intercept", "scaler"]].tolist() == [
        True,
        "standard",
    ]


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("seed=1", "seed from 0 to 1"),
        ("validation.folds=3", "the folds changed"),
        ("dataset.drop=[shop]", "dataset.drop"),
        ("metric=mae", "metric"),
    ],
)
def test_resuming_with_other_settings_is_refused(tmp_path, override, named):
    run = sweep(tmp_path, mixed_table("regression"), target="y", model="ridge")
    before = {file.name: file.read_bytes() for file in tmp_path.glob("*.[cjy]*")}
    with pytest.raises(runner.RunnerError, match=named):
        runner.resume(run, override)
    assert before == {file.name: file.read_bytes() for file in tmp_path.glob("*.[cjy]*")}


def test_resuming_with_other_data_or_versions_is_refused_but_a_moved_file_is_not(tmp_path):
    frame, path = mixed_table("regression"), tmp_path / "table.csv"
    frame.to_csv(path, index=False)
    run = sweep(tmp_path / "run", data=path, target="y", model="ridge")
    path.rename(tmp_path / "moved.csv")
    frame.assign(share=frame["share"] * 2).to_csv(path, index=False)
    with pytest.raises(runner.RunnerError, match="the data changed"):
        runner.resume(run)
    runner.resume(run, path=tmp_path / "moved.csv", progress=False)
    manifest = run.manifest | {"versions": run.manifest["versions"] | {"scikit-learn": "0.9"}}
    (run.folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(runner.RunnerError, match="scikit-learn 0.9 to"):
        runner.resume(run.folder)


def test_a_run_killed_before_its_first_write_starts_over(tmp_path):
    run = sweep(tmp_path, dataset="iris", model="knn")
    scores = run.scores
    (tmp_path / "store.sqlite").unlink()
    with Store(tmp_path, write=True), pytest.raises(runner.RunnerError, match="runner resume"):
        assert run.results is None
    assert runner.resume(run, progress=False).scores.equals(scores)


def test_what_the_user_set_stays_set_for_new_options_and_under_tune(tmp_path):
    run = sweep(tmp_path, "+trees=7", dataset="iris", model__n_estimators="${trees}")
    run = runner.resume(run, model="extra_trees", tune=True, progress=False)
    with run.store() as store:
        candidates = store.candidates()
    assert {c.model.name for c in candidates} == {"random_forest", "extra_trees"}
    assert {c.model.params["n_estimators"] for c in candidates} == {7}
    assert runner.reproduce(run, output_dir=tmp_path / "again", progress=False).matches


def test_widening_gives_no_option_anothers_default(tmp_path):
    run = sweep(tmp_path, dataset="iris", model=["logistic", "svm"])
    before = set(run.results["id"])
    rows = runner.resume(run, "model.max_iter=5000", progress=False).results
    assert rows["status"].tolist() == ["ok"] * 4
    assert set(rows.loc[rows["model.max_iter"].isna(), "id"]) == before


def test_a_former_winners_model_does_not_stay(tmp_path):
    run = sweep(tmp_path, dataset="iris", model="baseline")
    runner.resume(run, model="logistic", refit=False, progress=False)
    assert not (tmp_path / "model.joblib").exists()


def test_a_new_time_budget_goes_past_the_last_ones_count(tmp_path):
    run = sweep(tmp_path, dataset="diabetes", model="ridge", search="random", search__trials=2)
    assert len(runner.resume(run, "search.seconds=0.1", progress=False).results) >= 4
