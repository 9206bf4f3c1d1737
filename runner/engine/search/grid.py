"""`search=grid`: every candidate on every fold."""

from runner.engine.search.base import Candidates, Trials
from runner.spec import Candidate


class Grid:
    def preview(self, candidates: Candidates) -> list[Candidate]:
        return candidates.grid()

    def run(self, candidates: Candidates, trials: Trials) -> None:
        trials.evaluate(candidates.grid(), trials.splits)
