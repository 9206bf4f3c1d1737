"""Choose the next trial: down the list, and then around its best entries.

A table's *appetite* is how much boosting it takes, as a multiple of an entry's usual `rounds`. It
is small where the target is mostly noise. Each finished booster tells the next ones.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from statistics import geometric_mean, median
from typing import Any

import numpy as np

from runner.engine.search.auto.budget import Budget
from runner.engine.search.auto.entries import Variant
from runner.engine.search.auto.portfolio import Portfolio, Prospect
from runner.engine.search.auto.trial import Trial
from runner.spec import Candidate

_RATE = "model.learning_rate"
_CHECKPOINTS = (1 / 8, 1 / 4, 1 / 2, 1)
_BEYOND_THE_BEST = 2
"""A fit runs for this many times the rounds that are expected to be best."""
_FEWEST_ROUNDS = 16
_USUAL_ROWS = 2_000
_STEP_SECONDS, _STEPS_MILLION_CELLS = 0.01, 0.03
_INNER_FITS = 5
_MARGIN = 0.8
_STRETCH = 2.5
"""A model without rounds can't be cut to its share, so it may take this many."""
_LEADERS = 4
_DRAWS = 8


def usual_variant(prospect: Prospect, rounds: float | None = None) -> Variant:
    """Without `rounds`, for a table of the usual appetite."""
    if prospect.rounds_key is None:
        return Variant(name=prospect.name)
    most = max(rounds or _BEYOND_THE_BEST * (prospect.entry.rounds or 0), _FEWEST_ROUNDS)
    counts = [int(_rounded(most * share)) for share in _CHECKPOINTS]
    return Variant(name=prospect.name, sweep={prospect.rounds_key: counts})


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


