"""From a finished run's stored results to its findings. Nothing is fitted here."""

import warnings
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.files import plain
from runner.metrics.applies import can_pool
from runner.reports.sweep.conclusions import conclusions
from runner.reports.sweep.findings import Findings
from runner.runs.stored_results import StoredResults, is_packaged
from runner.stats.comparison import balance
from runner.stats.comparison.corrected import NotApplicable, corrected_score
from runner.stats.comparison.effects import edges, effects
from runner.stats.comparison.paired import LEVEL, against_best, mean_interval
from runner.summary import Summary

_CALL_COST = 5_000
"""A call of a metric in scikit-learn's style takes about as long as ours on this many rows."""


def analyse(stored: StoredResults, trusted: bool) -> Findings:
    """Only if `trusted` is a metric of the user's own imported."""
    run, store = stored.run, stored.store
    found = Findings(
        str(run.folder),
        run.manifest,
        stored.settings,
        run.read_summary(),
        stored.results,
        stored.candidates,
        store.meta("keys"),
        stored.metrics[stored.ranking].meta.sign,
        len(stored.splits),
        store.meta("leaks") or (),
    )
    scores = stored.fold_scores(stored.ranking).dropna()
    if scores.empty:
        return found
    ranked = scores.loc[found.results["id"][found.results["rank"].notna()]]
    found = replace(found, board=_board(ranked, found.sign, stored.ratio))
    if not run.task.has_folds:
        return found
    settings = [stored.candidates[name].settings for name in scores.index]
    found = replace(
        found,
        effects=effects(found.keys, settings, scores.to_numpy(), stored.ratio),
        edges=_edges(found),
        balance=_balance(stored, _strategies(stored, found.sign * scores.mean(axis=1))),
    )
    summary = found.summary.updated(
        **_estimates(stored, scores.mean(axis=1), _obstacle(stored, found.ordered), trusted),
        **_ties(found, stored.part),
        edges=[edge._asdict() for edge in found.edges],
        balancing=found.balance and found.balance.table.to_dict("records"),
    )
    found = replace(found, summary=Summary.parse(plain(summary.as_dict())))
    return replace(found, summary=found.summary.updated(conclusions=tuple(conclusions(found))))


def _board(ranked: pd.DataFrame, sign: int, ratio: float) -> pd.DataFrame:
    own = mean_interval(ranked.to_numpy(), ratio)[["mean", "low", "high"]]
    paired = against_best(ranked.to_numpy(), sign, ratio)
    return own.join(paired.rename(columns={e: f"difference_{e}" for e in own})).set_axis(
        ranked.index
    )


def _edges(found: Findings) -> list[Any]:
    """A value that failed, or that a race dropped, was tried too."""
    tried = found.results[found.results["status"] != "pending"]
    settings = [found.candidates[name].settings for name in tried["id"]]
    return edges(settings, tried[found.metric].to_numpy(), 0)


def _ties(found: Findings, part: str) -> dict[str, Any]:
    assert found.board is not None
    if found.folds < 2 and len(found.board) > 1:
        what = "leave-one-out" if part == "pooled" else "a single split"
        return {"tied": None, "tied_note": f"{what} gives each candidate only one score"}
    tied = [found.board.index[0], *found.board.index[1:][found.board["tied"][1:].astype(bool)]]
    seconds = found.results.set_index("id")["fit_seconds"]
    close = [name for name in tied if not found.board["p"][name] <= LEVEL]
    cheapest = {"cheapest": seconds[tied].idxmin(), "cheapest_close": seconds[close].idxmin()}
    return {"tied": tied, "tied_note": None, **cheapest}


def _obstacle(stored: StoredResults, ordered: bool) -> str | None:
    """Why bootstrapping these rows and candidates would not repeat what the sweep did."""
    scheme, store = stored.settings.validation.name, stored.store
    if ordered:
        return "rows in time order can't be drawn independently"
    if scheme == "spatial" or store.array("coordinates") is not None:
        return "rows that lie near each other can't be drawn independently"
    if store.eliminated():
        return "the candidates that the race dropped have no predictions for the later folds"
    if stored.settings.search.meta.adaptive and len(stored.candidates) > 1:
        return "the search chose its later candidates by their scores on these same rows"
    return None


def _estimates(
    stored: StoredResults, means: pd.Series, obstacle: str | None, trusted: bool
) -> dict[str, Any]:
    """The corrected score and the baseline."""
    name, own = stored.ranking, not is_packaged(stored.metrics[stored.ranking])
    found: dict[str, Any] = dict.fromkeys(["corrected", "corrected_note", "baseline"])
    if own and not trusted:
        if "corrected_note" in (earlier := stored.run.read_summary()).given:
            return {key: getattr(earlier, key) for key in found}
        note = f"{name} is code of your own, which `runner report` does not run"
        return found | {"corrected_note": f"{note} (`runner resume RUN report=true` does)"}
    metric, data = stored.metric(name), stored.out_of_fold
    try:
        with warnings.catch_warnings(action="ignore"):
            found["baseline"] = data.baseline(metric)
            if obstacle:
                raise NotApplicable(obstacle)
            found["corrected"] = corrected_score(
                data,
                metric,
                list(means.index),
                np.array(means),
                seed=stored.settings.seed,
                call_cost=_CALL_COST * metric.slow,
            )
    except NotApplicable as reason:
        found["corrected_note"] = str(reason)
    except Exception as error:  # the user's metric may raise anything
        if not own:
            raise
        found["corrected_note"] = f"{name} failed on a sample of the rows ({error})"
    return found


def _strategies(stored: StoredResults, signed: pd.Series) -> dict[str, str]:
    """A candidate for each way of balancing, all else being equal as far as the sweep allows.

    The other steps are those that do best on average over the strategies, so that none is favoured.
    """
    contexts: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    best: dict[str, str] = {}
    for name in signed.sort_values(ascending=False, kind="stable").index:
        candidate = stored.candidates[name]
        strategy = "+".join(step.name for step in candidate.of("resampling")) or balance.PLAIN
        others = tuple(step.key for step in candidate.steps if step.group != "resampling")
        contexts[others].setdefault(strategy, name)
        best.setdefault(strategy, name)
    means = signed.to_dict()
    return best | max(contexts.values(), key=lambda c: (len(c), sum(map(means.get, c.values()))))


def _balance(stored: StoredResults, strategies: dict[str, str]) -> balance.Balance | None:
    if len(strategies) < 2:
        return None
    ranking = stored.metrics[stored.ranking]
    decides = is_packaged(ranking) and ranking.meta.needs == "values"
    decision = stored.ranking if decides else balance.DECISION
    names = dict.fromkeys([*balance.METRICS, decision])
    metrics = {name: stored.packaged(name) for name in names}
    if stored.part == "pooled":
        metrics = {name: metric for name, metric in metrics.items() if can_pool(metric.needs)}
    return balance.judge_balancing(stored.out_of_fold, strategies, metrics, decision)
