"""Did a change help? Each run against the one before it, on the rows that they share."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner.formatting import format_value
from runner.runs.stored_results import StoredResults
from runner.runs.study.entries import ComparedRun
from runner.runs.study.methods import NESTED, SINGLE, score_methods
from runner.spec import Prediction, Split
from runner.stats.comparison.fold_scores import FoldScores
from runner.stats.comparison.out_of_fold import OutOfFold
from runner.stats.comparison.paired import LEVEL
from runner.stats.comparison.row_level import Influences
from runner.verdict import Status, Verdict
from runner.wording import p_text

_FOLD_KEYS = (
    "validation",
    "holdout",
    "seed",
    "dataset.group",
    "dataset.time",
    "dataset.coordinates",
)
_FEWEST_COMMON = 50
_COLUMNS = ("run", "before", "changes", "metric", "difference", "low", "high", "p", "answer")
_ANSWERS: dict[str, tuple[Status, str]] = {
    "helped": ("ok", "The change helped"),
    "hurt": ("warning", "The change hurt"),
    "unclear": ("note", "The change is not shown to help or hurt"),
    "untested": ("note", "These scores give no paired test"),
}


@dataclass(frozen=True, eq=False)
class Change:
    old: ComparedRun
    new: ComparedRun
    difference: float = np.nan
    """The new score less the old, in the metric's own sign. NaN if they can't be paired."""
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    remark: str = ""
    """How it was scored, where that is not plain; or why it could not be."""

    @property
    def answer(self) -> str:
        if np.isnan(self.difference):
            return "unpaired"
        if np.isnan(self.p):
            return "untested"
        if self.p > LEVEL:
            return "unclear"
        return "helped" if self.new.sign * self.difference > 0 else "hurt"

    @property
    def changes(self) -> str:
        return "; ".join(self.new.setup.changes_since(self.old.setup)) or "nothing"

    @property
    def holdouts(self) -> tuple[float | None, float | None]:
        """The new winner's and the old one's, if they were tested on the same rows."""
        old, new = self.old, self.new
        if (old.folds, old.scored_rows.tested) != (new.folds, new.scored_rows.tested):
            return None, None
        first, second = (e.holdout.get(e.run.read_summary().best or "") for e in (new, old))
        return first, second

    @property
    def verdict(self) -> Verdict:
        names = [entry.label for entry in (self.new, self.old)]
        if names[0] == names[1]:
            names = [str(entry.run.folder) for entry in (self.new, self.old)]
        title, changed = " against ".join(names), f"What changed: {self.changes}."
        if self.answer == "unpaired":
            return Verdict("note", title, f"The scores are not paired, as {self.remark}", changed)
        status, answer = _ANSWERS[self.answer]
        way = "higher" if self.difference > 0 else "lower"
        finding = (
            f"{answer}: {self.new.heading} is {way} by {format_value(abs(self.difference), 3)}"
        )
        if self.difference == self.low == self.high == 0:
            finding = f"The change made no difference to {self.new.heading}"
        elif self.answer != "untested":
            ends = sorted(end * (1 if way == "higher" else -1) for end in (self.low, self.high))
            interval = " to ".join(format_value(end, 3) for end in ends)
            finding += f" (95% interval {interval}, {p_text(self.p)})"
        now, then = self.holdouts
        if now is not None and then is not None:
            finding += f". On the holdout it is {format_value(now)}, and was {format_value(then)}"
        return Verdict(status, title, f"{finding}. {self.remark}".rstrip(), changed)


def changes_table(changes: Sequence[Change]) -> pd.DataFrame:
    rows = [
        (
            *(str(c.new.run.folder), str(c.old.run.folder), c.changes, c.new.heading),
            *(c.difference, c.low, c.high, c.p, c.answer, *c.holdouts),
        )
        for c in changes
    ]
    holdouts = dict.fromkeys(["holdout", "holdout_before"], float)
    return pd.DataFrame(rows, columns=[*_COLUMNS, *holdouts]).astype(holdouts)


def find_changes(entries: Sequence[ComparedRun]) -> Iterator[Change]:
    """In the order in which the runs were made. Each is set against the latest that it pairs with.

    The runs of a study differ in their seeds and data by design, so nothing is said of that.
    """
    ordered = sorted(entries, key=lambda entry: entry.run.manifest["created"])
    for at, new in enumerate(ordered):
        earlier = ordered[:at][::-1]
        if old := next((old for old in earlier if old.folds == new.folds), None):
            yield _paired(old, new)
        elif not new.run.manifest["varied"]:
            alike = [old for old in earlier if old.question == new.question]
            if old := next((o for o in alike if o.rows_label == new.rows_label), None):
                yield _on_other_folds(old, new)
            elif alike:
                yield Change(alike[0], new, remark=_why_other_rows(alike[0], new))


def _tested(old: ComparedRun, new: ComparedRun, both: FoldScores, remark: str) -> Change:
    test = both.take([1]).minus(both.take([0])).intervals().iloc[0]
    return Change(old, new, test["mean"], test["low"], test["high"], test["p"], remark)


def _paired(old: ComparedRun, new: ComparedRun) -> Change:
    """A run is a method, so that the one with more candidates gains nothing by their luck."""
    methods, remark = score_methods([old, new], ["run"]), ""
    if set(methods.kinds) != {SINGLE} and methods.scored.testable:
        remark = "This allows for picking each run's best candidate."
    if any(s and kind != NESTED for s, kind in zip(methods.steered, methods.kinds, strict=True)):
        remark = "A search chose its candidates on these folds, so its run's score is too good."
    return _tested(old, new, methods.scored, remark)


def _why_other_rows(old: ComparedRun, new: ComparedRun) -> str:
    if not new.run.task.has_folds:
        return "clusters of different tables have scores that don't compare."
    if old.scored_rows.truth != new.scored_rows.truth:
        return "the rows, their order, their target or their weights differ."
    return "the columns don't show that the rows are the same, though the target is."


def _on_other_folds(old: ComparedRun, new: ComparedRun) -> Change:
    """The user asked for the same folds, but a new column may part rows that were copies."""
    if old.folds[2:] != new.folds[2:]:
        return Change(old, new, remark="the metric's settings or the positive class differ.")
    asked = [
        {key: value for key, value in e.settings.items() if key.startswith(_FOLD_KEYS)}
        for e in (old, new)
    ]
    if asked[0] != asked[1]:
        return Change(old, new, remark="the folds differ.")
    copies = [entry.run.manifest.get("copied_rows", 0) for entry in (old, new)]
    why = "the folds differ"
    if copies[0] != copies[1]:
        why += f" ({copies[1]:,} rows were kept with their duplicates, and {copies[0]:,} before)"
    model, other = (old, new) if copies[0] >= copies[1] else (new, old)
    remedy = (
        f"For the same folds: `runner export {shlex.quote(str(model.run.folder))} folds -o "
        f"folds.csv`, and run {other.label} with `validation=predefined validation.path=folds.csv`."
    )
    if (common := _on_common_rows(old, new)) is None:
        return Change(old, new, remark=f"{why}. {remedy}")
    remark = f"As {why}, this sets their best against each other on {common[1]:,} rows"
    return _tested(old, new, common[0], f"{remark} that both scored. {remedy}")


def _on_common_rows(old: ComparedRun, new: ComparedRun) -> tuple[FoldScores, int] | None:
    """The best candidates' out-of-fold predictions, and for how many rows. Rows with a copy are
    left out, as the run that parted them has seen their answers."""
    parts: list[tuple[np.ndarray, Prediction]] = []
    for entry in (old, new):
        with entry.run.store() as store:
            stored = StoredResults(entry.run, store)
            if stored.part == "pooled" or stored.influences(entry.metric, 2) is None:
                return None
            assert entry.scored is not None
            data, metric = stored.out_of_fold.pooled(), stored.metric(entry.metric)
            rows, groups = data.splits[0].test, data.groups
            alone = rows >= 0 if groups is None else np.bincount(groups)[groups[rows]] == 1
            best = data.predictions(entry.scores.index[entry.scored.order[0]])[0]
            parts.append((rows[alone], best.take(alone)))
    rows, *places = np.intersect1d(parts[0][0], parts[1][0], return_indices=True)
    if len(rows) < _FEWEST_COMMON or new.run.truth is None:
        return None
    predictions = [[part[1].take(at)] for part, at in zip(parts, places, strict=True)]
    common = OutOfFold(new.run.truth, [Split(rows, rows)], data.predictions)
    both = FoldScores(np.array([common.scores(metric, p) for p in predictions]), new.sign, 0)
    return both.with_influences(Influences.affordable(common, metric, 2), predictions), len(rows)
