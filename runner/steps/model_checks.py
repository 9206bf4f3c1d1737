"""Why a model, or a step around it, can't serve these rows. Known before any fitting."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from runner.data.splits.layouts import Rows
from runner.steps.registry import Context, Recipe


def reasons(recipe: Recipe, context: Context, rows: Rows) -> Iterator[str]:
    yield from _weight_reasons(recipe, "weight" in rows.roles)
    yield from _column_reasons(recipe, context)
    if rows.target is not None:
        yield from _domain_reasons(recipe, rows.target)
    yield from _rule_reasons(recipe, context)


def _weight_reasons(recipe: Recipe, weighted: bool) -> Iterator[str]:
    step, estimator = recipe.model.step, recipe.model.estimator.estimator
    balancers = [s for s in recipe.candidate.of("resampling") if s.meta.get("rows") == "weighted"]
    if not (weighted or balancers):
        return
    needs = f"takes no weights, which {balancers[0] if balancers else 'dataset.weight'} needs."
    if not step.meta.get("weights", True) or not has_fit_parameter(estimator, "sample_weight"):
        yield f"{step} {needs}"
    for name in {"estimators", "final_estimator"} & set(step.meta.get("models", ())):
        nodes, parts = _listed(step.params.get(name)), _listed(getattr(estimator, name))
        for node, part in zip(nodes, parts, strict=True):
            if node and not has_fit_parameter(part, "sample_weight"):
                yield f"{node['_meta_']['name']}, a part of {step}, {needs}"


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _column_reasons(recipe: Recipe, context: Context) -> Iterator[str]:
    model = recipe.model.step
    native = [step for step in recipe.candidate.steps if step.meta.get("native")]
    if native and not model.meta.get("takes_categories"):
        yield (
            f"{native[0]} leaves categories as they are, which {model} can't take. "
            "Try encoder=onehot, or gradient_boosting, lightgbm or xgboost."
        )
    parameter = model.meta.get("grouped")
    named = model.params.get(parameter or "")
    if named and context.kinds.get(named) != "categorical" and not recipe.candidate.of("features"):
        kind = context.kinds.get(named, "not a predictor")
        yield (
            f'model.{parameter} needs a categorical predictor, but "{named}" is {kind}. '
            "Make it one with dataset.types, or use dataset.group instead."
        )
    if parameter and not (named or context.roles.group):
        yield f"{model} needs groups. Set dataset.group, or model.{parameter} to a category."


def _domain_reasons(recipe: Recipe, target: np.ndarray) -> Iterator[str]:
    for step in recipe.candidate.of("target_transform"):
        for word, bound in step.meta.get("domain", {}).items():
            if count := int((target <= bound if word == "above" else target < bound).sum()):
                other = "log1p" if target.min() >= 0 else "yeo_johnson"
                yield (
                    f"{step} needs targets {word} {bound}, which {count:,} of them are not "
                    f"(the least is {target.min():g}). Try target_transform={other}."
                )


def _rule_reasons(recipe: Recipe, context: Context) -> Iterator[str]:
    gives, model = recipe.model.estimator.gives(), recipe.model.step
    for step in (rule.step for rule in recipe.rules):
        if step.meta.get("binary") and len(context.classes) != 2:
            yield f"{step} needs two classes, but the target has {len(context.classes)}."
        if step.meta.get("priced") and None in context.costs.values():
            yield f"{step} needs costs.false_positive and costs.false_negative."
        if lacking := _lacks(gives, step.meta.get("needs")):
            remedy = " Try calibration=sigmoid." if gives else ""
            yield f"{step} needs {lacking}, which {model} doesn't give.{remedy}"
        gives = "predict_proba" if step.group == "calibration" else gives
    metric = context.metric["_meta_"]
    if lacking := _lacks(gives, metric.get("needs")):
        remedy = "calibration=sigmoid, or another metric" if gives else "metric=accuracy"
        yield f"metric={metric['name']} needs {lacking}, which {model} doesn't give. Try {remedy}."


def _lacks(gives: str | None, needs: str | None) -> str | None:
    missing = {"probabilities": gives != "predict_proba", "scores": not gives}
    return needs if needs and missing.get(needs) else None
