"""One variant of an entry on all the folds."""

import math
from collections import deque
from dataclasses import dataclass, field

from runner.engine.search.auto.entries import Variant
from runner.engine.search.auto.portfolio import Prospect
from runner.spec import Candidate, Split


@dataclass(eq=False)
class Trial:
    """Its times are those of one fold, on a machine that does nothing else."""

    prospect: Prospect
    variant: Variant
    candidates: list[Candidate]
    """Those that can run."""
    guess: float
    """From the entry's `cost` alone."""
    seconds: float
    """Foreseen, and then measured."""
    waiting: deque[Split] = field(default_factory=deque)
    own_seconds: dict[str, float] = field(default_factory=dict)
    """Of each candidate by itself."""
    left_at_its_end: float = math.inf
    """Of the budget, when its latest fold is expected to end."""
    must_finish: bool = False
    """Whether a resumed run had scores for it already, which dropping it would lose."""
    finished: bool = False
    dropped: bool = False
    """Whether its time ran out."""
    score: float | None = None
    """Of its best candidate, higher being better."""
    best_rounds: int | None = None

    @property
    def running(self) -> bool:
        return not (self.finished or self.dropped)

    def rounds(self, candidate: Candidate) -> int | None:
        key = self.prospect.rounds_key
        return candidate.model.params[key.removeprefix("model.")] if key else None

    @property
    def most_rounds(self) -> int:
        return max(self.rounds(candidate) or 0 for candidate in self.candidates)

    @property
    def longest(self) -> list[Candidate]:
        """Those that are fitted. The others are their checkpoints."""
        most = self.most_rounds
        return [each for each in self.candidates if (self.rounds(each) or 0) == most]
