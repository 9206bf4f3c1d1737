"""From a finished run's stored results to its findings. Nothing is fitted here."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from runner.config.quantiles import other_quantiles
from runner.files import plain, write_csv, write_json
from runner.metrics.applies import can_pool
from runner.reports.sweep.conclusions import conclusions
from runner.reports.sweep.findings import Findings
from runner.runs.analysis.estimates import ESTIMATES, estimates
from runner.runs.blend import members_table
from runner.runs.run import Run
from runner.runs.stored_results import StoredResults, is_packaged
from runner.spec import VARIANT
from runner.stats.comparison import balance
from runner.stats.comparison.effects import KeyStanding, edges, effects
from runner.stats.comparison.fold_scores import FoldScores
from runner.summary import BlendSummary, Summary
from runner.verdict import Verdict

_QUICK_WORK = 1_000_000
"""Candidates x scored rows that take a second or two to analyse."""
_OWN_METRIC_WORK = 5_000
"""What each fold counts for besides its rows, under a metric of the user's."""


def write_analysis(stored: StoredResults, trusted: bool) -> Findings:
    """Write effects.csv, and the analysis in summary.json. `trusted` runs a user's own metric."""
    found = _analysed(_findings(stored), stored, trusted)
    # Through JSON, so that a page made now is the same as one made later.
    found = replace(found, summary=Summary.parse(plain(found.summary.as_dict())))
    unlike = other_quantiles(
        stored.metrics.values(), [stored.candidates[c] for c in stored.complete]
    )
    told = (*conclusions(found), *(Verdict("warning", "Quantile", text) for text in unlike))
    found = replace(found, summary=found.summary.updated(conclusions=told))
    write_json(found.summary.as_dict(), stored.run.folder / "summary.json")
    if found.effects is not None:
        write_csv(found.effects, stored.run.folder / "effects.csv")
    return found


def write_analysis_if_quick(run: Run) -> None:
    """For a run without a report. A large one gets only the conclusions that cost nothing."""
    with run.store() as store:
        stored = StoredResults(run, store)
        cost = 0 if is_packaged(stored.metrics[stored.ranking]) else _OWN_METRIC_WORK
        passes = 1 if cost else stored.metric(stored.ranking).passes(len(run.manifest["classes"]))
        work = passes * sum(len(split.test) + cost for split in stored.splits)
        if len(stored.complete) * work <= _QUICK_WORK:
            write_analysis(stored, trusted=True)
            return
        found = _findings(stored)
        if blend := found.summary.blend:  # two candidates are quick to compare
            pair = stored.fold_scores(stored.ranking).loc[[blend.id, blend.single]]
            scored = stored.scored(stored.ranking, pair, None)
            blend = _with_gain(blend, scored, list(pair.index))
            found = replace(found, summary=found.summary.updated(blend=blend))
    finding = "The corrected score and the ties take a while on a sweep of this size."
    note = Verdict("note", "Analysis", finding, f"For them: `runner report {run.folder}`")
    summary = found.summary.updated(conclusions=(*conclusions(found), note))
    write_json(summary.as_dict(), run.folder / "summary.json")


def _findings(stored: StoredResults) -> Findings:
    run, store, summary = stored.run, stored.store, stored.run.read_summary()
    results = summary.as_shown(stored.results)
    return Findings(
        str(run.folder),
        run.manifest,
        stored.settings,
        summary,
        results,
        stored.candidates,
        store.meta("keys"),
        stored.metrics[stored.ranking],
        len(stored.splits),
        store.meta("leaks") or (),
        store.meta("minor_leaks") or (),
        scored_rows=len(np.unique(np.concatenate([split.test for split in stored.splits]))),
        holdout_rows=len(store.splits("holdout")[0].test),
        members=summary.blend and members_table(summary.blend, results, summary.metric),
    )


