"""Checks, before fitting, for what would make a score too good to be true."""

from collections.abc import Sequence

import numpy as np

from runner.data.dataset import Dataset


def find_leaks(dataset: Dataset, splits: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[str]:
    """One line for each suspected leak, with what to do about it."""
    repeated = int(dataset.frame.duplicated().sum())
    return [f"{repeated} rows repeat another row."] if repeated and splits else []
