"""Each row's window: the row itself, after the rows of its group that came before it."""

from dataclasses import dataclass

import numpy as np

EMPTY = -1


@dataclass(frozen=True, eq=False)
class RowHistory:
    values: np.ndarray
    time: np.ndarray
    group: np.ndarray

    def after(self, history: "RowHistory") -> "RowHistory":
        """These rows, and then those of `history` whose group and time they don't have."""
        both = RowHistory(
            np.vstack([self.values, history.values]),
            np.concatenate([self.time, history.time]),
            np.concatenate([self.group, history.group]),
        )
        moments, own = both.moments()[0], len(self.time)
        kept = np.append(np.ones(own, dtype=bool), ~np.isin(moments[own:], moments[:own]))
        return RowHistory(both.values[kept], both.time[kept], both.group[kept])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, a number that orders by group and then by time; and its group's least."""
        start = np.unique_inverse(self.group).inverse_indices * len(self.time)
        return start + np.unique_inverse(self.time).inverse_indices, start


class Windows:
    """Rows of equal time are not earlier than each other, so neither is in the other's window."""

    def __init__(self, series: RowHistory, length: int) -> None:
        moments, starts = series.moments()
        self._values, self._steps = series.values, np.arange(1 - length, 0)
        self._order = np.argsort(moments, kind="stable")
        self._first = np.searchsorted(moments[self._order], starts)
        self._end = np.searchsorted(moments[self._order], moments)

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Rows x length, oldest first. A short history begins with `EMPTY`."""
        places = self._end[rows, None] + self._steps
        earlier = np.where(places >= self._first[rows, None], self._order[places.clip(0)], EMPTY)
        return np.column_stack([earlier, rows])

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Rows x length x (columns + 1). The last column marks empty steps, which hold zeros."""
        positions = self.positions(rows)
        empty = (positions == EMPTY)[..., None]
        return np.concatenate([np.where(empty, 0, self._values[positions]), empty], axis=2)
