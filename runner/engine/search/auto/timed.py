"""Deal out the trials' folds as workers come free, and take in what they found."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from runner.engine.jobs import ScoreJob
from runner.engine.search.auto.budget import Budget
from runner.engine.search.auto.entries import Variant
from runner.engine.search.auto.planner import Planner
from runner.engine.search.auto.portfolio import Portfolio
from runner.engine.search.auto.trial import Trial
from runner.engine.trials import Trials
from runner.spec import Candidate, Split

BEGUN = "auto_trials"
"""The key in the store's `meta` of the variants so far, from which a resumed search goes on."""
_GRACE = 0.06
"""Of the budget, shared among the folds that a trial has to go, and half of it at most for one.
Stopping a fit just before its end would waste more than it saves."""
_SMOOTH_LOSS = "log_loss"


class TimedSearch:
    """First the `earlier` variants, and then new ones, up to `most` in all."""

    def __init__(
        self, portfolio: Portfolio, budget: Budget, earlier: Sequence[Variant], most: float
    ) -> None:
        self.budget, self.most, self._earlier = budget, most, deque(earlier)
        self.scores: Trials = budget.trials
        self.trials: list[Trial] = []
        self.planner = Planner(portfolio, budget, self.trials)

    def run(self) -> list[Trial]:
        """Those that were finished. The others leave no trace."""
        self.scores.scheduler.serve(self._next_job)
        finished = [trial for trial in self.trials if trial.finished]
        kept = {candidate.id for trial in finished for candidate in trial.candidates}
        self.scores.forget([c.id for t in self.trials for c in t.candidates if c.id not in kept])
        self._record(finished)
        return finished

    @property
    def _has_a_model(self) -> bool:
        return any(trial.score is not None for trial in self.trials)

    def _next_job(self) -> ScoreJob | None:
        while True:
            for trial in filter(lambda trial: trial.running, self.trials):
                self._look_at(trial)
            dealing = (trial for trial in self.trials if trial.running and trial.waiting)
            if due := next(dealing, None):
                limit, due.left_at_its_end = self._limit(due), self.budget.remaining - due.seconds
                return ScoreJob(due.candidates, due.waiting.popleft(), limit=limit)
            if (new := self._next_trial()) is None:
                return None
            self._begin(new)

    def _next_trial(self) -> Trial | None:
        while self._earlier:
            if trial := self.planner.trial_of(self._earlier.popleft()):
                trial.must_finish = any(not self._to_do([each]) for each in trial.candidates)
                return trial
        if sum(not trial.dropped for trial in self.trials) >= self.most:
            return None
        self.budget.review_members(self.trials)
        needed = not self._has_a_model and not any(trial.running for trial in self.trials)
        found = self.planner.next_trial(needed)
        if found is None and self.budget.review_members(self.trials, stuck=True):
            return self.planner.next_trial(needed)
        return found

    def _to_do(self, candidates: Sequence[Candidate]) -> list[Split]:
        missing = self.scores.scheduler.missing
        return [split for split in self.scores.splits if missing(candidates, split)]

    def _begin(self, trial: Trial) -> None:
        trial.waiting.extend(self._to_do(trial.candidates))
        self.trials.append(trial)
        self._record(self.trials)
        self.scores.add(trial.candidates)

    def _record(self, trials: Sequence[Trial]) -> None:
        if self.scores.splits[0].part == "cv":
            variants = [*(trial.variant for trial in trials), *self._earlier]
            self.scores.records.set_meta(**{BEGUN: [each.as_dict() for each in variants]})

    def _limit(self, trial: Trial) -> float:
        """Until there is a model, the first trial that is running has none."""
        first = next(each for each in self.trials if each.running)
        if trial.must_finish or (trial is first and not self._has_a_model):
            return math.inf
        others = [each for each in self.trials if each is not trial]
        seconds = self.budget.for_a_fold(others, len(trial.waiting)) * self.budget.load
        waves = self.budget.waves(len(trial.waiting))
        return max(seconds, 0) + _GRACE * self.budget.seconds / max(waves, 2)

    def _look_at(self, trial: Trial) -> None:
        limits = [self.scores.scheduler.called_off.pop(c.id, 0) for c in trial.candidates]
        if any(limits):
            trial.dropped, trial.seconds = True, max(trial.seconds, max(limits) / self.budget.load)
        elif not (trial.waiting or self._to_do(trial.candidates)):
            self._finish(trial)

    def _finish(self, trial: Trial) -> None:
        scores, part = self.scores, self.scores.splits[0].part
        means = scores.evaluate(trial.candidates, scores.splits).mean(axis=1)
        found = {each.id: scores.records.results(part, each.id) for each in trial.candidates}
        trial.finished = True
        scored = [c for c, mean in zip(trial.candidates, means, strict=True) if not np.isnan(mean)]
        if not scored:
            return
        for candidate in scored:
            seconds = [result.seconds for result in found[candidate.id]]
            trial.own_seconds[candidate.id] = float(np.median(seconds)) / self.budget.load
        fitted = (trial.own_seconds.get(candidate.id, 0) for candidate in trial.longest)
        trial.seconds, trial.score = sum(fitted) or trial.seconds, float(np.nanmax(means))
        # A metric of labels or ranks moves in steps, and tells less of where boosting should end.
        smooth = [[r.scores.get(_SMOOTH_LOSS) for r in found[c.id]] for c in scored]
        losses = np.array(smooth, dtype=float).mean(axis=1)
        losses = -means[~np.isnan(means)] if np.isnan(losses).any() else losses
        trial.best_rounds = trial.rounds(scored[losses.argmin()])
