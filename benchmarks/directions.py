"""Every command on ten times the rows, columns, classes and levels. It needs `fork`.

    python benchmarks/directions.py [DIRECTION or COMMAND ...]

Each command runs in a fork of this process, after the imports, so their cost hides nothing. The
time is CPU time, with the workers'. The memory is what the largest process adds.
The model is a small random tree, so nearly all that is measured is our own code.
"""

import os
import resource
import shutil
import sys
import traceback

import numpy as np
import pandas as pd
from measure import WORK, verdict

import runner
from runner.engine.executors.processes import allow_fork

USUAL = {"rows": 2_000, "columns": 6, "classes": 2, "levels": 5}
SMALL = {
    "rows": {"rows": 20_000},
    "columns": {"columns": 1_000, "rows": 200},
    "classes": {"classes": 40, "rows": 8_000},
    "levels": {"levels": 1_000, "rows": 30_000},
}
LIMITED = {"diagnose", "hypothesis"}
SMALLER = {"columns": {"columns": 40, "rows": 2_000}, "levels": {"levels": 100, "rows": 8_000}}
"""For the `LIMITED` commands, which refuse thousands of coefficients or groups."""
SWEEP = ["model=tree", "model.splitter=random", "model.max_depth=2,3", "dataset.target=y"]
MOST_SECONDS = 60


def write_table(path, rows, columns, classes, levels):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns // 2)).round(3)
    ranks = (X[:, 0] + random.normal(size=rows)).argsort().argsort()
    labels = {
        "level": [f"level {n}" for n in random.integers(levels, size=rows)],
        "y": [f"class {n}" for n in ranks * classes // rows],
    }
    X[0, 1::2] = np.nan
    numbers = pd.DataFrame(X).add_prefix("x")
    words = pd.DataFrame(random.choice(["red", "green", "blue"], X.shape)).add_prefix("c")
    pd.concat([numbers, words, pd.DataFrame(labels)], axis=1).to_csv(path, index=False)


def commands(direction, sizes, folder):
    path, run, quiet = folder / "table.csv", folder / "runs" / "run", {"progress": False}
    data, by = f"dataset.path={path}", "y" if direction == "classes" else "level"
    test = {"test__value": "x0", "test__by": by}
    if direction == "columns":
        test = {"test": "anova", "test__columns": [f"x{n}" for n in range(sizes["columns"] // 2)]}

    def export():
        for what in ("predictions", "folds", "config", "model", "bundle"):
            runner.export(run, what, folder / what if what in ("model", "bundle") else None)

    return {
        "run": lambda: runner.run(data, *SWEEP, output_dir=run, **quiet),
        "plan": lambda: runner.plan(data, *SWEEP),
        "report": lambda: runner.report(run, **quiet),
        "by": lambda: runner.report(run, by=by, **quiet),
        "compare": lambda: runner.compare(run),
        "runs": lambda: runner.list_runs(run.parent),
        "predict": lambda: runner.predict(run, path, folder / "predicted.csv", **quiet),
        "export": export,
        "resume": lambda: runner.resume(run, "model.max_depth=1", "report=false", **quiet),
        "reproduce": lambda: runner.reproduce(run, "report=false", **quiet),
        "profile": lambda: runner.profile(data, target="y", output_dir=folder / "profile"),
        "diagnose": lambda: runner.diagnose(data, target="x0", output_dir=folder / "diagnose"),
        "hypothesis": lambda: runner.hypothesis(data, **test, output_dir=folder / "hypothesis"),
    }


def in_a_fork(work):
    """Seconds, or NaN if it failed, and peak bytes."""
    sys.stdout.flush()
    if not (child := os.fork()):
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        try:
            work()
        except Exception:
            traceback.print_exc(limit=-1)
            os._exit(1)
        os._exit(0)
    _, status, used = os.wait4(child, 0)
    seconds = used.ru_utime + used.ru_stime
    return np.nan if status else seconds, 1024 * used.ru_maxrss


def measured(work):
    (_, idle), (seconds, peak) = in_a_fork(lambda: None), in_a_fork(work)
    return seconds, peak - idle


def each_command(direction, sizes, wanted, call=measured):
    folder = WORK / "directions" / f"{direction}{sizes[direction]}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.chdir(folder)
    call(lambda: write_table(folder / "table.csv", **sizes))
    work = commands(direction, sizes, folder)
    return {name: call(work[name]) for name in work if name in wanted}


def compare(direction, small, wanted):
    sizes = [{**USUAL, **small, direction: times * small[direction]} for times in (1, 10)]
    ones, tens = (each_command(direction, each, wanted) for each in sizes)
    for name, (seconds, size) in ones.items():
        growth = tens[name][0] / seconds, tens[name][1] / size
        print(
            f"{small[direction]:>6,} {direction:8} {name:11} {seconds:5.2f} s x {growth[0]:4.1f}, "
            f"{size / 1e6:4.0f} MB x {growth[1]:4.1f}: {verdict(all(g <= 12 for g in growth))}"
        )


def main(words):
    allow_fork()
    names = list(commands("rows", USUAL, WORK))
    wanted = {name for name in names if name in words} or set(names)
    if wanted - {"plan", "profile", "diagnose", "hypothesis"}:
        wanted.add("run")
    each_command("rows", {**USUAL, "rows": 200}, wanted, lambda work: work())  # for the imports
    for direction in [name for name in SMALL if name in words] or SMALL:
        own = wanted & LIMITED if direction in SMALLER else set()
        compare(direction, SMALL[direction], wanted - own)
        if own:
            compare(direction, SMALLER[direction], own)


if __name__ == "__main__":
    main(sys.argv[1:])
