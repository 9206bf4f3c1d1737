"""The parameters that the boosters take beyond those of their constructors, and their aliases."""

from collections.abc import Mapping
from functools import cache
from typing import Any

_LIGHTGBM = ("lightgbm.LGBMClassifier", "lightgbm.LGBMRegressor")
_XGBOOST = ("xgboost.XGBClassifier", "xgboost.XGBRegressor")
_CATBOOST = ("catboost.CatBoostClassifier", "catboost.CatBoostRegressor")

_CATBOOST_ALIASES = {
    **dict.fromkeys(("iterations", "num_boost_round", "num_trees"), "n_estimators"),
    "eta": "learning_rate",
    "depth": "max_depth",
    "border_count": "max_bin",
    "random_seed": "random_state",
}
"""Those of the parameters that we set: it refuses one that comes under two names."""
_XGBOOST_ALIASES = {
    "eta": "learning_rate",
    "min_split_loss": "gamma",
    "alpha": "reg_alpha",
    "lambda": "reg_lambda",
    "seed": "random_state",
    "nthread": "n_jobs",
}
_XGBOOST_OWN = (
    *("quantile_alpha", "huber_slope", "tweedie_variance_power", "boost_from_average"),
    *("sample_type", "normalize_type", "rate_drop", "one_drop", "skip_drop"),
    *("updater", "feature_selector", "top_k", "refresh_leaf", "process_type"),
    *("max_cached_hist_node", "sparse_threshold", "seed_per_iteration"),
)
"""XGBoost has no list of them to ask for."""


def own_names(target: str | None) -> Mapping[str, str]:
    """Each name that the class's library knows, with the one name that we pass it by."""
    if target in _CATBOOST:
        return _CATBOOST_ALIASES
    if target in _XGBOOST:
        return {name: name for name in _XGBOOST_OWN} | _XGBOOST_ALIASES
    return _lightgbm_names() if target in _LIGHTGBM else {}


@cache
def _lightgbm_names() -> Mapping[str, str]:
    try:
        import lightgbm
    except ImportError:
        return {}
    taken = lightgbm.LGBMModel().get_params()
    names: dict[str, str] = {}
    # It has no public list of its parameters.
    for main, aliases in lightgbm.basic._ConfigAliases._get_all_param_aliases().items():
        names |= dict.fromkeys(aliases, next((name for name in aliases if name in taken), main))
    return names


def without_aliases(target: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """An alias takes the place of the constructor's parameter, which could otherwise hide it."""
    names = own_names(target)
    renamed = {names[name]: value for name, value in params.items() if is_alias(target, name)}
    found = {name: value for name, value in params.items() if not is_alias(target, name)} | renamed
    if target in _XGBOOST and isinstance(found.get("monotone_constraints"), list):
        found["monotone_constraints"] = tuple(found["monotone_constraints"])
    return found


def on_one_thread(node: Any) -> Any:
    """A node whose boosters, unless it says otherwise, leave the other cores to the other workers.

    CatBoost would also have them all write logs into one folder.
    """
    if isinstance(node, list):
        return list(map(on_one_thread, node))
    if not isinstance(node, Mapping):
        return node
    node, target = (
        {name: on_one_thread(value) for name, value in node.items()},
        node.get("_target_"),
    )
    if target in _CATBOOST:
        return {"thread_count": 1, "allow_writing_files": "train_dir" in node} | node
    if target in (*_LIGHTGBM, *_XGBOOST) and without_aliases(target, node).get("n_jobs") is None:
        return node | {"n_jobs": 1}
    return node


def is_alias(target: str, name: str) -> bool:
    return own_names(target).get(name, name) != name
