"""Where a library's class, left to its own defaults, would fail on an ordinary table.

This goes by the class, not by the option, so that it also reaches an ensemble's parts and the
definitions in saved configs.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from runner.boosters import on_one_thread, without_aliases

AUTO = "auto"
"""A parameter's value that is settled from the training rows."""
PARTS = ("estimator", "estimators", "final_estimator")
"""The parameters in which a part holds parts of its own."""

_LIBRARY_LEAF, _FEWEST_LEAVES = 20, 8
ROWS_FOR_FULL_LEAVES = _LIBRARY_LEAF * _FEWEST_LEAVES
_LIBRARY_MARGIN = 0.1


def leaf_size(rows: int) -> int:
    return max(1, min(_LIBRARY_LEAF, rows // _FEWEST_LEAVES))


def margin(spread: float) -> float:
    """Errors within it cost nothing, so it must not cover the whole target."""
    return min(_LIBRARY_MARGIN, spread / 3)


def _penalty(rows: int, spread: float) -> float:
    """A quarter of the correlation that noise has with the target."""
    return spread / (4 * np.sqrt(rows))


_Rule = tuple[str, Callable[[int, float], float]]
"""A parameter, and its value for a number of rows and the spread of their target."""

_LEAF: _Rule = ("min_samples_leaf", lambda rows, _: leaf_size(rows))
_CHILD: _Rule = ("min_child_samples", lambda rows, _: leaf_size(rows))
_MARGIN: _Rule = ("epsilon", lambda _, spread: margin(spread))

WHEN_UNSET: Mapping[str, _Rule] = {
    "sklearn.ensemble.HistGradientBoostingClassifier": _LEAF,
    "sklearn.ensemble.HistGradientBoostingRegressor": _LEAF,
    "lightgbm.LGBMClassifier": _CHILD,
    "lightgbm.LGBMRegressor": _CHILD,
    "sklearn.svm.SVR": _MARGIN,
    "sklearn.linear_model.SGDRegressor": _MARGIN,
}
_RULES: Mapping[str, _Rule] = {
    **{target.rpartition(".")[2]: rule for target, rule in WHEN_UNSET.items()},
    **dict.fromkeys(("Lasso", "ElasticNet"), ("alpha", _penalty)),
}

REPLACED = {
    "imblearn.ensemble.RUSBoostClassifier": "runner.models.RusBoost",
    "sklearn.linear_model.QuantileRegressor": "runner.models.LeastSlopesQuantile",
}


def with_our_defaults(
    node: Mapping[str, Any], parts: Sequence[str], as_given: bool = False
) -> dict[str, Any]:
    """A step's node as it is to be instantiated. The parameters in `parts` hold other models."""
    node, target = dict(node), node["_target_"]
    for name in node.keys() & parts:
        if isinstance(value := node[name], list):
            node[name] = [with_our_defaults(part, PARTS) for part in value]
        elif isinstance(value, Mapping):
            node[name] = with_our_defaults(value, PARTS)
    node = without_aliases(target, node)
    if target in WHEN_UNSET and not as_given:
        node.setdefault(WHEN_UNSET[target][0], AUTO)
    if node.get("decision_function_shape") == "ovo":
        # The fit is the same, and every metric needs a score for each class, not for each pair.
        node["decision_function_shape"] = "ovr"
    return on_one_thread(node) if as_given else node | {"_target_": REPLACED.get(target, target)}


def settle_auto(estimator: Any, rows: int, spread: float) -> None:
    if found := _RULES.get(type(estimator).__name__):
        name, rule = found
        if isinstance(value := getattr(estimator, name, None), str) and value == AUTO:
            estimator.set_params(**{name: rule(rows, spread)})
