"""Score a blend on each fold, with weights that were chosen without that fold's rows.

A fold's weights come from the out-of-fold predictions for its own training rows. So they keep to
whatever the folds keep to: groups, time, a gap, a buffer, or the bag of a bootstrap.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from threadpoolctl import threadpool_limits

from runner.engine.blend.weights import WeightChooser
from runner.engine.evaluate import Trace
from runner.engine.jobs import scored
from runner.engine.trials import Trials, pooled_split
from runner.engine.workspace import Workspace
from runner.spec import Candidate, FoldResult, Prediction, Split, blend_of, join_predictions
from runner.stats.comparison.out_of_fold import OutOfFold

_BATCHES = 10
"""Leave-one-out's folds share their weights in this many batches."""
_KEPT_CANDIDATES = 24
_FIRST_FOLD = "equal weights, as no earlier rows were scored"


@dataclass(frozen=True, eq=False)
class ScoredBlend:
    candidate: Candidate
    """With the weights that all the folds give."""
    results: list[FoldResult]
    picked: set[str]
    """These candidates alone would give the same blend, and the same scores."""
    flattery: float
    """How much better it looks under its own weights than under those of the other folds."""


class FoldBlender:
    """Blends candidates that have predictions on all the splits of `trials`."""

    def __init__(
        self, trials: Trials, candidates: Sequence[Candidate], groups: np.ndarray | None, most: int
    ) -> None:
        self.trials, self.splits, self.candidates = trials, trials.splits, candidates
        self.workspace: Workspace = trials.scheduler.workspace
        assert self.workspace.truth is not None
        read = lru_cache(_KEPT_CANDIDATES)(self._read)
        self.data = OutOfFold(self.workspace.truth, self.splits, read, groups)
        choices = 1 + (_BATCHES if trials.pooled else len(self.splits))
        self.chooser = WeightChooser(self.workspace, self.data, candidates, most, choices)
        self._stored = {(r.candidate, r.split): r for r in trials.records.results(self._part)}

    @property
    def _part(self) -> str:
        return self.splits[0].part

    def _read(self, candidate: str) -> list[Prediction]:
        found = self.trials.records.predictions(candidate, self._part)
        return [found[split.key] for split in self.splits]

    def run(self, name: str | None = None) -> ScoredBlend:
        """The results go under `name`, or else under the blend's own id."""
        with threadpool_limits(1):
            final = self.chooser.choose(self.chooser.rows) or self._equal(0)
            pieces = defaultdict(list)
            for blend, at, rows in self._choices():
                pieces[at].append((blend, rows))
        name = name or final.id
        results = [self._result(name, final, at, pieces[at]) for at in range(len(self.splits))]
        honest = [result.prediction for result in results if result.prediction]
        own = [self._predict(final, at) for at in range(len(self.splits))]
        if self.trials.pooled:
            trace = Trace(sum(result.seconds for result in results))
            pool = pooled_split(self.splits)
            results.append(scored(self.workspace, name, pool, join_predictions(honest), trace))
        return ScoredBlend(
            final, results, self.chooser.picked, self._score(own) - self._score(honest)
        )

    def _choices(self) -> Iterator[tuple[Candidate | None, int, np.ndarray | slice]]:
        """A blend, the position of the split that it predicts for, and the rows within that."""
        splits, choose = self.splits, self.chooser.choose
        if len(splits) == 1:
            yield from self._within(splits[0].test)
            return
        count = min(_BATCHES, len(splits)) if self.trials.pooled else len(splits)
        for first in range(count):
            batch, allowed = range(first, len(splits), count), splits[first].train
            for at in batch[1:]:
                allowed = allowed[np.isin(allowed, splits[at].train)]
            blend = choose(allowed)
            yield from ((blend, at, slice(None)) for at in batch)

    def _within(self, tested: np.ndarray) -> Iterator[tuple[Candidate | None, int, np.ndarray]]:
        """A lone split has no other folds, so its scored rows are cut into folds of their own."""
        workspace, left = self.workspace, np.arange(len(tested))
        cuts = workspace.registry.inner(self.data.truth.values[tested], workspace.roles(tested))
        for train, test in cuts:
            left = np.setdiff1d(left, test)
            yield self.chooser.choose(tested[train]), 0, test
        if len(left):
            yield None, 0, left

    def _equal(self, at: int) -> Candidate:
        """For the first fold in time. Its threshold is the candidates' usual one there."""
        pool, key = self.chooser.pool, self.splits[at].key
        self.chooser.picked.update(candidate.id for candidate in pool)
        facts = [self._stored[candidate.id, key].facts for candidate in self.candidates]
        thresholds = [each["threshold"] for each in facts if "threshold" in each]
        threshold = float(np.median(thresholds)) if thresholds else None
        return blend_of(dict.fromkeys(pool, 1 / len(pool)), threshold)

    def _predict(self, blend: Candidate, at: int) -> Prediction:
        each = (self.data.predictions(member.id)[at] for member in blend.members)
        return self.workspace.registry.blend(blend).average(each)

    def _result(
        self,
        name: str,
        final: Candidate,
        at: int,
        pieces: Sequence[tuple[Candidate | None, np.ndarray | slice]],
    ) -> FoldResult:
        split, blends = self.splits[at], [blend or self._equal(at) for blend, _ in pieces]
        places = [np.arange(len(split.test))[rows] for _, rows in pieces]
        parts = [self._predict(b, at).take(rows) for b, rows in zip(blends, places, strict=True)]
        prediction = join_predictions(parts).take(np.argsort(np.concatenate(places)))
        seconds = sum(self._stored[member.id, split.key].seconds for member in final.members)
        notes = (_FIRST_FOLD,) if pieces[0][0] is None else ()
        threshold = blends[0].model.params["threshold"]
        facts = {} if threshold is None else {"threshold": threshold}
        return scored(self.workspace, name, split, prediction, Trace(seconds, notes, facts))

    def _score(self, predictions: Sequence[Prediction]) -> float:
        """Higher is better."""
        data = OutOfFold(self.data.truth, self.splits, lambda _: predictions)
        data, metric = data.pooled() if self.trials.pooled else data, self.chooser.metric
        return float(metric.sign * data.scores(metric, data.predictions("")).mean())


