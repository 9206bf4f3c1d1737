"""Sweeps that nobody chose: drawn from seeds, each beside a `GridSearchCV(n_jobs=2)` script.

    python benchmarks/unchosen.py [--first 3000] [--count 30] [--aim 5 90] [--rounds 1]

None may be slower than the script, and the geometric mean is to be 3. A sweep is kept if the
script takes 5 to 90 s. Its rows are set for the script to take the seconds of `--aim`; a narrower
range is quicker, but favours small tables. The script's results are kept in .work/unchosen/; delete
that to time it again. `--estimate` works out both sides from the CPU time of one fold, which suits
a busy machine. Tune on seeds below 3000, and publish the others.
"""

import argparse
import json
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice, repeat

import numpy as np
import peer_unchosen as peer
from measure import BARE, HERE, WORK, measure, median_seconds, run_sweep, verdict
from unchosen_draws import Draw, draw
from unchosen_sizing import CORES, FOLDS, PEER_STARTS, apart, cpu_time, sized

import runner
from runner.config.arguments import parse_arguments
from runner.engine.events import Done
from runner.engine.jobs import ScoreJob
from runner.engine.prepare import compose, prepare
from runner.steps.library_internals import with_whole_intercept_steps

KEPT_SECONDS = (5, 90)
WE_START = 1.1
SAME_OPTIMUM = {
    *("baseline", "elastic_net", "huber", "lasso", "lda", "linear", "linear_svm", "logistic"),
    *("naive_bayes", "qda", "ridge", "svm"),
}
CHANGED_BY_SPARSE = {"adaline", "perceptron", "sgd"}
"""On a sparse matrix, the library damps their intercept and stops at another epoch."""
TIGHT, LOOSE = 0.005, 0.05
"""How far a score may lie from the script's; the quantity has a standard deviation of 1.

Solvers of one optimum stop at their tolerances, and may then label a few rows otherwise. The other
models draw random numbers or break ties, in ways that follow the matrix's form and last bits. The
target encoder cuts other inner folds.
"""


def remembered(name, work):
    file = WORK / "unchosen" / f"{name}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(work()))
    return json.loads(file.read_text())


def in_drawn_order(drawn: Draw, candidates, scores) -> list[float]:
    def is_it(candidate, options):
        for group, option in options.items():
            steps, wanted = candidate.of(group), dict(option)
            if wanted.pop("use") != (steps[0].name if steps else "none"):
                return False
            if any(steps[0].params[key] != value for key, value in wanted.items()):
                return False
        return True

    found = (next(c for c in candidates if is_it(c, options)) for options in drawn.candidates())
    return [scores[candidate.id] for candidate in found]


def ours_timed(drawn: Draw, rounds: int):
    runs = [run_sweep("unchosen", [*drawn.workload().overrides(), *BARE]) for _ in range(rounds)]
    run = runner.load(runs[-1][1])
    with run.store() as store:
        means = run.results.set_index("id")[drawn.metric]
        scores = in_drawn_order(drawn, store.candidates(), means)
    return median_seconds(measured for measured, _ in runs), scores


def peer_timed(drawn: Draw, memory: bool, rounds: int):
    file = WORK / "unchosen.json"
    words = [HERE / "peer_unchosen.py", drawn.seed, "memory" if memory else "plain", file]
    runs = [measure([sys.executable, *words]) for _ in range(rounds)]
    return median_seconds(runs), json.loads(file.read_text())


def ours_estimated(drawn: Draw):
    request = parse_arguments([*drawn.workload().overrides(), *BARE], None, {})
    (sweep,) = compose(request, None, None)
    setup, events = prepare(sweep, request), []
    job = ScoreJob(setup.candidates.grid, setup.folds.splits[0])
    reading, _ = cpu_time(lambda: (drawn.workload().read(), setup.workspace.table))
    for candidate in job.candidates:
        setup.workspace.registry.recipe(candidate)
    fold, _ = cpu_time(lambda: job.run(setup.workspace, events.append))
    results = [result for event in events if isinstance(event, Done) for result in event.results]
    scores = {result.candidate: result.scores.get(drawn.metric) for result in results}
    seconds = WE_START + reading + fold * FOLDS / CORES
    return seconds, in_drawn_order(drawn, job.candidates, scores)


