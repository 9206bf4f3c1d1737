"""Check the corrected score, the ties and the cheaper stand-in against true scores.

    python benchmarks/honesty.py [real] [simulated] [--samples 20] [--data-sets 60] [--seed 0]

`real` subsamples eight tables, and needs the bench extra. Every printed row enters the checks, and
the exit status is 1 if one fails.
"""

import argparse
import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measure import print_checks
from simulated_sweeps import SIGNAL, simulate

from runner.metrics.scoring import make_metric
from runner.runs.stored_results import packaged_metric
from runner.stats.comparison.corrected import NotApplicable, corrected_score
from runner.stats.comparison.fold_scores import FoldScores
from runner.stats.comparison.out_of_fold import OutOfFold, size_ratio
from runner.stats.comparison.row_level import Influences
from runner.stats.comparison.standing import IntervalLimits, beats_no_skill, cheaper_stand_in

METRICS = {"classification": ("roc_auc", "accuracy", "log_loss"), "regression": ("rmse", "mae")}
CLEARLY_WORSE = {"score": 0.02, "loss": 0.05}
"""This far behind in a score from 0 to 1, or this share more of a loss."""
PLANTED = 3.0
"""How many times stronger the planted candidate's signal is."""
DRAWS = 400


class Judged:
    """What a run would conclude of these out-of-fold predictions."""

    def __init__(self, data, names, metric_name):
        self.data, self.names = data, names
        self.metric = metric = make_metric(packaged_metric(metric_name), {})
        influences = Influences.affordable(data, metric, len(names))

        def scored(predictions):
            scores = np.array([data.scores(metric, each) for each in predictions])
            found = FoldScores(scores, metric.sign, size_ratio(data.splits))
            return found.with_influences(influences, predictions)

        self.scored = scored([data.predictions(name) for name in names])
        self.no_skill = scored([data.no_skill(metric)])
        self.ties, self.best = self.scored.against_best(), self.scored.order[0]
        self.worse = ~self.ties["tied"].to_numpy(bool)

    def corrected(self):
        found = corrected_score(
            self.data, self.metric, self.names, self.scored.means, most_draws=DRAWS
        )
        return IntervalLimits(self.data, self.metric, self.no_skill.means[0]).corrected(found)

    def skilled(self):
        return beats_no_skill(self.scored, self.ties, self.no_skill)

    def cheaper(self, seconds):
        no_skill = self.no_skill.means[0]
        if not self.skilled():
            return None
        return cheaper_stand_in(self.scored, self.ties, seconds, self.metric, no_skill)


def real_case(task, table, rows, seed, shuffled):
    from real_sweeps import kept_sweep

    sweep = kept_sweep(task, table, rows, seed, shuffled)
    names, folds = list(sweep.predictions), len(sweep.splits)
    data = OutOfFold(sweep.truth, sweep.splits, lambda name: sweep.predictions[name][:folds])
    found = []
    for name in METRICS[task]:
        judged = Judged(data, names, name)
        figures = on_shuffled(judged) if shuffled else against_truth(judged, sweep)
        found.append({"metric": name, "rows": rows, **figures})
    return found


def on_shuffled(judged):
    """No candidate has skill. Only in AUC are they all equal: in a loss, the timid are better."""
    equal = judged.metric.name == "roc_auc"
    return {"false_claims": judged.skilled() or (equal and judged.worse.any())}


def against_truth(judged, sweep):
    metric, best = judged.metric, judged.best
    outcomes = (
        sweep.truth.outcome(sweep.unseen.test, sweep.predictions[n][-1]) for n in judged.names
    )
    true = np.array([metric(outcome)[0] for outcome in outcomes])
    signed = metric.sign * true
    margin = (
        CLEARLY_WORSE["score"] if metric.higher_is_better else CLEARLY_WORSE["loss"] * true.min()
    )
    clearly_worse = signed.max() - signed > margin
    cheaper = judged.cheaper(np.array([sweep.seconds[name] for name in judged.names]))
    try:
        corrected = judged.corrected()
        covered = corrected.low <= true[best] <= corrected.high
    except NotApplicable:
        covered = np.nan
    return {
        "coverage": covered,
        "clearly_worse": clearly_worse.sum(),
        "called_worse": (judged.worse & clearly_worse).sum(),
        "better_called_worse": (judged.worse & (signed >= signed[best])).any(),
        "cheaper_named": cheaper is not None,
        "cheaper_is_worse": np.nan if cheaper is None else signed[best] - signed[cheaper] > margin,
    }