def _analysed(found: Findings, stored: StoredResults, trusted: bool) -> Findings:
    scores = stored.fold_scores(stored.ranking)
    if scores.empty:
        return found
    influences = stored.influences(stored.ranking, len(stored.candidates))
    scored = stored.scored(stored.ranking, scores, influences)
    own = scored.intervals()[["mean", "low", "high"]]
    ties = scored.against_best()
    board = own.join(ties.rename(columns={end: f"difference_{end}" for end in own}))
    ranked = found.results["id"][found.results["rank"].notna()]
    board = board.set_axis(scores.index)
    if not stored.run.task.has_folds:
        return replace(found, board=board.loc[ranked])
    told = _ties(board.loc[ranked], scored.testable, stored.part)
    if trusted or is_packaged(stored.metrics[stored.ranking]):
        made, limits = estimates(stored, scored, ties.set_axis(scores.index), influences)
        told |= made
        board["low"], board["high"] = limits(*own.to_numpy().T)
    else:
        told |= _earlier_estimates(found.summary)
    if blend := found.summary.blend:
        told["blend"] = _with_gain(blend, scored, list(scores.index))
    changes, standings = _effects(found, scored, list(scores.index), stored.repeats(influences))
    found = replace(
        found,
        board=board.loc[ranked],
        effects=changes,
        standings=standings,
        edges=_edges(found),
        balance=_balance(stored, _strategies(stored, found.sign * scores.mean(axis=1))),
    )
    summary = found.summary.updated(
        **told,
        edges=[edge._asdict() for edge in found.edges],
        balancing=found.balance and found.balance.table.to_dict("records"),
    )
    return replace(found, summary=summary)


def _with_gain(blend: BlendSummary, scored: FoldScores, names: list[str]) -> BlendSummary:
    own, single = (scored.take([names.index(name)]) for name in (blend.id, blend.single))
    paired = own.minus(single) if scored.sign > 0 else single.minus(own)
    gain, low, high = paired.intervals()[["mean", "low", "high"]].iloc[0]
    return blend.updated(gain=gain, low=low, high=high)


def _ties(board: pd.DataFrame, testable: bool, part: str) -> dict[str, Any]:
    if not testable and len(board) > 1:
        what = "leave-one-out" if part == "pooled" else "a single split"
        return {"tied": None, "tied_note": f"{what} gives each candidate only one score"}
    tied = [board.index[0], *board.index[1:][board["tied"][1:].astype(bool)]]
    return {"tied": tied, "tied_note": None}


def _earlier_estimates(summary: Summary) -> dict[str, Any]:
    """Those that the run itself made with a metric of the user's own."""
    found = {key: getattr(summary, key) for key in ESTIMATES}
    if "corrected_note" not in summary.given:
        note = f"{summary.metric} is code of your own, which `runner report` does not run"
        found["corrected_note"] = f"{note} (`runner resume RUN report=true` does)"
    return found


def _effects(
    found: Findings, scored: FoldScores, names: list[str], repeats: list[int]
) -> tuple[pd.DataFrame, list[KeyStanding]]:
    """The baseline is no choice that anyone would make, so it is left out, as is the blend."""
    single = [at for at, name in enumerate(names) if not found.candidates[name].members]
    real = [at for at in single if found.candidates[names[at]].model.name != "baseline"] or single
    settings = [found.candidates[names[at]].settings for at in real]
    settings = [{key: held[key] for key in held if key != VARIANT} for held in settings]
    return effects(found.keys, settings, scored.take(real), repeats)


def _edges(found: Findings) -> list[Any]:
    """A value that failed, or that a race dropped, was tried too."""
    single = np.array([not found.candidates[name].members for name in found.results["id"]])
    tried = found.results[(found.results["status"] != "pending") & single]
    settings = [found.candidates[name].settings for name in tried["id"]]
    return edges(settings, tried[found.metric].to_numpy(), 0)


def _strategies(stored: StoredResults, signed: pd.Series) -> dict[str, str]:
    """A candidate for each way of balancing, all else being equal as far as the sweep allows.

    The other steps are those that do best on average over the strategies, so that none is favoured.
    """
    contexts: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    best: dict[str, str] = {}
    for name in signed.sort_values(ascending=False, kind="stable").index:
        candidate = stored.candidates[name]
        if candidate.members:
            continue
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