def blendable(trials: Trials) -> tuple[list[Candidate], list[Candidate]]:
    """Of the candidates that have a score on every split: those that can be averaged, and those
    that can't, as they give no probabilities."""
    scheduler, splits = trials.scheduler, trials.splits
    alive = [c for c in trials.tried.values() if not c.skipped and c.id not in trials.eliminated]
    pending = {c.id for split in splits for c in scheduler.missing(alive, split)}
    done = [c for c in alive if c.id not in pending]
    blank = np.isnan(trials.evaluate(done, splits)).any(axis=1)
    found: dict[bool, list[Candidate]] = {True: [], False: []}
    for candidate in (c for c, unscored in zip(done, blank, strict=True) if not unscored):
        found[_can_be_averaged(scheduler.workspace, candidate)].append(candidate)
    return found[True], found[False]


def _can_be_averaged(workspace: Workspace, candidate: Candidate) -> bool:
    if not workspace.context.classes:
        return True
    recipe = workspace.registry.recipe(candidate)
    calibrated = any(rule.estimator.calibrates for rule in recipe.rules)
    return calibrated or recipe.model.estimator.gives() == "predict_proba"


def score_on(trials: Trials, blend: Candidate, name: str, split: Split) -> FoldResult:
    """On a split that had no part in its weights. Its members are fitted there."""
    workspace, records = trials.scheduler.workspace, trials.records
    trials.scheduler.evaluate(blend.members, [split])
    each = [records.predictions(m.id, split.part).get(split.key) for m in blend.members]
    if None in each:
        return FoldResult(name, split.key, error="a member of the blend failed")
    prediction = workspace.registry.blend(blend).average(filter(None, each))
    return scored(workspace, name, split, prediction, Trace())
