"""Tests between nested models.

The models of one call share their rows and weights. One is nested in another if the other can give
all its fitted values, which the designs show whatever the formulas' text: `x` lies in `poly(x, 2)`,
`I(a + b)` in `a + b`, and `offset(x)` in `x`. The larger model's kind of errors decides the test.
"""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy import linalg, stats

from runner.diagnosis import estimates
from runner.diagnosis.checks import ALPHA
from runner.diagnosis.model import ComparableFit, DiagnosedModel
from runner.stats.regression.basis import NEGLIGIBLE

F, LIKELIHOOD_RATIO, WALD_F, WALD_CHI2 = "F", "likelihood ratio", "Wald F", "Wald chi-squared"
_COLUMNS = ["first", "second", "larger", "test", "statistic", "df", "df_residual", "p", "note"]


class NoTest(Exception):
    """Its text completes "No test of (1) and (2): ..."."""


@dataclass(frozen=True)
class NestedTest:
    test: str
    statistic: float
    df: int
    df_residual: float
    p: float
    note: str = ""


def nested_tests(models: Sequence[DiagnosedModel]) -> pd.DataFrame:
    """A row for each pair of models, counted from 1: its test, or in `note` why it has none."""
    rows = []
    for (first, one), (second, other) in itertools.combinations(enumerate(models, 1), 2):
        if _are_other_classes(one, other):
            continue
        row: dict[str, object] = {"first": first, "second": second}
        try:
            smaller, larger = _ordered(one, other)
            row["larger"] = first if larger is one else second
            row |= asdict(_test(smaller, larger))
        except NoTest as reason:
            row |= {"test": "", "note": str(reason)}
        rows.append(row)
    numbers = dict.fromkeys(["statistic", "df_residual", "p"], "float")
    return pd.DataFrame(rows, columns=_COLUMNS).astype(numbers | {"larger": "Int64", "df": "Int64"})


def _are_other_classes(one: DiagnosedModel, other: DiagnosedModel) -> bool:
    """Whether they explain different classes of one column, which nobody means to compare."""
    left_sides = {model.statistics["formula"].partition(" ~ ")[0] for model in (one, other)}
    return len(left_sides) == 1 and one.statistics["response"] != other.statistics["response"]


def _fitted(model: DiagnosedModel) -> ComparableFit:
    if model.fitted is None:
        raise NoTest("one of them has no estimates")
    return model.fitted


def _ordered(one: DiagnosedModel, other: DiagnosedModel) -> tuple[DiagnosedModel, DiagnosedModel]:
    """The smaller, and the larger."""
    a, b = _fitted(one), _fitted(other)
    same_values = np.allclose(a.response.y, b.response.y, rtol=1e-12, atol=0)
    if not same_values or a.response.family != b.response.family:
        raise NoTest("their responses differ")
    if not _same_smooths(a, b):
        raise NoTest(
            "their s() terms differ, and a penalised term has no exact test (bs() and ns() have)"
        )
    holds_first, holds_second = _holds(b, a), _holds(a, b)
    if holds_first and holds_second:
        raise NoTest("they are the same model")
    if not holds_first and not holds_second:
        raise NoTest("neither is nested in the other")
    return (one, other) if holds_first else (other, one)


def _same_smooths(a: ComparableFit, b: ComparableFit) -> bool:
    ours, theirs = ([s(each.design.X) for s in each.design.smooths] for each in (a, b))
    return len(ours) == len(theirs) and all(
        any(x.shape == y.shape and np.allclose(x, y) for y in theirs) for x in ours
    )


def _holds(larger: ComparableFit, smaller: ComparableFit) -> bool:
    q, shift = larger.basis.q, larger.design.offset - smaller.design.offset
    size = max(np.linalg.norm(shift), NEGLIGIBLE * np.linalg.norm(larger.design.offset)) or 1
    columns = np.column_stack([smaller.basis.q, shift / size])
    outside = np.linalg.norm(columns - q @ (q.T @ columns), axis=0)
    return bool(outside.max() < NEGLIGIBLE) and _holds_random_effects(larger, smaller)


