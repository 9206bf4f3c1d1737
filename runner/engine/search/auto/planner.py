"""Choose the next trial: down the list, and then around its best entries.

A table's *appetite* is how much boosting it takes, as a multiple of an entry's usual `rounds`. It
is small where the target is mostly noise. Each finished booster tells the next ones.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean, median

import numpy as np

from runner.engine.search.auto.budget import Budget
from runner.engine.search.auto.entries import Variant
from runner.engine.search.auto.portfolio import Portfolio, Prospect
from runner.engine.search.auto.trial import Trial
from runner.option import Node
from runner.spec import Candidate

_RATE = "model.learning_rate"
_CHECKPOINTS = (1 / 8, 1 / 4, 1 / 2, 1)
_BEYOND_THE_BEST = 2
"""A fit runs for this many times the rounds that are expected to be best."""
_FEWEST_ROUNDS = 16
_USUAL_ROWS = 2_000
_STEP_SECONDS, _STEPS_MILLION_CELLS, _BINNING_MILLION = 0.01, 0.03, 0.06
_PER_NUMBER = 0.002
"""Seconds that each numeric column adds to 1,000 rounds, however few the rows."""
_INNER_FITS = 5
_MARGIN = 0.85
_STRETCH = 2.5
"""A model without rounds can't be cut to its share, so it may take this many."""
_LEADERS = 4
_DRAWS, _MOST_VARIANTS = 8, 60
_LONG_RUN_SHARE, _VARIANT_SHARE = 0.6, 0.3
_PATIENCE = 2
"""A variant of a booster may take this many times the rounds, at as much lower a rate."""
_SHORTEST_FIT = 0.05
"""Seconds that the first model gets on each fold, even when the budget is spent."""


