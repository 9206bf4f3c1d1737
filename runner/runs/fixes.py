"""Fixed faults that change the scores of runs from earlier releases.

`reproduce` names them as the cause. `resume` scores the candidates that they touch again, and
refuses a run whose rows or folds they change.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from runner.runs.run import Run
from runner.spec import Candidate

Manifest = Mapping[str, Any]


@dataclass(frozen=True)
class Fix:
    since: int
    """The first format that was written with it."""
    text: str
    """What is done now, as a clause."""
    touches: Callable[[Run, Candidate], bool] = lambda run, candidate: False
    """Whether it may change this candidate's scores."""
    changes_inputs: Callable[[Run, Manifest], bool] = lambda run, now: False
    """Given the manifest that the run would have now: whether it changed the rows or the folds."""

    def __str__(self) -> str:
        return f"a fault was fixed: {self.text}"


FIXES: list[Fix] = []


def fixes_of_inputs(run: Run, now: Manifest) -> list[Fix]:
    return [fix for fix in _since(run) if fix.changes_inputs(run, now)]


def fixes_of_candidates(run: Run, candidates: Iterable[Candidate]) -> dict[str, list[Fix]]:
    """By id, for those that any fix touches."""
    fixes = _since(run)
    found = {c.id: [fix for fix in fixes if fix.touches(run, c)] for c in candidates}
    return {name: touching for name, touching in found.items() if touching}


def _since(run: Run) -> list[Fix]:
    return [fix for fix in FIXES if fix.since > run.manifest["format"]]
