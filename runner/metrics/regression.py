"""Metrics of a numeric target."""

from typing import Annotated

import numpy as np
from scipy.special import xlogy

from runner.metrics.outcome import Outcome, Traits
from runner.parameters import number


def _errors(outcome: Outcome) -> np.ndarray:
    return outcome.prediction.values - outcome.truth


def _covariance(outcome: Outcome, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = a - a.mean(), b - b.mean()
    return outcome.mean(a * b) - outcome.mean(a) * outcome.mean(b)


def _variance(outcome: Outcome, values: np.ndarray) -> np.ndarray:
    """NaN for constant values, whatever rounding leaves of their variance."""
    variance = _covariance(outcome, values, values)
    noise = 1e-12 * values.var() + (1e-14 * np.abs(values).max()) ** 2
    return np.where(variance > noise, variance, np.nan)


@Traits(0)
def mse(outcome: Outcome) -> np.ndarray:
    return outcome.mean(_errors(outcome) ** 2)


@Traits(0)
def rmse(outcome: Outcome) -> np.ndarray:
    return np.sqrt(mse(outcome))


@Traits(0)
def mae(outcome: Outcome) -> np.ndarray:
    return outcome.mean(np.abs(_errors(outcome)))


@Traits(most=1, needs_spread=True)
def r2(outcome: Outcome) -> np.ndarray:
    return 1 - mse(outcome) / _variance(outcome, outcome.truth)


@Traits(most=1, needs_spread=True)
def adjusted_r2(outcome: Outcome) -> np.ndarray:
    rows = len(outcome.truth)
    spare = rows - outcome.prediction.features - 1
    return 1 - (1 - r2(outcome)) * ((rows - 1) / spare if spare > 0 else np.nan)


@Traits(0, 1, needs_spread=True, of_constant=0)
def squared_correlation(outcome: Outcome) -> np.ndarray:
    truth, predicted = outcome.truth, outcome.prediction.values
    variances = _variance(outcome, truth) * _variance(outcome, predicted)
    covariance = _covariance(outcome, truth, predicted)
    if outcome.pooled:  # the mean of the other rows falls as a row rises, and that is no skill
        covariance = np.maximum(covariance, 0)
    return covariance**2 / variances


@Traits(0)
def rmsle(outcome: Outcome) -> np.ndarray:
    errors = np.log1p(outcome.prediction.values) - np.log1p(outcome.truth)
    return np.sqrt(outcome.mean(errors**2))


@Traits(0)
def mape(outcome: Outcome) -> np.ndarray:
    return outcome.mean(np.abs(_errors(outcome) / outcome.truth))


@Traits(0)
def huber(outcome: Outcome, delta: float = 1.0) -> np.ndarray:
    size = np.abs(_errors(outcome))
    return outcome.mean(np.where(size <= delta, size**2 / 2, delta * (size - delta / 2)))


@Traits(0)
def pinball(
    outcome: Outcome, quantile: Annotated[float | None, number(above=0, below=1)] = None
) -> np.ndarray:
    errors = _errors(outcome)
    return outcome.mean(errors * ((errors > 0) - (quantile or 0.5)))


@Traits(0)
def deviance(outcome: Outcome, power: float = 1) -> np.ndarray:
    if power == 0:
        return mse(outcome)
    truth = np.where(outcome.truth >= 0, outcome.truth, np.nan)
    mean = np.where(outcome.prediction.values > 0, outcome.prediction.values, np.nan)
    if power == 1:
        unit = xlogy(truth, truth / mean) - truth + mean
    elif power == 2:
        unit = np.log(mean / truth) + truth / mean - 1
    else:
        a, b = 1 - power, 2 - power
        unit = truth**b / (a * b) - truth * mean**a / a + mean**b / b
    return outcome.mean(2 * unit)
