"""The candidates that a search chooses from, each judged against the data before any fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from runner.config.space import Space
from runner.engine.memory import MemoryCheck
from runner.errors import ConfigError, RunnerError
from runner.spec import Candidate, Values
from runner.steps.pipeline.checks import Compatibility
from runner.steps.pipeline.registry import Registry
from runner.steps.pipeline.schema import check_columns


@dataclass(frozen=True, eq=False)
class Candidates:
    """The pipelines that a sweep allows. One that can't run comes with `skipped` set."""

    space: Space
    registry: Registry
    compatibility: Compatibility
    memory: MemoryCheck

    @property
    def seed(self) -> int:
        return self.registry.context.seed

    @cached_property
    def grid(self) -> list[Candidate]:
        return [self._judged(candidate) for candidate in self.space.grid()]

    def draw(self, pick: Callable[[str, Values], Any]) -> Candidate:
        return self._judged(self.space.draw(pick))

    def _judged(self, candidate: Candidate) -> Candidate:
        if candidate.skipped:
            return candidate
        try:
            recipe = self.registry.recipe(candidate)
        except RunnerError:
            raise
        except Exception as error:  # a constructor may be anyone's code
            steps = " ".join(map(str, candidate.steps))
            raise ConfigError(f"can't build {steps}: {type(error).__name__}: {error}") from error
        check_columns(recipe, self.registry.context)
        reason = self.compatibility.why_skipped(recipe) or self.memory.why_skipped(recipe)
        return candidate if reason is None else replace(candidate, skipped=reason)
