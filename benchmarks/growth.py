"""Time and memory at ten times the candidates and ten times the rows, and the coordinator's cost.

The models are about the cheapest there are, so nearly all that is measured is our own share.
"""

import shutil
import sys
import time

import numpy as np
import pandas as pd
from measure import BARE, WORK, measure, run_sweep, verdict

import runner

PLAIN = """
import sys, pandas
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X = pandas.read_csv(sys.argv[1])
y = X.pop("y")
pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), Ridge())
GridSearchCV(pipeline, {"ridge__alpha": [0.1, 1, 10]}, n_jobs=2, refit=False).fit(X, y)
"""


def many(count):
    """Candidates that share no fit."""
    return [
        "dataset=diabetes",
        "model=baseline",
        "model.strategy=constant",
        f"model.constant=range({count})",
        *BARE,
    ]


def table(rows):
    path = WORK / f"numbers_{rows}.csv"
    if not path.exists():
        random = np.random.default_rng(0)
        X = random.normal(size=(rows, 30)).round(4)
        y = (X @ random.normal(size=30) + random.normal(size=rows)).round(4)
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False)
    return path


def tall(rows):
    return [
        f"dataset.path={table(rows)}",
        "dataset.target=y",
        "model=ridge",
        "model.alpha=0.1,1,10",
        *BARE,
    ]


def compare(what, sweep, small):
    one, ten = (run_sweep("growth", sweep(n), watch_memory=True)[0] for n in (small, 10 * small))
    growth = ten.seconds / one.seconds, ten.megabytes / one.megabytes
    print(
        f"{small:,} to {10 * small:,} {what}: {one.seconds:.1f} s to {ten.seconds:.1f} s "
        f"({growth[0]:.1f}x), {one.megabytes:.0f} MB to {ten.megabytes:.0f} MB ({growth[1]:.1f}x); "
        f"at most 11x: {verdict(max(growth) <= 11)}"
    )
    return ten


def coordinator_seconds(overrides):
    folder = WORK / "runs" / "coordinator"
    shutil.rmtree(folder, ignore_errors=True)
    start = time.process_time()
    runner.run(overrides, output_dir=folder, progress=False)
    return time.process_time() - start


def coordinator():
    """This process's own CPU time for one more result, and for one more job."""
    coordinator_seconds(many(1))
    per_result = (coordinator_seconds(many(2200)) - coordinator_seconds(many(200))) / (2000 * 5)
    few, more = (coordinator_seconds([*many(1), f"validation.repeats={n}"]) for n in (20, 220))
    per_job = (more - few) / (200 * 5)
    print(f"coordinator: {per_result * 1e3:.2f} ms per result, {per_job * 1e3:.2f} ms per job")


def main():
    WORK.mkdir(exist_ok=True)
    compare("candidates", many, 1000)
    ours = compare("rows", tall, 100_000)
    plain = measure([sys.executable, "-c", PLAIN, table(1_000_000)], watch_memory=True)
    print(
        f"GridSearchCV(n_jobs=2) on those rows: {plain.seconds:.1f} s, {plain.megabytes:.0f} MB; "
        f"no more memory: {verdict(ours.megabytes <= plain.megabytes)}"
    )
    coordinator()


if __name__ == "__main__":
    main()
