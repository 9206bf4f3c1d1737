"""Compare methods over several data sets by their ranks."""

from dataclasses import dataclass
from itertools import combinations, count
from math import comb

import numpy as np
import pandas as pd
from scipy import stats

from runner.stats.comparison.paired import LEVEL

MOST_PAIRED = 30


@dataclass(frozen=True, eq=False)
class Ranking:
    ranks: pd.DataFrame
    """A row per candidate or method, best first: its mean rank, then its rank on each data set."""
    friedman: dict[str, float] | None
    """`statistic`, `df` and `p`. It takes three candidates."""
    pairs: pd.DataFrame
    """Wilcoxon's signed-rank test for each pair of the best candidates, with Holm's adjustment."""

    @property
    def mean_ranks(self) -> pd.Series:
        return self.ranks.set_index("candidate")["mean_rank"]

    @property
    def different(self) -> pd.DataFrame:
        """The pairs that are shown to differ."""
        return self.pairs[self.pairs["p_holm"] < LEVEL]

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """The first and last position of each longest stretch of `ranks` in which none differ."""
        names = list(self.ranks["candidate"].head(MOST_PAIRED))
        apart = [
            sorted(map(names.index, pair)) for pair in self.different[["first", "second"]].values
        ]
        found: dict[int, int] = {}
        for start in range(len(names)):
            end = min((later for earlier, later in apart if earlier >= start), default=len(names))
            found.setdefault(end - 1, start)
        return [(start, end) for end, start in found.items() if end > start]


def fewest_data_sets(methods: int) -> int:
    """With fewer, even a method that wins on all of them has an adjusted p of over 5%."""
    return next(n for n in count(1) if comb(methods, 2) * 2 / 2**n < LEVEL)


def rank_over(scores: pd.DataFrame, luck: pd.DataFrame | None = None) -> Ranking:
    """`scores` has a row per candidate and a column per data set, higher being better.

    `luck` says how much too good each score may be. A difference has to hold without it too.
    """
    ranks = scores.rank(ascending=False)
    order = np.argsort(ranks.mean(axis=1).to_numpy(), kind="stable")
    scores, ranks = scores.iloc[order], ranks.iloc[order]
    lowered = scores if luck is None else scores - luck.iloc[order]
    friedman = None
    if len(scores) > 2 and (ranks.nunique() > 1).any():
        statistic, freedom = min(_friedman(scores), _friedman(lowered)), len(scores) - 1
        friedman = {"statistic": statistic, "df": freedom, "p": stats.chi2.sf(statistic, freedom)}
    table = pd.concat([ranks.mean(axis=1).rename("mean_rank"), ranks], axis=1)
    return Ranking(table.rename_axis("candidate").reset_index(), friedman, _pairs(scores, lowered))


def _friedman(scores: pd.DataFrame) -> float:
    if (scores.nunique() == 1).all():
        return 0.0
    return stats.friedmanchisquare(*scores.to_numpy()).statistic


def _pairs(scores: pd.DataFrame, lowered: pd.DataFrame) -> pd.DataFrame:
    rows, high, low = [], scores.to_numpy(), lowered.to_numpy()
    for a, b in combinations(range(min(len(scores), MOST_PAIRED)), 2):
        p = min(2 * _lead_p(low[a] - high[b]), 2 * _lead_p(low[b] - high[a]), 1.0)
        wins, losses = int((high[a] > high[b]).sum()), int((high[a] < high[b]).sum())
        rows.append([scores.index[a], scores.index[b], wins, losses, p])
    table = pd.DataFrame(rows, columns=["first", "second", "wins", "losses", "p"])
    # The pairs that are not shown count too, as if their p-values were 1.
    ordered = table["p"].sort_values(kind="stable")
    remaining = comb(len(scores), 2) - np.arange(len(table))
    return table.assign(p_holm=(ordered * remaining).cummax().clip(upper=1))


def _lead_p(leads: np.ndarray) -> float:
    """Wilcoxon's one-sided p, where it is under a half."""
    leads = leads[leads != 0]
    if len(leads) < 2 or np.sign(leads) @ stats.rankdata(np.abs(leads)) <= 0:
        return 0.5
    return stats.wilcoxon(leads, alternative="greater").pvalue
