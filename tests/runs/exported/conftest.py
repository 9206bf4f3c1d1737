import importlib.util
import subprocess
import sys
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import runner
from tests.sweeps import mixed_table, sweep


@pytest.fixture(scope="session")
def churn(tmp_path_factory):
    """An untidy table, and the export of a blend of a booster and a linear model."""
    pytest.importorskip("lightgbm")
    root, random = tmp_path_factory.mktemp("private-place"), np.random.default_rng(0)
    frame = mixed_table("binary", 330).rename(columns={"shop": "<b>shop</b> | *x*"})
    frame["count"] = frame["count"].astype(int)
    frame["joined"] = random.choice(
        pd.date_range("2020-01-01", periods=900).strftime("%d%m%Y"), 330
    )
    frame["garage"] = np.where(frame["share"] > 0.5, "None", "Attached")
    frame["code"] = random.choice(["7", "007", "12"], 330)
    frame["member"] = random.random(330) > 0.5
    frame["customer"] = [f"secret-{number:04}" for number in range(330)]
    frame["illness"] = random.choice(["secret-01", "secret-02"], 330)
    frame[:300].to_csv(root / "train.csv", index=False)
    frame[300:].to_csv(root / "new.csv", index=False)
    types = (
        "[{column:joined,type:date},{column:code,type:categorical}] dataset.date_format='%d%m%Y'"
    )
    run = sweep(
        root / "run",
        f"dataset.path={root / 'train.csv'} dataset.target=y dataset.id=customer".split(),
        f"dataset.types={types} model=logistic,lightgbm model.n_estimators=20 blend=true".split(),
        "dataset.drop=[illness]",
        validation__folds=3,
        executor__workers=1,
    )
    blend = run.summary["blend"]
    assert len(blend["weights"]) == 2
    runner.export(run, "model", root / "first", candidate=blend["id"])
    folder = (root / "first").rename(tmp_path_factory.mktemp("elsewhere") / "my model")
    expected = runner.predict(run, root / "new.csv", candidate=blend["id"])
    return SimpleNamespace(
        run=run, id=blend["id"], folder=folder, new=root / "new.csv", expected=expected
    )


@pytest.fixture
def bare_script(tmp_path):
    """Run a folder's predict.py where only the libraries of its requirements.txt can be found."""

    def call(folder, *words):
        libraries = tmp_path / "libraries"
        libraries.mkdir(exist_ok=True)
        for line in (folder / "requirements.txt").read_text().splitlines():
            library = metadata.distribution(line.partition("==")[0])
            for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
                if not (libraries / top).exists():
                    (libraries / top).symlink_to(library.locate_file(top))
        return subprocess.run(
            [sys.executable, "-S", *map(str, (folder / "predict.py", *words))],
            cwd=tmp_path,
            env={"PYTHONPATH": str(libraries)},
            capture_output=True,
            text=True,
        )

    return call


@pytest.fixture
def load():
    """Open a folder in this process, with the loader that it carries."""

    def call(folder):
        file = folder / "code" / "tabular_runner_loader.py"
        spec = importlib.util.spec_from_file_location(file.stem, file)
        spec.loader.exec_module(loader := importlib.util.module_from_spec(spec))
        return loader.load(folder)

    return call
