"""Candidates' scores on common folds, with the test that suits their rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from runner.spec import Prediction
from runner.stats.comparison import paired
from runner.stats.comparison.row_level import Influences, max_t_p, row_interval


@dataclass(frozen=True, eq=False)
class FoldScores:
    """With influences, differences are judged row by row. Without, they are judged by fold."""

    scores: np.ndarray
    """Candidates x splits, in the metric's own sign."""
    sign: int
    ratio: float
    """n_test / n_train."""
    influences: np.ndarray | None = None
    """Candidates x splits x batches of rows."""

    def with_influences(
        self, influences: Influences | None, predictions: Iterable[Sequence[Prediction]]
    ) -> Self:
        if influences is None:
            return self
        return replace(self, influences=np.array([influences(each) for each in predictions]))

    @property
    def means(self) -> np.ndarray:
        return self.scores.mean(axis=1)

    @property
    def testable(self) -> bool:
        return self.influences is not None or self.scores.shape[1] > 1

    @property
    def order(self) -> np.ndarray:
        """The best first, and of equals the earlier."""
        return np.argsort(-self.sign * self.means, kind="stable")

    def take(self, candidates: Any) -> Self:
        """By their positions; or for each new row, a position for each split."""
        positions = np.array(candidates, dtype=int)
        at = positions.reshape(len(positions), -1), np.arange(self.scores.shape[1])
        influences = None if self.influences is None else self.influences[at]
        return replace(self, scores=self.scores[at], influences=influences)

    def picked_on_other_folds(self, groups: Iterable[np.ndarray], repeats: Sequence[int]) -> Self:
        """A row for each group of positions: on each split, its best on the other folds.

        `repeats` has each split's repeat. The other folds of a repeat hold none of a split's rows.
        Where each repeat is one split, the other repeats have to serve; and a lone split, itself.
        """
        others = np.equal.outer(repeats, repeats)
        if others.sum() == len(repeats):
            others = np.ones_like(others)
        np.fill_diagonal(others, len(repeats) == 1)
        standing = (self.sign * self.scores) @ others
        return self.take([own[standing[own].argmax(axis=0)] for own in groups])

    def with_seeds(self, *others: Self) -> Self:
        """The same candidates under other seeds, as one mean.

        The seeds reuse the rows, so the mean is taken to be no surer than one seed's.
        """
        seeds = (self, *others)
        parts = [seed.influences.mean(axis=1) for seed in seeds if seed.influences is not None]
        if len(parts) < len(seeds):
            return replace(self, scores=np.hstack([s.scores for s in seeds]), influences=None)
        centred = np.hstack([part - part.mean(axis=1, keepdims=True) for part in parts])
        means = np.mean([seed.means for seed in seeds], axis=0)
        influences = centred[:, None] / np.sqrt(len(seeds))
        return replace(self, scores=means[:, None], influences=influences)

    def join(self, *others: Self) -> Self:
        parts = [part.influences for part in (self, *others) if part.influences is not None]
        return replace(
            self,
            scores=np.concatenate([part.scores for part in (self, *others)]),
            influences=np.concatenate(parts) if len(parts) > len(others) else None,
        )

    def minus(self, other: Self) -> Self:
        """Paired differences from one candidate, or from one for each."""
        differences = paired.differences_from(other.scores, self.scores)
        if self.influences is None or other.influences is None:
            return replace(self, scores=differences, influences=None)
        return replace(self, scores=differences, influences=self.influences - other.influences)

    def intervals(self) -> pd.DataFrame:
        """Each one's `mean`, `se`, 95% interval from `low` to `high`, and `p` against zero."""
        if self.influences is None:
            return paired.mean_interval(self.scores, self.ratio)
        return row_interval(self.means, self.influences.mean(axis=1))

    def against_best(self) -> pd.DataFrame:
        """Each one's `difference` from the best, with its interval and its own `p`.

        `p_adjusted` allows for the best having been picked, and `tied` says that it is over 5%.
        """
        order = self.order
        if self.influences is None:
            ranked = paired.against_best(self.scores[order], self.sign, self.ratio)
            return ranked.set_axis(order).sort_index()
        table = self.minus(self.take(order[:1])).intervals().rename(columns={"mean": "difference"})
        with np.errstate(all="ignore"):
            t = np.nan_to_num(np.abs(table["difference"]) / table["se"], posinf=np.inf)
        adjusted = table["p"].to_numpy()
        if len(t) > 2:
            adjusted = np.maximum(adjusted, max_t_p(t, self.influences.mean(axis=1)))
        return table.assign(p_adjusted=adjusted, tied=adjusted > paired.LEVEL)
