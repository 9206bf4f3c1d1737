"""What a search strategy does."""

from typing import Any, Protocol

from runner.engine.candidates import Candidates
from runner.engine.trials import Trials
from runner.spec import Candidate


class Search(Protocol):
    def preview(self, candidates: Candidates) -> list[Candidate]:
        """What it will try, as far as that can be known without a score."""

    def run(self, candidates: Candidates, trials: Trials) -> dict[str, Any] | None:
        """Any parameters that it returns replace its own in the saved config."""
