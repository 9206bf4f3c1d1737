"""Linear discriminant analysis with the solver that suits its settings."""

from typing import Any

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def linear_discriminant(
    shrinkage: str | float | None = None,
    solver: str | None = None,
    priors: Any = None,
    n_components: int | None = None,
    tol: float = 1e-4,
    store_covariance: bool = False,
    covariance_estimator: Any = None,
) -> LinearDiscriminantAnalysis:
    """Only `svd` is unmoved by units and by a full one-hot block, but it can't shrink."""
    shrinks = shrinkage is not None or covariance_estimator is not None
    return LinearDiscriminantAnalysis(
        solver or ("lsqr" if shrinks else "svd"),
        shrinkage,
        priors,
        n_components,
        store_covariance,
        tol,
        covariance_estimator,
    )
