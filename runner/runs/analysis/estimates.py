"""What a run's winner can be expected to score, set against no skill and cheaper candidates."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.metrics.scoring import Metric
from runner.runs.store.tables import preferred_blend
from runner.runs.stored_results import StoredResults
from runner.stats.comparison.corrected import NotApplicable, corrected_score
from runner.stats.comparison.fold_scores import FoldScores
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.row_level import Influences
from runner.stats.comparison.standing import (
    IntervalLimits,
    beats_no_skill,
    cheaper_stand_in,
    likely_leak,
)

ESTIMATES = (
    "corrected",
    "corrected_note",
    "baseline",
    "beats_baseline",
    "cheapest",
    "cheapest_close",
)
"""The keys of the summary that are made here."""


def estimates(
    stored: StoredResults, scored: FoldScores, ties: pd.DataFrame, influences: Influences | None
) -> tuple[dict[str, Any], IntervalLimits]:
    """`ties` has the candidates' ids for its index. This runs a user's own metric."""
    metric, data = stored.metric(stored.ranking), stored.data_for(stored.ranking)
    found: dict[str, Any] = dict.fromkeys(ESTIMATES)
    limits, leaks = IntervalLimits(data, metric, np.nan), stored.leaks
    try:
        with warnings.catch_warnings(action="ignore"):
            no_skill = _no_skill(data, metric, scored, influences)
            found["baseline"] = baseline = no_skill.means[0]
            limits = IntervalLimits(data, metric, baseline)
            if np.isfinite(baseline):
                found["beats_baseline"] = beats_no_skill(
                    _less_leaks(scored, leaks, ties), ties, no_skill
                )
            if found["beats_baseline"]:
                seconds = stored.results.set_index("id")["fit_seconds"][ties.index].to_numpy()
                if (at := cheaper_stand_in(scored, ties, seconds, metric, baseline)) is not None:
                    found["cheapest"] = found["cheapest_close"] = ties.index[at]
            if obstacle := _obstacle(stored):
                raise NotApplicable(obstacle)
            leads = dict(zip(ties.index, scored.sign * (scored.means - baseline), strict=True))
            leaks = {name: likely_leak(leak, leads[name]) for name, leak in leaks.items()}
            cost, seed = metric.call_cost, stored.settings.seed
            rivals = pd.Series(scored.means, ties.index)
            if (preferred := preferred_blend(stored.store)) in rivals:
                rivals = rivals[[preferred]]  # it didn't win by its score
            names, means = list(rivals.index), rivals.to_numpy()
            corrected = corrected_score(
                data, metric, names, means, seed=seed, call_cost=cost, leaks=leaks
            )
            found["corrected"] = limits.corrected(corrected)
    except NotApplicable as reason:
        found["corrected_note"] = str(reason)
    except Exception as error:  # the user's metric may raise anything
        if not metric.slow:
            raise
        found["corrected_note"] = f"{metric.name} failed on a sample of the rows ({error})"
    return found, limits


def _less_leaks(scored: FoldScores, leaks: Mapping[str, float], ties: pd.DataFrame) -> FoldScores:
    leaked = np.array([[leaks.get(name, 0.0)] for name in ties.index])
    return replace(scored, scores=scored.scores - scored.sign * leaked)


def _no_skill(
    data: OutOfFold, metric: Metric, scored: FoldScores, influences: Influences | None
) -> FoldScores:
    """As one more candidate beside those that are `scored`."""
    constant = data.no_skill(metric)
    scores = data.scores(metric, constant) if influences else data.fold_values(metric, constant)
    scores = np.where(np.isnan(scores), metric.traits.of_constant, scores)
    if metric.traits.needs_spread:
        scores[np.abs(scores) < 1e-12] = 0  # the R2 of the rows' own mean, but for rounding
    found = FoldScores(scores[None], scored.sign, scored.ratio)
    return found.with_influences(influences, [constant])


def _obstacle(stored: StoredResults) -> str | None:
    """Why bootstrapping these rows and candidates would not repeat what the sweep did."""
    if stored.dependence:
        return stored.dependence
    if stored.store.meta("reached"):
        return "the candidates that halving dropped have no predictions from all the rows"
    if stored.store.eliminated():
        return "the candidates that the race dropped have no predictions for the later folds"
    if stored.settings.search.meta.adaptive and len(stored.candidates) > 1:
        return "the search chose its later candidates by their scores on these same rows"
    return None
