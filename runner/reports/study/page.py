"""A study's page: its table, its ranks and its runs."""

from collections.abc import Sequence

import pandas as pd

from runner.reports.page import Block, Details, Facts, Page, Section, Table
from runner.reports.study.diagram import critical_difference
from runner.reports.study.table import PivotTable
from runner.stats.comparison.datasets import Ranking


def study_page(
    name: str, pivot: PivotTable, ranking: Ranking | None, notes: Sequence[str], runs: pd.DataFrame
) -> Page:
    facts = {
        "Data sets": pivot.labels["dataset"].nunique(),
        "Methods": pivot.means.shape[1],
        "Runs": len(runs),
        "Best mean rank": ranking and ranking.mean_ranks.index[0],
    }
    return Page(
        "Study",
        name,
        [
            Section("Scores", [Facts(facts), _scores(pivot), *notes]),
            Section("Ranks", _ranks(ranking) if ranking else []),
            Section("Runs", [Table(runs, max_rows=len(runs))]),
        ],
    )


def _scores(pivot: PivotTable) -> Table:
    cells, rows = pivot.cells, len(pivot.labels)
    footer = [] if pivot.mean_ranks is None else list(cells.iloc[-1])
    return Table(cells.head(rows), max_rows=rows, footer=footer)


def _ranks(ranking: Ranking) -> list[Block | None]:
    ranks = ranking.ranks.rename(columns={"candidate": "method", "mean_rank": "mean rank"})
    return [
        critical_difference(ranking),
        Details("Ranks on each data set", [Table(ranks, digits=3)]),
        Details("Pairs: Wilcoxon's test, with Holm's adjustment", [Table(ranking.pairs)]),
    ]
