"""Why a model, or a step around it, can't serve these rows. Known before any fitting."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from runner.metrics.applies import lacks
from runner.steps.pipeline.recipe import Context, Recipe
from runner.validation.layouts import Rows
from runner.wording import as_list


def reasons(recipe: Recipe, context: Context, rows: Rows) -> Iterator[str]:
    yield from _weight_reasons(recipe, "weight" in rows.roles)
    yield from _column_reasons(recipe, context)
    if rows.target is not None:
        yield from _domain_reasons(recipe, rows.target)
    yield from _rule_reasons(recipe, context)


def _weight_reasons(recipe: Recipe, weighted: bool) -> Iterator[str]:
    step, estimator = recipe.model.step, recipe.model.estimator.estimator
    balancers = [s for s in recipe.candidate.of("resampling") if s.meta.rows == "weighted"]
    if not (weighted or balancers):
        return
    needs = f"takes no weights, which {balancers[0] if balancers else 'dataset.weight'} needs."
    if not step.meta.weights or not has_fit_parameter(estimator, "sample_weight"):
        yield f"{step} {needs}"
    for name in {"estimators", "final_estimator"} & set(step.meta.models):
        nodes, parts = as_list(step.params.get(name)), as_list(getattr(estimator, name))
        for node, part in zip(nodes, parts, strict=True):
            if node and not has_fit_parameter(part, "sample_weight"):
                yield f"{node['_meta_']['name']}, a part of {step}, {needs}"


def _column_reasons(recipe: Recipe, context: Context) -> Iterator[str]:
    model = recipe.model.step
    native = [step for step in recipe.candidate.steps if step.meta.native]
    if native and not model.meta.takes_categories:
        yield (
            f"{native[0]} leaves categories as they are, which {model} can't take. "
            "Try encoder=onehot, or gradient_boosting, lightgbm, xgboost or catboost."
        )
    parameter = model.meta.grouped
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
        for word, bound in step.meta.domain.items():
            if count := int((target <= bound if word == "above" else target < bound).sum()):
                other = "log1p" if target.min() >= 0 else "yeo_johnson"
                yield (
                    f"{step} needs targets {word} {bound}, which {count:,} of them are not "
                    f"(the least is {target.min():g}). Try target_transform={other}."
                )


def _rule_reasons(recipe: Recipe, context: Context) -> Iterator[str]:
    gives, model = recipe.model.estimator.gives(), recipe.model.step
    for step in (rule.step for rule in recipe.rules):
        if step.meta.binary and len(context.classes) != 2:
            yield f"{step} needs two classes, but the target has {len(context.classes)}."
        if step.meta.priced and None in context.costs.values():
            yield f"{step} needs costs.false_positive and costs.false_negative."
        if lacking := lacks(step.meta.needs, bool(gives), gives == "predict_proba"):
            remedy = " Try calibration=sigmoid." if gives else ""
            yield f"{step} needs {lacking}, which {model} doesn't give.{remedy}"
        gives = "predict_proba" if step.group == "calibration" else gives
    metric = context.metric.meta
    if lacking := lacks(metric.needs, bool(gives), gives == "predict_proba"):
        remedy = "calibration=sigmoid, or another metric" if gives else "metric=accuracy"
        yield f"metric={metric.name} needs {lacking}, which {model} doesn't give. Try {remedy}."
