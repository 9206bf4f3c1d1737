"""Time every step option on 1,000 and on 100,000 rows, and show how its time grows.

    python benchmarks/options.py [GROUP | GROUP=OPTION ...] [--rows 1000 100000] [--limit 120]

Each figure is the CPU time of the option's own stages (for a step around the pipeline, of the
whole pipeline) to fit those rows and apply the fit to a fifth as many, on one thread. `growth` is
the exponent of the row count: 1 is linear and 2 quadratic. Fixed costs pull it below 1.
Every `features` figure includes turning the table's date and text into numbers.
"""

import argparse
import math
import multiprocessing
import sys
import time
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from runner.config.library import Library
from runner.config.options import tasks_of
from runner.errors import RunnerError
from runner.option import Option
from runner.spec import WRAPPER_GROUPS
from tests.examples import every_kind, example, step_options
from tests.pipelines import prepared

KINDS = {"regression": "regression", "classification": "binary", "clustering": "regression"}


def seconds(group, option, rows):
    served = tasks_of(group, Option.parse(Library().option(group, option)))
    task = next(task for task in KINDS if task in served)
    frame = every_kind(KINDS[task], rows + rows // 5)
    model = "ridge" if task == "regression" else "logistic"
    setup = prepared(frame, example(group, option, model, f"dataset.task={task}"), target="y")
    pipeline = setup.workspace.registry.pipeline(setup.grid()[0])
    train, test = frame[:rows], frame[rows:]
    target, spent = None if task == "clustering" else train["y"].to_numpy(), 0.0
    for name, step in pipeline.steps:
        start = time.process_time()
        if hasattr(step, "fit_resample"):
            train, target = step.fit_resample(train, target)
        elif name != "model":
            train, test = step.fit_transform(train, target), step.transform(test)
        elif task == "clustering":
            step.fit(train)
        elif group in ("model", *WRAPPER_GROUPS):
            step.fit(train, target).predict(test)
        if name.startswith("model" if group in WRAPPER_GROUPS else group):
            spent += time.process_time() - start
    return spent


def report(group, option, sizes, results):
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for rows in sizes:
            try:
                results.send(seconds(group, option, rows))
            except RunnerError as error:
                results.send(f"refused: {error}")


def measure(group, option, sizes, limit):
    """In a process of its own, which can be stopped. A first run pays for the imports."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=report, args=(group, option, [sizes[0], *sizes], theirs))
    process.start()
    found = []
    while len(found) <= len(sizes) and ours.poll(limit):
        found.append(ours.recv())
    process.kill()
    process.join()
    return (found[1:] + [f"over {limit:g} s"] * len(sizes))[: len(sizes)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="*", help="groups or GROUP=OPTION; by default all")
    parser.add_argument("--rows", nargs=2, type=int, default=[1000, 100_000])
    parser.add_argument("--limit", type=float, default=120, help="seconds to wait for one size")
    given = parser.parse_args()
    print(
        f"| option | {given.rows[0]:,} rows | {given.rows[1]:,} rows | growth |\n|---|---|---|---|"
    )
    for entry in step_options():
        choice = f"{entry.group}={entry.option}"
        if given.only and not {entry.group, choice} & set(given.only):
            continue
        small, large = measure(entry.group, entry.option, given.rows, given.limit)
        timed = isinstance(small, float) and isinstance(large, float)
        growth = f"{math.log(large / small, given.rows[1] / given.rows[0]):.2f}" if timed else ""
        cells = (
            f"{s:.3f} s" if isinstance(s, float) else s.splitlines()[0] for s in (small, large)
        )
        print(f"| {choice} | {' | '.join(cells)} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
