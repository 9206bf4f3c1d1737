"""`search=halving`: score the grid on growing samples of the rows, with fewer candidates on each.

A sample is part of a fold's own rows, so it leaks nothing that the fold doesn't. Its results go
under a part of their own, which nothing that reads the leaderboard's folds ever sees.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from runner.engine.candidates import Candidates
from runner.engine.search.grid import Grid
from runner.engine.trials import Trials
from runner.engine.workspace import Workspace
from runner.formatting import format_score
from runner.parameters import Count, check_parameters, whole
from runner.spec import SAMPLE, Candidate, Split
from runner.tasks import TASKS
from runner.validation.samples import effective_rows, places, training_rows
from runner.wording import counted, listed

_TESTED_ROWS = 10_000
"""A round is judged on this many rows, if the folds have them."""
_SMALLEST_SHARE = 0.01
_MANY_GROUPS = 100
"""With fewer, a sample takes rows from all of them, as a few whole ones would not stand for all."""
_FADING = 0.4
"""The gain from more rows is taken to fall as this power of their number."""


@dataclass
class Halving(Grid):
    factor: Annotated[int, whole(2)] = 3
    min_rows: Count = 500
    finalists: Count = 2

    def __post_init__(self) -> None:
        check_parameters(self, "search.")

    def run(self, candidates: Candidates, trials: Trials) -> None:
        trials.add(candidates.grid)
        alive = [candidate for candidate in candidates.grid if not candidate.skipped]
        if len(alive) > self.finalists:
            rounds = list(self._rounds(trials))
            trials.say(_outline(rounds))
            alive = self._survivors(trials, alive, rounds)
        trials.evaluate(alive, trials.splits)

    def _rounds(self, trials: Trials) -> Iterator[tuple[int, Sequence[Split]]]:
        """Each with the number of times that its rows have yet to grow. None on a small table."""
        workspace = trials.scheduler.workspace
        if trials.pooled or not TASKS[workspace.context.task].has_folds:
            return
        folds, tested = _enough_folds(workspace, trials.splits)
        samples = [_FoldSamples(workspace, fold) for fold in folds]
        least = max(_SMALLEST_SHARE, self.min_rows / max(1, min(s.size for s in samples)))
        steps = int(np.log(1 / least) / np.log(self.factor) + 1e-9)
        if steps < 2:  # it takes two samples to see who is gaining
            return
        for step in range(steps, 0, -1):
            yield step, [sample.at(self.factor**step, _TESTED_ROWS / tested) for sample in samples]
        if len(folds) < len(trials.splits):
            yield 0, folds

    def _survivors(
        self, trials: Trials, alive: list[Candidate], rounds: Sequence[tuple[int, Sequence[Split]]]
    ) -> list[Candidate]:
        """The first round drops nobody. Each later one drops the same share."""
        before: dict[Candidate, float] = {}
        counts = np.geomspace(len(alive), self.finalists, len(rounds)).round().astype(int)
        for count, (step, splits) in zip(counts, rounds, strict=True):
            trials.scheduler.cancelled -= len(alive) * len(splits) if step else 0
            now = trials.scheduler.evaluate(alive, splits).mean(axis=1)
            earlier = np.array([before.get(candidate, np.nan) for candidate in alive])
            ahead = (self.factor ** (-_FADING * np.arange(1, step + 1))).sum()
            kept = promising(now, now + ahead * (now - earlier) if step else now, count)
            if step > 1:  # the next round is a sample too, so doubt costs little
                kept |= late_starters(now, now + step * (now - earlier), kept, count // 2)
            _drop(trials, alive, now, kept, splits)
            before = dict(zip(alive, now, strict=True))
            alive = [candidate for candidate, stays in zip(alive, kept, strict=True) if stays]
        return alive


def promising(now: np.ndarray, projected: np.ndarray, count: int) -> np.ndarray:
    """Which go on: `count`, taken in turn from the best projected and the best now.

    So do those without a score, besides, as the fault may be the sample's.
    """
    kept = np.isnan(projected)
    judged = np.flatnonzero(~kept)
    ranks = [np.argsort(np.argsort(-scores[judged], kind="stable")) for scores in (projected, now)]
    kept[judged[np.lexsort([ranks[0], np.minimum(*ranks)])[:count]]] = True
    return kept


def late_starters(now: np.ndarray, hoped: np.ndarray, kept: np.ndarray, most: int) -> np.ndarray:
    """Of those not `kept`, up to `most` that would pass the leader if all went on gaining as they
    have. The nearest to it come first."""
    found = np.zeros_like(kept)
    if not kept.all():
        passing = np.flatnonzero(~kept & (hoped > hoped[np.nanargmax(now)]))
        found[passing[np.argsort(-now[passing], kind="stable")[:most]]] = True
    return found


def _drop(
    trials: Trials,
    alive: Sequence[Candidate],
    scores: np.ndarray,
    kept: np.ndarray,
    splits: Sequence[Split],
) -> None:
    if kept.all():
        return
    rows, sign = training_rows(splits), trials.scheduler.metric.sign
    reached = {alive[at].id: (rows, sign * scores[at]) for at in range(len(alive)) if not kept[at]}
    best = format_score(sign * np.nanmax(scores))
    reason = (
        f"trailing on {rows:,} rows of {counted(len(splits), 'fold')}, where the best had {best}"
    )
    trials.eliminate(dict.fromkeys(reached, reason), reached)


def _enough_folds(workspace: Workspace, splits: Sequence[Split]) -> tuple[Sequence[Split], float]:
    """The last ones of a repeat, which in time are the longest; and what their test rows count."""
    folds, tested = [split for split in splits if split.repeat == splits[-1].repeat], 0.0
    for count, fold in enumerate(reversed(folds), 1):
        tested += max(1, effective_rows(workspace.rows(fold.test)))
        if tested >= _TESTED_ROWS:
            return folds[-count:], tested
    return folds, tested


class _FoldSamples:
    def __init__(self, workspace: Workspace, fold: Split) -> None:
        train, test = workspace.rows(fold.train), workspace.rows(fold.test)
        groups = train.roles.get("group")
        if groups is not None and ("time" in train.roles or len(np.unique(groups)) < _MANY_GROUPS):
            train = replace(train, roles={k: v for k, v in train.roles.items() if k != "group"})
        self.fold, self.size = fold, effective_rows(train)
        self._train, self._test = (places(r, workspace.context.seed, True) for r in (train, test))
        if "time" in test.roles:  # a period is tested whole
            self._test = np.zeros(test.count)

    def at(self, divisor: int, least_tested: float) -> Split:
        fold, share = self.fold, 1 / divisor
        train, test = self._train < share, self._test < max(share, least_tested)
        part = f"{SAMPLE}{divisor}-{fold.part}"
        return replace(fold, train=fold.train[train], test=fold.test[test], part=part)


def _outline(rounds: Sequence[tuple[int, Sequence[Split]]]) -> str:
    if not rounds:
        return "search=halving can take no useful samples of these rows, so it runs the whole grid."
    sizes = listed(f"{training_rows(splits):,}" for _, splits in rounds)
    return f"Halving on {sizes} training rows of {counted(len(rounds[0][1]), 'fold')}."
