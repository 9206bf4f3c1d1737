"""A study's table: a row per data set, and a column per method."""

import math
from dataclasses import dataclass

import pandas as pd

from runner.formatting import format_score, format_value
from runner.reports import formats
from runner.reports.formats import Cell


@dataclass(frozen=True, eq=False)
class PivotTable:
    labels: pd.DataFrame
    """What each row is: its `dataset`, and any other key in which rows differ."""
    means: pd.DataFrame
    """Over seeds."""
    spreads: pd.DataFrame
    """Standard deviations over seeds. They are missing for a single seed."""
    tied: pd.DataFrame
    """True for a row's best method, and for those that are not shown to be worse."""
    mean_ranks: pd.Series | None

    @property
    def numbers(self) -> pd.DataFrame:
        """The data sets' rows, with plain numbers under METHOD and METHOD_std."""
        columns: dict[str, pd.Series] = {}
        for method in self.means:
            columns |= {method: self.means[method], f"{method}_std": self.spreads[method]}
        return pd.concat([self.labels, pd.DataFrame(columns)], axis=1)

    @property
    def cells(self) -> pd.DataFrame:
        """As people read it. The mean ranks, if there are any, are the last row."""
        columns = {
            method: list(map(_cell, self.means[method], self.spreads[method], self.tied[method]))
            for method in self.means
        }
        table = pd.concat([self.labels, pd.DataFrame(columns, dtype=object)], axis=1)
        if self.mean_ranks is not None:
            ranks = [None if math.isnan(r) else Cell(f"{r:.2f}", r) for r in self.mean_ranks]
            table.loc[len(table)] = ["mean rank", *[None] * (self.labels.shape[1] - 1), *ranks]
        return table

    def to_markdown(self) -> str:
        return formats.to_markdown(self.cells)

    def to_latex(self) -> str:
        return formats.to_latex(self.cells, footer=self.mean_ranks is not None)


def _cell(mean: float, spread: float, tied: bool) -> Cell | None:
    if math.isnan(mean):
        return None
    text = format_score(mean)
    if not math.isnan(spread):
        places = len(text.partition(".")[2])
        text += f" ± {format_value(spread, 2)}" if "e" in text else f" ± {spread:,.{places}f}"
    return Cell(text, mean, bold=bool(tied))
