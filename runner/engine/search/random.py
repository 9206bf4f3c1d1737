"""`search=random`, and the budget that it shares with `search=optuna`."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from runner.data.limits import MAX_CANDIDATES, check_candidates
from runner.engine.candidates import Candidates
from runner.engine.trials import Trials
from runner.parameters import Count, Positive, check_parameters
from runner.spec import Candidate, Interval, Values

_USUAL_TRIALS = 30
_TIMED_BATCH = 4
_REPEATS_BEFORE_GIVING_UP = 2000


@dataclass
class RandomSearch:
    trials: Count | None = None
    seconds: Positive | None = None

    def __post_init__(self) -> None:
        check_parameters(self, "search.")
        check_candidates(self.trials or 0)

    @property
    def most(self) -> int:
        return self.trials or (MAX_CANDIDATES if self.seconds else _USUAL_TRIALS)

    def preview(self, candidates: Candidates) -> list[Candidate]:
        return _take(_draws(candidates), self.trials or _USUAL_TRIALS)

    def run(self, candidates: Candidates, trials: Trials) -> dict[str, Any] | None:
        draws, done = _draws(candidates), 0
        for size in self.batches(_TIMED_BATCH if self.seconds else self.most):
            if not (batch := _take(draws, size)):
                break
            trials.evaluate(batch, trials.splits)
            done += size
        return self.settled(done)

    def batches(self, size: int) -> Iterator[int]:
        """Their sizes, for as long as the budget lasts."""
        end = time.monotonic() + (self.seconds or math.inf)
        for start in range(0, self.most, size):
            yield min(size, self.most - start)
            if time.monotonic() >= end:
                return

    def settled(self, done: int) -> dict[str, Any] | None:
        """A time budget becomes the count that it reached, so that the run can be repeated."""
        return {"trials": done, "seconds": None} if self.seconds else None


def _take(draws: Iterator[list[Candidate]], count: int) -> list[Candidate]:
    return [candidate for drawn in islice(draws, count) for candidate in drawn]


def _draws(candidates: Candidates) -> Iterator[list[Candidate]]:
    """Distinct candidates that can run, each after any skipped ones that had a new reason."""
    random = np.random.default_rng(candidates.seed)
    seen: set[str] = set()
    drawn: list[Candidate] = []
    repeats = 0
    while repeats < min(_REPEATS_BEFORE_GIVING_UP, 50 * candidates.space.size):
        candidate = candidates.draw(lambda _, values: _pick(random, values))
        mark = candidate.skipped or candidate.id
        repeats = repeats + 1 if mark in seen else 0
        if mark not in seen:
            seen.add(mark)
            drawn.append(candidate)
            if not candidate.skipped:
                yield drawn
                drawn = []
    if drawn:
        yield drawn


def _pick(random: np.random.Generator, values: Values) -> Any:
    if not isinstance(values, Interval):
        return values[int(random.integers(len(values)))]
    low, high = values.low, values.high + values.integer
    value = (
        math.exp(random.uniform(math.log(low), math.log(high)))
        if values.log
        else random.uniform(low, high)
    )
    return int(min(max(math.floor(value), low), values.high)) if values.integer else float(value)
