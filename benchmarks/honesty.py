"""Check the corrected score and the ties on data sets whose true scores are known.

    python benchmarks/honesty.py [--data-sets 200] [--candidates 100] [--rows 100] [--seed 0]

Each candidate is a least-squares line on a noisy measurement of its own, fitted anew in every fold.
The data is Gaussian, so the score of the refitted winner on endless new rows has a closed form.
The exit status is 1 if a check fails.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from runner.metrics.scoring import Truth, make_metric
from runner.runs.stored_results import packaged_metric
from runner.spec import Prediction
from runner.stats.comparison.corrected import corrected_score
from runner.stats.comparison.out_of_fold import OutOfFold, size_ratio
from runner.stats.comparison.paired import against_best, mean_interval
from runner.validation.splitters import KFold, Rows

METRICS = ("accuracy", "roc_auc", "rmse")
SIGNAL = {"accuracy": 0.5, "roc_auc": 0.5, "rmse": 1.0}
SHARED_NOISE = 0.3
"""The share of the noise's variance that all measurements have in common."""
PLANTED = 3.0
"""How many times stronger the planted candidate's signal is."""
LARGER = 5
"""The ties are also checked on this many times the rows."""
DRAWS = 400


@dataclass
class Sweep:
    data: OutOfFold
    scores: np.ndarray
    """Candidates x splits."""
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


def fold_scores(name, predicted, y):
    """For all candidates at once, and apart from the metrics that are under test."""
    if name == "rmse":
        return np.sqrt(((predicted - y) ** 2).mean(axis=1))
    if name == "accuracy":
        return ((predicted > 0) == (y > 0)).mean(axis=1)
    return (predicted[:, y > 0, None] > predicted[:, None, y < 0]).mean(axis=(1, 2))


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

    scores = [fold_scores(name, p, y[s.test]) for p, s in zip(predicted, splits, strict=True)]
    true = true_scores(name, *fit_lines(x, y), signal)
    return Sweep(OutOfFold(truth, splits, predictions), np.column_stack(scores), true)


def metric_of(name):
    return make_metric(packaged_metric(name), {})


def bias(name, spread, args, random):
    """Positive is too good to be true."""
    metric, rows = metric_of(name), []
    for _ in range(args.data_sets):
        signal = SIGNAL[name] * random.uniform(1 - spread, 1 + spread, args.candidates)
        sweep = simulate(name, signal, args.rows, 1, random)
        means, names = sweep.scores.mean(axis=1), [str(k) for k in range(args.candidates)]
        best = (metric.sign * means).argmax()
        found = corrected_score(sweep.data, metric, names, means, most_draws=DRAWS)
        true = sweep.true[best]
        errors = metric.sign * (np.array([means[best], found.estimate]) - true)
        rows.append([*errors, found.low <= true <= found.high, found.high - found.low])
    table = pd.DataFrame(rows, columns=["raw_bias", "corrected_bias", "coverage", "width"])
    return {**table.mean(), "bias_se": table["corrected_bias"].sem()}


def claims(name, rows, repeats, planted, args, random):
    """The share of the other candidates that are called worse than the best, by data set."""
    sign, ours, holm = metric_of(name).sign, [], []
    signal = np.full(args.candidates, SIGNAL[name])
    signal[0] *= PLANTED if planted else 1
    for _ in range(args.data_sets):
        sweep = simulate(name, signal, rows, repeats, random)
        scores = sweep.scores[np.argsort(-sign * sweep.scores.mean(axis=1), kind="stable")]
        ratio = size_ratio(sweep.data.splits)
        ours.append(1 - against_best(scores, sign, ratio)["tied"][1:].mean())
        holm.append(holm_over_all_pairs(scores, ratio)[: len(scores) - 1].mean())
    return np.array(ours), np.array(holm)


def holm_over_all_pairs(scores, ratio):
    """The safe textbook method, for comparison. The pairs with the best come first."""
    first, second = np.triu_indices(len(scores), 1)
    p = mean_interval(scores[first] - scores[second], ratio)["p"].to_numpy()
    ordered = np.sort(p)
    passed = np.cumprod(ordered * np.arange(len(p), 0, -1) <= 0.05).sum()
    return p <= (ordered[passed - 1] if passed else -1)


def bias_table(args, random):
    return pd.DataFrame(
        {"metric": name, "candidates": kind, **bias(name, spread, args, random)}
        for name in METRICS
        for kind, spread in [("equal", 0.0), ("unequal", 0.2)]
    )


def ties_table(args, random):
    rows = []
    for name in METRICS:
        for size, repeats in [(args.rows, 1), (args.rows, 5), (LARGER * args.rows, 1)]:
            false, false_holm = claims(name, size, repeats, False, args, random)
            found, found_holm = claims(name, size, repeats, True, args, random)
            rows.append(
                {
                    "metric": name,
                    "rows": size,
                    "folds": f"5 x {repeats}",
                    "false_claims": (false > 0).mean(),
                    "false_claims_holm": (false_holm > 0).mean(),
                    "planted_found": (found > 0).mean(),
                    "planted_found_holm": (found_holm > 0).mean(),
                    "worse_named": found.mean(),
                    "worse_named_holm": found_holm.mean(),
                }
            )
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data-sets", type=int, default=200)
    parser.add_argument("--candidates", type=int, default=100)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random = np.random.default_rng(args.seed)
    biases, ties = bias_table(args, random), ties_table(args, random)
    for table in (biases, ties):
        print(table.to_string(index=False, float_format="{:.3f}".format), end="\n\n")
    chance = 2 * np.sqrt(0.05 * 0.95 / args.data_sets)
    ample = ties[(ties["rows"] > args.rows) | (ties["folds"] != "5 x 1")]
    checks = {
        "the raw score's bias is over 0.05": (biases["raw_bias"] > 0.05).all(),
        "the corrected score's is under 0.02": (biases["corrected_bias"].abs() < 0.02).all(),
        "false claims stay near 5% or under": (ties["false_claims"] <= 0.05 + chance).all(),
        "the planted difference is found, given repeats or more rows": (
            ample["planted_found"] >= 0.8
        ).all(),
    }
    for check, passed in checks.items():
        print("ok    " if passed else "FAILED", check)
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
