"""One table over one or more runs, from their stored results alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError, StoreError, nearest
from runner.reports.notebook import HasFigures, Picture, Pictures, view
from runner.reports.study.table import PivotTable
from runner.runs.differences import differing
from runner.runs.folders import Study, runs_in, saved_command
from runner.runs.locate import locate
from runner.runs.run import Run
from runner.runs.store.starting import never_began
from runner.runs.study.changes import changes_table, find_changes
from runner.runs.study.entries import ComparedRun, mark_columns, read_entries
from runner.runs.study.methods import SINGLE, MethodScores, how_scored, score_methods
from runner.spec import STEP_GROUPS
from runner.stats.clusters import incomparable
from runner.stats.comparison.fold_scores import FoldScores
from runner.verdict import Verdict
from runner.wording import as_list, counted, listed

if TYPE_CHECKING:
    from runner.stats.comparison.datasets import Ranking

_RESUME = "To finish them, use runner resume."
_NOT_A_METHOD = ("dataset", "dataset.path", "seed")
_CHANGES_TOLD = 10


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(HasFigures):
    """The candidates of one or more runs, side by side."""

    table: pd.DataFrame
    """A row per candidate or method, ranked among those that share its rows and folds. In a
    pivot, a row per data set."""
    notes: tuple[str, ...]
    ranking: "Ranking | None" = None
    """Over several data sets: `ranks`, `friedman` and `pairs`."""
    pivot: PivotTable | None = None
    """If it was asked for: `tied`, `mean_ranks`, `to_markdown()` and `to_latex()`."""
    changes: pd.DataFrame = field(default_factory=lambda: changes_table([]))
    """A row for each run, against the one before it: what changed, and whether that helped."""
    conclusions: tuple[Verdict, ...] = ()
    """The latest `changes` in words. The `notes` end with them."""

    def __repr__(self) -> str:
        return "\n".join([self.table.to_string(index=False, max_rows=20), "", *self.notes])

    def _repr_html_(self) -> str:
        from runner.reports.page import Table  # which imports matplotlib

        tables = [Table(self.pivot.cells if self.pivot else self.table)]
        if self.ranking and not self.pivot:
            tables.append(Table(self.ranking.ranks, "The ranks on each data set."))
        notes = self.notes[: len(self.notes) - len(self.conclusions)]
        drawn = bool(self.ranking or self.changes["difference"].notna().any())
        return view([*self.conclusions, *tables, *notes], drawn)

    def figures(self) -> Pictures:
        """`changes`, and over several data sets `critical_difference`."""
        from runner.reports.figures import render
        from runner.reports.study.changes import changes_chart
        from runner.reports.study.diagram import critical_difference

        charts = [changes_chart(self.changes), self.ranking and critical_difference(self.ranking)]
        drawn = (Picture(c.name, c.caption, render(c)["svg"].decode()) for c in charts if c)
        return Pictures((picture.name, picture) for picture in drawn)


def as_note(verdict: Verdict) -> str:
    return f"{verdict.title}: {verdict.finding} {verdict.next_step}"


def compare_runs(
    opened: Sequence[Run], metric: str | None, by: Sequence[str], top: int | None
) -> Comparison:
    """A row per candidate; or with `by`, per method."""
    begun = [run for run in opened if run.begun] or opened
    entries = read_entries(begun, metric)
    if not any(entry.scored for entry in entries):
        return _so_far(begun, entries[0].metric, top)
    mark_columns(entries)
    keys, blocks = _differing_keys(entries, by), defaultdict(list)
    for entry in entries:
        blocks[entry.folds].append(entry)
    scored = [own for block in blocks.values() if (own := [e for e in block if e.scored])]
    methods = [score_methods(block, by) if by else None for block in scored]
    tables = [_ranked(b, keys, m).head(top) for b, m in zip(scored, methods, strict=True)]
    table = _tidied(pd.concat(tables, ignore_index=True), len(entries))
    parts = [each for each in methods if each]
    notes = [*_pairing(entries, list(blocks.values())), *_cautions(entries)]
    if any(not each.testable for each in [p.scored for p in parts] or _all_scored(entries)):
        notes.append(
            "These scores give no paired test." if by else "A single split gives no paired test."
        )
    ranking, finished = None, _finished(entries)
    if len({entry.rows_label for entry in entries}) > 1:
        notes += _unfinished(opened, "the ranks")
    elif len(begun) < len(opened):
        notes += _unfinished([run for run in opened if not run.begun], "the table")
    if len({entry.rows_label for entry in finished}) > 1:
        from runner.runs.study.over_data import OverDataSets  # which imports scipy.stats

        over = OverDataSets(finished, _method_keys(by) or _pipeline_keys(finished), short=False)
        ranking, parts = over.ranking, [*parts, *over.parts]
        notes += over.notes()
    changes = list(find_changes(finished))
    told = tuple(change.verdict for change in changes[-_CHANGES_TOLD:])
    if len(changes) > len(told):
        notes.append(f"The latest {len(told)} of {len(changes):,} changes follow.")
    notes = [*how_scored(parts), *notes, *map(as_note, told)]
    return Comparison(table, tuple(notes), ranking, None, changes_table(changes), told)


def pivot_runs(
    opened: Sequence[Run], metric: str | None, by: Sequence[str], top: int | None
) -> Comparison:
    """A row per data set and a column per method: by default, per combination of swept options."""
    from runner.runs.study.over_data import OverDataSets

    if not (runs := [run for run in opened if run.finished]):
        raise StoreError("no run has finished yet.", _RESUME)
    entries = read_entries(runs, metric)
    if not (scored := _finished(entries)):
        raise StoreError(f"no candidate has a {entries[0].metric} on every fold.")
    _differing_keys(scored, by)
    swept = _pipeline_keys(scored)
    keys = _method_keys(by) or [key for key in swept if key in STEP_GROUPS] or swept or ["model"]
    over = OverDataSets(scored, keys, short=True)
    pivot, notes = over.pivot(top)
    if empty := [entry.run.folder for entry in entries if not entry.scored]:
        notes.append(f"Left out, as none of their candidates has a score: {listed(empty)}.")
    notes += [
        *how_scored(over.parts),
        *_cautions(entries),
        *_unfinished(opened, "the table"),
    ]
    return Comparison(pivot.numbers, (*notes, *over.notes()), over.ranking, pivot)


def by_keys(by: str | Sequence[str] | None) -> list[str]:
    """From text with commas, or a list of such."""
    keys = (key.strip() for text in as_list(by) for key in str(text).split(","))
    return list(dict.fromkeys(filter(None, keys)))


def _differing_keys(entries: Sequence[ComparedRun], by: Sequence[str]) -> list[str]:
    keys = differing([row for entry in entries for row in entry.rows])
    if unknown := [key for key in by if key not in keys]:
        raise ConfigError(
            f'the candidates do not differ in "{unknown[0]}".', nearest(unknown[0], keys)
        )
    return keys


def _pipeline_keys(entries: Sequence[ComparedRun]) -> list[str]:
    return differing([pipeline for entry in entries for pipeline in entry.pipelines])


def _method_keys(by: Sequence[str]) -> list[str]:
    return [key for key in by if key not in _NOT_A_METHOD]


def _finished(entries: Sequence[ComparedRun]) -> list[ComparedRun]:
    """A run in progress has only a part of each method's candidates."""
    return [entry for entry in entries if entry.scored and entry.run.finished]


