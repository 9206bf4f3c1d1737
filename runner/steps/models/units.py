"""Fit a model so that the target's unit doesn't matter, unless the user has set a number in it.

Such a number keeps its library's meaning, since the model then gets the target as it is.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils import Tags, get_tags

from runner.importing import parameters
from runner.option import Meta, in_deviations
from runner.steps.models.defaults import PARTS, settle_auto

Scale = tuple[float, float]
"""What is taken from the target, and what it is then divided by."""

_ORDINARY_SPREADS = (2.0**-5, 2.0**40)
_FARTHEST_CENTRE = 1e4
"""In standard deviations. Single precision still tells a thousandth of one there."""

_TREES = ("criterion", "ccp_alpha", "min_impurity_decrease")
_BOOSTERS = ("objective", "reg_alpha", "max_delta_step")
SAME_IN_ANY_UNIT: Mapping[str, tuple[str, ...]] = {
    "DecisionTreeRegressor": _TREES,
    "RandomForestRegressor": _TREES,
    "ExtraTreesRegressor": _TREES,
    "AdaBoostRegressor": ("estimator",),
    "BaggingRegressor": ("estimator",),
    "QuantileRegressor": ("fit_intercept",),
    "LeastSlopesQuantile": ("fit_intercept",),
    "CatBoostRegressor": (
        "loss_function",
        "objective",
    ),
    "XGBRegressor": (*_BOOSTERS, "gamma", "base_score"),
    "LGBMRegressor": (
        *(*_BOOSTERS, "min_split_gain", "reg_sqrt", "boost_from_average", "cegb_penalty_split"),
        *("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"),
    ),
}
"""While these parameters are unset, only a fixed tolerance makes the unit matter to the class."""

AS_PARTS: Mapping[str, Meta] = {
    "Lasso": Meta(scale_target=True, target_units=("alpha",)),
    "ElasticNet": Meta(scale_target=True, target_units=("alpha",)),
    "SVR": Meta(scale_target=True, target_units=("C", "epsilon")),
    "LinearSVR": Meta(scale_target=True, target_units=("epsilon",)),
    "SGDRegressor": Meta(scale_target=True, target_units=("epsilon",)),
    "HuberRegressor": Meta(scale_target=True),
    "MlpEnsembleRegressor": Meta(scale_target=True),
    "MLPRegressor": Meta(scale_target=True),
}
"""A part's node has no `_meta_` of its own."""
_ANY_PART = Meta(models=PARTS)


@dataclass(frozen=True)
class TargetSize:
    rows: int
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, target: np.ndarray, weights: np.ndarray | None = None) -> Self:
        centre = np.average(target, weights=weights)
        spread = np.sqrt(np.average((target - centre) ** 2, weights=weights))
        return cls(len(target), centre, spread if np.ptp(target) and spread else 1.0)

    @property
    def to_ordinary(self) -> Scale | None:
        """None if it is ordinary. Dividing by a power of two changes no digit."""
        far = abs(self.centre) > _FARTHEST_CENTRE * self.spread
        if not far and _ORDINARY_SPREADS[0] <= self.spread <= _ORDINARY_SPREADS[1]:
            return None
        return self.centre if far else 0.0, 2.0 ** np.floor(np.log2(self.spread))

    def on(self, scale: Scale | None) -> "TargetSize":
        centre, unit = scale or (0.0, 1.0)
        return TargetSize(self.rows, (self.centre - centre) / unit, self.spread / unit)


def rescaled(target: np.ndarray, scale: Scale | None) -> np.ndarray:
    return target if scale is None else (target - scale[0]) / scale[1]


def adapt(estimator: Any, size: TargetSize, meta: Meta | None = None) -> Scale | None:
    """Settle the parameters of an estimator, and of its parts, that follow the training rows.

    Returns the scale on which it is to get the target. Without `meta`, it is a part itself.
    """
    if meta is None:
        meta = AS_PARTS.get(type(estimator).__name__, _ANY_PART)
    scale = _scale(estimator, size, meta)
    size = size.on(scale)
    settle_auto(estimator, size.rows, size.spread)
    for name in AS_PARTS.get(type(estimator).__name__, meta).target_units:
        if (deviations := in_deviations(getattr(estimator, name, None))) is not None:
            setattr(estimator, name, deviations * size.spread)
    for name in meta.models:
        if isinstance(value := getattr(estimator, name, None), list):
            setattr(estimator, name, [_adapted_part(part, size) for part in value])
        elif value is not None:
            setattr(estimator, name, _adapted_part(value, size, name == "final_estimator"))
    return scale


def _scale(estimator: Any, size: TargetSize, meta: Meta) -> Scale | None:
    if meta.as_given:
        return None
    if any(isinstance(getattr(estimator, name, None), Real) for name in meta.target_units):
        return None
    if meta.scale_target:
        return size.centre, size.spread
    names = SAME_IN_ANY_UNIT.get(type(estimator).__name__)
    if names is None or size.to_ordinary is None:
        return None
    defaults, given = parameters(estimator.__class__), estimator.get_params(deep=False)
    unset = all(given.get(name) == defaults.get(name) for name in names)
    return size.to_ordinary if unset else None


def _adapted_part(part: Any, size: TargetSize, stacked: bool = False) -> Any:
    scale = adapt(part, size)
    return part if scale is None else OnScaledTarget(part, scale, stacked)


@dataclass(eq=False, repr=False)
class OnScaledTarget(RegressorMixin, BaseEstimator):
    """`TransformedTargetRegressor` would hide that it takes weights and missing values."""

    estimator: Any
    scale: Scale
    stacked: bool = False
    """Whether its columns are other models' predictions, and so in the target's unit too."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.estimator_ = clone(self.estimator).fit(
            self._columns(X), rescaled(y, self.scale), **weights
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        centre, spread = self.scale
        return self.estimator_.predict(self._columns(X)).astype(float) * spread + centre

    def _columns(self, X: Any) -> Any:
        return rescaled(X, self.scale) if self.stacked else X

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)
