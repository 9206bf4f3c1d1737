"""The regularisation path: a linear model's coefficients as its penalty changes."""

import time
from typing import Any

import numpy as np
from sklearn.base import clone

from runner.engine.evaluate import Walk
from runner.engine.explain.contrasts import contrasted, indicator_columns
from runner.engine.explain.view import PENALTIES, coefficients, penalty
from runner.engine.workspace import Workspace
from runner.spec import Candidate, Split

_SECONDS = 3.0
_MOST_TERMS = 40
_POWERS = sorted(np.linspace(-3, 3, 13), key=abs)


def regularisation_path(
    workspace: Workspace, candidate: Candidate, rows: np.ndarray
) -> dict[str, Any] | None:
    """From the candidate's own value outwards, for as long as the fits stay quick."""
    if candidate.members:
        return None
    recipe = workspace.registry.recipe(candidate)
    if not any(hasattr(recipe.model.estimator.estimator, name) for name in PENALTIES):
        return None
    walk = Walk([recipe], lambda event: None, workspace.context.seed)
    _, state = next(walk.states(lambda: workspace.state(Split(rows, rows[:1]))))
    own = clone(recipe.model.estimator)
    own.prepare(state.train, state.target)
    if (name := penalty(own.estimator_)) is None:
        return None
    relative = name in own.meta.target_units and "target_scale_" in vars(own)
    chosen, start = getattr(own.estimator_, name), time.monotonic()
    found, categories = {}, list(indicator_columns(state.train))
    for value in (chosen * 10.0**power for power in _POWERS):
        setting = {f"estimator__{name}": f"{value}sd" if relative else value}
        model = clone(recipe.model.estimator).set_params(**setting)
        table = coefficients(model.fit(state.train, state.target), workspace.context.positive)
        if table is None:
            return None
        terms = contrasted(table, categories)
        values, several = terms.to_numpy()[1:], table.shape[1] > 1
        found[value] = np.linalg.norm(values, axis=1) if several else values[:, 0]
        if len(found) > 2 and time.monotonic() - start > _SECONDS:
            break
    largest = np.argsort(-np.abs(found[chosen]), kind="stable")[:_MOST_TERMS]
    return {
        "key": f"model.{name} (in sd)" if relative else f"model.{name}",
        "chosen": chosen,
        "values": sorted(found),
        "terms": list(terms.index[1:][largest]),
        "coefficients": [found[value][largest] for value in sorted(found)],
        "norms": several,
        "count": len(values),
    }
