"""`search=grid`: every candidate on every fold."""

from runner.engine.candidates import Candidates
from runner.engine.trials import Trials
from runner.spec import Candidate


class Grid:
    def preview(self, candidates: Candidates) -> list[Candidate]:
        return candidates.grid

    def run(self, candidates: Candidates, trials: Trials) -> None:
        trials.evaluate(candidates.grid, trials.splits)
