import pytest

import runner
from runner.config.overrides import parse_values
from runner.errors import ConfigError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sort(range(1,6,2),reverse=true)", [5, 3, 1]),
        ("sort(range(6,1,-2))", [2, 4, 6]),
        ("sort(sweep=range(0,0.9,0.3),reverse=true)", [0.6, 0.3, 0.0]),
        ("float(sort(range(1,6,3),reverse=true))", [4.0, 1.0]),
        ("sort(range(3,4),reverse=true)", [3]),
    ],
)
def test_a_sorted_range_keeps_its_values(text, expected):
    assert parse_values("model.alpha", text, list) == expected


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        ("model=ridge model.alpha=???", "model.alpha"),
        ("model=ridge model.alpha=1,???", "model.alpha"),
        ("model=voting model.estimators=[{use:ridge,solver:'???'}]", "model.estimators.solver"),
        ("model=ridge features=formula features.formula=???", "features.formula"),
        ("+experiment=open", "model.alpha"),
    ],
)
def test_a_mandatory_value_is_asked_for(tmp_path, overrides, key):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "open.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /model: ridge\n"
        "strength: ???\nmodel:\n  alpha: ${strength}\n"
    )
    with pytest.raises(ConfigError, match=rf"{key}.* is \?\?\?"):
        runner.plan("dataset=diabetes", *overrides.split(), config_dir=tmp_path)


def test_a_mandatory_value_can_be_given(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "own.yaml").write_text(
        "_target_: sklearn.linear_model.Ridge\nalpha: ???\n"
    )
    lines = ["dataset=diabetes", "model=own"]
    assert len(runner.plan(*lines, "model.alpha=1,2", config_dir=tmp_path).candidates) == 2
    with pytest.raises(ConfigError, match=r"Set model\.alpha="):
        runner.plan(*lines, config_dir=tmp_path)
