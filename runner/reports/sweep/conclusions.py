"""A sweep's conclusions in plain words, for the terminal, summary.json and the report alike."""

from collections.abc import Iterator
from typing import Any

from runner.formatting import format_value
from runner.reports.sweep.findings import Findings
from runner.stats.comparison.paired import LEVEL
from runner.verdict import Verdict
from runner.wording import counted, listed


def conclusions(found: Findings) -> list[Verdict]:
    if found.board is None or not found.task.has_folds:
        return []
    balancing = [found.balance.verdict] if found.balance else []
    return [
        *_correction(found),
        *_skill(found),
        *_ties(found),
        *_effects(found),
        *_edges(found),
        *balancing,
    ]


def _correction(found: Findings) -> Iterator[Verdict]:
    if note := found.summary.corrected_note:
        unbiased = found.summary.holdout is not None or found.summary.nested
        advice = "`validation.outer=5` or a holdout gives a score that picking can't raise."
        needed = not unbiased and len(found.results) > 1
        yield Verdict("note", "Corrected score", f"None, as {note}.", advice if needed else "")


def _skill(found: Findings) -> Iterator[Verdict]:
    baseline, corrected = found.summary.baseline, found.summary.corrected
    if baseline is None:
        return
    worst = found.summary.cv
    if corrected:
        worst = corrected.low if found.sign > 0 else corrected.high
    if worst is not None and found.sign * (worst - baseline) <= 0:
        finding = (
            f"The best is not shown to beat ignoring the predictors, which gives "
            f"{found.metric} {format_value(baseline)}."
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
    tied, cheapest = len(summary.tied) - 1, summary.cheapest
    if not tied:
        whom = "the other candidate" if rivals == 1 else f"all {rivals:,} other candidates"
        yield Verdict("ok", "Ties", f"The best is clearly ahead of {whom}.")
        return
    finding = f"{tied:,} of {counted(rivals, 'other candidate')} can't be told from the best."
    if cheapest == summary.best:
        finding += " The best is also the cheapest of them."
    else:
        finding += f" The cheapest is {_priced(found, cheapest)}."
    if (close := summary.cheapest_close) != cheapest:
        instead = "the best itself" if close == summary.best else _priced(found, close)
        finding += f" Tested alone, though, it is behind; the cheapest that isn't is {instead}."
    repeatable = found.config.validation.params.get("repeats") == 1 and not found.ordered
    advice = "`validation.repeats=5` tells more of them apart."
    yield Verdict("note", "Ties", finding, advice if repeatable else "")


def _priced(found: Findings, name: Any) -> str:
    table = found.results.set_index("id")
    share = table["fit_seconds"][name] / table["fit_seconds"][found.summary.best]
    return (
        f"{name} ({found.named(name)}), with {found.metric} "
        f"{format_value(table[found.metric][name])} and {share:.0%} of the best's fitting time"
    )


def _effects(found: Findings) -> Iterator[Verdict]:
    if found.effects is None or found.effects["low"].isna().all():
        return
    effects = found.effects.dropna(subset="p")
    clear = effects[effects["p_key"] <= LEVEL]
    spans = clear.groupby("key")["effect"].agg(lambda e: max(e.max(), 0) - min(e.min(), 0))
    spans = spans.sort_values(ascending=False)
    changes = [f"{key} ({format_value(span)})" for key, span in spans.items()]
    idle = [key for key in effects["key"].unique() if key not in set(clear["key"])]
    sentences = []
    if changes:
        sentences.append(
            f"{listed(changes)}, as the change in {found.metric} from the worst value to the best."
        )
    if idle:
        sentences.append(f"No clear effect of {listed(idle)}.")
    yield Verdict("note", "What mattered", " ".join(sentences))


def _edges(found: Findings) -> Iterator[Verdict]:
    for key, value, side in found.edges:
        further = "larger" if side == "largest" else "smaller"
        finding = f"The best {key}, {format_value(value)}, is the {side} that was tried."
        yield Verdict("warning", "Edge of the grid", finding, f"Try {further} values.")
