"""The fold that is left over shares the cores with the last ones, where that ends sooner."""

import time

import pytest

from runner.config.arguments import parse_arguments
from runner.engine import scheduler
from runner.engine.events import Done, Finished
from runner.engine.executors.local import LocalExecutor
from runner.engine.jobs import ScoreJob
from runner.engine.prepare import compose, prepare
from tests.sweeps import mixed_table


class PretendedWorkers:
    """Runs the oldest job when asked for news, and says that each fit took `seconds`."""

    slots = 2

    def __init__(self, workspace, seconds=1.0, computing=1.0, allowed=True):
        self.workspace, self.seconds, self.computing = workspace, seconds, computing
        self.can_share_cores = lambda: allowed
        self.running, self.started = [], []

    def submit(self, job):
        self.running.append(job)
        self.started.append((len(self.running), job.shares_core))

    def events(self):
        job, events = self.running.pop(0), []
        job.run(self.workspace, events.append)
        results = [event for event in events if isinstance(event, Done) and event.results]
        timed = [Done(event.key, self.seconds, event.results) for event in results]
        return [(job, event) for event in (*timed, Finished((1.0, self.computing)))]


@pytest.fixture(scope="module")
def lone_fit():
    table = mixed_table("regression").select_dtypes("number")
    request = parse_arguments(["model=ridge", "model.alpha=1,2"], table, {"target": "y"})
    return prepare(compose(request, None, None)[0], request)


def started(prepared, folds=5, **how):
    workers = PretendedWorkers(prepared.workspace, **how)
    results, splits = [], prepared.folds.splits[:folds]
    planner = scheduler.Scheduler(workers, prepared.workspace, results.extend, {})
    planner.evaluate(prepared.preview, splits)
    assert len({(r.candidate, r.split) for r in results}) == len(results) == 2 * folds
    return workers.started


def test_the_fifth_fold_starts_beside_the_third_and_fourth(lone_fit):
    assert started(lone_fit) == [(1, False), (2, False), (2, True), (2, True), (3, True)]


@pytest.mark.parametrize(
    "how",
    [{"folds": 4}, {"seconds": 0.01}, {"computing": 0.1}, {"computing": 2}, {"allowed": False}],
)
def test_otherwise_a_core_has_one_job(lone_fit, how):
    assert set(started(lone_fit, **how)) == {(1, False), (2, False)}


@pytest.mark.parametrize("limit", [{"workers": 2}, {"timeout": 10}])
def test_a_count_of_workers_and_a_time_limit_are_kept(limit):
    assert LocalExecutor().can_share_cores()
    assert not LocalExecutor(**limit).can_share_cores()


def test_a_count_of_cores_that_joblib_is_told_is_kept(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    assert not LocalExecutor().can_share_cores()


def test_a_fit_that_shares_its_core_is_not_charged_for_waiting(lone_fit, monkeypatch):
    monkeypatch.setattr(time, "process_time", lambda: 0.0)
    for shares in (False, True):
        job, events = ScoreJob(lone_fit.preview, lone_fit.folds.splits[0], shares_core=shares), []
        job.run(lone_fit.workspace, events.append)
        assert any(event.seconds for event in events if isinstance(event, Done)) != shares
