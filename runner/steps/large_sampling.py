"""The neighbour samplers on a large table, where the library's would take hours or gigabytes."""

from typing import Any

import numpy as np
from imblearn.metrics.pairwise import ValueDifferenceMetric
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from imblearn.under_sampling import EditedNearestNeighbours, NearMiss, TomekLinks
from imblearn.utils import check_sampling_strategy
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import check_random_state

from runner.parameters import require, whole
from runner.steps.near_rows import EXACT_ROWS, NearRows

FEW_ROWS = 5_000
"""Up to this many, SMOTE on categories is the library's."""

_SEARCHES: dict[type, dict[str, int]] = {
    SMOTE: {"k_neighbors": 1},
    BorderlineSMOTE: {"k_neighbors": 1, "m_neighbors": 1},
    ADASYN: {"n_neighbors": 1},
    EditedNearestNeighbours: {"n_neighbors": 1},
    NearMiss: {"n_neighbors": 0, "n_neighbors_ver3": 0},
}
"""Each sampler's counts of neighbours, with 1 where a row also finds itself."""


def with_quick_search(sampler: Any, rows: int) -> Any:
    if rows <= EXACT_ROWS or type(sampler) not in _SEARCHES:
        return sampler
    searches = {
        name: NearRows(count + itself)
        for name, itself in _SEARCHES[type(sampler)].items()
        if type(count := getattr(sampler, name)) is int and count > 0
    }
    return clone(sampler).set_params(**searches)


def without_tomek_links(sampler: TomekLinks, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows to keep. The sampler itself takes no other search than its own."""
    nearest = NearRows(2).fit(X).kneighbors(X, return_distance=False)[:, 1]
    cleaned = check_sampling_strategy(sampler.sampling_strategy, y, "clean-sampling")
    return np.flatnonzero(~sampler.is_tomek(y, nearest, cleaned))


def smote_with_categories(
    sampler: SMOTE, numbers: np.ndarray, codes: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The new rows' numbers, codes and classes, by the method of SMOTE-NC, or else of SMOTE-N."""
    require("k_neighbors", sampler.k_neighbors, whole(1))
    random, mixed = check_random_state(sampler.random_state), bool(numbers.shape[1])
    shares = None if mixed else ValueDifferenceMetric().fit(codes, y).proba_per_class_
    made = [(numbers[:0], codes[:0], y[:0])]
    asked = check_sampling_strategy(sampler.sampling_strategy, y, "over-sampling")
    for label, count in ((label, count) for label, count in asked.items() if count):
        values, levels = numbers[y == label], codes[y == label]
        points = _points(values, levels, shares)
        near = NearRows(sampler.k_neighbors + 1).fit(points).kneighbors(points)[1]
        rows = random.randint(len(near), size=count)
        voters = near[rows, 1:] if mixed else near[rows]
        others = voters[np.arange(count), random.randint(voters.shape[1], size=count)]
        between = values[rows] + random.uniform(size=(count, 1)) * (values[others] - values[rows])
        usual = np.column_stack([_commonest(column[voters], random) for column in levels.T])
        made.append((between, usual, np.full(count, label)))
    new_numbers, new_codes, labels = map(np.concatenate, zip(*made, strict=True))
    return new_numbers, new_codes, labels


def _points(values: np.ndarray, levels: np.ndarray, shares: list[np.ndarray] | None) -> Any:
    """Beside numbers, two levels lie as far apart as the numbers' median standard deviation.
    Without numbers, a level stands where its `shares` of the classes put it."""
    if shares is not None:
        return np.hstack([own[column] for own, column in zip(shares, levels.T, strict=True)])
    apart = (np.median(values.std(axis=0)) or 1.0) / np.sqrt(2)
    marks = apart * OneHotEncoder().fit_transform(levels)
    return sparse.csr_array(sparse.hstack([sparse.csr_array(values), marks]))


def _commonest(votes: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """In each row. Chance settles a tie."""
    counts = sum(votes == votes[:, [at]] for at in range(votes.shape[1]))
    return votes[np.arange(len(votes)), (counts + random.uniform(size=votes.shape)).argmax(axis=1)]
