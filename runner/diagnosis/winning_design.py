"""A candidate's preprocessed training rows, as a table that formulas can be fitted on."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from runner.data.dataset import Dataset
from runner.data.query import RowQuery
from runner.data.reading import Reading
from runner.engine.evaluate import State
from runner.errors import ConfigError
from runner.runs.reopen import reopen
from runner.runs.run import Run
from runner.spec import Roles
from runner.steps.pipeline.columns import ColumnStep
from runner.steps.pipeline.recipe import Recipe
from runner.verdict import Verdict
from runner.wording import counted

_POSITION = "position"


@dataclass(frozen=True, eq=False)
class WinningDesign:
    dataset: Dataset
    """Its frame is the design, the target as it was fitted, and the table's other columns."""
    log_jacobian: Callable[[np.ndarray], float] | None
    raw_target: str | None
    caveat: Verdict


def winning_design(run: Run, name: str | None, query: str | None = None) -> WinningDesign:
    """`query` chooses among the rows, by their raw values. The steps are still fitted on all."""
    candidate, opened = run.candidate(name).main, reopen(run)
    dataset, workspace = opened.dataset, opened.workspace
    if not run.task.learns_target:
        raise ConfigError(f"{run.folder} is a clustering, which has no target to explain.")
    # As a role, a row's position follows it through the steps that drop rows.
    roles = {**workspace.table.roles, _POSITION: np.arange(len(dataset.frame))}
    workspace.table = replace(workspace.table, roles=roles)
    state = opened.design(candidate)
    positions = state.train.roles[_POSITION]
    raw = dataset.frame.iloc[positions].reset_index(drop=True)
    design = _predictors(state, raw)
    target = str(dataset.target)
    for step in candidate.of("target_transform"):
        target = f"{step.name}({target})"
    response = pd.Series(state.target, dtype="category" if dataset.classes else float)
    own_roles, role_columns = _raw_roles(dataset.roles, raw, design)
    columns = {**raw, **design, **role_columns, target: response}
    rows, kept = dataset.rows[positions], np.ones(len(raw), dtype=bool)
    notes = [f"The {len(raw):,} training rows of candidate {candidate.id} in {run.folder}."]
    if query:
        kept = RowQuery(query, list(raw)).rows(raw.set_axis(rows))
        notes.append(f"Dropped {counted((~kept).sum(), 'row')} that fail dataset.query.")
    changed = replace(
        dataset,
        frame=pd.DataFrame(columns)[kept].reset_index(drop=True),
        rows=rows[kept],
        predictors=tuple(design),
        target=target,
        roles=own_roles,
        reading=Reading(),
        task_note=None,
        reading_notes=tuple(notes),
    )
    caveat = _caveat(workspace.registry.recipe(candidate))
    return WinningDesign(changed, state.scale and state.scale.log_jacobian, dataset.target, caveat)


def _predictors(state: State, raw: pd.DataFrame) -> dict[str, pd.Series]:
    """Indicators become one category again, so that they are one term with a reference level."""
    frame, columns = state.train.to_frame(), {}
    kinds, sources = np.array(state.train.kinds), np.array(state.train.sources)
    for source in dict.fromkeys(state.train.sources):
        block = frame.loc[:, sources == source]
        encoded = (kinds[sources == source] == "encoded").all() and source not in frame
        if encoded and block.isin([0, 1]).all(axis=None) and block.sum(axis=1).max() == 1:
            columns[source] = _levels(block, source, raw)
        else:
            columns |= dict(block.items())
    return columns


def _levels(block: pd.DataFrame, source: str, raw: pd.DataFrame) -> pd.Series:
    """Rows with no indicator are the reference."""
    labels = [name.removeprefix(f"{source}_") for name in block]
    codes = block.to_numpy().argmax(axis=1) + 1
    codes[~block.any(axis=1)] = 0
    unmarked = set(raw[source][codes == 0].astype(str).fillna("")) if source in raw else set()
    rest = unmarked.pop() if len(unmarked) == 1 else ""
    rest = rest if rest and rest not in labels else f"(other {source})"
    return pd.Series(pd.Categorical.from_codes(codes, [rest, *labels]))


def _raw_roles(
    roles: Roles, raw: pd.DataFrame, design: dict[str, pd.Series]
) -> tuple[Roles, dict[str, pd.Series]]:
    """A role that is also a predictor has been scaled, so its raw values need another name."""
    columns = {}

    def kept(name: str) -> str:
        own = f"{name} (raw)" if name in design else name
        columns[own] = raw[name]
        return own

    renamed = [
        tuple(map(kept, role)) if isinstance(role, tuple) else role and kept(role)
        for role in astuple(roles)
    ]
    return Roles(*renamed), columns  # type: ignore[arg-type]


def _caveat(recipe: Recipe) -> Verdict:
    steps = [step for step in recipe.candidate.steps if step.group not in ("model", "resampling")]
    named = " ".join(map(str, steps))
    finding = f"Coefficients are in the units left by `{named}`." if steps else "No step ran."
    if recipe.candidate.of("resampling"):
        finding += " The rows are not resampled."
    built = [stage.estimator for stage in recipe.stages]
    if any(isinstance(each, ColumnStep) and each.supervised for each in built):
        step = "These steps saw the target in the same rows, so p-values are too small."
        return Verdict("warning", "Design", finding, step)
    step = "For raw units, give the data set in place of the run."
    return Verdict("note", "Design", finding, step)
