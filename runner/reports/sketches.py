"""Small pictures for cards, in plain HTML: a page may have thousands, which figures can't serve."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

_HEIGHT = 40


@dataclass(frozen=True, eq=False)
class Histogram:
    counts: np.ndarray
    """Of bins that are equally wide."""
    low: str
    high: str
    """What stands under its two ends."""

    @property
    def view_box(self) -> str:
        return f"0 0 {len(self.counts)} {_HEIGHT}"

    @property
    def path(self) -> str:
        """Its outline, for SVG. A bin that holds any row can be seen."""
        tops = _HEIGHT - np.ceil(_HEIGHT * self.counts / self.counts.max()).astype(int)
        steps = "".join(f"V{top}h{len(list(run))}" for top, run in groupby(tops.tolist()))
        return f"M0 {_HEIGHT}{steps}V{_HEIGHT}"


class ShareRow(NamedTuple):
    label: str
    share: float
    remark: str = ""


@dataclass(frozen=True)
class ShareBars:
    rows: Sequence[ShareRow]
    heading: str = ""
    """Of the remarks."""


Sketch = Histogram | ShareBars
