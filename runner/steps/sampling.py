"""Class balancing on a table's training rows. Roles follow the rows that are copied or dropped."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from imblearn.over_sampling import ADASYN, SMOTE, SMOTEN, SMOTENC
from imblearn.under_sampling import TomekLinks
from imblearn.utils import check_sampling_strategy
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.class_weight import compute_sample_weight

from runner.errors import DataError
from runner.option import Meta
from runner.parameters import Count
from runner.steps.base import CheckedEstimator
from runner.steps.labels import by_label, encode_labels, number_classes
from runner.steps.large_sampling import (
    FEW_ROWS,
    smote_with_categories,
    with_quick_search,
    without_tomek_links,
)
from runner.steps.library_internals import resampled_if_needed
from runner.steps.near_rows import EXACT_ROWS
from runner.steps.protocol import TableSampler, takes_table
from runner.steps.table import ENCODED_FROM, ColumnBlock, FeatureTable, side_by_side
from runner.validation.layouts import ORIGIN

Resampled = tuple[FeatureTable, np.ndarray]


@dataclass(eq=False, repr=False)
class SmoteThenClean(CheckedEstimator):
    """`SMOTETomek` and `SMOTEENN`, but with the SMOTE that suits the kinds of column."""

    cleaner: Any
    k_neighbors: Count = 5
    sampling_strategy: Any = "auto"
    random_state: int | None = None

    def parts(self) -> list[Any]:
        """The samplers to run in turn."""
        params = self.get_params(deep=False)
        cleaner = params.pop("cleaner")
        return [SMOTE(**params), cleaner]


@dataclass(eq=False, repr=False)
class Resample(TableSampler):
    """Any imbalanced-learn sampler as a step.

    `input` is what the sampler is given: an `array`, only the `labels`, or the `table` itself.
    `order` is that of the classes.
    """

    sampler: Any
    input: str = "array"
    meta: Meta = Meta()
    order: tuple[Any, ...] = ()

    @takes_table
    def fit_resample(self, X: FeatureTable, y: Any) -> Resampled:
        sampler = clone(self.sampler, safe=False)
        if self.input == "table":
            return sampler.fit_resample(X, y)
        classes, before = number_classes(sampler, y, self.order)
        table, after, changed = X, before, False
        self._check_neighbours(np.bincount(before), classes)
        for part in sampler.parts() if hasattr(sampler, "parts") else [sampler]:
            resample = _by_labels if self.input == "labels" else _WAYS.get(type(part), _on_matrix)
            table, labels = resample(part, table, after) or (table, after)
            after, changed = labels, changed or len(labels) != len(after)
        counts = [np.bincount(codes, minlength=len(classes)).tolist() for codes in (before, after)]
        self.facts_ = {
            f"rows_{when}": {str(classes[at]): sizes[at] for at in np.argsort(classes)}
            for when, sizes in zip(("before", "after"), counts, strict=True)
        }
        if 0 in counts[1]:
            raise DataError(f'it dropped every row of class "{classes[counts[1].index(0)]}".')
        if not changed and counts[0] == counts[1]:
            warnings.warn("resampling found no rows to add or drop", stacklevel=1)
        return table, classes[after]

    def _check_neighbours(self, counts: np.ndarray, classes: np.ndarray) -> None:
        """For inner folds, whose sizes are not known before fitting."""
        params, count = vars(self.sampler), int(counts.min())
        if params.get("sampling_strategy") == "auto" and count < counts.max():
            label = classes[counts.argmin()]
            if reason := too_few_rows(self.meta, params, label, count, f"a fold has {count}"):
                raise DataError(f"it {reason}")


def too_few_rows(
    meta: Meta, params: Mapping[str, Any], label: Any, count: int, found: str
) -> str | None:
    """Why a sampler can't find its neighbours in a class of `count` rows, if it can't."""
    neighbours = params.get(meta.neighbours or "")
    itself = 1 if meta.rows == "synthetic" else 0
    if type(neighbours) is not int or count >= neighbours + itself:
        return None
    fewer = f"resampling.{meta.neighbours}={count - itself}, or " if count > itself else ""
    return (
        f'needs {neighbours + itself} rows of class "{label}" in each training fold, '
        f"but {found}. Try {fewer}resampling=oversample."
    )


def _by_labels(sampler: Any, X: FeatureTable, y: np.ndarray) -> Resampled | None:
    made = resampled_if_needed(sampler, np.zeros((len(X), 1)), y)
    return made and (X.take(sampler.sample_indices_), made[1])


def _on_matrix(sampler: Any, X: FeatureTable, y: np.ndarray) -> Resampled | None:
    """None if there is nothing to do."""
    given, sampler = X.matrix(), with_quick_search(sampler, len(X))
    if (found := resampled_if_needed(sampler, given, y)) is None:
        return None
    made, labels = found
    if hasattr(sampler, "sample_indices_"):
        return X.take(sampler.sample_indices_), labels
    # Where the given rows come back first, they stay as they are.
    kept = len(X) if np.array_equal(made[: len(X)], given) else 0
    view, new = _Levels(X), made[kept:]
    table = view.table(new[:, view.free], view.nearest_codes(given, new))
    return _extended(X.take(np.arange(kept)), table), labels


def _adasyn(sampler: ADASYN, X: FeatureTable, y: np.ndarray) -> Resampled | None:
    """It gives up on all classes if it can't grow one, so each is first tried on its own."""
    if y.max() > 1:
        given, sizes = X.matrix(), dict[int, int]()
        asked = check_sampling_strategy(sampler.sampling_strategy, y, "over-sampling")
        for label, more in asked.items():
            size = {label: int(more + (y == label).sum())}
            alone = with_quick_search(clone(sampler).set_params(sampling_strategy=size), len(X))
            if resampled_if_needed(alone, given, y):
                sizes |= size
        sampler.sampling_strategy = sizes
    return _on_matrix(sampler, X, y)


