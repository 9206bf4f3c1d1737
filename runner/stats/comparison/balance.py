"""Did balancing the classes do anything that moving the threshold would not?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner.spec import Prediction
from runner.stats.comparison.out_of_fold import OutOfFold, size_ratio
from runner.stats.comparison.paired import LEVEL, mean_interval
from runner.stats.metrics.outcome import Outcome
from runner.stats.metrics.scoring import Metric
from runner.stats.verdict import Verdict
from runner.stats.wording import listed

RANKING, CALIBRATION, DECISION = "roc_auc", "brier", "balanced_accuracy"
METRICS = (RANKING, "average_precision", CALIBRATION, "log_loss", DECISION, "f1", "recall")
PLAIN, MOVED = "none", "none, tuned threshold"

_THRESHOLDS = 200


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
    """`strategies` gives the best candidate of each; `none` must be among them."""
    predictions = {name: data.predictions(candidate) for name, candidate in strategies.items()}
    predictions = {PLAIN: predictions[PLAIN]} | predictions
    if moved := with_tuned_threshold(data, predictions[PLAIN], metrics[decision]):
        predictions = {PLAIN: predictions[PLAIN], MOVED: moved} | predictions
    scores = {
        name: {strategy: data.scores(metric, held) for strategy, held in predictions.items()}
        for name, metric in metrics.items()
    }
    table = pd.DataFrame({name: pd.DataFrame(s).mean(skipna=False) for name, s in scores.items()})
    table.insert(0, "id", [strategies.get(name, strategies[PLAIN]) for name in table.index])
    table = table.dropna(axis=1, how="all").rename_axis("resampling").reset_index()
    changes = {
        name: _changes(scores[name], metrics[name].sign, size_ratio(data.splits), reference)
        for name, reference in [
            (RANKING, PLAIN),
            (CALIBRATION, PLAIN),
            (decision, MOVED if moved else PLAIN),
        ]
    }
    return Balance(table, _verdict(changes, decision, bool(moved), len(data.splits)), decision)


def with_tuned_threshold(
    data: OutOfFold, predictions: Sequence[Prediction], metric: Metric
) -> list[Prediction]:
    """Each fold labelled at the threshold that suits the other folds' rows. Empty if it can't be."""
    positive = data.truth.positive
    columns = [p.scores[:, positive] for p in predictions if p.scores is not None]
    if positive is None or len(columns) < 2:
        return []
    rows, scores = np.concatenate([split.test for split in data.splits]), np.concatenate(columns)
    cuts = np.unique(np.quantile(scores, np.linspace(0, 1, _THRESHOLDS + 1)))
    cells = 2 * np.searchsorted(cuts, scores, side="right") + (data.truth.values[rows] == positive)
    weights = np.ones(len(rows)) if data.truth.weights is None else data.truth.weights[rows]
    moved = []
    for split, prediction, own in zip(data.splits, predictions, columns, strict=True):
        others = weights * ~np.isin(rows, split.test)
        counts = np.bincount(cells, others, 2 * len(cuts) + 2).reshape(-1, 2)
        below = counts.cumsum(axis=0)[:-1]
        # Four rows, weighted by their counts at each cut, stand for the whole confusion matrix.
        confusion = np.hstack([below, counts.sum(axis=0) - below])
        outcome = Outcome(
            np.array([0, 1, 0, 1]), Prediction(np.array([0, 0, 1, 1])), confusion, 2, 1
        )
        cut = cuts[np.nan_to_num(metric.sign * metric(outcome), nan=-np.inf).argmax()]
        moved.append(replace(prediction, values=np.where(own >= cut, positive, 1 - positive)))
    return moved


def _changes(
    scores: Mapping[str, np.ndarray], sign: int, ratio: float, reference: str
) -> dict[str, list[str]]:
    """The strategies that are clearly better and clearly worse, with Bonferroni's adjustment."""
    names = [n for n in scores if n not in (PLAIN, MOVED)]
    gains = mean_interval(sign * np.array([scores[n] - scores[reference] for n in names]), ratio)
    clear = gains.set_axis(names).loc[lambda table: table["p"] * len(names) <= LEVEL, "mean"]
    return {"better": list(clear.index[clear > 0]), "worse": list(clear.index[clear < 0])}


def _verdict(
    changes: Mapping[str, Mapping[str, list[str]]], decision: str, moved: bool, folds: int
) -> Verdict:
    if folds < 2:
        return Verdict("note", "Balancing", "One split can't show whether balancing helped.")
    aspects = {
        RANKING: f"Ranking ({RANKING})",
        CALIBRATION: f"Calibration ({CALIBRATION})",
        decision: f"Decisions ({decision}{', against a tuned threshold' * moved})",
    }
    sentences = []
    for name, aspect in aspects.items():
        parts = [f"{way} with {listed(who)}" for way, who in changes[name].items() if who]
        sentences.append(f"{aspect}: {'; '.join(parts) or 'no clear difference'}.")
    if any(change["better"] for change in changes.values()):
        return Verdict("ok", "Balancing", " ".join(["It helped.", *sentences]))
    advice = "Try `resampling=none threshold=tuned`." if moved else "Try `resampling=none`."
    return Verdict("note", "Balancing", " ".join(["No clear gain.", *sentences]), advice)
