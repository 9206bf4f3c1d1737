"""Score a blend on each fold, with weights that were chosen without that fold's rows.

A fold's weights come from the out-of-fold predictions for its own training rows. So they keep to
whatever the folds keep to: groups, time, a gap, a buffer, or the bag of a bootstrap.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

import numpy as np
from threadpoolctl import threadpool_limits

from runner.engine.blend.weights import WeightChooser
from runner.engine.evaluate import Trace
from runner.engine.jobs import scored
from runner.engine.trials import pooled_split
from runner.engine.workspace import Workspace
from runner.spec import Candidate, FoldResult, Prediction, Split, blend_of, join_predictions
from runner.stats.comparison.out_of_fold import OutOfFold, needs_pooling
from runner.steps.pipeline.blend import averaged_part

USUAL_MEMBERS = 10
_BATCHES = 10
"""Leave-one-out's folds share their weights in this many batches."""
_LEAK = 1.5
"""The predictions that choose a fold's weights come from models that were trained on that fold. On
noise, a chance likeness of two folds then counts in both of their scores, so choosing without a
fold takes off only 40 to 50% of the luck. What is left is up to this many times what came off."""
_KEPT_CANDIDATES = 24
_CELLS = 10_000
_NO_ROWS = "equal weights where no earlier rows were scored"

_Piece = tuple[np.ndarray, Prediction, Trace]
"""Positions among a split's test rows, with what one set of weights gave for them."""


@dataclass(frozen=True, eq=False)
class ScoredBlend:
    candidate: Candidate
    """With the weights that all the folds give."""
    results: list[FoldResult]
    picked: set[str]
    """These candidates alone would give the same blend, and the same scores."""
    flattery: float
    """How much better it looks under its own weights than under those of the other folds."""

    @property
    def leak(self) -> float:
        """How much too good its score may still be."""
        return _LEAK * self.flattery if self.flattery > 0 else 0.0


class FoldBlender:
    """`results` are those of the `candidates` on every split of `data`."""

    def __init__(
        self,
        workspace: Workspace,
        data: OutOfFold,
        candidates: Sequence[Candidate],
        results: Iterable[FoldResult],
        most: int = USUAL_MEMBERS,
    ) -> None:
        self.workspace, self.candidates, self.splits = workspace, candidates, data.splits
        self.data = replace(data, predictions=lru_cache(_KEPT_CANDIDATES)(data.predictions))
        self.pooled = workspace.registry.inner.splitter.pooled
        self._batches = min(_BATCHES, len(self.splits)) if self.pooled else len(self.splits)
        self.chooser = WeightChooser(workspace, self.data, candidates, most, 1 + self._batches)
        self._stored = {(result.candidate, result.split): result for result in results}

    def run(self, name: str | None = None) -> ScoredBlend:
        """The results go under `name`, or else under the blend's own id."""
        pieces = defaultdict(list)
        with threadpool_limits(1):
            final = self.chooser.choose(self.chooser.rows) or self._agreeing(0)
            for chosen, at, rows in self._choices():
                pieces[at].append(self._piece(chosen, at, rows))
        name, positions = name or final.id, range(len(self.splits))
        results = [self._result(name, final, self.splits[at], pieces[at]) for at in positions]
        honest = [result.prediction for result in results if result.prediction]
        flattery = self._score([self._predict(final, at) for at in positions]) - self._score(honest)
        if self.pooled:
            trace = Trace(sum(result.seconds for result in results))
            whole = pooled_split(self.splits)
            results.append(scored(self.workspace, name, whole, join_predictions(honest), trace))
        picked, pool = self.chooser.picked, self.chooser.pool
        picked = picked if len(picked) > 1 else picked | {pool[0].id, pool[1].id}
        return ScoredBlend(final, results, self.chooser.with_checkpoints(picked), flattery)

    def _choices(self) -> Iterator[tuple[Candidate | None, int, np.ndarray]]:
        """A blend, the position of the split that it predicts for, and the rows within that."""
        splits, count = self.splits, self._batches
        if len(splits) == 1:
            yield from self._within(splits[0].test)
            return
        for first in range(count):
            batch, allowed = range(first, len(splits), count), splits[first].train
            for at in batch[1:]:
                allowed = allowed[np.isin(allowed, splits[at].train)]
            blend = self.chooser.choose(allowed)
            yield from ((blend, at, np.arange(len(splits[at].test))) for at in batch)

    def _within(self, tested: np.ndarray) -> Iterator[tuple[Candidate | None, int, np.ndarray]]:
        """A lone split has no other folds, so its scored rows are cut into folds of their own."""
        workspace, left = self.workspace, np.arange(len(tested))
        cuts = workspace.registry.inner(self.data.truth.values[tested], workspace.roles(tested))
        for train, test in cuts:
            left = np.setdiff1d(left, test)
            yield self.chooser.choose(tested[train]), 0, test
        if len(left):
            yield None, 0, left

    def _agreeing(self, at: int) -> Candidate:
        """For the first fold in time, which has no scored rows before it: equal weights for the
        half of the candidates that lie nearest to their median, and their usual threshold."""
        pool, key = self.chooser.pool, self.splits[at].key
        self.chooser.picked.update(candidate.id for candidate in pool)
        said = np.array(
            [averaged_part(self.data.predictions(c.id)[at]).ravel()[:_CELLS].copy() for c in pool]
        )
        distances = np.abs(said - np.median(said, axis=0)).mean(axis=1)
        nearest = np.argsort(distances, kind="stable")[: max(2, len(pool) // 2)]
        facts = (self._stored[candidate.id, key].facts for candidate in self.candidates)
        thresholds = [each["threshold"] for each in facts if "threshold" in each]
        threshold = float(np.median(thresholds)) if thresholds else None
        return blend_of({pool[each]: 1 / len(nearest) for each in nearest}, threshold)

    def _predict(self, blend: Candidate, at: int) -> Prediction:
        each = (self.data.predictions(member.id)[at] for member in blend.members)
        return self.workspace.registry.blend(blend).average(each)

    def _piece(self, chosen: Candidate | None, at: int, rows: np.ndarray) -> _Piece:
        blend = chosen or self._agreeing(at)
        threshold = blend.model.params["threshold"]
        facts = {} if threshold is None else {"threshold": threshold}
        trace = Trace(notes=() if chosen else (_NO_ROWS,), facts=facts)
        return rows, self._predict(blend, at).take(rows), trace

    def _result(
        self, name: str, final: Candidate, split: Split, pieces: Sequence[_Piece]
    ) -> FoldResult:
        rows, parts, traces = zip(*pieces, strict=True)
        prediction = join_predictions(parts).take(np.argsort(np.concatenate(rows)))
        fits = Trace(sum(self._stored[member.id, split.key].seconds for member in final.members))
        return scored(self.workspace, name, split, prediction, reduce(Trace.then, traces, fits))

    def _score(self, predictions: Sequence[Prediction]) -> float:
        """Higher is better."""
        data = OutOfFold(self.data.truth, self.splits, lambda _: predictions)
        metric = self.chooser.metric
        data = data.pooled() if self.pooled or needs_pooling(metric, self.splits) else data
        return float(metric.sign * data.scores(metric, data.predictions("")).mean())
