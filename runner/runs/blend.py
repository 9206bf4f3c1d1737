"""A run's blend, as its summary, its table of members and its saved config describe it."""

from collections.abc import Sequence

import pandas as pd

from runner.config.saved import candidate_config, candidates_config
from runner.option import Node
from runner.runs.store.database import BLEND, COSTS, Store
from runner.runs.store.model_file import MODEL_FILE
from runner.runs.store.tables import blend_and_single
from runner.spec import Candidate
from runner.summary import BlendSummary, ModelCost

MEMBERS_FILE = "blend.csv"


def blend_summary(store: Store, ranked: Sequence[Candidate]) -> BlendSummary | None:
    """Without the gain, which the analysis adds."""
    if (pair := blend_and_single(ranked)) is None:
        return None
    blend, single = pair
    params = blend.model.params
    return BlendSummary(
        id=blend.id,
        weights=dict(zip(params["members"], params["weights"], strict=True)),
        threshold=params["threshold"],
        single=single.id,
        cost=_cost(store, blend),
        single_cost=_cost(store, single),
        given=tuple(BlendSummary.key_names()),
    )


def _cost(store: Store, candidate: Candidate) -> ModelCost | None:
    """A blend costs what its members do. The saved model's size is that of its file."""
    costs, file = store.meta(COSTS, {}), store.folder / MODEL_FILE
    found = [costs.get(part.without_threshold.id) for part in candidate.members or [candidate]]
    if not all(found):
        return None
    saved = (store.meta("model") or {}).get("id") == candidate.id and file.is_file()
    size = file.stat().st_size if saved else sum(cost["bytes"] for cost in found)
    return ModelCost(sum(cost["seconds"] for cost in found), size)


def members_table(blend: BlendSummary, results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Each member's weight, then its swept keys and its own score from the leaderboard."""
    rows = results.set_index("id").loc[list(blend.weights), "status":metric].drop(columns="status")
    rows.insert(0, "weight", list(blend.weights.values()))
    return rows.dropna(axis=1, how="all").reset_index()


def config_of(store: Store, config: Node, candidate: Candidate) -> Node:
    """One candidate under the run's `config`. For the blend, that is a sweep of the candidates
    that had a part in its weights on any fold, which gives the same blend and the same scores."""
    if not candidate.members:
        return candidate_config(config, candidate.steps)
    stored, picked = store.candidates(), store.meta(BLEND)["picked"]
    plain = {c.without_threshold.id for c in stored if c.id in picked}
    return candidates_config(config, [c.steps for c in stored if c.without_threshold.id in plain])
