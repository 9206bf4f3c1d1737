"""What the tests of Python objects share: an untidy table, and a sweep that starts no process."""

from contextlib import contextmanager

import numpy as np
import pandas as pd

from runner.config.arguments import parse_arguments
from runner.engine.jobs import ScoreJob
from runner.engine.prepare import compose, prepare
from runner.own_code.imports import OwnImports


def passengers(rows=90):
    """With what our reader would change: an identifier, padding, empty text, whole numbers."""
    random = np.random.default_rng(0)
    titles = random.choice(["Mr", "Mrs", "Dr"], rows)
    X = pd.DataFrame(
        {
            "name": [f"{title}. N{at}" for at, title in enumerate(titles)],
            "port": random.choice([" S", " C", "c", ""], rows),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.normal(30, 9, rows)),
            "family": random.integers(0, 4, rows),
            "alone": random.random(rows) < 0.5,
            "deck": pd.Categorical(random.choice([3, 10, 2], rows), [10, 3, 2]),
        },
        index=random.permutation(rows) + 1000,
    )
    odds = (titles == "Mrs") * 2 + (X["port"] == " C") + X["alone"] + random.normal(size=rows)
    return X, pd.Series(np.where(odds > 1.6, "saved", "lost"), X.index, name="fate")


def numbers(rows=60):
    random = np.random.default_rng(1)
    X = random.normal(size=(rows, 4))
    return X, 9 + X @ [1, 2, 0, -1] + random.normal(size=rows)


@contextmanager
def prepared_sweep(*given, **keys):
    arguments = parse_arguments(given, None, {"holdout": 0, **keys})
    with OwnImports().in_use():
        yield prepare(compose(arguments, None, None)[0], arguments)


def fold_scores(*given, **keys):
    """Each candidate with its ranking metric on every fold."""
    with prepared_sweep(*given, **keys) as setup:
        events, metric = [], setup.workspace.metrics[0].name
        for split in setup.folds.splits:
            ScoreJob(setup.preview, split).run(setup.workspace, events.append)
    results = [result for event in events for result in getattr(event, "results", ())]
    assert [result.error for result in results if result.error] == []
    return [(c, [r.scores[metric] for r in results if r.candidate == c.id]) for c in setup.preview]


def only_scores(*given, **keys):
    ((_, scores),) = fold_scores(*given, **keys)
    return scores
