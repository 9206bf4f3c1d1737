"""Check `blend=true`: its honesty on noise, its gain on real tables, and its speed.

    python benchmarks/blending.py [noise] [real] [speed] [--data-sets 100] [--samples 2]

`real` needs the bench extra. The exit status is 1 if a check fails.
"""

import argparse
import sys
import time
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from honesty import METRICS, Judged, show
from measure import print_checks
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from runner.config.arguments import parse_arguments
from runner.engine.blend.folds import FoldBlender
from runner.engine.prepare import compose, prepare
from runner.metrics.scoring import Truth
from runner.spec import Candidate, FoldResult, Prediction, Split, Step
from runner.stats.comparison.corrected import corrected_score
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.standing import beats_no_skill, likely_leak

DRAWS = 100
ROWS = 150


@cache
def workspace_for(metric, classes):
    keys = {"dataset": "breast_cancer" if classes else "diabetes", "metric": metric}
    arguments = parse_arguments(("metrics=[]",), None, keys)
    return prepare(compose(arguments, None, None)[0], arguments).workspace


def blended(truth, splits, predictions, metric):
    """The workspace, and the blend. `predictions` has a list for each candidate's name."""
    workspace = workspace_for(metric, bool(truth.classes))
    context = replace(workspace.context, positive=truth.positive, class_order=())
    workspace = replace(workspace, truth=truth, context=context)
    candidates = [Candidate((Step("model", name, name, {}),)) for name in predictions]
    names = {candidate.id: candidate.model.name for candidate in candidates}
    data = OutOfFold(truth, splits, lambda name: predictions[names[name]][: len(splits)])
    results = [FoldResult(name, split.key) for name, split in product(names, splits)]
    return workspace, FoldBlender(workspace, data, candidates, results).run()


def folds_of(target, classes, seed):
    cuts = (StratifiedKFold if classes else KFold)(5, shuffle=True, random_state=seed)
    return [Split(*cut, fold=fold) for fold, cut in enumerate(cuts.split(target, target), 1)]


def of_share(share):
    return Prediction((share > 0.5).astype(int), np.column_stack([1 - share, share]), True)


def nearest(points, count, target, splits):
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    near = (s.train[distances[np.ix_(s.test, s.train)].argsort(axis=1)[:, :count]] for s in splits)
    return [of_share((target[rows].sum(axis=1) + 0.5) / (count + 1)) for rows in near]


def ridge(points, penalty, target, splits):
    found = []
    for split in splits:
        seen = points[split.train]
        gram = seen.T @ seen + penalty * np.eye(seen.shape[1])
        slopes = np.linalg.solve(gram, seen.T @ (target[split.train] - 0.5))
        found.append(of_share((0.5 + points[split.test] @ slopes).clip(0.01, 0.99)))
    return found


def same_columns(random, *rows):
    """A usual sweep: two models with ten settings each, on the same ten columns."""
    points = random.normal(size=(ROWS, 10))
    yield from (nearest(points, count, *rows) for count in range(1, 40, 4))
    yield from (ridge(points, penalty, *rows) for penalty in np.logspace(0, 3, 10))


def neighbours(random, *rows):
    """Each candidate has columns of its own, which gives the most luck to pick from."""
    return (nearest(random.normal(size=(ROWS, 2)), 9, *rows) for _ in range(20))


def line(random, *rows):
    return (ridge(random.normal(size=(ROWS, 5)), 0, *rows) for _ in range(20))


def noise_case(learner, seed):
    """Every true AUC is 0.5, so each figure is a bias."""
    random = np.random.default_rng(seed)
    truth = Truth(np.arange(ROWS) % 2, None, 2, 1)
    splits = folds_of(truth.values, 2, seed)
    predictions = {str(n): each for n, each in enumerate(learner(random, truth.values, splits))}
    _, blend = blended(truth, splits, predictions, "roc_auc")
    predictions["blend"] = [result.prediction for result in blend.results]
    data, names = OutOfFold(truth, splits, predictions.__getitem__), list(predictions)
    judged = Judged(data, names, "roc_auc")
    scored, means = judged.scored, judged.scored.means
    leaks = {"blend": likely_leak(blend.leak, means[-1] - 0.5)}
    corrected = corrected_score(data, judged.metric, names, means, most_draws=DRAWS, leaks=leaks)
    without = corrected_score(data, judged.metric, names[:-1], means[:-1], most_draws=DRAWS)
    gain = scored.take([-1]).minus(scored.take([means[:-1].argmax()])).intervals()
    lessened = scored.scores - blend.leak * (np.array(names) == "blend")[:, None]
    skill = beats_no_skill(replace(scored, scores=lessened), judged.ties, judged.no_skill)
    return {
        "learner": learner.__name__,
        "best_single": means[:-1].max() - 0.5,
        "own_weights": means[-1] + blend.flattery - 0.5,
        "blend": means[-1] - 0.5,
        "corrected_without": without.estimate - 0.5,
        "corrected": corrected.estimate - 0.5,
        "claims_skill": skill,
        "claims_gain": gain["low"].iloc[0] > 0,
    }


