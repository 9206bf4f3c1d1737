"""Per-candidate regression diagnostics, computed once for each distinct design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from runner.engine.divide import divide
from runner.engine.evaluate import State, Walk, attempt
from runner.engine.events import Emit, Lost
from runner.engine.plan import grow
from runner.engine.scheduler import Scheduler
from runner.engine.workspace import Workspace
from runner.spec import Candidate, Split
from runner.stats.regression.design import design_diagnostics


@dataclass(frozen=True, eq=False)
class DesignJob:
    candidates: Sequence[Candidate]
    split: Split
    residuals: bool

    def run(self, workspace: Workspace, emit: Emit) -> dict[str, dict[str, Any]]:
        """Each candidate's diagnostics, of the training rows as they were before any resampling."""
        found = {}
        split = replace(self.split, test=self.split.train[:1])
        for candidates, state in design_states(workspace, self.candidates, split, emit):
            values, trace = None, state.trace
            if not trace.error:
                values, trace = attempt("diagnostics", partial(self._diagnose, workspace, state))
            found.update(
                {candidate.id: values or {"note": trace.error} for candidate in candidates}
            )
        return found

    def _diagnose(self, workspace: Workspace, state: State) -> dict[str, Any]:
        fits = self.residuals and workspace.context.task == "regression"
        jacobian = 0.0
        if fits and state.scale is not None:
            jacobian = state.scale.log_jacobian(state.target)
        found = design_diagnostics(
            state.train.matrix(),
            state.train.sources,
            state.target if fits else None,
            log_jacobian=jacobian,
            weights=state.train.roles.get("weight"),
        )
        return dict(found)


def diagnose_designs(
    scheduler: Scheduler, candidates: Sequence[Candidate], split: Split, residuals: bool
) -> Iterator[dict[str, dict[str, Any]]]:
    """The diagnostics of some of the candidates at a time."""
    tree = grow(map(scheduler.workspace.registry.recipe, candidates))
    # Models cost nothing here, so the tree is cut only between designs.
    designs = {keys[:-1]: family.key for keys, family in tree.leaves()}
    costs = {family.key: float(designs[keys[:-1]] == family.key) for keys, family in tree.leaves()}
    parts = divide(tree, scheduler.executor.slots, costs)
    jobs = [DesignJob(part, split, residuals) for part in parts]
    for job, found in zip(jobs, scheduler.run(jobs), strict=True):
        if isinstance(found, Lost):
            found = {c.id: {"note": f"diagnostics {found.cause}"} for c in job.candidates}
        yield found


def design_states(
    workspace: Workspace, candidates: Sequence[Candidate], split: Split, emit: Emit
) -> Iterator[tuple[list[Candidate], State]]:
    """Each distinct design that a model would see but for resampling, with its candidates."""
    recipes = [replace(workspace.registry.recipe(_unresampled(c)), candidate=c) for c in candidates]
    walk = Walk(recipes, emit, workspace.context.seed)
    for node, state in walk.states(partial(workspace.state, split)):
        yield [r.candidate for family in node.families.values() for r in family.recipes], state


def _unresampled(candidate: Candidate) -> Candidate:
    return Candidate(tuple(step for step in candidate.steps if step.group != "resampling"))