def _extended(X: FeatureTable, new: FeatureTable) -> FeatureTable:
    """Synthetic rows are marked by their origin, and their other roles are only padding."""
    blocks = {kind: _above(block, new.blocks[kind]) for kind, block in X.blocks.items()}
    roles = {
        name: np.concatenate([values, np.zeros((len(new), *values.shape[1:]), values.dtype)])
        for name, values in X.roles.items()
        if name != "weight"
    }
    roles[ORIGIN] = np.r_[X.roles.get(ORIGIN, np.arange(len(X))), np.full(len(new), -1)]
    return FeatureTable(len(X) + len(new), blocks, roles, X.known)


def _smote(sampler: SMOTE, X: FeatureTable, y: np.ndarray) -> Resampled | None:
    """On the categories themselves rather than on their encoding, as if it came before that."""
    view = _Levels(X)
    width, params = view.numbers.shape[1], sampler.get_params(deep=False)
    if view.codes.shape[1] and len(X) > FEW_ROWS and type(sampler.k_neighbors) is int:
        numbers, codes, labels = smote_with_categories(sampler, view.numbers, view.codes, y)
        return (_extended(X, view.table(numbers, codes)), np.r_[y, labels]) if len(labels) else None
    sampler = with_quick_search(sampler, len(X))
    if view.codes.shape[1]:
        categorical = list(range(width, width + view.codes.shape[1]))
        sampler = SMOTENC(categorical, **params) if width else SMOTEN(**params)
    if (found := resampled_if_needed(sampler, np.hstack([view.numbers, view.codes]), y)) is None:
        return None
    made, labels = found
    # The given rows come back first. They stay as they are, each with its own encoding.
    new = view.table(made[len(X) :, :width], made[len(X) :, width:].astype(int))
    return _extended(X, new), labels


def _tomek(sampler: TomekLinks, X: FeatureTable, y: np.ndarray) -> Resampled | None:
    if len(X) <= EXACT_ROWS:
        return _on_matrix(sampler, X, y)
    kept = without_tomek_links(sampler, X.matrix(), y)
    return X.take(kept), y[kept]


_WAYS: Mapping[type, Callable[..., Resampled | None]] = {
    SMOTE: _smote,
    ADASYN: _adasyn,
    TomekLinks: _tomek,
}
"""The library's samplers that need more than a matrix."""


