"""What all our estimators share: parameters that are checked by their annotations."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from runner.parameters import check_parameters
from runner.wording import as_list


class CheckedEstimator(BaseEstimator):
    """A subclass is a dataclass, with `eq=False, repr=False`, whose fields are its parameters."""

    def check(self) -> None:
        """Raise on a parameter that no data could make right. A sweep calls it before any fit.

        A subclass adds only what relates one parameter to another.
        """
        check_parameters(self)


def with_parts(estimator: Any) -> Iterator[Any]:
    """An estimator and all those inside it, such as a vote's models."""
    if isinstance(estimator, BaseEstimator):
        yield estimator
        for value in vars(estimator).values():
            for part in as_list(value):
                yield from with_parts(part)


def nodes_in(value: Any) -> Iterator[Mapping[str, Any]]:
    """As `with_parts`, in a config: each mapping that has a `_target_`."""
    if isinstance(value, Mapping) and "_target_" in value:
        yield value
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from nodes_in(item)


def check_with_parts(estimator: Any) -> None:
    for part in with_parts(estimator):
        if isinstance(part, CheckedEstimator):
            part.check()


def takes_sparse(estimator: Any) -> bool:
    """A user's class may have no tags."""
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
