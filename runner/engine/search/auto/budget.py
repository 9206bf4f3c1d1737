"""How long a fit may take, if the blend, the final fit and the report are still to end in time.

The constants are seconds on the machine of docs/performance.md. They are scaled by this machine's
speed, and by how much of a core its workers are getting.
"""

import math
import time
from collections.abc import Sequence

from runner import clock
from runner.config.settings import Settings
from runner.engine.blend.trials import likely_members
from runner.engine.search.auto.shape import TableShape
from runner.engine.search.auto.trial import Trial
from runner.engine.trials import Trials

_TEST_LOOP_SECONDS = 0.00045
_CLOSING, _PAGE = 0.4, 0.8
_PER_CANDIDATE, _PER_FOLD_SCORE = 0.002, 0.0003
_PER_MILLION_PREDICTIONS, _PER_MILLION_ROWS = 0.4, 10.0
_MOST_PREDICTIONS_BLENDED = 25_000
_PER_FINAL_FIT, _READING_COLUMN, _READING_MILLION_CELLS = 0.04, 3e-4, 0.02
_WEIGHING_CANDIDATE, _WEIGHING_MILLION = 2e-4, 0.1
_FITTING = 0.85
"""Of a fold's time. The rest goes to predicting, which a final fit hardly does."""
_WORTH_A_LOOK = 0.25


def slowness() -> float:
    """How many times longer this machine computes than the one that the constants come from."""
    times = []
    for _ in range(10):
        start = time.perf_counter()
        sum(number * number for number in range(20_000))
        times.append(time.perf_counter() - start)
    return min(times) / _TEST_LOOP_SECONDS


class Budget:
    """Its seconds are those of an idle machine, as a trial's are."""

    def __init__(
        self, seconds: float | None, trials: Trials, settings: Settings, shape: TableShape
    ) -> None:
        self.seconds, self.trials, self.settings = seconds or math.inf, trials, settings
        self._first_load = clock.load()
        self.timed = seconds is not None
        self.shape, self.slowness = shape, slowness()
        self.training_rows = sum(len(split.train) for split in trials.splits) / len(trials.splits)
        self.final_fits = [rows / self.training_rows for rows in trials.final_rows]
        """Each as a multiple of a fold's fit."""
        self.nested_fits = trials.nested_rows / self.training_rows
        self._members: list[float] = []
        self._seen: set[Trial] = set()

    @property
    def slots(self) -> int:
        return self.trials.scheduler.executor.slots

    @property
    def load(self) -> float:
        return self.trials.scheduler.load or self._first_load

    @property
    def remaining(self) -> float:
        return (self.seconds - clock.elapsed()) / self.load

    def waves(self, folds: int) -> int:
        """How many of these folds the busiest worker has to fit, one after another."""
        return math.ceil(folds / self.slots)

    def for_a_fold(self, others: Sequence[Trial], folds: int) -> float:
        """For a trial that has this many folds to go, and may then be needed in the final fit."""
        left, costs = self._left(others), self._final_costs(others)
        waves = self.waves(folds) + self.nested_fits / self.slots
        longest, whole = max(self.final_fits, default=0), sum(self.final_fits) / self.slots
        return min(
            left / (waves + longest),
            (left - longest * max(costs, default=0)) / waves,
            (left - whole * sum(costs)) / (waves + whole),
        )

    def for_a_new_trial(self, others: Sequence[Trial]) -> float:
        """As `for_a_fold`. It must also leave time for the folds that are running to end."""
        ends = (trial.left_at_its_end for trial in others if trial.running)
        waiting = max(0, self.remaining - min(ends, default=math.inf)) if self.timed else 0
        whole = sum(self.final_fits) / self.slots
        spare = self._left(others) - waiting - whole * sum(self._final_costs(others))
        return min(self.for_a_fold(others, len(self.trials.splits)), spare / max(whole, 1e-9))

    def share_for_a_fold(self, others: Sequence[Trial], share: float) -> float:
        """For a trial that is to get this share of all the work that there is still time for."""
        work = self.slots * self._left(others)
        work -= sum(self.final_fits) * sum(self._final_costs(others))
        return share * work / (len(self.trials.splits) + self.nested_fits + sum(self.final_fits))

    def review_members(self, trials: Sequence[Trial], stuck: bool = False) -> bool:
        """Until the blend has passed a trial over, time is kept for its final fit. So choose the
        members now, if that could free much, or the search is `stuck`. Says whether it did."""
        unseen = [trial for trial in trials if trial.finished and trial not in self._seen]
        kept = sum(self.final_fits) * sum(map(self._final_cost, unseen)) / self.slots
        least = max(0 if stuck else _WORTH_A_LOOK * self._left(trials), 2 * self._blending(trials))
        if not unseen or kept < least:
            return False
        seconds = {name: s for trial in trials for name, s in trial.own_seconds.items()}
        members = likely_members(self.trials, self.settings.blend)
        self._members = [_FITTING * seconds.get(each.id, 0) + self._overhead for each in members]
        self._seen.update(unseen)
        return True

    @property
    def _overhead(self) -> float:
        """A final fit reads its rows anew, and is timed and saved."""
        each = _READING_COLUMN + _READING_MILLION_CELLS * self.training_rows / 1e6
        return self.slowness * (_PER_FINAL_FIT + each * self.shape.columns)

    def _final_cost(self, trial: Trial) -> float:
        return _FITTING * max(trial.own_seconds.values(), default=trial.seconds) + self._overhead

    def _final_costs(self, trials: Sequence[Trial]) -> list[float]:
        unseen = (trial for trial in trials if not trial.dropped and trial not in self._seen)
        return [*self._members, *map(self._final_cost, unseen)]

    def _left(self, trials: Sequence[Trial]) -> float:
        """For further folds and the final fit."""
        nested = self.nested_fits * sum(trial.seconds for trial in trials if not trial.dropped)
        blends = (1 + len(self.trials.splits)) + self.nested_fits
        after = nested / self.slots + blends * self._blending(trials) + self._closing(trials)
        return self.remaining - after

    def _blending(self, trials: Sequence[Trial]) -> float:
        """One choice of weights."""
        if not self.settings.blend:
            return 0.0
        millions = min(self._scored_rows, _MOST_PREDICTIONS_BLENDED) / 1e6
        return self.slowness * _count(trials) * (_WEIGHING_CANDIDATE + _WEIGHING_MILLION * millions)

    @property
    def _scored_rows(self) -> int:
        return sum(len(split.test) for split in self.trials.splits)

    def _closing(self, trials: Sequence[Trial]) -> float:
        """The tables, the analysis and the report."""
        millions = self._scored_rows * self.shape.outputs**0.3 / 1e6
        each = _PER_CANDIDATE + _PER_FOLD_SCORE * len(self.trials.splits)
        each += _PER_MILLION_PREDICTIONS * millions
        page = _PAGE + _PER_MILLION_ROWS * millions if self.settings.report else 0
        return self.slowness * (_CLOSING + page + each * _count(trials))


def _count(trials: Sequence[Trial]) -> int:
    return sum(len(trial.candidates) for trial in trials if not trial.dropped)
