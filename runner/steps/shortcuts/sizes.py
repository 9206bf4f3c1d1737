"""Steps before the model for which one fit serves every size: PCA, and the top-k selectors."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

from runner.spec import Step
from runner.steps.preprocessing.quick import FittedTransformer, first_components
from runner.steps.preprocessing.selectors import top


@dataclass(frozen=True)
class Sizes:
    parameter: str
    whole: Any
    """The parameter's value in the shared fit."""
    cut: Callable[[FittedTransformer, Any], FittedTransformer]
    """From the shared fit to that of one size. If it raises, that size is fitted on its own."""
    exact_for: Callable[[Mapping[str, Any]], bool]


def _is_exact_pca(params: Mapping[str, Any]) -> bool:
    size = params.get("n_components")
    sized = (type(size) is int and size > 0) or (type(size) is float and 0 < size < 1)
    return sized and params.get("svd_solver") == "full"


def _best(learnt: FittedTransformer, size: int) -> FittedTransformer:
    selector = copy(learnt[0])
    selector.k, selector.support_ = size, top(selector.scores_, size)
    return selector, None


def _is_count(params: Mapping[str, Any]) -> bool:
    return type(params.get("k")) is int and params["k"] > 0


_TOP_K = Sizes("k", 1, _best, _is_count)
_SIZES: Mapping[str, Sizes] = {
    "sklearn.decomposition.PCA": Sizes("n_components", None, first_components, _is_exact_pca),
    **{
        f"runner.preprocessing.{name}": _TOP_K
        for name in ("FTest", "Chi2", "MutualInformation", "TreeImportance")
    },
}


def sizes_for(step: Step) -> Sizes | None:
    sizes = _SIZES.get(step.target)
    return sizes if sizes is not None and sizes.exact_for(step.params) else None
