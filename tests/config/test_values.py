import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hypothesis import given
from hypothesis import strategies as st

import runner
from runner.config.grammar import parse_value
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


_PIECES = [
    "[",
    "]",
    "[1,[a,'b,c'],[]]",
    "{k:[2.5,null]}",
    ",",
    " ",
    "x",
    "'",
    "int(",
    ")",
    "?",
    "é",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=5).map("".join))
def test_values_and_mistakes_are_read_as_by_hydras_own_parser(text):
    def outcome(parse):
        try:
            return parse(text).value()
        except HydraException as error:
            return str(error)

    own = OverridesParser.create().parse_overrides
    assert outcome(parse_value) == outcome(lambda text: own([f"key={text}"])[0])


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"metric": "f1_macro"}, 'scoring="f1_macro"'),
        ({"metrics": ["neg_log_loss"]}, 'mean "log_loss".* scoring="neg_log_loss"'),
        ({"validation": 5}, "validation.folds=5.* cv=5"),
    ],
)
def test_scikit_learns_values_lead_to_its_keywords(keys, remedy):
    with pytest.raises(ConfigError, match=remedy):
        runner.plan(dataset="iris", model="logistic", **keys)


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
