"""Scores on the training rows beside those on the validation rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.engine.events import Done, Event
from runner.engine.jobs import ScoreJob
from runner.engine.workspace import Workspace
from runner.errors import RunnerError
from runner.spec import Candidate, Prediction, Split
from runner.validation.samples import places

_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
_MOST_SCORED = 20_000


def sample(rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    if len(rows) <= count:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, count, replace=False))


def ranking_score(workspace: Workspace, rows: np.ndarray, prediction: Prediction) -> float:
    assert workspace.truth is not None
    return float(workspace.metrics[0](workspace.truth.outcome(rows, prediction))[0])


def train_scores(
    workspace: Workspace, candidates: Sequence[Candidate], splits: Sequence[Split]
) -> dict[str, dict[str, float]]:
    """Means over the folds, for each candidate that has both scores on all of them."""
    found = defaultdict(list)
    for split in splits:
        seen = sample(split.train, _MOST_SCORED, workspace.context.seed)
        both = replace(split, test=np.r_[seen, split.test], part="explain")
        sides = (slice(len(seen)), slice(len(seen), None))
        for name, whole in _predictions(workspace, candidates, both).items():
            found[name].append(
                [ranking_score(workspace, both.test[s], whole.take(s)) for s in sides]
            )
    return {
        name: dict(zip(("training", "validation"), np.mean(scores, axis=0), strict=True))
        for name, scores in found.items()
        if len(scores) == len(splits) and np.isfinite(scores).all()
    }


def _predictions(
    workspace: Workspace, candidates: Sequence[Candidate], split: Split
) -> dict[str, Prediction]:
    """By id, of those that can be fitted."""
    found: dict[str, Prediction] = {}

    def keep(event: Event) -> None:
        for result in event.results if isinstance(event, Done) else ():
            if result.prediction is not None and not result.error:
                found[result.candidate] = result.prediction

    singles = {part.id: part for c in candidates for part in c.members or [c]}
    ScoreJob(list(singles.values()), split).run(workspace, keep)
    for blend in (c for c in candidates if c.members):
        if all(member.id in found for member in blend.members):
            each = (found[member.id] for member in blend.members)
            found[blend.id] = workspace.registry.blend(blend).average(each)
    return {c.id: found[c.id] for c in candidates if c.id in found}


def learning_curve(
    workspace: Workspace, candidate: Candidate, splits: Sequence[Split]
) -> dict[str, Any]:
    """A share of the rows that is too small to fit is left out."""
    shares = [places(workspace.rows(split.train), workspace.context.seed) for split in splits]
    points = []
    for share in _SHARES:
        parts = [
            replace(s, train=s.train[at < share]) for s, at in zip(splits, shares, strict=True)
        ]
        if scores := train_scores(workspace, [candidate], parts).get(candidate.id):
            points.append({"rows": np.mean([len(part.train) for part in parts]), **scores})
    if len(points) < 2:
        raise RunnerError("the model can't be scored on fewer rows.")
    return pd.DataFrame(points).to_dict("list")
