"""`runner runs` over 1,000 runs, and a second small `runner.run` in one process.

With `--pairing`, how often runs on different folds are said to differ when they don't.
"""

import json
import shutil
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
from measure import RUNNER, WORK, measure, median_seconds, verdict

import runner

RUNS, REPEATS, TRIALS = 1_000, 3, 200
QUIET = {"progress": False, "report": False}
SMALL = {"dataset": "iris", "model": "logistic", "progress": False}


def listing(folder):
    """Copies of four real runs, in turn, so that each differs from the one before it."""
    sweeps = [
        ["dataset=breast_cancer", "model=logistic"],
        ["dataset=breast_cancer", "model=logistic,knn", "model.C=0.1,1"],
        ["dataset=diabetes", "model=ridge", "dataset.drop=[bmi]"],
        ["dataset=diabetes", "model=ridge", "model.alpha=1,10"],
    ]
    made = [runner.run(s, output_dir=folder / f"real{n}", **QUIET) for n, s in enumerate(sweeps)]
    for number in range(RUNS):
        run, created = made[number % 4], datetime.now(UTC) + timedelta(hours=number)
        copy = shutil.copytree(run.folder, folder / f"all/{created:%Y-%m-%d/%H}")
        described = run.manifest | {"created": created.isoformat(), "name": f"run {number}"}
        (copy / "manifest.json").write_text(json.dumps(described, indent=2))
    imports, lists = (
        median_seconds(measure(command) for _ in range(REPEATS))
        for command in (
            [sys.executable, "-c", "import sklearn.ensemble, pandas"],
            [*RUNNER, "runs", folder / "all"],
        )
    )
    ratio = lists / imports
    print(f"runs over {RUNS:,}: {ratio:.2f} imports of {imports:.2f} s, {verdict(ratio < 2)}")


def second_run(folder):
    for label, keys in {"report=false": {"report": False}, "with its report": {}}.items():
        seconds = []
        for number in range(6):
            start = time.perf_counter()
            runner.run(**SMALL, **keys, output_dir=folder / label / str(number))
            seconds.append(time.perf_counter() - start)
        second, later = seconds[1], statistics.median(seconds[1:])
        print(f"second run, {label}: {second:.3f} s, {verdict(second < 0.3)}; median {later:.3f} s")


def pairing(folder):
    """Two equally good columns, of which only the first leaves some rows copies of others."""
    answers = []
    for seed in range(TRIALS):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(300, 4)), columns=list("abuv"))
        frame["y"] = frame @ [1, 1, 0.3 * (seed % 2), 0.3 * (seed % 2)] > random.normal(size=300)
        frame.loc[:9, list("abuy")] = frame.loc[10:19, list("abuy")].set_axis(range(10))
        keys = {"target": "y", "model": "logistic", "refit": False, "executor__workers": 1}
        runs = [
            runner.run(
                frame.drop(columns=name), output_dir=folder / f"{seed}{name}", **keys | QUIET
            )
            for name in "uv"
        ]
        assert runs[0].manifest["folds_sha256"] != runs[1].manifest["folds_sha256"]
        answers.append(runner.compare(runs).changes["answer"][0])
    print(pd.Series(answers).value_counts().to_string())


def main():
    folder = WORK / "history"
    shutil.rmtree(folder, ignore_errors=True)
    for part in [pairing] if "--pairing" in sys.argv else [second_run, listing]:
        part(folder)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
