"""Find a drawn sweep's rows, and whether `memory=` pays, from a few fits and not a whole run."""

import multiprocessing
import signal
import tempfile
import time
import warnings
from functools import partial
from itertools import groupby

import numpy as np
import peer_unchosen as peer
from sklearn.base import clone
from threadpoolctl import threadpool_limits
from unchosen_draws import Draw

FOLDS, CORES = 5, 2
PEER_STARTS = 2.7
"""The seconds in which the script and its workers import their libraries."""
FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 1_000, 300_000, 20_000_000
_SAMPLED = 3
_SLACK = 1.5
"""A probe goes this far beyond its budget, of which `memory=` may save a part."""


def cpu_time(work) -> tuple[float, object]:
    start = time.process_time()
    value = work()
    return time.process_time() - start, value


def apart(work):
    """The value of `work`, in a process of one thread. None if that process ends early."""
    ours, theirs = multiprocessing.Pipe()

    def child():
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            theirs.send(work())

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return None
    finally:
        process.join()


def _sample(drawn: Draw) -> list[tuple[dict, float]]:
    """A few candidates of each model, and how many each stands for."""
    groups = [list(g) for _, g in groupby(drawn.candidates(), lambda c: c["model"]["use"])]
    random, count = np.random.default_rng(0), -(-_SAMPLED // len(groups))
    picked = [[random.choice(p) for p in np.array_split(g, min(count, len(g)))] for g in groups]
    return [(c, len(g) / len(some)) for g, some in zip(groups, picked, strict=True) for c in some]


def _saved_by_memory(drawn: Draw, candidate, X, y) -> float:
    """On one fold. The first candidate with some steps stores them, and the others load them."""
    steps = peer.steps(drawn, candidate) | {"model": "passthrough"}
    with tempfile.TemporaryDirectory() as cache:
        _, plain, storing, loading = (
            cpu_time(lambda m=memory: clone(peer.pipeline(steps, m)).fit(X, y))[0]
            for memory in (None, None, cache, cache)  # the first warms up
        )
    distinct = len(drawn.candidates()) / len(drawn.models)
    return distinct * (plain - storing + (len(drawn.models) - 1) * (plain - loading))


def _probe(drawn: Draw, rows: int, most: float) -> tuple[float, bool] | None:
    """The script's seconds beyond its start, and whether they are with `memory=`."""
    frame, sample = drawn.table(rows), _sample(drawn)
    X, y, cut = frame.drop(columns="y"), frame["y"], rows - rows // FOLDS
    folds = [(np.arange(cut), np.arange(cut, rows))]

    def work():
        budget, fits = most * CORES / FOLDS, 0.0
        for candidate, count in sample:
            _end_after(_SLACK * (budget - fits) / count)
            score = partial(peer.scores, drawn, [candidate], X, y, folds, False, 1)
            fits += count * cpu_time(score)[0]
        _end_after(budget)
        saved = [_saved_by_memory(drawn, c, X[:cut], y[:cut]) for c, _ in sample[::2]]
        fits = max(fits - max(np.mean(saved), 0), fits / 10)
        return fits * FOLDS / CORES, bool(np.mean(saved) > 0)

    for candidate, _ in sample:
        peer.pipeline(peer.steps(drawn, candidate))  # so that no import is timed
    return apart(work)


def _end_after(seconds: float) -> None:
    """Of CPU time, by a signal that ends the process."""
    signal.setitimer(signal.ITIMER_PROF, max(seconds, 0.05))


def sized(drawn: Draw, low: float, high: float) -> dict | None:
    """Rows for which the script should take `low` to `high` seconds. None if there are none."""
    aim = np.exp(np.random.default_rng(drawn.seed).uniform(np.log(low), np.log(high)))
    aim, most = aim - PEER_STARTS, high - PEER_STARTS
    limit = min(MOST_ROWS, MOST_CELLS // drawn.numbers)
    rows, fitting = FEWEST_ROWS, None
    for _ in range(4):
        found = _probe(drawn, rows, most)
        if found is None or found[0] > most:
            if fitting is None:
                return None
            limit = round(np.sqrt(rows * fitting["rows"]), -2)
            rows = int(limit)
            continue
        fitting = {"rows": rows, "memory": found[1], "expected": found[0] + PEER_STARTS}
        if found[0] > aim / 1.4 or rows >= limit:
            break
        rows = int(min(limit, round(rows * min(10, aim / found[0]), -2)))
    return fitting if fitting["expected"] >= low else None
