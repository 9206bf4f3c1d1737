"""A fitted model's own view: its coefficients, its discriminant functions or its rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from runner.engine.explain.contrasts import contrasted, indicator_columns
from runner.steps.pipeline.model import Model
from runner.steps.pipeline.wrappers import preprocess, unwrap

if TYPE_CHECKING:
    from imblearn.pipeline import Pipeline

PENALTIES = ("C", "alpha")
MOST_TERMS = 200
_MOST_FUNCTIONS = 20
_MOST_RULES = 32
_DEPTH_OF_A_LARGE_TREE = 4
_ROWS_FOR_UNITS = 5_000


def model_view(pipeline: Pipeline, rows: pd.DataFrame, positive: int | None) -> dict[str, Any]:
    """Empty for a model that has none. `rows` are those that it was trained on."""
    model = unwrap(pipeline)[-1][1]
    if not isinstance(model, Model):
        return {}
    if losses := getattr(model, "losses_", None):
        return {"loss": losses}
    scale = vars(pipeline[-1]).get("scale_")
    if hasattr(model.estimator_, "get_n_leaves"):
        sample = rows.iloc[:: 1 + len(rows) // _ROWS_FOR_UNITS]
        return _rules(model, _conditions(pipeline, sample), scale)
    table = coefficients(model, positive)
    if table is None:
        return {}
    categories = list(indicator_columns(preprocess(_flat(pipeline), _with_every_level(rows))))
    table = contrasted(table, categories)
    terms = table.iloc[1:]
    largest = terms.iloc[
        np.argsort(-terms.abs().max(axis=1).to_numpy(), kind="stable")[:MOST_TERMS]
    ]
    return {
        "terms": list(largest.index),
        "functions": list(table.columns),
        "coefficients": largest.to_numpy(),
        "intercept": table.iloc[0].to_numpy(),
        "count": len(terms),
        "contrasts": bool(categories),
        "classes": len(getattr(model, "fitted_classes_", ())),
        "discriminant": isinstance(model.estimator_, LinearDiscriminantAnalysis),
        "note": "" if scale is None else " They predict the transformed target.",
        "penalty": penalty(model.estimator_),
    }


def _flat(pipeline: Pipeline) -> Pipeline:
    return type(pipeline)(unwrap(pipeline))


def _with_every_level(rows: pd.DataFrame) -> pd.DataFrame:
    """A sample, and the first row of each level of each category."""
    kept = np.arange(len(rows)) % (1 + len(rows) // _ROWS_FOR_UNITS) == 0
    for name in () if kept.all() else rows.select_dtypes("category"):
        kept |= ~rows[name].duplicated().to_numpy()
    return rows[kept]


def penalty(estimator: Any) -> str | None:
    """The parameter that sets the strength of a linear model's penalty, if it has one."""
    values = {name: getattr(estimator, name, None) for name in PENALTIES}
    strengths = (n for n, v in values.items() if isinstance(v, int | float) and 0 < v < np.inf)
    return next(strengths, None)


def coefficients(model: Model, positive: int | None) -> pd.DataFrame | None:
    """The intercept and then a row per term; a column per class, or one towards the positive."""
    values = np.atleast_2d(getattr(model, "coef_", ()))
    names = model.feature_names_in_
    pairwise = hasattr(model.estimator_, "decision_function_shape") and len(values) > 1
    curved = np.size(getattr(model, "curve_coef_", ()))  # a GAM's straight parts would mislead
    if values.shape[1:] != names.shape or pairwise or curved:
        return None
    intercept = np.broadcast_to(np.ravel(getattr(model, "intercept_", 0.0)), len(values))
    values, functions = np.vstack([intercept, values.T]), ["coefficient"]
    if model.task == "classification":
        functions = [str(label) for label in model.classes_[np.sort(model.fitted_classes_)]]
    if len(functions) == 2:
        towards = 0 if positive == 0 else 1
        values, functions = values * (2 * towards - 1), [f"towards {functions[towards]}"]
    return pd.DataFrame(values, ["", *names], functions).iloc[:, :_MOST_FUNCTIONS]


def _conditions(pipeline: Pipeline, rows: pd.DataFrame) -> Callable[[int, float], tuple[str, str]]:
    """Words for both sides of a split, in the column's own units where its steps kept its order."""
    table = preprocess(_flat(pipeline), rows)

    def words(column: int, threshold: float) -> tuple[str, str]:
        name = table.columns[column]
        seen = table.split([name])[0].matrix()[:, 0]
        if name in rows and rows[name].dtype == float:
            pairs = pd.DataFrame({"raw": rows[name].to_numpy(), "seen": seen}).dropna()
            pairs = pairs.drop_duplicates().sort_values("raw")
            if len(pairs) > 1 and pairs["seen"].is_monotonic_increasing:
                cut = f"{np.interp(threshold, pairs['seen'], pairs['raw']):.6g}"
                return f"{name} <= {cut}", f"{name} > {cut}"
        elif name not in rows and set(seen) <= {0, 1}:
            return f"not {name}", name
        return f"{name} (transformed) <= {threshold:.4g}", f"{name} (transformed) > {threshold:.4g}"

    return words


def _rules(
    model: Model, words: Callable[[int, float], tuple[str, str]], scale: Any
) -> dict[str, Any]:
    tree = model.estimator_.tree_
    cut = tree.n_leaves > _MOST_RULES

    def below(node: int, depth: int, path: dict[Any, str]) -> Iterator[dict[str, Any]]:
        children = tree.children_left[node], tree.children_right[node]
        if children[0] >= 0 and not (cut and depth == _DEPTH_OF_A_LARGE_TREE):
            sides = words(tree.feature[node], tree.threshold[node])
            for side, child in enumerate(children):
                # A later bound on the same side of a column is the tighter one.
                yield from below(child, depth + 1, path | {(tree.feature[node], side): sides[side]})
            return
        value = tree.value[node, 0]
        if model.task == "classification":
            label = model.classes_[model.fitted_classes_[value.argmax()]]
            answer = {"prediction": str(label), "share": value.max() / value.sum()}
        else:
            leaf = model.read(value)
            answer = {"prediction": (scale.back(leaf) if scale else leaf).values[0]}
        when = " and ".join(path.values()) or "always"
        yield {**answer, "rows": tree.n_node_samples[node], "when": when}

    return {"rules": list(below(0, 0, {})), "cut": cut}