def _holds_random_effects(larger: ComparableFit, smaller: ComparableFit) -> bool:
    outer, inner = larger.design.formula, smaller.design.formula
    if inner.group is None or outer.group is None:
        return inner.group is None
    codes = (pd.factorize(larger.design.rows[each.group])[0] for each in (outer, inner))
    return np.array_equal(*codes) and set(inner.slopes) <= set(outer.slopes)


def _test(smaller: DiagnosedModel, larger: DiagnosedModel) -> NestedTest:
    small, large = _fitted(smaller), _fitted(larger)
    df = large.basis.q.shape[1] - small.basis.q.shape[1]
    if large.fit.random:
        added = _variances(large) - _variances(small)
        note = "p is conservative, as a variance of 0 is at the edge of its range" if added else ""
        return _likelihood_ratio(small, large, df + added, note)
    if larger.statistics["errors"] != "classical" or large.design.smooths:
        return _wald(small, large)
    if large.response.has_dispersion:
        gain = max(small.fit.statistics["deviance"] - large.fit.statistics["deviance"], 0)
        statistic, left = gain / df / large.fit.dispersion, large.fit.statistics["df_residual"]
        return NestedTest(F, statistic, df, left, stats.f.sf(statistic, df, left))
    overdispersed = larger.statistics.get("overdispersion_p", 1) < ALPHA
    note = "p is too small, as the counts are overdispersed" if overdispersed else ""
    return _likelihood_ratio(small, large, df, note)


def _variances(fitted: ComparableFit) -> int:
    """The number of variances and covariances of the random effects."""
    count = len(fitted.fit.random.covariance) if fitted.fit.random else 0
    return count * (count + 1) // 2


def _likelihood_ratio(small: ComparableFit, large: ComparableFit, df: int, note: str) -> NestedTest:
    """Never by REML, whose likelihoods can't be compared across fixed effects."""
    low, high = (
        each.fit.statistics["loglik_ml" if each.fit.random else "loglik"] for each in (small, large)
    )
    statistic = max(2 * (high - low), 0)
    return NestedTest(LIKELIHOOD_RATIO, statistic, df, np.nan, stats.chi2.sf(statistic, df), note)


def _wald(small: ComparableFit, large: ComparableFit) -> NestedTest:
    """That the larger model's linear predictor has no part which the smaller one can't give."""
    fit, q, X = large.fit, large.basis.q, large.design.X
    if fit.basis is not large.basis:
        raise NoTest("a Wald test needs finite coefficients, and the larger model has separation")
    if fit.clusters is not None and _own_means(large, fit.clusters) > _own_means(
        small, fit.clusters
    ):
        raise NoTest(
            "the added terms single out a cluster or period, which these errors can't test"
        )
    added = q @ linalg.null_space(small.basis.q.T @ q)
    restrictions, width, df = added.T @ X, X.shape[1], added.shape[1]
    distance = restrictions @ fit.beta[:width]
    distance += added.T @ (large.design.offset - small.design.offset)
    chi2 = estimates.squared_distance(distance, restrictions @ fit.root[:width])
    left = np.fmin.reduce(fit.dof)
    if np.isnan(chi2) or np.isnan(left):
        raise NoTest(f"there are too few clusters or periods to test {df} coefficients at once")
    statistic, p = estimates.f_test(chi2, df, left)
    if np.isinf(left):
        return NestedTest(WALD_CHI2, chi2, df, np.nan, p)
    return NestedTest(WALD_F, statistic, df, left, p)


def _own_means(fitted: ComparableFit, clusters: np.ndarray) -> int:
    """How many clusters have a mean of their own. Their residuals sum to 0, and tell nothing."""
    sums = pd.DataFrame(fitted.basis.q).groupby(clusters)
    return int((np.square(sums.sum()).sum(axis=1) > (1 - 1e-9) * sums.size()).sum())
