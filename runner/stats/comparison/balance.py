"""Did balancing the classes do anything that moving the threshold would not?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner.errors import DataError
from runner.metrics.scoring import Metric
from runner.metrics.thresholds import best_cut
from runner.spec import Prediction
from runner.stats.comparison.out_of_fold import OutOfFold, size_ratio
from runner.stats.comparison.paired import LEVEL, mean_interval
from runner.verdict import Verdict
from runner.wording import listed

RANKING, CALIBRATION, DECISION = "roc_auc", "brier", "balanced_accuracy"
METRICS = (RANKING, "average_precision", CALIBRATION, "log_loss", DECISION, "f1", "recall")
PLAIN, MOVED = "none", "none, tuned threshold"


@dataclass(frozen=True, eq=False)
class Balance:
    table: pd.DataFrame
    """A row per strategy, with the mean of each metric."""
    verdict: Verdict
    decision: str
    """The metric that the threshold was chosen for."""


def judge_balancing(
    data: OutOfFold, strategies: Mapping[str, str], metrics: Mapping[str, Metric], decision: str
) -> Balance:
    """`strategies` gives the candidate that stands for each."""
    predictions = {name: data.predictions(candidate) for name, candidate in strategies.items()}
    if plain := predictions.get(PLAIN):
        moved = with_tuned_threshold(data, plain, metrics[decision])
        predictions = {PLAIN: plain, **({MOVED: moved} if moved else {})} | predictions
    scores = {
        name: {strategy: data.scores(metric, held) for strategy, held in predictions.items()}
        for name, metric in metrics.items()
    }
    table = pd.DataFrame({name: pd.DataFrame(s).mean(skipna=False) for name, s in scores.items()})
    table.insert(0, "id", [strategies[PLAIN if name == MOVED else name] for name in table.index])
    table = table.dropna(axis=1, how="all").rename_axis("resampling").reset_index()
    if not plain:
        finding = "There is no candidate without resampling to judge it by."
        verdict = Verdict("note", "Balancing", finding, "Add `resampling=none` to the sweep.")
    elif len(data.splits) < 2:
        verdict = Verdict("note", "Balancing", "One score each can't show whether it helped.")
    else:
        verdict = _verdict(scores, metrics, decision, size_ratio(data.splits))
    return Balance(table, verdict, decision)


def with_tuned_threshold(
    data: OutOfFold, predictions: Sequence[Prediction], metric: Metric
) -> list[Prediction]:
    """Each fold labelled at the threshold that suits the other folds, where there is one."""
    positive = data.truth.positive
    columns = [p.scores[:, positive] for p in predictions if p.scores is not None]
    if positive is None or len(columns) < 2:
        return []
    rows, scores = np.concatenate([split.test for split in data.splits]), np.concatenate(columns)
    actual = data.truth.values[rows] == positive
    weights = np.ones(len(rows)) if data.truth.weights is None else data.truth.weights[rows]
    moved = []
    for split, prediction, own in zip(data.splits, predictions, columns, strict=True):
        others = ~np.isin(rows, split.test)
        try:
            cut = best_cut(scores[others], actual[others], weights[others], metric)
        except DataError:
            return []
        moved.append(replace(prediction, values=np.where(own >= cut, positive, 1 - positive)))
    return moved


def _verdict(
    scores: Mapping[str, Mapping[str, np.ndarray]],
    metrics: Mapping[str, Metric],
    decision: str,
    ratio: float,
) -> Verdict:
    """A difference is clear at 5%, with Bonferroni's adjustment for the number of strategies."""
    moved = MOVED in scores[decision]
    names = [name for name in scores[decision] if name not in (PLAIN, MOVED)]
    aspects = [
        (RANKING, PLAIN, f"Ranking ({RANKING})"),
        (CALIBRATION, PLAIN, f"Calibration ({CALIBRATION})"),
        (decision, MOVED, f"Decisions ({decision}, against a tuned threshold)")
        if moved
        else (decision, PLAIN, f"Decisions ({decision})"),
    ]
    sentences, helped = [], False
    for metric, reference, aspect in aspects:
        changes = np.array([scores[metric][name] - scores[metric][reference] for name in names])
        gains = mean_interval(metrics[metric].sign * changes, ratio).set_axis(names).dropna()
        clear = gains["mean"][gains["p"] * len(names) <= LEVEL]
        ways = {"better": clear.index[clear > 0], "worse": clear.index[clear < 0]}
        parts = [f"{way} with {listed(who)}" for way, who in ways.items() if len(who)]
        if len(gains):
            sentences.append(f"{aspect}: {'; '.join(parts) or 'no clear difference'}.")
        helped |= bool((clear > 0).any())
    if helped:
        return Verdict("ok", "Balancing", " ".join(["It helped.", *sentences]))
    advice = "Try `resampling=none threshold=tuned`." if moved else ""
    return Verdict("note", "Balancing", " ".join(["No clear gain.", *sentences]), advice)
