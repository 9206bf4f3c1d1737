from importlib.resources import files
from types import SimpleNamespace
from urllib.error import URLError

import pandas as pd
import pytest
import yaml

from runner.data.load import load
from runner.errors import ConfigError, DataError


def option(name, **changes):
    return yaml.safe_load((files("runner.conf") / "dataset" / f"{name}.yaml").read_text()) | changes


@pytest.mark.parametrize(
    ("name", "rows", "predictors", "classes"),
    [
        ("iris", 150, 4, 3),
        ("wine", 178, 13, 3),
        ("breast_cancer", 569, 30, 2),
        ("diabetes", 442, 10, 0),
        ("digits", 1797, 64, 10),
        ("longley", 16, 6, 0),
        ("randhie", 20190, 9, 0),
        ("grunfeld", 220, 4, 0),
        ("synthetic", 1000, 10, 2),
    ],
)
def test_published_shapes(name, rows, predictors, classes):
    dataset = load(option(name))
    assert (len(dataset.frame), len(dataset.predictors)) == (rows, predictors)
    assert len(dataset.classes) == classes
    assert dataset.task in option(name)["_meta_"]["tasks"]


def test_synthetic_follows_its_parameters():
    config = option("synthetic", rows=2000, numeric=3, categorical=2, minority=0.05, gaps=0.1)
    dataset = load(config)
    assert dataset.frame["y"].sum() == 100
    assert dataset.frame["c2"].nunique() == 4
    assert dataset.frame.drop(columns="y").isna().mean().between(0.07, 0.13).all()
    assert dataset.sha256 == load(config).sha256 != load(config | {"seed": 1}).sha256
    assert load(config | {"task": "regression"}).frame["y"].nunique() == 2000
    with pytest.raises(ConfigError, match="dataset.minority"):
        load(config | {"minority": 2})
    with pytest.raises(DataError, match="limit"):
        load(config | {"rows": 400_000_000})


def test_openml(monkeypatch):
    def fetch(as_frame, parser, **which):
        if which != {"data_id": 31}:
            raise URLError("no route")
        frame = pd.DataFrame({"x": [1.5, 2, 7], "class": pd.Categorical(["good", "bad", "good"])})
        return SimpleNamespace(frame=frame, target_names=["class"])

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    assert load(option("openml", source=31)).positive == "bad"
    with pytest.raises(DataError, match='"credit-g" from OpenML'):
        load(option("openml", source="credit-g"))
    with pytest.raises(ConfigError, match="dataset.source"):
        load(option("openml"))


def test_synthetic_takes_a_whole_number_written_as_a_float():
    assert len(load(option("synthetic", rows=1e2, classes=3.0)).frame) == 100
    with pytest.raises(ConfigError, match="dataset.rows must be a whole number"):
        load(option("synthetic", rows=100.5))
