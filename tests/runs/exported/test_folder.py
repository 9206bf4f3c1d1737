"""`export RUN model`: the folder gives the numbers of `predict`, without this package."""

import gzip
import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import runner
from runner.cli.main import main
from tests.sweeps import ROOT, mixed_table, sweep

QUICK = {"validation__folds": 2, "executor__workers": 1}


def test_the_script_needs_only_its_requirements(churn, bare_script, tmp_path, capsys):
    pd.read_csv(churn.new, dtype=str, keep_default_na=False).assign(colour="pink").to_csv(
        other := tmp_path / "other.csv", sep=";", index=False
    )
    options = ["--keep", "code", "--interval", "0.9", "--top", "20", "dataset.encoding=utf-8"]
    done = bare_script(churn.folder, other, "theirs.csv", *options)
    assert done.returncode == 0, done.stderr
    ours = [
        "predict",
        churn.run.folder,
        other,
        "--candidate",
        churn.id,
        "-o",
        tmp_path / "ours.csv",
    ]
    assert main([*map(str, ours), *options]) == 0
    assert (tmp_path / "theirs.csv").read_text() == (tmp_path / "ours.csv").read_text()
    out, err = capsys.readouterr()
    assert done.stdout == out and "roc_auc" in out
    notes = [line for line in err.splitlines()[:-1] if not line.startswith("Fitted")]
    assert done.stderr.splitlines()[:-1] == notes and '"pink"' in done.stderr
    assert "moved from the training rows" in done.stderr


def test_requirements_are_pinned_and_few(churn):
    pins = dict(
        line.split("==") for line in (churn.folder / "requirements.txt").read_text().split()
    )
    assert pins["numpy"] == np.__version__ and "lightgbm" in pins
    assert not pins.keys() & {"tabular-runner", "hydra-core", "matplotlib", "statsmodels", "torch"}


def test_the_card_tells_the_truth_and_the_folder_nothing_private(churn):
    card = (churn.folder / "model_card.md").read_text()
    score = churn.run.results.set_index("id")["roc_auc"][churn.id]
    assert all(part in card for part in (f"{score:.4f}", '300 rows of "train.csv"', "a blend"))
    assert r"\<b\>shop\</b\> \| \*x\*" in card and len(card.splitlines()) < 80
    for file in filter(lambda path: path.is_file(), churn.folder.rglob("*")):
        content = file.read_bytes()
        content = gzip.decompress(content) if file.suffix == ".joblib" else content
        assert b"private-place" not in content and b"secret-0" not in content


def test_mistakes_get_a_message(churn, bare_script, tmp_path):
    (tmp_path / "libraries" / "pandas").mkdir(parents=True)
    (tmp_path / "libraries" / "pandas" / "__init__.py").write_text("import its_own_need")
    done = bare_script(churn.folder, churn.new)
    assert done.returncode == 2
    assert done.stderr.startswith("error: its_own_need is not installed.\n  Run: pip install -r")
    with pytest.raises(runner.RunnerError, match="never overwritten"):
        runner.export(churn.run, "model", churn.folder)
    with pytest.raises(runner.RunnerError, match="-o FOLDER"):
        runner.export(churn.run, "model")


def test_the_carried_code_is_used_beside_an_imported_package(tmp_path, load):
    """On a run of format 1, whose model names classes by modules that have since moved."""
    run = shutil.copytree(ROOT / "tests" / "runs" / "pinned" / "run-1", tmp_path / "run")
    folder = runner.export(run, "model", tmp_path / "model").folder
    source = folder / "code" / "packages" / "runner" / "predicting" / "columns.py"
    source.write_text(source.read_text().replace('"prediction"', '"carried"'))
    modules, finders = dict(sys.modules), list(sys.meta_path)
    model, frame = load(folder), pd.read_parquet(run / "data.parquet")
    found = model.predict(frame).rename(columns={"carried": "prediction"}, errors="raise")
    assert all(sys.modules[name] is module for name, module in modules.items())
    assert sys.meta_path == finders
    pd.testing.assert_frame_equal(found, runner.predict(run, frame), check_exact=True)
    with pytest.raises(model.error, match="There is no column"):
        model.predict(frame[[]].assign(other=1))
    with pytest.raises(model.error, match="no interval of 0.85.\n  Choose 0.5, 0.8, 0.9"):
        model.predict(frame, interval=0.85)


