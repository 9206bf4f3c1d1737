"""Generalised VIF from one decomposition, against a loop over `variance_inflation_factor`.

    python benchmarks/vif.py [--rows 50000] [--columns 200] [--looped 10]

Each turn of the loop costs the same, so only `--looped` columns are timed and the time is scaled
up; give as many as there are columns to time it all.
"""

import argparse
import statistics
import time

import numpy as np
from statsmodels.stats.outliers_influence import variance_inflation_factor

from runner.stats.regression.vif import inflation

TARGET = 50


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--columns", type=int, default=200)
    parser.add_argument("--looped", type=int, default=10)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(args.rows, 5)) @ rng.normal(size=(5, args.columns))
    X = shared + rng.normal(size=(args.rows, args.columns))
    terms, looped = [f"x{j}" for j in range(args.columns)], min(args.looped, args.columns)

    times = []
    for _ in range(3):
        start = time.perf_counter()
        found = inflation(X, terms).gvif
        times.append(time.perf_counter() - start)
    ours = statistics.median(times)

    with_intercept = np.column_stack([np.ones(args.rows), X])
    start = time.perf_counter()
    expected = [variance_inflation_factor(with_intercept, j + 1) for j in range(looped)]
    loop = (time.perf_counter() - start) * args.columns / looped

    difference = np.abs(found[:looped] / expected - 1).max()
    print(f"{args.rows:,} rows x {args.columns} columns")
    print(f"runner  {ours:8.2f} s")
    print(f"loop    {loop:8.2f} s (from {looped} columns)")
    print(f"ratio   {loop / ours:8.0f} x (target {TARGET} x); values differ by {difference:.0e}")
    return 0 if loop / ours >= TARGET and difference < 1e-8 else 1


if __name__ == "__main__":
    raise SystemExit(main())
