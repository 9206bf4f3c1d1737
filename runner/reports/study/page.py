"""A study's page: its table, its ranks and its runs."""

from collections.abc import Iterable, Sequence

import pandas as pd

from runner.reports.page import Block, Details, Page, Section, Table
from runner.reports.study.diagram import critical_difference
from runner.reports.study.table import PivotTable
from runner.stats.comparison.datasets import Ranking
from runner.wording import as_code, counted, listed

_SEARCHED_FROM = 12


def study_page(
    name: str,
    pivot: PivotTable,
    ranking: Ranking | None,
    notes: Sequence[str],
    runs: pd.DataFrame,
    metrics: Sequence[str],
    note: str | None,
) -> Page:
    """`metrics` says in words what the scores measure."""
    data_sets, methods = pivot.labels["dataset"].nunique(), pivot.means.shape[1]
    subtitle = (
        f"{counted(methods, 'method')} on {counted(data_sets, 'data set')}, "
        f"in {counted(len(runs), 'run')}."
    )
    varied = runs.columns.drop(["run", "best candidate"])
    sections = [
        Section("Scores", [_leader(pivot, ranking), *metrics, _scores(pivot), *notes]),
        Section("Ranks", _ranks(ranking) if ranking else []),
        Section("Runs", [Table(runs, max_rows=len(runs), filters=_if_long(runs, varied))]),
    ]
    return Page(f"Study: {name}", subtitle, sections, note)


def _if_long(table: pd.DataFrame, filters: Iterable[str]) -> list[str] | None:
    return list(filters) if len(table) >= _SEARCHED_FROM else None


def _leader(pivot: PivotTable, ranking: Ranking | None) -> str | None:
    if pivot.means.shape[1] < 2:
        return None
    if ranking is None:
        always = pivot.tied.columns[pivot.tied.all()]
        if always.empty:
            return "No method is the best, or tied with it, in every row."
        return f"The best, or not shown to be worse than the best: {listed(map(as_code, always))}."
    (first, rank), (second, next_rank) = ranking.mean_ranks.head(2).items()
    if rank == next_rank:
        level = listed(map(as_code, ranking.mean_ranks.index[ranking.mean_ranks == rank]))
        return f"{level} share the best average place over the data sets, {rank:.2f}."
    apart = ranking.different[["first", "second"]].isin([first, second]).all(axis=1).any()
    return (
        f"{as_code(first)} does best over the data sets: its average place is {rank:.2f} of "
        f"{len(ranking.ranks):,}. The runner-up is {as_code(second)}, at {next_rank:.2f}. "
        + ("The difference is clear." if apart else "The difference between them may be chance.")
    )


def _scores(pivot: PivotTable) -> Table:
    cells, rows = pivot.cells, len(pivot.labels)
    footer = [] if pivot.mean_ranks is None else list(cells.iloc[-1])
    caption = "A score in bold is the best in its row, or is not shown to be worse."
    return Table(cells.head(rows), caption, max_rows=rows, footer=footer)


def _ranks(ranking: Ranking) -> list[Block | None]:
    ranks = ranking.ranks.rename(columns={"candidate": "method", "mean_rank": "mean rank"})
    return [
        critical_difference(ranking),
        Details("Ranks on each data set", [Table(ranks, digits=3)]),
        Details("Pairs: Wilcoxon's test, with Holm's adjustment", [Table(ranking.pairs)]),
    ]
