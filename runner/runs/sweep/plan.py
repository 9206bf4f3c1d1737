"""What a command would do: its candidates, and the fits that they need."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from runner.engine.plan import count_fits
from runner.engine.prepare import PreparedSweep
from runner.engine.scheduler import Scheduler
from runner.engine.search.halving import Halving
from runner.formatting import setting_value, settings_text
from runner.runs.store.tables import key_column
from runner.wording import counted

if TYPE_CHECKING:
    from runner.engine.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Plan:
    """The candidates of a command, and what they would cost."""

    candidates: pd.DataFrame
    """`id`, `status` (`ready` or `skipped`), a column per swept key, and `note`."""
    fits: pd.DataFrame
    """For each `step`, its fits over all folds: as `separate` jobs, `needed` here, and `saved`."""
    folds: int
    notes: tuple[str, ...]
    estimates: tuple["Estimate", ...] = ()
    """With `estimate=True`, one for each run that the command would make."""


def make_plan(sweeps: Sequence[PreparedSweep], estimate: bool) -> Plan:
    fits = pd.concat(map(_fits, sweeps)).groupby("step", sort=False, as_index=False).sum()
    return Plan(
        pd.concat(map(_candidates, sweeps), ignore_index=True),
        fits.assign(saved=fits["separate"] - fits["needed"]),
        len(sweeps[0].folds.splits),
        tuple(dict.fromkeys(note for prepared in sweeps for note in _notes(prepared))),
        tuple(map(_estimate, sweeps)) if estimate else (),
    )


def _notes(prepared: PreparedSweep) -> Iterator[str]:
    yield from (*prepared.dataset.notes, *prepared.folds.notes)
    if runs := prepared.sweep.runs_left_out:
        yield f"Left out by exclude or pair: {counted(runs, 'whole run')}."
    if (rules := prepared.candidates.space.combinations).kept < rules.total:
        run = settings_text(prepared.sweep.varied)
        count = f"{rules.total - rules.kept:,} of {rules.total:,} combinations"
        yield f"Left out by exclude or pair: {count}{run and f' for {run}'}."
    if (search := prepared.settings.search).meta.adaptive:
        yield f"search={search.name} picks its candidates as it goes; these are a random sample."
    if isinstance(prepared.search, Halving):
        yield "search=halving drops candidates as it goes; these are the fits of the whole grid."
    if search.meta.lists and search.params.get("seconds"):
        yield (
            f"search={search.name} goes down this list while its time lasts, and then varies the "
            "best. It sets the rounds by the scores so far."
        )


def _candidates(prepared: PreparedSweep) -> pd.DataFrame:
    candidates = prepared.preview
    return pd.DataFrame(
        {
            "id": [candidate.id for candidate in candidates],
            "status": ["skipped" if candidate.skipped else "ready" for candidate in candidates],
            **{key: setting_value(value) for key, value in prepared.sweep.varied.items()},
            **{key: key_column(key, candidates) for key in prepared.candidates.space.keys},
            "note": [candidate.skipped or "" for candidate in candidates],
        }
    )


def _fits(prepared: PreparedSweep) -> pd.DataFrame:
    recipes = map(prepared.workspace.registry.recipe, prepared.runnable)
    folds = len(prepared.folds.all_splits)
    counts = [(step, alone * folds, shared * folds) for step, alone, shared in count_fits(recipes)]
    return pd.DataFrame(counts, columns=["step", "separate", "needed"])


def _estimate(prepared: PreparedSweep) -> "Estimate":
    from runner.engine.estimate import estimate

    with closing(prepared.executor) as executor:
        executor.open(prepared.workspace, prepared.code.shipped, prepared.code.versions)
        scheduler = Scheduler(executor, prepared.workspace, lambda results: None, {})
        return estimate(scheduler, prepared.runnable, prepared.folds.all_splits)
