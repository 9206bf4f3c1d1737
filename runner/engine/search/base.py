"""What a search strategy is given."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from runner.spec import Candidate, Split, Values


class Candidates(Protocol):
    """The pipelines that a sweep allows. One that can't run comes with `skipped` set."""

    @property
    def seed(self) -> int: ...

    @property
    def size(self) -> float:
        """How many combinations there are; infinite with an interval."""

    def grid(self) -> list[Candidate]: ...

    def draw(self, pick: Callable[[str, Values], Any]) -> Candidate: ...


class Trials(Protocol):
    """The means to score candidates."""

    @property
    def splits(self) -> Sequence[Split]: ...

    def evaluate(self, candidates: Sequence[Candidate], splits: Sequence[Split]) -> np.ndarray:
        """Candidates x splits, higher being better; NaN for a skipped or failed one.

        Scores that the run already holds cost nothing, so a seeded search resumes by replay.
        """

    def eliminate(self, reasons: Mapping[str, str]) -> None:
        """By candidate id."""


class Search(Protocol):
    def preview(self, candidates: Candidates) -> list[Candidate]:
        """What it will try, as far as that can be known without a score."""

    def run(self, candidates: Candidates, trials: Trials) -> dict[str, Any] | None:
        """Any parameters that it returns replace its own in the saved config."""
