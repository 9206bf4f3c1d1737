"""Compare candidates over several data sets by their ranks."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

MOST_PAIRED = 10


@dataclass(frozen=True, eq=False)
class Ranking:
    ranks: pd.DataFrame
    """A row per candidate, best first: its mean rank, then its rank on each data set."""
    friedman: dict[str, float] | None
    """`statistic`, `df` and `p`. It takes three candidates."""
    pairs: pd.DataFrame
    """Wilcoxon's signed-rank test for each pair of the best candidates, with Holm's adjustment."""


def rank_over(scores: pd.DataFrame) -> Ranking:
    """`scores` has a row per candidate and a column per data set, higher being better."""
    ranks = scores.rank(ascending=False)
    order = np.argsort(ranks.mean(axis=1).to_numpy(), kind="stable")
    scores, ranks = scores.iloc[order], ranks.iloc[order]
    friedman = None
    if len(scores) > 2 and (ranks.nunique() > 1).any():
        test = stats.friedmanchisquare(*scores.to_numpy())
        friedman = {"statistic": test.statistic, "df": len(scores) - 1, "p": test.pvalue}
    table = pd.concat([ranks.mean(axis=1).rename("mean_rank"), ranks], axis=1)
    return Ranking(table.rename_axis("candidate").reset_index(), friedman, _pairs(scores))


def _pairs(scores: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (first, a), (second, b) in combinations(scores.head(MOST_PAIRED).iterrows(), 2):
        differences = (a - b)[a != b]
        p = stats.wilcoxon(differences).pvalue if len(differences) > 1 else 1.0
        rows.append([first, second, int((a > b).sum()), int((a < b).sum()), p])
    table = pd.DataFrame(rows, columns=["first", "second", "wins", "losses", "p"])
    # The pairs that are not shown count too, as if their p-values were 1.
    ordered = table["p"].sort_values(kind="stable")
    remaining = len(scores) * (len(scores) - 1) // 2 - np.arange(len(table))
    return table.assign(p_holm=(ordered * remaining).cummax().clip(upper=1))
