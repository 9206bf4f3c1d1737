"""`dataset=openml` on the responses that scikit-learn has recorded. Nothing reaches the network."""

import gzip
from importlib.resources import files

import numpy as np
import pytest
from sklearn.datasets.tests.test_openml import _monkey_patch_webbased_functions as serve_recorded

from runner.data.load import load


@pytest.fixture
def openml(monkeypatch, tmp_path):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))

    def openml(number):
        serve_recorded(monkeypatch, number, gzip_response=True)
        return load({"name": "openml", "source": number}, need_target=False)

    return openml


@pytest.mark.filterwarnings("ignore:(Version|OpenML).*:UserWarning")
@pytest.mark.parametrize(
    "number", [1, 2, 3, 61, 62, 292, 561, 1119, 1590, 40589, 40675, 40945, 40966, 42074, 42585]
)
def test_every_recorded_table_agrees_with_its_file(openml, number):
    folder = files("sklearn.datasets.tests.data.openml") / f"id_{number}"
    (path,) = (file for file in folder.iterdir() if file.name.endswith(".arff.gz"))
    lines = map(str.strip, gzip.decompress(path.read_bytes()).decode().splitlines())
    frame, own = openml(number).frame, load({"path": path}, need_target=False).frame
    assert len(frame) == sum(line[:1] not in ("", "%", "@") for line in lines)
    for name, values in frame.items():
        np.testing.assert_array_equal(values.isna(), own[name].isna())
        assert values.dropna().astype(str).str.lower().tolist() == (
            own[name].dropna().astype(str).str.lower().tolist()
        )


def test_titanic(openml):
    dataset = openml(40945)
    assert (dataset.target, dataset.classes, dataset.positive) == ("survived", (0, 1), 1)
    assert (dataset.frame["survived"].sum(), dataset.frame["age"].isna().sum()) == (500, 263)