def noise_checks(args):
    cases = product((same_columns, neighbours, line), range(args.data_sets))
    found = pd.DataFrame(noise_case(*case) for case in cases).groupby("learner", sort=False)
    table = found.mean()
    show(table.assign(standard_error=found.sem()["corrected"]).reset_index())
    added = table["corrected"] - table["corrected_without"]
    claims = table[["claims_skill", "claims_gain"]]
    return {
        "the blend adds under 0.005 to the corrected score in every row": (added < 0.005).all(),
        "skill and a gain are each claimed at most 5% of the time": (claims <= 0.05).all(axis=None),
    }


def real_case(task, table, rows, seed):
    """Losses on unseen rows, as shares of the best single candidate's."""
    from real_sweeps import kept_sweep

    sweep = kept_sweep(task, table, rows, seed, False)
    data = OutOfFold(sweep.truth, sweep.splits, lambda name: sweep.predictions[name][:-1])
    for name in METRICS[task]:
        workspace, blend = blended(sweep.truth, sweep.splits, sweep.predictions, name)
        metric, members = workspace.metrics[0], blend.candidate.members
        means = {n: data.scores(metric, data.predictions(n)).mean() for n in sweep.predictions}
        single = max(means, key=lambda n: metric.sign * means[n])
        unseen = (sweep.predictions[member.model.name][-1] for member in members)
        both = (
            workspace.registry.blend(blend.candidate).average(unseen),
            sweep.predictions[single][-1],
        )
        scores = np.array([metric(sweep.truth.outcome(sweep.unseen.test, p))[0] for p in both])
        losses = 1 - scores if metric.higher_is_better else scores
        own = np.mean([result.scores[name] for result in blend.results])
        wins, ratio = metric.sign * (own - means[single]) > 0, losses[0] / losses[1]
        yield {
            **{"metric": name, "rows": rows, "members": len(members), "blend_wins": wins},
            **{"blend": ratio, "winner": ratio if wins else 1.0},
        }


def real_checks(args):
    from real_sweeps import TABLES

    tables = [(task, table) for task in TABLES for table in TABLES[task]]
    cases = product(tables, (300, 1_000), range(args.samples))
    found = pd.DataFrame(row for table, *rest in cases for row in real_case(*table, *rest))
    show(found.groupby(["metric", "rows"], as_index=False).mean())
    return {"the blend has less loss than the best single candidate": found["blend"].mean() < 1}


def speed_case(metric, rows, candidates, classes):
    random = np.random.default_rng(0)
    signal = random.normal(size=(rows, max(classes, 1)))
    noisy = signal + random.gumbel(size=signal.shape)
    target = noisy.argmax(axis=1) if classes else noisy[:, 0]
    truth = Truth(target, None, classes, 1 if classes == 2 else None)
    splits, predictions = folds_of(target, 0, 0), {}
    for name in range(candidates):
        seen = signal + random.normal(size=signal.shape) * random.uniform(0.3, 1)
        shares = np.exp(seen) / np.exp(seen).sum(axis=1, keepdims=True)
        whole = Prediction(seen.argmax(axis=1), shares, True) if classes else Prediction(seen[:, 0])
        predictions[str(name)] = [whole.take(split.test) for split in splits]
    workspace_for(metric, bool(classes))
    start = time.process_time()
    blended(truth, splits, predictions, metric)
    size = {"rows": rows, "candidates": candidates, "classes": classes}
    return {"metric": metric, **size, "seconds": time.process_time() - start}


def speed_checks(args):
    sizes = [(5_000, 40), (300_000, 40), (5_000, 1_000)]
    cases = [(m, *size, c) for size in sizes for m, c in (("roc_auc", 2), ("rmse", 0))]
    table = pd.DataFrame(speed_case(*case) for case in [*cases, ("log_loss", 20_000, 40, 100)])
    show(table)
    growth = table["seconds"].iloc[2:4].to_numpy() / table["seconds"].iloc[:2].to_numpy()
    return {"60 times the rows take under 12 times as long": (growth < 12).all()}


def main():
    parts = {"noise": noise_checks, "real": real_checks, "speed": speed_checks}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="|".join(parts))
    parser.add_argument("--data-sets", type=int, default=100, help="of noise, for each learner")
    parser.add_argument("--samples", type=int, default=2, help="of each real table at each size")
    args, failed = parser.parse_args(), False
    for part in args.parts:
        with threadpool_limits(1):
            checks = parts[part](args)
        failed |= not print_checks(checks)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
