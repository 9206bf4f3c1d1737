"""`search=optuna`: Optuna proposes, and the engine scores."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from runner.engine.candidates import Candidates
from runner.engine.search.random import RandomSearch
from runner.engine.trials import Trials
from runner.errors import import_extra
from runner.parameters import Count
from runner.spec import Interval, Values


@dataclass
class OptunaSearch(RandomSearch):
    """The study is seeded and its batches don't depend on the workers, so it needs no storage of
    its own: given the stored scores, it proposes the same candidates again."""

    batch: Count = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        self._optuna = import_extra("optuna", "optuna", "search=optuna")

    def run(self, candidates: Candidates, trials: Trials) -> dict[str, Any] | None:
        optuna = self._optuna
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
                return self.settled(self._study(candidates, trials))
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _study(self, candidates: Candidates, trials: Trials) -> int:
        sampler = self._optuna.samplers.TPESampler(seed=candidates.seed)
        study = self._optuna.create_study(direction="maximize", sampler=sampler)
        for size in self.batches(self.batch):
            asked = [study.ask() for _ in range(size)]
            batch = [candidates.draw(partial(_suggest, trial)) for trial in asked]
            means = trials.evaluate(batch, trials.splits).mean(axis=1)
            # A failure is told as the worst score, or it would be proposed again and again.
            for trial, mean in zip(asked, np.where(np.isnan(means), -np.inf, means), strict=True):
                study.tell(trial, float(mean))
        return len(study.trials)


def _suggest(trial: Any, name: str, values: Values) -> Any:
    if isinstance(values, Interval):
        suggest = trial.suggest_int if values.integer else trial.suggest_float
        return suggest(name, values.low, values.high, log=values.log)
    if all(type(value) in (int, float) for value in values):
        return sorted(values)[trial.suggest_int(name, 0, len(values) - 1)]
    return values[trial.suggest_categorical(name, range(len(values)))]
