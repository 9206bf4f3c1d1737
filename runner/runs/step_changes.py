"""Which candidates of an earlier release's run each fix to the steps may score differently."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from runner.boosters import is_alias
from runner.errors import RunnerError
from runner.runs.run import Run
from runner.spec import Candidate
from runner.steps.base import nodes_in

_SLACK = 2
"""A fold's target may be that much narrower or wider than the whole table's."""
_TRAIN_ON_FEWER = ("filter", "outliers", "resampling", "selector", "calibration", "threshold")


def _nodes(candidate: Candidate) -> Iterator[Mapping[str, Any]]:
    return nodes_in([step.node for step in candidate.steps])


def _class_name(node: Mapping[str, Any]) -> str:
    return str(node["_target_"]).rpartition(".")[2]


def _leaves_unset(candidate: Candidate, *parameters: str) -> bool:
    from runner.steps.models.defaults import WHEN_UNSET

    unset = ((WHEN_UNSET.get(str(node["_target_"])), node) for node in _nodes(candidate))
    return any(rule and rule[0] in parameters and rule[0] not in node for rule, node in unset)


@lru_cache(maxsize=1)
def _fewest_rows(run: Run) -> float:
    """That a model is trained on. Outer folds, two at the least, may halve them."""
    with run.store() as store:
        fewest = min(len(split.train) for split in store.splits("cv"))
    return fewest / 2 if run.settings.validation.params.get("outer") else fewest


def by_bounds(run: Run, candidate: Candidate) -> bool:
    linear = "sklearn.preprocessing.StandardScaler"
    return any(step.target != linear for step in candidate.of("target_transform"))


def by_near_rows(run: Run, candidate: Candidate) -> bool:
    steps = [step for step in candidate.of("resampling") if step.meta.input in (None, "array")]
    if not steps:
        return False
    from runner.steps.large_sampling import FEW_ROWS
    from runner.steps.near_rows import EXACT_ROWS

    data, makes_rows = run.manifest["data"], any(step.meta.rows == "synthetic" for step in steps)
    grown = data["rows"] * (len(run.manifest["classes"]) if makes_rows else 1)  # then cleaned
    with_levels = makes_rows and "categorical" in data["columns"].values()
    return grown > EXACT_ROWS or (with_levels and data["rows"] > FEW_ROWS)


def by_tied_donors(run: Run, candidate: Candidate) -> bool:
    from runner.steps.preprocessing.quick import QUICK_ROWS

    fills = any(_class_name(node) == "KNNImputer" for node in _nodes(candidate))
    return fills and run.manifest["data"]["rows"] >= QUICK_ROWS


def by_leaf_size(run: Run, candidate: Candidate) -> bool:
    from runner.steps.models.defaults import ROWS_FOR_FULL_LEAVES

    if not _leaves_unset(candidate, "min_samples_leaf", "min_child_samples"):
        return False
    return any(map(candidate.of, _TRAIN_ON_FEWER)) or _fewest_rows(run) < ROWS_FOR_FULL_LEAVES


def by_target_unit(run: Run, candidate: Candidate) -> bool:
    from runner.steps.models.defaults import margin
    from runner.steps.models.units import AS_PARTS, SAME_IN_ANY_UNIT, TargetSize

    if run.truth is None or run.manifest["task"] != "regression":
        return False
    size = TargetSize.of(run.truth.values, run.truth.weights)
    narrow, wide = (
        TargetSize(size.rows, size.centre, size.spread * f) for f in (1 / _SLACK, _SLACK)
    )
    names = {_class_name(node) for node in _nodes(candidate)}
    if names & {*SAME_IN_ANY_UNIT, "TreeImportance"} and (narrow.to_ordinary or wide.to_ordinary):
        return True
    if _leaves_unset(candidate, "epsilon") and margin(narrow.spread) < margin(float("inf")):
        return True
    parts = nodes_in([dict(step.params) for step in candidate.steps])
    metas = ((AS_PARTS.get(_class_name(part)), part) for part in parts)
    return any(meta and part.keys().isdisjoint(meta.target_units) for meta, part in metas)


def by_target_encoding(run: Run, candidate: Candidate) -> bool:
    encodes = any(step.target == "runner.preprocessing.TargetMean" for step in candidate.steps)
    return encodes and run.manifest["task"] == "regression"


def by_rusboost(run: Run, candidate: Candidate) -> bool:
    return any(_class_name(node) == "RUSBoostClassifier" for node in _nodes(candidate))


def by_least_slopes(run: Run, candidate: Candidate) -> bool:
    from runner.steps.models.quantile import LEAST_PENALTY

    lines = (node for node in _nodes(candidate) if _class_name(node) == "QuantileRegressor")
    alphas = (node.get("alpha") for node in lines)
    return any(isinstance(alpha, int | float) and alpha < LEAST_PENALTY for alpha in alphas)


@lru_cache(maxsize=1)
def _may_train_on_a_constant(run: Run) -> bool:
    """In a number column that varies. If the table can't be read, it may."""
    from runner.runs.reopen import own_rows

    try:
        dataset = own_rows(run)
    except RunnerError:
        return True
    numbers = dataset.frame[list(dataset.predictors)].select_dtypes("number")
    return any(
        column.nunique() > 1
        and column.value_counts().max() + column.isna().sum() >= _fewest_rows(run)
        for _, column in numbers.items()
    )


def by_constants(run: Run, candidate: Candidate) -> bool:
    is_linear = any(_class_name(node) == "LeastSquares" for node in _nodes(candidate))
    return is_linear and _may_train_on_a_constant(run)


def by_pairwise_scores(run: Run, candidate: Candidate) -> bool:
    pairwise = any(node.get("decision_function_shape") == "ovo" for node in _nodes(candidate))
    return pairwise and len(run.manifest["classes"]) > 2


def by_labels(run: Run, candidate: Candidate) -> bool:
    classes = run.manifest["classes"]
    for node in _nodes(candidate) if classes else ():
        if "scale_pos_weight" in node and run.manifest["positive"] != classes[-1]:
            return True
        by_class = (node.get(name) for name in ("class_weight", "sampling_strategy"))
        names_labels = "constant" in node or any(isinstance(v, dict | list) for v in by_class)
        if names_labels and classes != list(range(len(classes))):
            return True
    return False


def by_aliases(run: Run, candidate: Candidate) -> bool:
    return any(is_alias(node["_target_"], name) for node in _nodes(candidate) for name in node)


def by_kept_columns(run: Run, candidate: Candidate) -> bool:
    formulas = (s for s in candidate.steps if s.target == "runner.preprocessing.FormulaTerms")
    return any(step.params.get("keep") for step in formulas)
