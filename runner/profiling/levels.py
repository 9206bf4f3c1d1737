"""Which of a category's levels to show, when there is no room for all."""

from collections.abc import Iterable

import numpy as np


def telling_levels(sizes: np.ndarray, scores: Iterable[np.ndarray], most: int) -> np.ndarray:
    """The positions of the highest and lowest by each score, and then of the commonest.

    They come commonest first. Of levels that score alike, the commoner is taken.
    """
    common = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    ends = [
        common[np.nanargmax(sign * score[common])]
        for score in scores
        if not np.isnan(score[common]).all()
        for sign in (1, -1)
    ]
    return common[np.isin(common, list(dict.fromkeys([*ends, *common[:most]]))[:most])]