def _above(top: ColumnBlock, bottom: ColumnBlock) -> ColumnBlock:
    parts = [top.values, bottom.values]
    if sparse.issparse(top.values):
        return replace(top, values=sparse.vstack(list(map(sparse.csr_array, parts)), "csr"))
    return replace(top, values=np.vstack(parts))


class _Levels:
    """A table seen as free numbers and categories, whatever the categories were encoded into."""

    def __init__(self, X: FeatureTable) -> None:
        self.X = X
        self.category: dict[str, int] = {}
        columns: list[np.ndarray] = []
        for kind in (ENCODED_FROM, "categorical"):
            for index, name in enumerate(X.blocks[kind].names if kind in X.blocks else ()):
                if name in X.sources:
                    self.category[name] = len(columns)
                    columns.append(X.blocks[kind].values[:, index])
        found = [np.unique(c, return_index=True, return_inverse=True)[1:] for c in columns]
        self.examples = [first for first, _ in found]
        """For each category and each of its codes, a row that has it."""
        self.codes = np.column_stack([codes for _, codes in found] or [np.empty((len(X), 0), int)])
        self.owners = np.array(
            [
                -1 if kind == "numeric" else self.category.get(source, -1)
                for kind, source in zip(X.kinds, X.sources, strict=True)
            ]
        )
        self.free = self.owners < 0
        self.numbers = X.split(set(np.array(X.columns)[self.free]))[0].matrix()

    def nearest_codes(self, given: np.ndarray, made: np.ndarray) -> np.ndarray:
        """For rows made in the encoded space, the level of each category that lies nearest."""
        codes = np.zeros((len(made), len(self.examples)), dtype=int)
        for category, rows in enumerate(self.examples):
            owned = self.owners == category
            levels = given[np.ix_(rows, owned)]
            codes[:, category] = np.argmin(
                (levels**2).sum(axis=1) - 2 * made[:, owned] @ levels.T, axis=1
            )
        return codes

    def table(self, numbers: np.ndarray, codes: np.ndarray) -> FeatureTable:
        """New rows, whose categories are encoded as they are in a row with the same level."""
        donors = [rows[codes[:, category]] for category, rows in enumerate(self.examples)]
        blocks, start = {}, 0
        for kind, block in self.X.predictors():
            owners = self.owners[start : start + len(block.names)]
            first = int(self.free[:start].sum())
            blocks[kind] = _fill(
                block, owners, numbers[:, first : first + (owners < 0).sum()], donors
            )
            start += len(block.names)
        if ENCODED_FROM in self.X.blocks:
            block = self.X.blocks[ENCODED_FROM]
            owners = np.array([self.category.get(name, -1) for name in block.names])
            unknown = np.full((len(numbers), (owners < 0).sum()), np.nan)
            blocks[ENCODED_FROM] = _fill(block, owners, unknown, donors)
        return FeatureTable(len(numbers), blocks, {}, self.X.known)


def _fill(
    block: ColumnBlock, owners: np.ndarray, numbers: np.ndarray, donors: list[np.ndarray]
) -> ColumnBlock:
    groups = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
    parts = [
        numbers if owners[columns[0]] < 0 else block.values[:, columns][donors[owners[columns[0]]]]
        for columns in groups
    ]
    return replace(block, values=side_by_side(parts)[:, np.argsort(np.concatenate(groups))])


@dataclass(eq=False, repr=False)
class ClassWeights(CheckedEstimator):
    """Balance the classes through the rows' weights, on top of any that they have."""

    weights: Literal["balanced"] | Mapping[Any, float] = "balanced"

    def fit_resample(self, X: FeatureTable, y: Any) -> tuple[FeatureTable, Any]:
        self.check()
        classes, codes = encode_labels(y, ())
        given = X.roles.get("weight", np.ones(len(X)))
        if self.weights == "balanced":
            totals = np.bincount(codes, given)
            factors = (totals.mean() / totals)[codes]
        else:
            named = dict.fromkeys(range(len(classes)), 1) | by_label(self.weights, classes)
            factors = compute_sample_weight(named, codes)
        return replace(X, roles={**X.roles, "weight": given * factors}), y