def peer_estimated(drawn: Draw, memory: bool):
    reading, (X, y, folds) = cpu_time(drawn.workload().read)
    candidates = drawn.candidates()
    fold, scores = cpu_time(lambda: peer.scores(drawn, candidates, X, y, folds[:1], memory, 1))
    return PEER_STARTS + reading + fold * FOLDS / CORES, scores


def as_on_dense(drawn: Draw, scores: list[float], one_fold: bool) -> list[float]:
    """The script's scores, with those that its sparse matrix changed fitted again, untimed.

    Thousands of levels would take too long in a dense matrix, so only the damping is undone.
    """
    candidates = enumerate(drawn.candidates())
    again = {at: c for at, c in candidates if c["model"]["use"] in CHANGED_BY_SPARSE}
    if not again or not drawn.levels:
        return scores
    X, y, folds = drawn.workload().read()
    folds = folds[:1] if one_fold else folds
    with with_whole_intercept_steps():
        dense = max(drawn.levels) < 1000
        found = peer.scores(drawn, again.values(), X, y, folds, False, 1, dense)
    return list((dict(enumerate(scores)) | dict(zip(again, found, strict=True))).values())


def disagreement(drawn: Draw, ours, theirs) -> tuple[float, bool]:
    """The largest difference, and whether each is within its tolerance."""
    differences = abs(np.array(ours, dtype=float) - theirs) / np.maximum(theirs, 1)
    allowed = [
        TIGHT
        if c["model"]["use"] in SAME_OPTIMUM and c.get("encoder") != {"use": "target"}
        else LOOSE
        for c in drawn.candidates()
    ]
    return differences.max(), bool((differences <= allowed).all())


def size_of(seed: int, aim) -> dict | None:
    return remembered("{}-{:g}-{:g}".format(seed, *aim), lambda: sized(draw(seed), *aim))


def sized_seeds(seeds, aim):
    """Those that have a size. Probes run two at a time, and never during a timing."""
    with ProcessPoolExecutor(CORES) as pool:
        while batch := list(islice(seeds, 8)):
            sizes = list(pool.map(size_of, batch, repeat(aim)))
            yield from ((seed, size) for seed, size in zip(batch, sizes, strict=True) if size)


def contest(seed: int, size: dict, args) -> tuple[float, bool] | None:
    """The ratio, and whether the scores agree. None for a sweep that is not kept."""
    drawn, name = draw(seed), f"{seed}-{size['rows']}-rows"
    drawn.workload().write(drawn.table(size["rows"]))
    for candidate in drawn.candidates():
        peer.steps(drawn, candidate)  # so that no import is timed
    if args.estimate:
        work = f"{name}-estimated", lambda: apart(lambda: peer_estimated(drawn, size["memory"]))
    else:
        work = f"{name}-{args.rounds}", lambda: peer_timed(drawn, size["memory"], args.rounds)
    theirs, their_scores = remembered(*work)
    if not KEPT_SECONDS[0] <= theirs <= KEPT_SECONDS[1]:
        return None
    expected = remembered(
        f"{work[0]}-dense", lambda: apart(lambda: as_on_dense(drawn, their_scores, args.estimate))
    )
    ours, scores = (
        apart(lambda: ours_estimated(drawn)) if args.estimate else ours_timed(drawn, args.rounds)
    )
    difference, agree = disagreement(drawn, scores, expected)
    print(
        f"{seed:>4} {theirs:5.1f}{'m' if size['memory'] else ' '} {ours:5.1f} {theirs / ours:5.2f} "
        f"{difference:7.0e}{' ' if agree else '!'} {size['rows']:,} x {drawn}",
        flush=True,
    )
    return theirs / ours, agree


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, help="only these, in place of --first")
    parser.add_argument("--first", type=int, default=3000)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--aim", type=float, nargs=2, default=KEPT_SECONDS)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--estimate", action="store_true")
    args = parser.parse_args()
    print("seed  peer   ours ratio  differ  sweep (m: with memory=; !: beyond the tolerance)")
    seeds = iter(args.seeds or count(args.first))
    contests = (contest(seed, size, args) for seed, size in sized_seeds(seeds, args.aim))
    ratios, agreed = zip(*islice(filter(None, contests), args.count), strict=True)
    mean, least = statistics.geometric_mean(ratios), min(ratios)
    print(f"{len(ratios)} sweeps: geometric mean {mean:.2f}, target 3 {verdict(mean >= 3)}")
    print(f"the least is {least:.2f}, target 1 {verdict(least >= 1)}")
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