def test_own_modules_and_a_notebooks_class_go_along(tmp_path, monkeypatch, bare_script):
    class Notebook(RegressorMixin, BaseEstimator):
        __module__, __qualname__ = "__main__", "Notebook"

        def fit(self, X, y):
            self.slopes_ = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0]
            return self

        def predict(self, X):
            import tabulate

            return X @ self.slopes_[:-1] + self.slopes_[-1] * bool(tabulate)

    pytest.importorskip("tabulate")
    monkeypatch.setattr(sys.modules["__main__"], "Notebook", Notebook, raising=False)
    (work := tmp_path / "private-place").mkdir()
    monkeypatch.chdir(work)
    (work / "conf" / "scaler").mkdir(parents=True)
    (work / "conf" / "scaler" / "mine.yaml").write_text("_target_: my_steps.Squash")
    (work / "conf" / "model").mkdir()
    (work / "conf" / "model" / "notebook.yaml").write_text("_target_: __main__.Notebook")
    (work / "my_maths.py").write_text("import numpy\ndef squash(X): return numpy.tanh(X / 5e4)")
    (work / "my_steps.py").write_text(
        "from sklearn.base import BaseEstimator, TransformerMixin\n"
        "class Squash(TransformerMixin, BaseEstimator):\n"
        "    def fit(self, X, y=None): return self\n"
        "    def transform(self, X): import my_maths; return my_maths.squash(X)\n"
    )
    frame = mixed_table("regression")
    keys = {"scaler": "mine", "target_transform": "log", "refit": False, **QUICK}
    run = sweep(work / "run", frame, target="y", model="notebook", config_dir="conf", **keys)
    frame.to_csv(tmp_path / "new.csv", index=False)
    expected = runner.predict(run, tmp_path / "new.csv", interval=0.8)
    (work / "my_maths.py").write_text("edited = since")
    folder = runner.export(run, "model", tmp_path / "model").folder
    assert b"private-place" not in gzip.decompress((folder / "model.joblib").read_bytes())
    done = bare_script(folder, "new.csv", "out.parquet", "--interval", "0.8")
    assert done.returncode == 0, done.stderr
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected)


def test_clusters_go_if_they_can_place_new_rows(tmp_path, load):
    frame = mixed_table("regression").drop(columns="y")
    run = sweep(tmp_path / "run", frame, task="clustering", model=["gaussian_mixture", "dbscan"])
    ids = run.results.set_index("model")["id"]
    with pytest.raises(runner.RunnerError, match="can't place new rows"):
        runner.export(run, "model", tmp_path / "model", candidate=ids["dbscan"])
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    words = ["export", run.folder, "model", "-o", tmp_path / "model"]
    assert main([*map(str, words), "--candidate", ids["gaussian_mixture"]]) == 0
    expected = runner.predict(run, frame, candidate=ids["gaussian_mixture"])
    pd.testing.assert_frame_equal(load(tmp_path / "model").predict(frame), expected)


def test_a_pipeline_of_the_users_names_every_column_that_it_gets(tmp_path):
    frame = mixed_table("regression")[["share", "y"]]
    frame["review"] = [f"it was a very good film, and worth {n} stars in all" for n in frame.index]
    words = make_column_transformer((TfidfVectorizer(), "review"), remainder="passthrough")
    run = sweep(tmp_path / "run", frame, target="y", model=make_pipeline(words, Ridge()), **QUICK)
    folder = runner.export(run, "model", tmp_path / "model").folder
    signature = yaml.safe_load((folder / "MLmodel").read_text())["signature"]
    assert [column["name"] for column in json.loads(signature["inputs"])] == ["share", "review"]
    assert "polars" not in (folder / "requirements.txt").read_text()
