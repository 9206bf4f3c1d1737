"""`runner plan`: the candidates and the fits that they need. Fits nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from runner.api.request import make_request
from runner.api.setup import Setup, compose, prepare
from runner.engine.plan import count_fits
from runner.store.tables import key_column, shown


@dataclass(frozen=True, eq=False)
class Plan:
    candidates: pd.DataFrame
    """`id`, `status` (`ready` or `skipped`), a column per swept key, and `note`."""
    fits: pd.DataFrame
    """For each `step`, its fits over all folds: as `separate` jobs, `needed` here, and `saved`."""
    folds: int
    notes: tuple[str, ...]


def plan(
    *overrides: Any,
    data: Any = None,
    config_name: str | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Plan:
    """What `run` would do with the same arguments."""
    request = make_request(overrides, data, keys)
    setups = [prepare(sweep, request) for sweep in compose(request, config_name, config_dir)]
    fits = pd.concat(map(_fits, setups)).groupby("step", sort=False, as_index=False).sum()
    return Plan(
        pd.concat(map(_candidates, setups), ignore_index=True),
        fits.assign(saved=fits["separate"] - fits["needed"]),
        len(setups[0].splits),
        tuple(dict.fromkeys(note for setup in setups for note in setup.dataset.notes)),
    )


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
    folds = len(setup.splits)
    counts = [(step, alone * folds, shared * folds) for step, alone, shared in count_fits(recipes)]
    return pd.DataFrame(counts, columns=["step", "separate", "needed"])
