"""What the tests of sweeps share: a small mixed table, and quick ways to run the product."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import runner

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}


def mixed_table(task, rows=120, seed=0):
    """Numbers on different scales, tied rows, gaps, and levels too rare to be in every fold."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.normal(5e4, 1e4, rows),
            "share": random.uniform(size=rows).round(1),
            "count": random.integers(0, 4, rows).astype(float),
            "colour": random.choice(["red", "green", "blue"], rows).astype(object),
            "shop": random.choice(list("abcdefg"), rows, p=[0.3, 0.3, 0.2, 0.17, 0.01, 0.01, 0.01]),
        }
    )
    signal = frame["size"] / 1e4 + 2 * frame["share"] + (frame["colour"] == "red")
    signal += random.normal(size=rows)
    cuts = {"binary": [0, 0.7, 1], "multiclass": [0, 0.45, 0.75, 1]}.get(task)
    labels = cuts and ["stay", "churn", "pause"][: len(cuts) - 1]
    frame["y"] = signal if cuts is None else pd.qcut(signal, cuts, labels=labels).astype(str)
    frame.loc[random.choice(rows, 8), "size"] = np.nan
    frame.loc[random.choice(rows, 8), "colour"] = None
    return frame


def sweep(folder, *overrides, **keys):
    """Through the Python API, with no report and no output."""
    return runner.run(*overrides, output_dir=folder, report=False, progress=False, **keys)


def command(*words, cwd):
    return subprocess.run(
        [sys.executable, "-m", "runner", *map(str, words)],
        cwd=cwd,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=240,
    )


def by_candidate(run):
    return run.scores.sort_values(["id", "repeat", "fold"]).reset_index(drop=True)
