"""The top of a sweep's page, for a reader who is no statistician: what won, and how good it is."""

from collections.abc import Iterator

import numpy as np

from runner.formatting import format_value, settings_text
from runner.reports.figures import leading
from runner.reports.metric_words import metric_in_words
from runner.reports.page import Block, Facts, Steps
from runner.reports.sweep.cluster_sections import cluster_verdicts
from runner.reports.sweep.conclusions import spoils_the_scores
from runner.reports.sweep.findings import Findings
from runner.reports.sweep.pipelines import pipeline_of
from runner.verdict import Verdict
from runner.wording import as_code, counted

_LONGEST_LABEL = 120


def first_screen(found: Findings) -> Iterator[Block]:
    """Only what puts the scores in doubt stands above them."""
    summary = found.summary
    grave = [verdict for verdict in summary.conclusions if spoils_the_scores(found, verdict)]
    yield from grave
    if summary.best is None:
        where = "" if found.clusterings else " on every fold"
        yield Verdict("problem", "No winner", f"No candidate has a {found.metric}{where}.")
        return
    best, several = found.candidates[summary.best], len(found.results) > 1
    lead = f"The best of {len(found.results):,} candidates" if several else "The candidate"
    yield f"{lead} is {_introduced(found, best.id)}.{_search(found)}"
    steps = Steps(pipeline_of(found, best, full=False), chained=not best.members)
    # A blend's members would push its scores off the first screen.
    yield from (_scores(found), steps) if best.members else (steps, _scores(found))
    target, positive = found.manifest["target"], found.manifest["positive"]
    yield metric_in_words(found.ranking, summary.heading(found.metric), target, positive)
    if error := summary.refit_error:
        yield Verdict("problem", "Refit", error)
    yield from _runner_up(found)
    rest = cluster_verdicts(found) if found.clusterings else summary.conclusions
    yield from sorted((v for v in rest if v not in grave), key=lambda v: v.status != "warning")
    if found.focus == summary.best:
        yield from _periods(found)
        if found.subgroups:
            yield from (verdict for verdict in summary.subgroups if verdict.status != "note")
    if failed := summary.candidates.get("failed"):
        yield Verdict("warning", "Failures", f"{counted(failed, 'candidate')} failed; see below.")


def _introduced(found: Findings, name: str) -> str:
    candidate = found.candidates[name]
    if candidate.members:
        return (
            f"the blend ({name}), a weighted average of {counted(len(candidate.members), 'model')}"
        )
    settings = {"model": candidate.model.name, **found.settings(name)}
    parts = [settings_text({key: value}) for key, value in settings.items()]
    return f"{as_code(leading(parts, _LONGEST_LABEL))} ({name})"


def _search(found: Findings) -> str:
    if found.config.search.meta.lists:
        return " An automatic search chose which to try."
    dropped = found.summary.candidates.get("eliminated")
    return f" The search dropped {dropped:,} of them early, as they were behind." if dropped else ""


def _scores(found: Findings) -> Facts:
    """Only one has an interval: the corrected score, or else that of the folds."""
    summary, picked = found.summary, len(found.results) > 1
    figures: dict[str, tuple[float | None, str]] = {}
    if corrected := summary.corrected:
        drifts = any(verdict.title == "Later rows" for verdict in summary.conclusions)
        figures["Expected in the same period" if drifts else "Expected on new rows"] = (
            corrected.estimate,
            _interval(corrected.low, corrected.high)
            + (" Corrected for the luck of being the best." if picked else ""),
        )
    if summary.nested:
        figures["Nested validation"] = (
            summary.nested.estimate,
            "The whole search, tested on rows that it did not see.",
        )
    figures[found.task.score_name.capitalize()] = summary.cv, _how_scored(found, picked)
    figures[f"Holdout{summary.holdout_reuse}"] = (
        summary.holdout,
        f"On {counted(found.holdout_rows, 'row')} set aside for a last test.",
    )
    if check := summary.later_check:
        latest = f"On the latest {counted(check.rows, 'row')}, trained on earlier ones."
        figures["Later rows"] = summary.later, latest
    figures["No skill"] = summary.baseline, "Giving every row the same answer."
    figures["Chosen threshold"] = summary.chosen_threshold, "From here up, a row is positive."
    return Facts(
        {label: value for label, (value, _) in figures.items()},
        {label: note for label, (_, note) in figures.items()},
    )


def _interval(low: float, high: float) -> str:
    return f"95% interval {format_value(low)} to {format_value(high)}."


def _how_scored(found: Findings, picked: bool) -> str:
    if not found.task.has_folds:
        return "On the rows that it was fitted on."
    tests = f"Over {found.folds:,} tests on" if found.folds > 1 else "On"
    parts = [f"{tests} rows left out of training."]
    if found.summary.corrected is None and found.board is not None:
        ends = found.board[["low", "high"]].iloc[0]
        if np.isfinite(ends).all():
            parts.insert(0, _interval(*ends))
    if picked:
        parts.append("Being the best includes some luck.")
    return " ".join(parts)


def _runner_up(found: Findings) -> Iterator[Verdict]:
    ranked, tied = found.results[found.results["rank"].notna()], found.summary.tied
    if len(ranked) < 2:
        return
    name, (first, second) = ranked["id"].iloc[1], ranked[found.metric].iloc[:2]
    side = "behind" if found.sign * (first - second) > 0 else "ahead"  # of a preferred blend
    apart = f"{format_value(abs(first - second), 2)} {side}" if first != second else "the same"
    finding = f"Next is {_introduced(found, name)}, with {format_value(second)}. That is {apart}"
    if tied is not None and first != second:
        finding += ": a difference that may be chance" if name in tied else ": a clear difference"
    yield Verdict("note", "Runner-up", f"{finding}.")


def _periods(found: Findings) -> Iterator[Verdict]:
    if found.periods is None:
        return
    scores = found.periods.loc[found.periods["fold"] != "holdout", found.metric]
    if len(scores) > 1 and scores.notna().all():
        low, high, last = map(format_value, (scores.min(), scores.max(), scores.iloc[-1]))
        finding = (
            f"It was tested on {len(scores):,} periods, each later than its training rows. Its "
            f"score ran from {low} to {high}, and was {last} in the last of them."
        )
        yield Verdict("note", "Periods", finding)
