"""Check `blend=true`: its honesty on noise, its gain on real tables, and its speed.

    python benchmarks/blending.py [noise] [real] [speed] [--data-sets 200] [--samples 2]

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
from honesty import METRICS, show
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from runner.config.arguments import parse_arguments
from runner.engine.blend.folds import FoldBlender
from runner.engine.prepare import compose, prepare
from runner.metrics.scoring import Truth
from runner.spec import Candidate, FoldResult, Prediction, Split, Step
from runner.stats.comparison.corrected import corrected_score
from runner.stats.comparison.out_of_fold import OutOfFold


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


def neighbours(random, target, splits):
    """On two columns of noise. It leaks the most: a row's neighbour has that row for its own."""
    points = random.normal(size=(len(target), 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    nearest = (s.train[distances[np.ix_(s.test, s.train)].argsort(axis=1)[:, :9]] for s in splits)
    return [of_share((target[rows].sum(axis=1) + 0.5) / 10) for rows in nearest]


def line(random, target, splits):
    """Least squares on five columns of noise."""
    points = random.normal(size=(len(target), 5))
    fits = (np.linalg.lstsq(points[s.train], target[s.train] - 0.5)[0] for s in splits)
    shares = (0.5 + points[s.test] @ fit for s, fit in zip(splits, fits, strict=True))
    return [of_share(share.clip(0.01, 0.99)) for share in shares]


def noise_case(learner, seed, rows=150, candidates=20):
    """Every true AUC is 0.5, so each figure is a bias."""
    random = np.random.default_rng(seed)
    truth = Truth(np.arange(rows) % 2, None, 2, 1)
    splits = folds_of(truth.values, 2, seed)
    predictions = {str(n): learner(random, truth.values, splits) for n in range(candidates)}
    workspace, blend = blended(truth, splits, predictions, "roc_auc")
    predictions["blend"] = [result.prediction for result in blend.results]
    data, metric = OutOfFold(truth, splits, predictions.__getitem__), workspace.metrics[0]
    means = np.array([data.scores(metric, each).mean() for each in predictions.values()])
    names = list(predictions)
    with_blend = corrected_score(data, metric, names, means, most_draws=100, leaks={"blend": blend.leak})
    without = corrected_score(data, metric, names[:-1], means[:-1], most_draws=100)
    return {
        "learner": learner.__name__,
        "best_single": means[:-1].max() - 0.5,
        "own_weights": means[-1] + blend.flattery - 0.5,
        "blend": means[-1] - 0.5,
        "corrected_without": without.estimate - 0.5,
        "corrected": with_blend.estimate - 0.5,
        "c0": corrected_score(data, metric, names, means, most_draws=100).estimate-.5, "c1": corrected_score(data, metric, names, means, most_draws=100, leaks={"blend": blend.leak/1.5}).estimate-.5,
        "claims_skill": with_blend.low > 0.5,
    }


def noise_checks(args):
    cases = product((neighbours, line), range(args.data_sets))
    found = pd.DataFrame(noise_case(*case) for case in cases).groupby("learner")
    table, errors = found.mean(), found.sem()
    show(table.assign(standard_error=errors["blend"]).reset_index())
    return {
        "the corrected score is under 0.02 too good in every row": (
            table["corrected"] < 0.02
        ).all(),
        "skill is claimed at most 5% of the time": (table["claims_skill"] <= 0.05).all(),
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
            "leak": blend.leak / losses[0],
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
    parser.add_argument("--data-sets", type=int, default=200, help="of noise, for each learner")
    parser.add_argument("--samples", type=int, default=2, help="of each real table at each size")
    args, failed = parser.parse_args(), False
    for part in args.parts:
        with threadpool_limits(1):
            checks = parts[part](args)
        for check, passed in checks.items():
            print("ok    " if passed else "FAILED", check)
            failed |= not passed
        print()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