def _all_scored(entries: Sequence[ComparedRun]) -> list[FoldScores]:
    return [entry.scored for entry in entries if entry.scored]


def open_runs(sources: Sequence[Any]) -> list[Run]:
    """Each run once. A shell's glob also takes in profiles, empty folders and the like, which
    are passed over."""
    found: list[Run] = []
    for source in sources:
        if isinstance(source, list | tuple):
            found += open_runs(source)
        elif isinstance(source, Run | Study):
            found += runs_in(source.folder)
        else:
            folder = locate(source)
            if len(sources) == 1 or not (saved_command(folder) or never_began(folder)):
                found += runs_in(folder)
    if not found:
        raise ConfigError("there is nothing to compare.", "Give the folder of at least one run.")
    return list({run.folder.resolve(): run for run in found}.values())


def _so_far(runs: Sequence[Run], metric: str, top: int | None) -> Comparison:
    """Runs in progress, in which no candidate has every fold yet."""
    table = pd.concat([run.results.head(top).assign(run=str(run.folder)) for run in runs])
    if metric not in table or not (table["status"] == "pending").any():
        raise StoreError(f"no candidate has a {metric} on every fold.")
    keys = [name for name in table if name.partition(".")[0] in STEP_GROUPS]
    columns = [*(["run"] if len(runs) > 1 else []), "id", "status", *keys, metric, "folds"]
    note = "No candidate has every fold yet, so none is ranked: these are the means so far."
    return Comparison(table[columns].reset_index(drop=True), (note,))


