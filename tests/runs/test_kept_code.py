"""A run keeps the user's modules, and later commands use or check that copy."""

import hashlib
import importlib
import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

import runner
from runner.cli.main import main
from runner.errors import StoreError

STEPS = """
from sklearn.base import BaseEstimator, TransformerMixin
from own_tools.signs import SIGN

class Scale(TransformerMixin, BaseEstimator):
    def __init__(self, by=1):
        self.by = by

    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        from own_tools import late

        return X * SIGN * late.FACTOR * self.by

def error(y_true, y_pred):
    return abs(y_true - y_pred).mean() * SIGN**2
"""
FILES = {
    "own_steps.py": STEPS,
    "own_tools/__init__.py": "",
    "own_tools/signs.py": "from .base import ONE\nSIGN = +2 * ONE\n",
    "own_tools/base.py": "ONE = 1\n",
    "own_tools/late.py": "FACTOR = 1\n",
}


@pytest.fixture
def conf(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    options = {
        "scaler/own.yaml": "_target_: own_steps.Scale",
        "metric/own.yaml": "_target_: own_steps.error\n_meta_: {better: lower}",
        "own_tools/unused.py": "",
    }
    for name, text in (FILES | options).items():
        (tmp_path / "conf" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "conf" / name).write_text(text)
    yield tmp_path / "conf"
    for name in [name for name in sys.modules if name.startswith(("own_steps", "own_tools"))]:
        del sys.modules[name]


@pytest.fixture
def frame(table):
    return table("regression", rows=60)


@pytest.fixture
def start(sweep, conf, frame):
    def run(*overrides, **keys):
        given = ("scaler=own", "model=ridge", "metrics=[own]", "validation.folds=2", *overrides)
        return sweep(frame, *given, config_dir=conf, refit=True, **keys)

    return run


def edit(conf):
    (conf / "own_tools/signs.py").write_text("from .base import ONE\nSIGN = -3 * ONE\n")
    (conf / "own_tools/late.py").write_text("FACTOR = 5\n")


def factor(run, frame):
    """What the run's scaler multiplies by."""
    return np.median(runner.export(run, "data")["a"] / frame["a"])


def test_the_modules_that_a_run_imports_are_kept_with_their_hashes(start):
    run = start()
    expected = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}
    assert run.manifest["code"] == expected
    assert {name: (run.folder / "code" / name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize("change", [edit, shutil.rmtree])
def test_a_run_goes_on_using_its_own_code(start, conf, frame, change):
    run = start("scaler.by=1,0.01")
    other = run.results["id"].iloc[1]
    before = [runner.predict(run, frame, candidate=name) for name in (None, other)]
    change(conf)
    if conf.exists():
        importlib.import_module("own_tools.late"), importlib.import_module("own_steps")
    run = runner.load(run.folder)
    for name, expected in zip((None, other), before, strict=True):
        found = runner.predict(run, frame, candidate=name)
        assert found.equals(expected) and found.attrs["scores"] == expected.attrs["scores"]
    for model in (run.model, pickle.loads(pickle.dumps(run.model))):
        np.testing.assert_allclose(model.predict(frame), before[0]["prediction"])
    refitted = clone(run.model).fit(frame, frame["y"])
    np.testing.assert_allclose(refitted.predict(frame), before[0]["prediction"])
    assert factor(run, frame) == pytest.approx(2 * run.summary["settings"]["scaler.by"])


def test_explanations_use_the_kept_code(start, conf):
    run = start()
    shutil.rmtree(conf)
    runner.report(run, explain="train_scores", progress=False)
    assert "train_scores" in (run.folder / "explanations.json").read_text()


def test_a_notebook_runs_and_hashes_the_file_as_it_is_now(start, conf, frame):
    first = start()
    stale = importlib.import_module("own_steps")
    edit(conf)
    assert factor(first, frame) == pytest.approx(2)
    second = start()
    assert sys.modules["own_steps"] is stale and stale.SIGN == 2
    assert [factor(run, frame) for run in (second, first)] == pytest.approx([-15, 2])
    scaled = np.asarray(second.model[:-1].transform(frame))
    np.testing.assert_allclose(scaled[:, 0], -15 * frame["a"])
    ratio = second.results["own"][0] / first.results["own"][0]  # as the workers scored it
    assert ratio == pytest.approx(9 / 4, rel=0.02)


def test_a_pickle_of_the_model_opens_in_another_process(start, conf, frame, tmp_path):
    run = start()
    (tmp_path / "saved").write_bytes(pickle.dumps((run.model, frame)))
    expected = run.model.predict(frame)[0]
    shutil.rmtree(conf), shutil.rmtree(run.folder)
    script = "import pickle; m, X = pickle.load(open('saved', 'rb')); print(m.predict(X)[0])"
    assert float(subprocess.check_output([sys.executable, "-c", script])) == pytest.approx(expected)


def test_resume_refuses_changed_code_and_reproduce_names_it(start, conf, capsys):
    run = start()
    edit(conf)
    with pytest.raises(StoreError, match=r"your code changed \(.*late.py and .*signs.py\)"):
        runner.resume(run, "model=lasso", progress=False)
    assert main(["reproduce", str(run.folder)]) == 1
    said = capsys.readouterr().out
    assert "your code changed (own_tools/late.py and own_tools/signs.py)" in said
    assert "seed" not in said


def test_a_study_takes_no_new_seed_under_changed_code(start, conf):
    study = start("seed=0,1")
    edit(conf)
    with pytest.raises(StoreError, match="your code changed"):
        runner.resume(study, "seed=2", progress=False)
    shutil.rmtree(conf)
    runs = runner.resume(study, "seed=2", progress=False).runs
    assert len(runs) == 3 and runs[2].manifest["code"] == runs[0].manifest["code"]


def test_with_the_originals_gone_the_copy_resumes_and_reproduces(start, conf, tmp_path):
    run = start()
    shutil.rmtree(conf)
    (tmp_path / "own_model.py").write_text(
        "from sklearn.linear_model import Lasso\nclass Mine(Lasso): pass\n"
    )
    (tmp_path / "more/model").mkdir(parents=True)
    (tmp_path / "more/model/mine.yaml").write_text("_target_: own_model.Mine")
    run = runner.resume(run, "model=mine", config_dir=tmp_path / "more", progress=False)
    assert set(run.manifest["code"]) == {*FILES, "own_model.py"}
    (tmp_path / "own_model.py").unlink()
    again = runner.reproduce(run, progress=False)
    assert again.matches and again.compared == 4 and not again.changes


def test_an_edited_copy_is_refused_and_reading_commands_run_none_of_it(start, frame):
    run = start()
    (run.folder / "code/own_steps.py").write_text("raise SystemExit")
    assert len(runner.compare(run).table) == 1 and runner.report(run, progress=False).is_file()
    with pytest.raises(StoreError, match=r"own_steps\.py has been edited"):
        runner.predict(run, frame)


def test_a_run_that_kept_no_code_uses_the_originals(start, conf, frame):
    run = start()
    shutil.rmtree(run.folder / "code")
    del run.manifest["code"]
    (run.folder / "manifest.json").write_text(json.dumps(run.manifest))
    assert factor(run, frame) == pytest.approx(2)
    assert "code" not in runner.resume(run.folder, "model=lasso", progress=False).manifest
