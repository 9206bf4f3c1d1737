"""Which estimators have a shortcut, and over which parameter."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from runner.importing import locate, parameters
from runner.spec import Step
from runner.steps.pipeline.model import Fit, Model
from runner.steps.shortcuts import adaboost, binned, ensembles, forests, neighbours, parts, ridge

Answer = tuple[np.ndarray | None, ...]
"""An estimator's values and class scores, as `Model.ask` gives them."""


def _count(value: Any) -> bool:
    return type(value) is int and value > 0


def _always(value: Any) -> bool:
    return True


@dataclass(frozen=True)
class Shortcut:
    parameter: str
    """Empty for one that serves only single settings."""
    run: Callable[[Model, Fit, Any, Sequence[Any]], Iterator[Answer]]
    """Given the largest setting's fit and the test matrix, answers for each of the ascending
    settings. If it raises, the engine fits each setting on its own."""
    exact_for: Callable[[Mapping[str, Any]], bool] = _always
    """Judges the step's other parameters."""
    takes: Callable[[Any], bool] = _count
    proportional: bool = True
    """Whether a separate fit's cost grows with the setting."""
    alone: bool = False
    """Whether it also serves a single setting, as it is quicker than the plain fit."""

    def setting(self, step: Step) -> Any:
        """An object's node leaves out what is its class's default."""
        if step.meta.as_given and self.parameter not in step.params:
            return parameters(locate(step.target))[self.parameter]
        return step.params.get(self.parameter)


_FOREST = Shortcut("n_estimators", forests.tree_by_tree, alone=True)
_STAGED = Shortcut("max_iter", binned.histogram, alone=True)
_ADABOOST = Shortcut("n_estimators", adaboost.boosted, alone=True)
_TREE = Shortcut("", forests.one_tree, takes=_always, proportional=False, alone=True)
_COMBINED = Shortcut("", parts.combined, takes=_always, proportional=False, alone=True)
_LIGHTGBM = Shortcut(
    "n_estimators",
    binned.lightgbm,
    partial(ensembles.adds_trees, "lightgbm.LGBMRegressor"),
    alone=True,
)
_XGBOOST = Shortcut(
    "n_estimators",
    binned.xgboost,
    partial(ensembles.adds_trees, "xgboost.XGBRegressor"),
    alone=True,
)
_CATBOOST = Shortcut("n_estimators", binned.catboost, ensembles.ignores_rounds, alone=True)
_BY_STEPS = Shortcut("steps", ensembles.by_steps)
_NEIGHBOURS = Shortcut(
    "n_neighbors", neighbours.nearest, neighbours.exact_for, proportional=False, alone=True
)
_RIDGE = Shortcut("alpha", ridge.solve_each, ridge.exact_for, ridge.takes, proportional=False)

SHORTCUTS: Mapping[str, Shortcut] = {
    "sklearn.ensemble.RandomForestClassifier": _FOREST,
    "sklearn.ensemble.RandomForestRegressor": _FOREST,
    "sklearn.ensemble.ExtraTreesClassifier": _FOREST,
    "sklearn.ensemble.ExtraTreesRegressor": _FOREST,
    "imblearn.ensemble.BalancedRandomForestClassifier": _FOREST,
    "sklearn.ensemble.BaggingClassifier": _FOREST,
    "sklearn.ensemble.BaggingRegressor": _FOREST,
    "sklearn.ensemble.AdaBoostClassifier": _ADABOOST,
    "sklearn.ensemble.AdaBoostRegressor": _ADABOOST,
    "imblearn.ensemble.BalancedBaggingClassifier": _FOREST,
    "imblearn.ensemble.EasyEnsembleClassifier": _FOREST,
    "imblearn.ensemble.RUSBoostClassifier": Shortcut("n_estimators", ensembles.bagged),
    "sklearn.tree.DecisionTreeClassifier": _TREE,
    "sklearn.tree.DecisionTreeRegressor": _TREE,
    "runner.models.VoteClassifier": _COMBINED,
    "runner.models.VoteRegressor": _COMBINED,
    "runner.models.StackClassifier": _COMBINED,
    "runner.models.StackRegressor": _COMBINED,
    "lightgbm.LGBMClassifier": _LIGHTGBM,
    "lightgbm.LGBMRegressor": _LIGHTGBM,
    "xgboost.XGBClassifier": _XGBOOST,
    "xgboost.XGBRegressor": _XGBOOST,
    "catboost.CatBoostClassifier": _CATBOOST,
    "catboost.CatBoostRegressor": _CATBOOST,
    "runner.models.MlpEnsembleClassifier": _BY_STEPS,
    "runner.models.MlpEnsembleRegressor": _BY_STEPS,
    "sklearn.ensemble.HistGradientBoostingClassifier": _STAGED,
    "sklearn.ensemble.HistGradientBoostingRegressor": _STAGED,
    "sklearn.neighbors.KNeighborsClassifier": _NEIGHBOURS,
    "sklearn.neighbors.KNeighborsRegressor": _NEIGHBOURS,
    "sklearn.linear_model.Ridge": _RIDGE,
    "sklearn.linear_model.RidgeClassifier": _RIDGE,
}


def shortcut_for(step: Step) -> Shortcut | None:
    shortcut = SHORTCUTS.get(step.target)
    is_option = step.meta.quick and not step.meta.as_given
    if shortcut is None or not (shortcut.parameter or is_option):
        return None
    fits = shortcut.takes(shortcut.setting(step)) and shortcut.exact_for(step.params)
    return shortcut if fits else None