def _ranked(
    block: Sequence[ComparedRun], keys: Sequence[str], methods: MethodScores | None
) -> pd.DataFrame:
    """Runs with the same data and folds: their candidates or methods, each tested against the best.

    A method is shown with the id and keys of its best candidate.
    """
    keys = [key for key in keys if key != "run"]
    rows = [
        [row["run"], name, *map(row.get, keys)]
        for entry in block
        for name, row in zip(entry.scores.index, entry.rows, strict=True)
    ]
    shown = methods.best if methods else list(range(len(rows)))
    scored = methods.scored if methods else FoldScores.join(*_all_scored(block))
    table = pd.DataFrame([rows[at] for at in shown], columns=["run", "id", *keys], dtype=object)
    table = table.assign(
        metric=block[0].heading,
        score=scored.means,
        score_std=pd.DataFrame(scored.scores).std(axis=1),
    )
    if len(table) > 1:
        tests = scored.against_best()
        table = table.join(tests[["difference", "low", "high", "p_adjusted", "tied"]])
    holdouts = [entry.holdout.get(name, np.nan) for entry in block for name in entry.scores.index]
    table["holdout"] = np.array(holdouts)[shown]
    table["fit_seconds"] = np.concatenate([entry.seconds for entry in block])[shown]
    if methods:
        table["candidates"] = list(map(len, methods.members))
    if methods and set(methods.kinds) != {SINGLE}:
        table = table.assign(scored_as=methods.kinds, best_raw=methods.candidates.means[shown])
    table = table.iloc[scored.order]
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def _tidied(table: pd.DataFrame, runs: int) -> pd.DataFrame:
    if table["metric"].nunique() == 1:
        name = table.pop("metric").iloc[0]
        table = table.rename(columns={"score": name, "score_std": f"{name}_std"})
    return table.drop(columns=["run"] if runs == 1 else []).dropna(axis=1, how="all")


def _cautions(entries: Sequence[ComparedRun]) -> Iterator[str]:
    if left_out := sum(entry.left_out for entry in entries):
        yield f"Left out, for want of a score on every fold: {counted(left_out, 'candidate')}."
    if caution := incomparable(entries[0].meta, [c for e in entries for c in e.candidates]):
        yield caution


def _unfinished(runs: Sequence[Run], what: str) -> Iterator[str]:
    if folders := [run.folder for run in runs if not run.finished]:
        yield f"Unfinished runs are left out of {what}: {listed(folders)}. {_RESUME}"


def _pairing(
    entries: Sequence[ComparedRun], blocks: Sequence[Sequence[ComparedRun]]
) -> Iterator[str]:
    data_sets = len({entry.rows_label for entry in entries})
    if len(blocks) > 1:
        what = "data" if data_sets > 1 else "folds"
        if data_sets == 1 and len({entry.folds[1] for entry in entries}) == 1:
            same = len({entry.definition for entry in entries}) == 1
            what = "positive classes" if same else "settings of the metric"
        yield (
            f"The runs have different {what} ({listed(b[0].run.folder for b in blocks)}), so "
            "their scores are not paired: ranks and tests hold only within the same data and folds."
        )
    elif len(entries) > 1:
        alike = "data" if len({entry.data for entry in entries}) == 1 else "rows, target"
        yield (
            f"The runs have the same {alike} and folds, so their candidates are compared in pairs."
        )
    if any(len({entry.scored_rows.tested for entry in block}) > 1 for block in blocks):
        yield "Their test files differ, so their holdout scores don't compare."
