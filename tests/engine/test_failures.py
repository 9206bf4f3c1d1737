"""A candidate that fails, hangs or crashes does so alone, with its cause."""

import pytest

import runner
from tests.probes import write_options
from tests.sweeps import by_candidate, sweep


@pytest.fixture
def probed(tmp_path):
    conf = write_options(tmp_path / "conf")
    return lambda name, **keys: sweep(
        tmp_path / name, config_dir=conf, dataset="diabetes", model="probe", **keys
    )


def test_every_kind_of_failure_is_a_row_with_its_cause(probed):
    causes = {
        "raise": "ValueError: asked to fail",
        "hang": "took longer than executor.timeout=3 s",
        "crash": "crashed its process (SIGSEGV)",
        "killed": "most likely for running out of memory",
        "memory": "ran out of memory",
        "nan": "not finite",
    }
    run = probed("all", model__mode=["vandal", *causes, "ok"], executor__timeout=3)
    rows = run.results.set_index("model.mode")
    for mode, cause in causes.items():
        assert rows.loc[mode, "status"] == "failed"
        assert cause in rows.loc[mode, "note"]
    assert rows["rank"].dropna().index.tolist() == ["vandal", "ok"]
    assert rows.loc["ok", "rmse"] == probed("alone").results["rmse"][0]
    assert run.failed
    assert run.summary["holdout"] is not None


def test_a_candidate_that_fails_on_some_folds_is_not_ranked(probed):
    rows = probed("run", model__mode=["odd fold", "ok"]).results.set_index("model.mode")
    partial = rows.loc["odd fold"]
    assert 0 < partial["folds"] < 5
    assert partial[["rank", "rmse"]].isna().all()
    assert f"({5 - partial['folds']} of 5 folds)" in partial["note"]


def test_a_crashing_step_takes_only_its_own_branch(probed):
    run = probed("run", scaler="counted", scaler__mode=["crash", "ok"], model__alpha=[1, 2])
    assert run.results.groupby("scaler.mode")["status"].agg(list).to_dict() == {
        "crash": ["failed"] * 2,
        "ok": ["ok"] * 2,
    }
    assert run.results["note"].iloc[-1].startswith("scaler=counted crashed")


def test_a_worker_killed_by_chance_costs_no_candidate(probed, tmp_path):
    run = probed("run", model__mode="killed once", model__log=tmp_path / "log", executor__workers=1)
    assert run.results["status"].tolist() == ["ok"]


def test_one_impossible_setting_does_not_spoil_its_shortcut(tmp_path):
    run = sweep(tmp_path, dataset="iris", model="knn", model__n_neighbors=[3, 5, 5000, 0])
    assert run.results["status"].tolist() == ["ok", "ok", "failed", "failed"]


def test_resuming_with_a_longer_time_limit_tries_the_slow_candidates_again(probed, tmp_path):
    keys = {"model__mode": ["ok", "slow"], "model__log": tmp_path / "log", "validation__folds": 2}
    (tmp_path / "log.slow").touch()
    run = probed("run", executor__timeout=2, **keys)
    assert run.results["status"].iloc[-1] == "failed"
    (tmp_path / "log.slow").unlink()
    again = runner.resume(run, executor__timeout=60, progress=False)
    assert again.results["status"].tolist() == ["ok", "ok"]
    assert by_candidate(again).equals(by_candidate(probed("patient", **keys)))


@pytest.mark.parametrize("more", [{}, {"validation": "loo", "dataset__query": "age > 73"}])
def test_a_plain_resume_tries_again_only_what_ran_out_of_memory(probed, tmp_path, more):
    log, modes = tmp_path / "log", ["short of memory", "killed for memory", "raise"]
    (tmp_path / "log.short").touch()
    run = probed("run", model__mode=modes, model__log=log, executor__workers=1, holdout=0, **more)
    assert set(run.results["status"]) == {"failed"}
    (tmp_path / "log.short").unlink()
    raised = log.read_text().count("raise")
    again = runner.resume(run, progress=False)
    assert again.results["status"].tolist() == ["ok", "ok", "failed"]
    assert log.read_text().count("raise") == raised
    assert again.model is not None
