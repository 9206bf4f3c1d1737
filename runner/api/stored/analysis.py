"""From a finished run's stored results to its findings. Nothing is fitted here."""

import warnings
from collections import defaultdict
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from runner.api.stored.evidence import Evidence, is_packaged, sign_of
from runner.reports.sweep.conclusions import conclusions
from runner.reports.sweep.findings import Findings
from runner.stats.comparison import balance
from runner.stats.comparison.corrected import NotApplicable, corrected_score
from runner.stats.comparison.effects import edges, effects
from runner.stats.comparison.paired import LEVEL, against_best, mean_interval
from runner.store.files import plain

_CALL_COST = 5_000
"""A call of a metric in scikit-learn's style takes about as long as ours on this many rows."""


def analyse(evidence: Evidence, trusted: bool) -> Findings:
    """Only if `trusted` is a metric of the user's own imported."""
    run, store = evidence.run, evidence.store
    found = Findings(
        str(run.folder),
        run.manifest,
        evidence.config,
        run.summary,
        evidence.results,
        evidence.candidates,
        store.meta("keys"),
        sign_of(evidence.metrics[evidence.ranking]),
        len(evidence.splits),
        store.meta("leaks") or (),
    )
    scores = evidence.fold_scores(evidence.ranking).dropna()
    if scores.empty:
        return found
    ranked = scores.loc[found.results["id"][found.results["rank"].notna()]]
    found = replace(found, board=_board(ranked, found.sign, evidence.ratio))
    if run.manifest["task"] == "clustering":
        return found
    settings = [evidence.candidates[name].settings for name in scores.index]
    found = replace(
        found,
        effects=effects(found.keys, settings, scores.to_numpy(), evidence.ratio),
        edges=_edges(found),
        balance=_balance(evidence, _strategies(evidence, found.sign * scores.mean(axis=1))),
    )
    summary = {
        **found.summary,
        **_estimates(evidence, scores.mean(axis=1), _obstacle(evidence, found.ordered), trusted),
        **_ties(found, evidence.part),
        "edges": [edge._asdict() for edge in found.edges],
        "balancing": found.balance and found.balance.table.to_dict("records"),
    }
    found = replace(found, summary=plain(summary))
    told = [asdict(verdict) for verdict in conclusions(found)]
    return replace(found, summary={**found.summary, "conclusions": told})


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


def _obstacle(evidence: Evidence, ordered: bool) -> str | None:
    """Why bootstrapping these rows and candidates would not repeat what the sweep did."""
    scheme, store = evidence.config["validation"]["_meta_"]["name"], evidence.store
    if ordered:
        return "rows in time order can't be drawn independently"
    if scheme == "spatial" or store.array("coordinates") is not None:
        return "rows that lie near each other can't be drawn independently"
    if store.eliminated():
        return "the candidates that the race dropped have no predictions for the later folds"
    if evidence.config["search"]["_meta_"].get("adaptive") and len(evidence.candidates) > 1:
        return "the search chose its later candidates by their scores on these same rows"
    return None


def _estimates(
    evidence: Evidence, means: pd.Series, obstacle: str | None, trusted: bool
) -> dict[str, Any]:
    """The corrected score and the baseline."""
    name, own = evidence.ranking, not is_packaged(evidence.metrics[evidence.ranking])
    found: dict[str, Any] = dict.fromkeys(["corrected", "corrected_note", "baseline"])
    if own and not trusted:
        if "corrected_note" in (earlier := evidence.run.summary):
            return {key: earlier[key] for key in found}
        note = f"{name} is code of your own, which `runner report` does not run"
        return found | {"corrected_note": f"{note} (`runner resume RUN report=true` does)"}
    metric, data = evidence.metric(name), evidence.out_of_fold
    try:
        with warnings.catch_warnings(action="ignore"):
            found["baseline"] = data.baseline(metric)
            if obstacle:
                raise NotApplicable(obstacle)
            found["corrected"] = asdict(
                corrected_score(
                    data,
                    metric,
                    list(means.index),
                    np.array(means),
                    seed=evidence.config["seed"],
                    call_cost=_CALL_COST * metric.slow,
                )
            )
    except NotApplicable as reason:
        found["corrected_note"] = str(reason)
    except Exception as error:  # the user's metric may raise anything
        if not own:
            raise
        found["corrected_note"] = f"{name} failed on a sample of the rows ({error})"
    return found


def _strategies(evidence: Evidence, signed: pd.Series) -> dict[str, str]:
    """A candidate for each way of balancing, all else being equal as far as the sweep allows.

    The other steps are those that do best on average over the strategies, so that none is favoured.
    """
    contexts: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    best: dict[str, str] = {}
    for name in signed.sort_values(ascending=False, kind="stable").index:
        candidate = evidence.candidates[name]
        strategy = "+".join(step.name for step in candidate.of("resampling")) or balance.PLAIN
        others = tuple(step.key for step in candidate.steps if step.group != "resampling")
        contexts[others].setdefault(strategy, name)
        best.setdefault(strategy, name)
    means = signed.to_dict()
    return best | max(contexts.values(), key=lambda c: (len(c), sum(map(means.get, c.values()))))


def _balance(evidence: Evidence, strategies: dict[str, str]) -> balance.Balance | None:
    if len(strategies) < 2:
        return None
    ranking = evidence.metrics[evidence.ranking]
    decides = is_packaged(ranking) and "needs" not in ranking["_meta_"]
    decision = evidence.ranking if decides else balance.DECISION
    names = dict.fromkeys([*balance.METRICS, decision])
    metrics = {name: evidence.packaged(name) for name in names}
    if evidence.part == "pooled":
        metrics = {name: metric for name, metric in metrics.items() if metric.needs != "scores"}
    return balance.judge_balancing(evidence.out_of_fold, strategies, metrics, decision)