class Planner:
    """`trials` grows as the search goes on."""

    def __init__(self, portfolio: Portfolio, budget: Budget, trials: Sequence[Trial]) -> None:
        self.portfolio, self.budget, self.trials = portfolio, budget, trials
        self._fits: dict[str, float] = {}
        self._spent: set[tuple[str, int]] = set()
        """The draws that gave no new candidate."""

    def trial_of(self, variant: Variant) -> Trial | None:
        """None if it has no candidate that can run."""
        candidates = [each for each in self.portfolio.candidates_of(variant) if not each.skipped]
        if not candidates:
            return None
        prospect = self.portfolio.listed[variant.name]
        trial = Trial(prospect, variant, candidates, 0.0, 0.0)
        trial.guess = self._count_fits(trial.longest) * self._guess(prospect, trial.most_rounds)
        trial.seconds = trial.guess * self._correction(prospect)
        return trial

    def next_trial(self, needed: bool) -> Trial | None:
        """One that is `needed` is made however little time there is."""
        known = {candidate.id for trial in self.trials for candidate in trial.candidates}
        for prospect, number, values, share in self._wishes():
            if (variant := self._sized(prospect, share, needed)) is None:
                continue
            variant = variant.updated(number=number, sweep={**values, **variant.sweep})
            trial = self.trial_of(variant)
            if trial and any(candidate.id not in known for candidate in trial.longest):
                return trial
            self._spent.add((prospect.name, number))
        return None

    def _wishes(self) -> Iterator[tuple[Prospect, int, dict[str, Any], float]]:
        """Each with its number, its values, and its share of the time."""
        taken = self._spent | {(t.variant.name, t.variant.number) for t in self.trials}
        waiting = [each for each in self.portfolio.prospects if (each.name, 1) not in taken]
        for prospect in waiting:
            yield prospect, 1, {}, max(prospect.entry.share, 1 / (len(waiting) + 3))
        for leader in self._leaders():
            prospect = leader.prospect
            first = 1 + max(number for name, number in taken if name == prospect.name)
            for number in range(first, first + _DRAWS):
                unfinished = number == 2 and leader.best_rounds == leader.most_rounds
                yield prospect, number, {} if unfinished else self._draw(prospect, number), 1 / 3

    def _leaders(self) -> list[Trial]:
        """The best entries as they were listed, each in its turn; the very best most often.

        The search never goes on from a lucky draw. So its candidates owe little to the rows' luck,
        and the corrected score still holds.
        """
        firsts = (t for t in self.trials if t.variant.number == 1 and t.score is not None)
        varied = [t for t in firsts if t.prospect.entry.around or t.prospect.rounds_key]
        best = sorted(varied, key=lambda trial: -(trial.score or 0))[:_LEADERS]
        names = [trial.variant.name for trial in self.trials]
        return sorted(best, key=lambda t: names.count(t.variant.name) * (best.index(t) + 3))

    def _draw(self, prospect: Prospect, number: int) -> dict[str, Any]:
        seed = [self.portfolio.context.seed, zlib.crc32(prospect.name.encode()), number]
        random, around = np.random.default_rng(seed), prospect.entry.around
        return {key: [values[random.integers(len(values))]] for key, values in around.items()}

    def _sized(self, prospect: Prospect, share: float, needed: bool) -> Variant | None:
        """With as many rounds as the table takes and the time allows. None if that is too few."""
        budget, scale = self.budget, self._usual_fits(prospect) * self._correction(prospect)
        if not scale:
            return None
        most = _MARGIN * budget.for_a_fold(self.trials, len(budget.trials.splits)) / scale
        fair = min(budget.share_for_a_fold(self.trials, share) / scale, most)
        fixed = self._guess(prospect, 0)
        if prospect.rounds_key is None:
            return (
                usual_variant(prospect) if needed or fixed <= min(_STRETCH * fair, most) else None
            )
        usual, each = prospect.entry.rounds or 0, self._guess(prospect, 1) - fixed
        speed_up = max(1, (prospect.entry.fastest or 0) / (prospect.rate or math.inf))
        appetite, reached = self._appetite(), self._reached()
        wanted = _BEYOND_THE_BEST * appetite * usual
        enough = min(appetite, reached or 0) * usual / speed_up
        rounds = min(wanted, max((fair - fixed) / each, min(enough, (most - fixed) / each)))
        if needed:
            rounds = max(rounds, min(wanted / speed_up, usual / speed_up, 0.1 / scale / each))
        elif rounds < max(enough / 2, _FEWEST_ROUNDS):
            return None
        variant = usual_variant(prospect, max(rounds, _FEWEST_ROUNDS))
        if prospect.rate and rounds < wanted:
            rate = prospect.rate * min(speed_up, wanted / max(rounds, 1))
            variant = variant.updated(sweep={**variant.sweep, _RATE: [_rounded(rate)]})
        return variant

    def _usual_fits(self, prospect: Prospect) -> float:
        """How many fits a fold takes: none if it can't run, and several under the user's sweeps."""
        if prospect.name not in self._fits:
            trial = self.trial_of(usual_variant(prospect))
            self._fits[prospect.name] = self._count_fits(trial.longest) if trial else 0
        return self._fits[prospect.name]

    def _count_fits(self, candidates: Sequence[Candidate]) -> int:
        recipes = map(self.portfolio.candidates.registry.recipe, candidates)
        return sum(_INNER_FITS if recipe.needs_inner_folds else 1 for recipe in recipes)

    def _guess(self, prospect: Prospect, rounds: int) -> float:
        shape = self.portfolio.shape
        cells = self.budget.training_rows * shape.columns
        fit = prospect.entry.cost.on(cells, shape.outputs)
        steps = _STEP_SECONDS + _STEPS_MILLION_CELLS * cells / 1e6
        return steps + (fit * rounds / 1000 if prospect.rounds_key else fit)

    def _correction(self, prospect: Prospect) -> float:
        """How far the guesses were out: for this entry, or else its model, or else all."""
        timed = [trial for trial in self.trials if not trial.running]
        same_entry = [trial for trial in timed if trial.prospect is prospect]
        same_model = [trial for trial in timed if trial.prospect.model is prospect.model]
        if alike := same_entry or same_model:
            return geometric_mean(trial.seconds / trial.guess for trial in alike[-3:])
        return max(self.budget.slowness, median([t.seconds / t.guess for t in timed] or [0]))

    def _boosted(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.best_rounds and trial.prospect.rate]

    def _appetite(self) -> float:
        """A booster that was best at its last checkpoint would have taken more."""
        by_size = max(1, math.sqrt(self.portfolio.shape.rows / _USUAL_ROWS))
        found = [
            _as_appetite(trial, trial.best_rounds)
            if trial.best_rounds != trial.most_rounds
            else max(by_size, 2 * _as_appetite(trial, trial.best_rounds))
            for trial in self._boosted()
        ]
        return geometric_mean(found or [by_size])

    def _reached(self) -> float | None:
        """The largest appetite that there has been time for. A trial far short of it is no use."""
        return max((_as_appetite(t, t.most_rounds) for t in self._boosted()), default=None)


def _as_appetite(trial: Trial, rounds: Any) -> float:
    rate = trial.candidates[0].model.params["learning_rate"] / trial.prospect.rate
    return rounds * rate / trial.prospect.entry.rounds
