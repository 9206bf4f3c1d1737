"""Choose a blend's weights, and its threshold, on some of the out-of-fold predictions."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from runner.engine.evaluate import attempt
from runner.engine.workspace import Workspace
from runner.metrics.classification import log_loss
from runner.metrics.outcome import Outcome
from runner.spec import Candidate, Prediction, blend_of
from runner.stats.comparison.greedy import Loss, greedy_weights, random_counts
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.steps.pipeline.blend import averaged_part

_MOST_ROWS = 25_000
"""A few weights gain next to nothing from more."""
_MOST_CELLS = 1_000_000
_MOST_ROWS_IN_ALL = 250_000
_FEWEST_ROWS = 2_000
_UNBALANCED = 1.5
_TINY = np.finfo(float).eps


class WeightChooser:
    """It holds each candidate's predictions for the scored rows, or for a sample of many."""

    def __init__(
        self,
        workspace: Workspace,
        data: OutOfFold,
        candidates: Sequence[Candidate],
        most: int,
        choices: int,
    ) -> None:
        """It will be asked for `choices` blends, of at most `most` members each."""
        self.workspace, self.data, self.most = workspace, data, most
        self.metric, seed = workspace.metrics[0], workspace.context.seed
        plain = {c.without_threshold.id: c for c in reversed(candidates)}
        self.pool = [plain[name] for name in sorted(plain)]
        self.picked: set[str] = set()
        """The candidates that had a part in any choice."""
        self._fits: dict[Any, list[int]] = defaultdict(list)
        """Positions in the pool of the candidates that differ only in their rounds."""
        for at, candidate in enumerate(self.pool):
            self._fits[_without_rounds(candidate)].append(at)
        self._rules = {_threshold_key(c): c for c in candidates}
        tested = np.concatenate([split.test for split in data.splits])
        self._kept, inflation = self._sample(tested, choices, seed)
        self.rows = tested[self._kept]
        self._truth = data.truth.values[self.rows]
        weights = data.truth.weights
        self._weights = inflation if weights is None else inflation * weights[self.rows]
        units = self.rows if data.groups is None else data.groups[self.rows]
        self._counts = random_counts(units, seed)
        self._whole: Callable[[int], np.ndarray] = cache(self._read)
        self._by_log_loss = bool(data.truth.classes) and (
            self.metric.needs != "probabilities"
            or getattr(self.metric.function, "func", None) is log_loss
        )
        """A metric of labels or ranks moves in steps, and a smooth loss chooses better for it."""
        judged = self._of_truth if self._by_log_loss else self._whole
        self._judged = [judged(at) for at in range(len(self.pool))]

    def _sample(self, tested: np.ndarray, choices: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Positions in `tested`, and the number of rows that each stands for. A rare class keeps
        its rows, unless the metric is the user's own, which may take no weights."""
        truth = self.data.truth
        most = min(_MOST_ROWS, _MOST_CELLS // (truth.classes or 1), _MOST_ROWS_IN_ALL // choices)
        most = max(most, _FEWEST_ROWS)
        shares = np.full(len(tested), most / len(tested))
        if shares[0] < 1 and truth.classes and not self.metric.slow:
            labels = truth.values[tested]
            shares = (shares + most / truth.classes / np.bincount(labels)[labels]) / 2
        shares = shares.clip(max=1)
        kept = np.flatnonzero(np.random.default_rng([seed, 1]).random(len(tested)) < shares)
        return kept, shares.max() / shares[kept]

    def _read(self, at: int) -> np.ndarray:
        parts = map(averaged_part, self.data.predictions(self.pool[at].id))
        return np.concatenate(list(parts)).take(self._kept, axis=0)

    def _of_truth(self, at: int) -> np.ndarray:
        """The probability of each row's own class, which is all that log loss needs."""
        return self._read(at)[np.arange(len(self._truth)), self._truth].clip(_TINY)

    def choose(self, allowed: np.ndarray) -> Candidate | None:
        """The blend that is best on the `allowed` rows of the table. None if none was scored."""
        (at,) = np.nonzero(np.isin(self.rows, allowed) & (self._weights > 0))
        if not len(at):
            return None
        found = [each for weights in self._weighings(at) for each in self._blends(weights, at)]
        return min(found, key=lambda each: np.nan_to_num(each[0], nan=np.inf))[1]

    def _weighings(self, at: np.ndarray) -> Iterator[dict[int, float]]:
        """Log loss gives a second one with the classes counted equally, for the metric to judge."""
        truth, weights = self._truth[at], self._weights[at]
        loss: Loss = _log_loss if self._by_log_loss else partial(self._loss_of_mean, truth)
        emphases = [weights]
        if self._by_log_loss and self.metric.needs != "probabilities":
            totals = np.bincount(truth, weights)[truth]
            emphases += [weights / totals] if totals.max() > _UNBALANCED * totals.min() else []
        judged, counts = [each.take(at, axis=0) for each in self._judged], self._counts.take(at, 1)
        for emphasis in emphases:
            best = self._best_checkpoints(judged, loss, emphasis)
            options = [judged[each] for each in best]
            found, picked = greedy_weights(options, loss, counts * emphasis, self.most)
            self.picked.update(self.pool[best[each]].id for each in picked)
            yield {best[each]: weight for each, weight in found.items()}

    def _best_checkpoints(
        self, judged: Sequence[np.ndarray], loss: Loss, weights: np.ndarray
    ) -> list[int]:
        """One of each fit. The others would add little but chances to fit the rows' noise."""

        def loss_of(at: int) -> float:
            return np.nan_to_num(loss(judged[at], weights), nan=np.inf)

        fits = self._fits.values()
        return sorted(min(fit, key=loss_of) if len(fit) > 1 else fit[0] for fit in fits)

    def with_checkpoints(self, names: set[str]) -> set[str]:
        """These candidates, and those that they are compared with for their number of rounds."""
        fits = ({self.pool[at].id for at in fit} for fit in self._fits.values())
        return {name for fit in fits if fit & names for name in fit}

    def _blends(self, weights: dict[int, float], at: np.ndarray) -> Iterator[tuple[float, Any]]:
        """With each threshold of the sweep: its loss on these rows, and the blend."""
        members = {self.pool[each]: weight for each, weight in weights.items()}
        step = self.workspace.registry.blend(blend_of(members))
        mean = np.sum([w * self._whole(each).take(at, axis=0) for each, w in weights.items()], 0)
        for threshold in self._thresholds(step.read(mean), at):
            prediction = replace(step, threshold=threshold).read(mean)
            loss = self._loss(self._truth[at], prediction, self._weights[at])
            yield loss, blend_of(members, threshold)

    def _thresholds(self, prediction: Prediction, at: np.ndarray) -> list[float | None]:
        found: list[float | None] = []
        for key, candidate in self._rules.items():
            if key is None:
                found.append(None)
                continue
            rule = clone(self.workspace.registry.recipe(candidate).rules[-1].estimator)
            fit = partial(rule.fit, prediction, self._truth[at], self._weights[at])
            found += [rule.threshold_] if attempt("threshold", fit)[0] else []
        return found or [None]

    def _loss_of_mean(self, truth: np.ndarray, mean: np.ndarray, weights: np.ndarray) -> float:
        """For a metric of numbers or of probabilities, which reads no labels."""
        prediction = Prediction(mean[:, 0], mean, True) if mean.ndim > 1 else Prediction(mean)
        return self._loss(truth, prediction, weights)

    def _loss(self, truth: np.ndarray, prediction: Prediction, weights: np.ndarray) -> float:
        known = self.data.truth
        outcome = Outcome(
            truth, prediction, weights[None], known.classes, known.positive, scale=known.scale
        )
        return -self.metric.sign * self.metric(outcome)[0]


def _log_loss(of_truth: np.ndarray, weights: np.ndarray) -> float:
    return -np.log(of_truth) @ weights


def _without_rounds(candidate: Candidate) -> tuple[Any, ...]:
    model = candidate.model
    return candidate.without_threshold.preprocessing, model.key_without(model.meta.rounds)


def _threshold_key(candidate: Candidate) -> str | None:
    return next((step.key for step in candidate.of("threshold")), None)
