"""A level's contrast is what the saved model's prediction gains over the reference level."""

import json
import re

import joblib
import numpy as np
import pandas as pd
import pytest

import runner
from runner.reports.sweep.model import own_view
from tests.sweeps import sweep


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    partner = rng.choice(["No", "Yes"], 120)
    plan = rng.choice(["<b>a", "b_c", "d", "e"], 120, p=[0.15, 0.5, 0.2, 0.15])
    x = rng.normal(size=120)
    y = x + 2 * (plan == "d") + (partner == "Yes") + rng.normal(size=120)
    return pd.DataFrame({"x": x, "partner": partner, "plan": plan, "y": y})


def view(run):
    with run.store() as store:
        return store.results("holdout")[0].facts["view"]


@pytest.mark.parametrize(
    ("overrides", "reference"),
    [
        ("encoder=onehot", "b_c"),
        ("encoder=dummy", "<b>a"),
        ("scaler.columns=[x,plan,partner] steps=[imputer,encoder,scaler]", "b_c"),
    ],
)
def test_contrasts_are_differences_of_predictions(frame, tmp_path, overrides, reference):
    keys = {"data": frame, "target": "y", "holdout": 0, "executor__workers": 1}
    run = sweep(tmp_path / "r", "model=ridge", "model.alpha=20", overrides.split(), **keys)
    found, model = view(run), joblib.load(run.folder / "model.joblib")
    base = pd.DataFrame({"x": [frame["x"].mean()], "partner": "No", "plan": reference})
    assert found["intercept"] == pytest.approx(model.predict(base))
    contrasts = dict(zip(found["terms"], np.ravel(found["coefficients"]), strict=True))
    assert contrasts.pop("x") > 0 and len(contrasts) == 4
    for term, value in contrasts.items():
        column, level, against = re.fullmatch(r"(\w+): (.*) vs (.*)", term).groups()
        gain = model.predict(base.assign(**{column: level})) - model.predict(base)
        assert against == base[column][0] and [value] == pytest.approx(gain)


def test_the_path_shows_the_same_contrasts_and_other_encodings_none(frame, tmp_path):
    keys = {"data": frame, "target": "y", "holdout": 0, "executor__workers": 1}
    run = sweep(tmp_path / "r", "model=ridge", **keys)
    assert "<b>a" not in runner.report(run, explain="model", progress=False).read_text()
    (explained,) = json.loads((run.folder / "explanations.json").read_text()).values()
    assert explained["path"]["terms"] == view(run)["terms"]
    plain = view(sweep(tmp_path / "t", "model=ridge", "encoder=target", **keys))
    assert set(plain["terms"]) == {"x", "partner", "plan"}
    del plain["contrasts"]  # as format 1 recorded it
    assert "--explain model" in next(own_view({"view": plain})).caption
