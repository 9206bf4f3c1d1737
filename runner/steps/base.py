"""What all our estimators share: parameters that are checked by their annotations."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from runner.validate import check_parameters
from runner.wording import as_list


class CheckedEstimator(BaseEstimator):
    """A subclass is a dataclass, with `eq=False, repr=False`, whose fields are its parameters."""

    def check(self) -> None:
        """Raise on a parameter that no data could make right. A sweep calls it before any fit.

        A subclass adds only what relates one parameter to another.
        """
        check_parameters(self)


def check_with_parts(estimator: Any) -> None:
    """Check an estimator if it is ours, and likewise those inside it, such as a vote's models."""
    if isinstance(estimator, CheckedEstimator):
        estimator.check()
    if isinstance(estimator, BaseEstimator):
        for value in vars(estimator).values():
            for part in as_list(value):
                check_with_parts(part)


def takes_sparse(estimator: Any) -> bool:
    """A user's class may have no tags."""
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