@dataclass(frozen=True)
class _Wish:
    prospect: Prospect
    share: float
    """Of the work that there is still time for."""
    number: int = 1
    values: Node = field(default_factory=dict)
    least: int = 0
    """With fewer rounds it is not worth trying."""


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
        self._appetite_by_size = max(1, math.sqrt(portfolio.shape.rows / _USUAL_ROWS))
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
        for wish in self._wishes():
            if (variant := self._sized(wish, needed)) is None:
                continue
            trial = self.trial_of(variant)
            if trial and any(candidate.id not in known for candidate in trial.longest):
                return trial
            self._spent.add((variant.name, variant.number))
        return None

    def _wishes(self) -> Iterator[_Wish]:
        taken = self._spent | {(t.variant.name, t.variant.number) for t in self.trials}
        leaders = self._leaders()
        varied = any(number > 1 for _, number in taken)
        if len(self._boosted()) > 1 and leaders and self._cut_short(leaders[0]) and not varied:
            yield _Wish(leaders[0].prospect, _LONG_RUN_SHARE, 2, least=2 * leaders[0].most_rounds)
        waiting = [each for each in self.portfolio.prospects if (each.name, 1) not in taken]
        for prospect in waiting:
            yield _Wish(prospect, max(prospect.entry.share, 1 / (len(waiting) + 3)))
        names = [trial.variant.name for trial in self.trials]
        turns = [names.count(each.variant.name) * place for place, each in enumerate(leaders, 3)]
        for leader in (leaders[at] for at in np.argsort(turns, kind="stable")):
            prospect = leader.prospect
            first = 1 + max(number for name, number in taken if name == prospect.name)
            for number in range(first, min(first + _DRAWS, _MOST_VARIANTS)):
                unfinished = number == 2 and leader.best_rounds == (leader.most_rounds or -1)
                values = {} if unfinished else self._draw(prospect, number)
                least = leader.most_rounds + 1 if unfinished else (leader.best_rounds or 0) // 2
                yield _Wish(prospect, _VARIANT_SHARE, number, values, least)

    def _cut_short(self, trial: Trial) -> bool:
        """Whether it was still gaining when time ended it. Then more rounds beat other models."""
        if trial.best_rounds != trial.most_rounds:
            return False
        if trial.prospect.rate:
            return trial.variant.sweep.get(_RATE) == [trial.prospect.entry.fastest]
        return _as_appetite(trial, trial.most_rounds) < self._appetite_by_size / 2

    def _leaders(self) -> list[Trial]:
        """The best entries as they were listed, the very best first.

        The search never goes on from a lucky draw. So its candidates owe little to the rows' luck,
        and the corrected score still holds.
        """
        firsts = (t for t in self.trials if t.variant.number == 1 and t.score is not None)
        varied = [t for t in firsts if t.prospect.entry.around or t.prospect.rounds_key]
        return sorted(varied, key=lambda trial: -(trial.score or 0))[:_LEADERS]

    def _draw(self, prospect: Prospect, number: int) -> Node:
        seed = [self.portfolio.context.seed, zlib.crc32(prospect.name.encode()), number]
        random, around = np.random.default_rng(seed), prospect.entry.around
        return {key: [values[random.integers(len(values))]] for key, values in around.items()}

    def _sized(self, wish: _Wish, needed: bool) -> Variant | None:
        """None if there is too little time for it."""
        prospect, budget = wish.prospect, self.budget
        if not (scale := self._usual_fits(prospect) * self._correction(prospect)):
            return None
        margin = _MARGIN if wish.number == 1 else 1  # the entry has been timed
        most = margin * budget.for_a_new_trial(self.trials) / scale
        fair = min(budget.share_for_a_fold(self.trials, wish.share) / scale, most)
        fixed = self._guess(prospect, 0)
        if prospect.rounds_key is None:
            sweep: Node | None = {} if needed or fixed <= min(_STRETCH * fair, most) else None
        else:
            each = self._guess(prospect, 1) - fixed
            fair = max(fair, fixed + _SHORTEST_FIT / scale) if needed else fair
            sweep = self._rounds(wish, (fair - fixed) / each, (most - fixed) / each, needed)
        if sweep is None:
            return None
        return Variant(name=prospect.name, number=wish.number, sweep={**wish.values, **sweep})

    def _rounds(self, wish: _Wish, fair: float, most: float, needed: bool) -> Node | None:
        """As many as the table takes. With time for fewer, the learning rate rises instead.

        There is time for `fair` rounds within its share, and for `most` within the budget.
        """
        prospect, appetite = wish.prospect, self._appetite(wish.prospect)
        usual, rate = prospect.entry.rounds or 0, prospect.rate
        speed_up = max(1, (prospect.entry.fastest or 0) / (rate or math.inf))
        wanted = _BEYOND_THE_BEST * appetite * usual
        enough = min(appetite, self._reached()) * usual / speed_up
        patience = _PATIENCE if rate and wish.number > 1 else 1
        rounds = min(patience * wanted, max(fair, min(max(enough, wish.least), most)))
        least = max(wish.least if wish.number > 1 else enough / 2, _FEWEST_ROUNDS)
        if not needed and rounds < min(wanted, least):
            return None
        rounds = max(rounds, _FEWEST_ROUNDS)
        faster = {_RATE: [_rounded(rate * min(speed_up, wanted / rounds))]} if rate else {}
        return {**usual_variant(prospect, rounds).sweep, **faster}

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
        fit = prospect.entry.cost.on(self.budget.training_rows, shape)
        steps = _STEP_SECONDS + _STEPS_MILLION_CELLS * cells / 1e6
        if prospect.rounds_key is None:
            return steps + fit
        steps += _BINNING_MILLION * self.budget.training_rows * shape.numbers / 1e6
        return steps + (fit + _PER_NUMBER * shape.numbers) * rounds / 1000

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

    def _appetite(self, prospect: Prospect) -> float:
        """By the entry's own trials, or else the boosters'. One that was best at its last
        checkpoint would have taken more."""
        by_size = self._appetite_by_size
        own = [trial for trial in self.trials if trial.best_rounds and trial.prospect is prospect]
        found = [
            _as_appetite(trial, trial.best_rounds)
            if trial.best_rounds != trial.most_rounds
            else max(by_size, 2 * _as_appetite(trial, trial.best_rounds))
            for trial in own[-1:] or self._boosted()
        ]
        return geometric_mean(found or [by_size])

    def _reached(self) -> float:
        """The largest appetite that there has been time for. A trial far short of it is no use."""
        return max((_as_appetite(trial, trial.most_rounds) for trial in self._boosted()), default=0)


def _speed(trial: Trial) -> float:
    """Its learning rate, as a multiple of its entry's."""
    listed, used = trial.prospect.rate, trial.candidates[0].model.params.get("learning_rate")
    return used / listed if listed and used else 1.0


def _as_appetite(trial: Trial, rounds: int | None) -> float:
    return (rounds or 0) * _speed(trial) / (trial.prospect.entry.rounds or 1)
