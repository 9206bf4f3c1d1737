"""A sweep's conclusions in plain words, for the terminal, summary.json and the report alike."""

import shlex
from collections.abc import Iterator
from typing import Any

import numpy as np

from runner.formatting import format_value
from runner.reports.sweep.blend import blend_verdicts
from runner.reports.sweep.findings import Findings
from runner.reports.sweep.later import later_verdicts
from runner.stats.comparison.out_of_fold import SMALL_FOLD
from runner.verdict import Verdict
from runner.wording import counted, listed

SPOILERS = ("Later rows", "Possible leak", "Holdout")
"""The titles of the conclusions that put the scores in doubt, which come first."""
_HOLDOUT_MARGIN = 0.8
"""Of the interval's reach, scaled to the holdout's size: about 2.5 of its standard errors."""


def conclusions(found: Findings) -> list[Verdict]:
    """What may spoil the scores comes first. Without a `board`, there is only that, and
    the blend."""
    leaks = (Verdict("warning", "Possible leak", leak) for leak in found.leaks)
    cautions = [*later_verdicts(found.summary, found.sign), *leaks]
    if found.board is None or not found.task.has_folds:
        return [*cautions, *blend_verdicts(found)]
    balancing = [found.balance.verdict] if found.balance else []
    parts = (_holdout, _correction, _skill, blend_verdicts, _ties, _effects, _edges)
    return [*cautions, *(verdict for part in parts for verdict in part(found)), *balancing]


def spoils_the_scores(found: Findings, verdict: Verdict) -> bool:
    """Not so a leak of a few rows, or a holdout that is too small or better than expected."""
    summary = found.summary
    if verdict.title == "Holdout" and summary.holdout is not None and summary.cv is not None:
        return found.sign * (summary.holdout - summary.cv) < 0 and not _unsteady_holdout(found)
    return verdict.title in SPOILERS and verdict.finding not in found.minor_leaks


def _unsteady_holdout(found: Findings) -> bool:
    return found.metric in found.summary.pooled and found.holdout_rows < SMALL_FOLD


def _holdout(found: Findings) -> Iterator[Verdict]:
    """A holdout has noise of its own, so it may well lie a little outside the interval."""
    assert found.board is not None
    holdout, corrected = found.summary.holdout, found.summary.corrected
    if corrected:
        middle, low, high = corrected.estimate, corrected.low, corrected.high
    else:
        middle, low, high = found.board[["mean", "low", "high"]].iloc[0]
    if holdout is None or not np.isfinite([low, high]).all() or low <= holdout <= high:
        return
    noise = np.sqrt(1 + found.scored_rows / found.holdout_rows)
    if abs(holdout - middle) <= _HOLDOUT_MARGIN * noise * max(high - middle, middle - low):
        return
    worse = found.sign * (holdout - middle) < 0
    finding = (
        f"Its {found.metric}, {format_value(holdout)} on {counted(found.holdout_rows, 'row')}, is "
        f"far {'worse' if worse else 'better'} than the interval of {format_value(low)} to "
        f"{format_value(high)}"
    )
    advice = f"`runner export {shlex.quote(found.folder)} predictions` shows each row's error."
    cause = ", so its rows are not like the others"
    cause += ", or a few of them have huge errors. Don't rely on the interval." if worse else "."
    if _unsteady_holdout(found):
        cause = f". But so few rows give an unsteady {found.metric}: judge by their errors."
    yield Verdict("warning", "Holdout", finding + cause, advice)


def _correction(found: Findings) -> Iterator[Verdict]:
    if note := found.summary.corrected_note:
        unbiased = found.summary.holdout is not None or found.summary.nested
        advice = "`validation.outer=5` or a holdout gives a score that picking can't raise."
        needed = not unbiased and len(found.results) > 1
        yield Verdict("note", "Corrected score", f"None, as {note}.", advice if needed else "")


def _skill(found: Findings) -> Iterator[Verdict]:
    if found.summary.beats_baseline is False:
        finding = (
            "The best is not shown to beat giving every row the same answer, which has "
            f"{found.metric} {format_value(found.summary.baseline)}."
        )
        yield Verdict("warning", "Skill", finding)


def _ties(found: Findings) -> Iterator[Verdict]:
    assert found.board is not None
    summary, rivals = found.summary, len(found.board) - 1
    if not rivals:
        return
    if summary.tied is None:
        yield Verdict("note", "Ties", f"Not tested, as {summary.tied_note}.")
        return
    tied, dropped = len(summary.tied) - 1, summary.candidates.get("eliminated")
    race = f" The {_dropped_by(found)} dropped {dropped:,} more." if dropped else ""
    if not tied:
        whom = "the other candidate" if rivals == 1 else f"all {rivals:,} other candidates"
        yield Verdict("ok", "Ties", f"The best is clearly ahead of {whom}.{race}")
        return
    finding = f"{tied:,} of {counted(rivals, 'other candidate')} can't be told from the best."
    if summary.cheapest:
        finding += f" Much cheaper, and shown to be close, is {_priced(found, summary.cheapest)}."
    yield Verdict("note", "Ties", finding + race)


def _dropped_by(found: Findings) -> str:
    return "halving" if "sample_score" in found.results else "race"


def _priced(found: Findings, name: Any) -> str:
    table = found.results.set_index("id")
    share = table["fit_seconds"][name] / table["fit_seconds"][found.summary.best]
    return (
        f"{name} ({found.named(name)}), with {found.metric} "
        f"{format_value(table[found.metric][name])} and {share:.0%} of the best's fitting time"
    )


def _effects(found: Findings) -> Iterator[Verdict]:
    clear = [standing for standing in found.standings if standing.behind]
    sentences = [
        f"{key}={best} is better than "
        f"{listed((f'{value} (by {format_value(by, 2)})' for value, by in behind.items()), 3)}."
        for key, best, behind in sorted(clear, key=lambda each: -max(each.behind.values()))
    ]
    if idle := [standing.key for standing in found.standings if not standing.behind]:
        sentences.append(f"No clear effect of {listed(idle)}.")
    if sentences and found.summary.candidates.get("eliminated"):
        sentences.append(f"This compares only the values that finished the {_dropped_by(found)}.")
    if sentences:
        yield Verdict("note", "What mattered", " ".join(sentences))


def _edges(found: Findings) -> Iterator[Verdict]:
    for key, value, side in found.edges:
        further = "larger" if side == "largest" else "smaller"
        finding = f"The best {key}, {format_value(value)}, is the {side} that was tried."
        yield Verdict("warning", "Edge of the grid", finding, f"Try {further} values.")
