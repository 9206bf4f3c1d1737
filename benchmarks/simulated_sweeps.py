"""Sweeps on Gaussian data, in which a candidate's score on endless new rows has a closed form.

Each candidate is a least-squares line on a noisy measurement of its own, fitted anew in every fold.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from runner.metrics.scoring import Truth
from runner.spec import Prediction
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.validation.splitters import KFold, Rows

SIGNAL = {"accuracy": 0.5, "roc_auc": 0.5, "rmse": 1.0}
SHARED_NOISE = 0.3
"""The share of the noise's variance that all measurements have in common."""


@dataclass
class Sweep:
    data: OutOfFold
    true: np.ndarray


def fit_lines(x, y):
    centred = x - x.mean(axis=1, keepdims=True)
    slope = centred @ (y - y.mean()) / (centred**2).sum(axis=1)
    return y.mean() - slope * x.mean(axis=1), slope


def true_scores(name, intercept, slope, signal):
    """x = signal * y + unit noise, where y is standard normal, or else -1 or 1."""
    if name == "rmse":
        return np.sqrt((1 - slope * signal) ** 2 + slope**2 + intercept**2)
    if name == "roc_auc":
        return ndtr(np.sign(slope) * signal * np.sqrt(2))
    return sum(ndtr((slope * signal + side * intercept) / np.abs(slope)) for side in (-1, 1)) / 2


def simulate(name, signal, rows, repeats, random):
    numeric = name == "rmse"
    y = random.normal(size=rows) if numeric else np.resize([-1.0, 1.0], rows)
    noise = np.sqrt(1 - SHARED_NOISE) * random.normal(size=(len(signal), rows))
    x = signal[:, None] * y + noise + np.sqrt(SHARED_NOISE) * random.normal(size=rows)
    truth = Truth(y) if numeric else Truth((y > 0).astype(int), None, 2, 1)
    task = "regression" if numeric else "classification"
    splits = KFold(5, repeats).splits(Rows(rows, task, truth.values), random.integers(2**31))
    predicted = []
    for split in splits:
        intercept, slope = fit_lines(x[:, split.train], y[split.train])
        predicted.append(intercept[:, None] + slope[:, None] * x[:, split.test])

    def predictions(candidate):
        lines = [fold[int(candidate)] for fold in predicted]
        if numeric:
            return [Prediction(line) for line in lines]
        return [Prediction((line > 0) * 1, np.column_stack([-line, line])) for line in lines]

    true = true_scores(name, *fit_lines(x, y), signal)
    return Sweep(OutOfFold(truth, splits, predictions), true)
