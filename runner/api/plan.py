"""`runner plan`: the candidates and the fits that they need. Fits nothing."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from runner.api.request import make_request
from runner.api.running.setup import Setup, compose, prepare
from runner.engine.plan import count_fits
from runner.store.tables import key_column, shown

if TYPE_CHECKING:
    from runner.engine.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Plan:
    candidates: pd.DataFrame
    """`id`, `status` (`ready` or `skipped`), a column per swept key, and `note`."""
    fits: pd.DataFrame
    """For each `step`, its fits over all folds: as `separate` jobs, `needed` here, and `saved`."""
    folds: int
    notes: tuple[str, ...]
    estimates: tuple["Estimate", ...] = ()
    """With `estimate=True`, one for each run that the command would make."""


def plan(
    *overrides: Any,
    data: Any = None,
    config_name: str | None = None,
    config_dir: str | Path | None = None,
    estimate: bool = False,
    **keys: Any,
) -> Plan:
    """What `run` would do with the same arguments. `estimate` times a small pilot."""
    request = make_request(overrides, data, keys)
    setups = [prepare(sweep, request) for sweep in compose(request, config_name, config_dir)]
    fits = pd.concat(map(_fits, setups)).groupby("step", sort=False, as_index=False).sum()
    return Plan(
        pd.concat(map(_candidates, setups), ignore_index=True),
        fits.assign(saved=fits["separate"] - fits["needed"]),
        len(setups[0].splits),
        tuple(dict.fromkeys(note for setup in setups for note in _notes(setup))),
        tuple(map(_estimate, setups)) if estimate else (),
    )


def _notes(setup: Setup) -> list[str]:
    search = setup.settings["search"]["_meta_"]
    sampled = f"search={search['name']} picks its candidates as it goes; these are a random sample."
    return [
        *setup.dataset.notes,
        *setup.folds.notes,
        *[sampled] * bool(search.get("samples") and search["name"] != "random"),
    ]


def _candidates(setup: Setup) -> pd.DataFrame:
    candidates = setup.preview
    return pd.DataFrame(
        {
            "id": [candidate.id for candidate in candidates],
            "status": ["skipped" if candidate.skipped else "ready" for candidate in candidates],
            **{key: shown(value) for key, value in setup.space.sweep.varied.items()},
            **{key: key_column(key, candidates) for key in setup.space.keys},
            "note": [candidate.skipped or "" for candidate in candidates],
        }
    )


def _fits(setup: Setup) -> pd.DataFrame:
    recipes = (setup.workspace.registry.recipe(c) for c in setup.preview if not c.skipped)
    folds = len(setup.all_splits)
    counts = [(step, alone * folds, shared * folds) for step, alone, shared in count_fits(recipes)]
    return pd.DataFrame(counts, columns=["step", "separate", "needed"])


def _estimate(setup: Setup) -> "Estimate":
    from runner.api.running.execute import make_executor
    from runner.engine.estimate import estimate
    from runner.engine.scheduler import Scheduler

    with closing(make_executor(setup)) as executor:
        executor.open(setup.workspace, setup.shipped(), setup.versions)
        scheduler = Scheduler(executor, setup.workspace, lambda results: None, {})
        return estimate(scheduler, [c for c in setup.preview if not c.skipped], setup.all_splits)
