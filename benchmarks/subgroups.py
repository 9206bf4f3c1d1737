"""How often `report --by` names a subgroup of a noise column, and finds a planted one.

    python benchmarks/subgroups.py [DATA SETS PER CASE AND METRIC]

The predictions are simulated, so nothing is fitted. In a planted subgroup the model is blind to
the classes, or its errors are doubled.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from runner.data.bands import as_levels
from runner.metrics.scoring import Truth, make_metric
from runner.runs.stored_results import packaged_metric
from runner.spec import Prediction, Split
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.subgroups.compare import ColumnLevels, compare_subgroups
from runner.stats.subgroups.pooled_rows import PooledRows

OF_CLASSES = [
    *("roc_auc", "accuracy", "f1", "precision", "recall", "average_precision", "log_loss"),
    "precision_at_top",
]
OF_NUMBERS = ["rmse", "mae", "pinball"]


@dataclass(frozen=True)
class Case:
    rows: int
    levels: int
    """The size of level n goes as 1 / n. The second is the planted one."""
    shares: tuple[float, ...] = (0.7, 0.3)
    group_size: int = 1
    weight_spread: float = 0.0
    repeats: int = 1


CASES = {
    "60 rows, 3 levels": Case(60, 3),
    "300 rows, 20 levels": Case(300, 20),
    "2,000 rows, 2 levels": Case(2_000, 2),
    "2,000 rows, 10 levels": Case(2_000, 10),
    "2,000 rows, 200 levels": Case(2_000, 200),
    "A class of 3%": Case(2_000, 6, (0.97, 0.03)),
    "Four classes": Case(1_000, 6, (0.5, 0.3, 0.15, 0.05)),
    "Groups of 10 rows": Case(2_000, 6, group_size=10),
    "Uneven weights": Case(1_000, 6, weight_spread=1.0),
    "Three repeats": Case(500, 6, repeats=3),
}


def simulated(case, numeric, planted, random):
    """A group's rows share their level, and how hard they are."""
    groups, count = np.arange(case.rows) // case.group_size, case.rows // case.group_size
    sizes = 1 / np.arange(1, case.levels + 1)
    levels = random.choice(case.levels, count, p=sizes / sizes.sum())[groups]
    hard = random.lognormal(0, 0.5 if case.group_size > 1 else 0, count)[groups]
    weak = planted & (levels == 1)
    weights = random.lognormal(0, case.weight_spread, case.rows)
    if numeric:
        mean = random.normal(size=case.rows)
        truth = Truth(mean + random.lognormal(0, 0.8, case.rows) * hard * (1 + weak), weights)
        made = [Prediction(mean + random.normal(1, 0.1, case.rows)) for _ in range(case.repeats)]
    else:
        classes = len(case.shares)
        labels = random.choice(classes, case.rows, p=case.shares)
        signal = np.eye(classes)[labels] * (1.3 * ~weak / hard)[:, None]
        logits = 1.3 * (signal + random.normal(size=signal.shape)) + np.log(case.shares)
        chances = (softmax(random.normal(logits, 0.1), axis=1) for _ in range(case.repeats))
        made = [Prediction(each.argmax(axis=1), each, True) for each in chances]
        truth = Truth(labels, weights, classes, 1 if classes == 2 else None)
    splits = [Split(groups[:0], np.arange(case.rows), n + 1) for n in range(case.repeats)]
    scored = PooledRows.of(OutOfFold(truth, splits, lambda name: made, groups), "only")
    codes, names = as_levels(pd.Series(levels).astype(str))
    return ColumnLevels(scored, codes[scored.rows], names)


def compared(case, judges, planted, random):
    grouping = simulated(case, judges[-1].name == "rmse", planted, random)
    return compare_subgroups({"column": grouping}, judges, judges)


def rates(case, judges, count, random):
    """The intervals that are checked are those of the levels that the metric could test."""
    metric, many = judges[0], replace(case, rows=200_000, repeats=1)
    true = metric(simulated(many, judges[-1].name == "rmse", False, random).scored.outcome)[0]
    noise = [compared(case, judges, False, random) for _ in range(count)]
    planted = pd.concat(compared(case, judges, True, random) for _ in range(count // 5))
    tested = pd.concat(noise).query("judged_by == @metric.name")
    return {
        "noise named": 100 * np.mean([table["worse"].any() for table in noise]),
        "planted found": 100 * planted.query("level == '1'")["worse"].sum() / (count // 5),
        "interval covers": 100
        * tested.eval(f"{metric.name}_low <= {true} <= {metric.name}_high").mean(),
    }


def main(count):
    random, found = np.random.default_rng(0), []
    metrics = {name: make_metric(packaged_metric(name), {}) for name in OF_CLASSES + OF_NUMBERS}
    for title, case in CASES.items():
        for name in OF_CLASSES + (OF_NUMBERS if case.shares == Case.shares else []):
            names = dict.fromkeys([name, "rmse" if name in OF_NUMBERS else "accuracy"])
            judges = [metrics[each] for each in names]
            found.append({"case": title, "metric": name, **rates(case, judges, count, random)})
    table = pd.DataFrame(found)
    for key in ("case", "metric"):
        each = table.groupby(key, sort=False)
        means = each.mean(numeric_only=True).assign(most_noise=each["noise named"].max())
        print(means.round(1).to_string(), "\n")
    print(f"Noise is named in {table['noise named'].mean():.1f}% of {count * len(table):,} sets.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
