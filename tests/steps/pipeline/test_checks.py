"""A candidate is skipped for missing values only where its tags can be trusted."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from runner.config.arguments import parse_arguments
from runner.engine.prepare import compose, prepare
from runner.errors import ConfigError
from runner.importing import SHIPPED
from tests.examples import every_kind
from tests.pipelines import prepared


class FillsItself(Ridge):
    def fit(self, X, y):
        return super().fit(np.nan_to_num(X), y)


def without_imputer(*settings):
    return prepared(every_kind("regression"), "imputer=none", *settings, target="y")


@pytest.mark.parametrize("option", ["model=ridge", "model=svm", "model=glm", "model=linear"])
def test_missing_values_are_refused_before_any_fit(option):
    with pytest.raises(ConfigError, match=f"{option} takes no missing values"):
        without_imputer(option)


def test_the_tags_that_a_users_class_inherits_are_not_trusted(monkeypatch, tmp_path):
    monkeypatch.setitem(SHIPPED, "mine.FillsItself", FillsItself)
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "mine.yaml").write_text("_target_: mine.FillsItself")
    request = parse_arguments(
        [every_kind("regression"), "imputer=none", "model=mine"], None, {"target": "y"}
    )
    (sweep,) = compose(request, None, tmp_path)
    (candidate,) = prepare(sweep, request).candidates.grid
    assert candidate.model.target == "mine.FillsItself" and candidate.skipped is None