def real_checks(args):
    from real_sweeps import TABLES

    cases = [
        (task, table, rows, args.seed + sample, shuffled)
        for task, rows, shuffled in product(TABLES, (300, 1_000), (False, True))
        for table, sample in product(TABLES[task], range(args.samples))
    ]
    found = Parallel(args.jobs)(delayed(real_case)(*case) for case in cases)
    sweeps = pd.DataFrame([row for rows in found for row in rows]).set_index(["metric", "rows"])
    every = sweeps.set_axis(pd.MultiIndex.from_tuples([("all", "")] * len(sweeps)))
    table = pd.concat([sweeps, every]).astype(float).groupby(level=[0, 1], sort=False).mean()
    table.insert(1, "power", table.pop("called_worse") / table.pop("clearly_worse"))
    show(table.rename_axis(["metric", "rows"]).reset_index())
    return {
        "coverage is at least 93% in every row": (table["coverage"] >= 0.93).all(),
        "power is at least 50% over all rows": table["power"].iloc[-1] >= 0.5,
        "false claims are at most 5% in every row": (table["false_claims"] <= 0.05).all(),
        "a cheaper candidate is clearly worse at most 5% of the time, in every row": not (
            table["cheaper_is_worse"] > 0.05
        ).any(),
    }


def simulated_case(name, rows, repeats, candidates, seed):
    random, names = np.random.default_rng(seed), list(map(str, range(candidates)))
    signal = np.full(candidates, SIGNAL[name])
    equal = simulate(name, signal, rows, repeats, random)
    judged = Judged(equal.data, names, name)
    corrected, true = judged.corrected(), equal.true[judged.best]
    signal[0] *= PLANTED
    planted = Judged(simulate(name, signal, rows, repeats, random).data, names, name)
    return {
        "metric": name,
        "rows": rows,
        "folds": f"5 x {repeats}",
        "raw_bias": judged.metric.sign * (judged.scored.means[judged.best] - true),
        "corrected_bias": judged.metric.sign * (corrected.estimate - true),
        "coverage": corrected.low <= true <= corrected.high,
        "false_claims": judged.worse.any(),
        "planted_found": planted.worse.any(),
        "called_worse": planted.worse[1:].mean(),
    }


def simulated_checks(args):
    cases = product(SIGNAL, [(100, 1), (100, 3), (500, 1)], range(args.data_sets))
    found = Parallel(args.jobs)(
        delayed(simulated_case)(name, *size, args.candidates, [args.seed, number])
        for name, size, number in cases
    )
    table = pd.DataFrame(found).groupby(["metric", "rows", "folds"], as_index=False).mean()
    show(table)
    return {
        "the corrected bias is under 0.02 in every row": (
            table["corrected_bias"].abs() < 0.02
        ).all(),
        "coverage is at least 93% in every row": (table["coverage"] >= 0.93).all(),
        "false claims are at most 5% in every row": (table["false_claims"] <= 0.05).all(),
        "the planted difference is found at least half the time in every row": (
            table["planted_found"] >= 0.5
        ).all(),
    }


def show(table):
    print(table.to_string(index=False, float_format="{:.3f}".format, na_rep=""), end="\n\n")


def main():
    parts = {"real": real_checks, "simulated": simulated_checks}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="real|simulated")
    parser.add_argument("--samples", type=int, default=20, help="of each real table at each size")
    parser.add_argument("--data-sets", type=int, default=60, help="of each simulated kind")
    parser.add_argument("--candidates", type=int, default=100, help="in a simulated sweep")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    args, failed = parser.parse_args(), False
    for part in args.parts:
        failed |= not print_checks(parts[part](args))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
