"""Write a metric function or a scorer as an option of `metric`."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from sklearn import metrics

from runner.config.objects import node_of
from runner.errors import ConfigError, nearest
from runner.metrics.given import RESPONSE
from runner.object_nodes import MARK
from runner.option import Node
from runner.own_code.definitions import name_of
from runner.wording import as_list

_BY_RANK = (metrics.roc_auc_score, metrics.average_precision_score, metrics.top_k_accuracy_score)
_OF_POINTS = {
    metrics.silhouette_score: "higher",
    metrics.calinski_harabasz_score: "higher",
    metrics.davies_bouldin_score: "lower",
}
_BY_ARGUMENT = {"prob": "predict_proba", "decision": "decision_function", "score": "scores"}
"""What a plain function takes, by a word in the name of its second argument."""
_NEEDS = {"predict": "values", "predict_proba": "probabilities"}
_RESULT_COLUMNS = ("id", "rank", "status", "folds", "note", "repeat", "fold", "model")


def metric_options(given: Any, scikit_names: bool) -> list[Any]:
    """From one metric, a list of them, or a mapping from the names that they are to have."""
    named = given.items() if isinstance(given, Mapping) else ((None, m) for m in as_list(given))
    options, taken = list[Any](), set[Any](_RESULT_COLUMNS)
    for name, metric in named:
        if isinstance(metric, str) and scikit_names:
            name, metric = name or metric.removeprefix("neg_"), _scorer(metric)
        if not isinstance(metric, str | Mapping):
            metric = _option(metric)
            name = name or metric["_meta_"]["name"]
            metric["_meta_"]["name"] = name = (
                f"{name}_{len(options) + 1}" if name in taken else name
            )
        taken.add(metric if isinstance(metric, str) else name)
        options.append(metric)
    return options


def _scorer(name: str) -> Any:
    if name not in (known := metrics.get_scorer_names()):
        raise ConfigError(f'scikit-learn has no scorer "{name}".', nearest(name, known))
    return metrics.get_scorer(name)


def _unpacked(scorer: Any) -> tuple[Callable[..., Any], Node, str, str]:
    """Its function, keywords, direction and response. `make_scorer` gives them no public names."""
    function, methods = scorer._score_func, as_list(scorer._response_method)
    response = ",".join(methods)
    if len(methods) > 1 and function in _BY_RANK:
        response = "ranks" if methods[0] == "decision_function" else "scores"
    return function, scorer._kwargs, "higher" if scorer._sign > 0 else "lower", response


@cache
def _library_metrics() -> dict[Any, tuple[str, str]]:
    scorers = (_unpacked(metrics.get_scorer(name)) for name in metrics.get_scorer_names())
    known = {function: (better, response) for function, _, better, response in scorers}
    return known | {function: (better, "predict") for function, better in _OF_POINTS.items()}


def _option(metric: Any) -> Node:
    """Without `better` where only the run's target can show it."""
    if not callable(metric) or isinstance(metric, type):
        raise ConfigError(
            f"a metric is a name, a function or a scorer, not {metric!r}.",
            "runner list metric shows the names.",
        )
    is_scorer = type(metric) is type(metrics.get_scorer("r2"))
    function, keywords, better, response = _unpacked(metric) if is_scorer else (metric, {}, "", "")
    if isinstance(function, partial) and not function.args:
        keywords, function = function.keywords | keywords, function.func
    if not is_scorer:
        better, response = _of_function(function, keywords)
    target = name_of(function)
    name = "_".join([target.rpartition(".")[2], *filter(str.isalnum, map(str, keywords.values()))])
    meta = {"name": name, "as_given": True, "needs": _NEEDS.get(response, "scores")}
    return {
        "_target_": target,
        MARK: "instance",
        **{key: node_of(value) for key, value in keywords.items()},
        RESPONSE: response,
        "_meta_": meta | ({"better": better} if better else {}),
    }


def _of_function(function: Any, keywords: Node) -> tuple[str, str]:
    if inspect.isfunction(function) and function in _library_metrics():
        return _library_metrics()[function]
    taken = inspect.signature(function).parameters.values()
    open_ended = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)
    needed = [p.name for p in taken if p.default is p.empty and p.kind not in open_ended]
    needed = [name for name in needed if name not in keywords]
    if len(needed) == 3:
        return "higher", "estimator"
    second = "".join(needed[1:2])
    return "", next((way for word, way in _BY_ARGUMENT.items() if word in second), "predict")
