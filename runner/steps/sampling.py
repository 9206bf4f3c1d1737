"""Class balancing on a table's training rows. Roles follow the rows that are copied or dropped."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from imblearn.over_sampling import ADASYN, SMOTE, SMOTEN, SMOTENC
from imblearn.utils import check_sampling_strategy
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.class_weight import compute_sample_weight

from runner.errors import ConfigError, DataError
from runner.steps.pipeline.model import by_label, encode_labels
from runner.steps.table import ENCODED_FROM, ColumnBlock, FeatureTable
from runner.validation.layouts import ORIGIN

_NOTHING_TO_DO = ("The specified ratio required", "No samples will be", "Not any neigbours")
"""How imbalanced-learn's errors begin when the classes are already as a sampler would make them."""


class SmoteThenClean(BaseEstimator):
    """`SMOTETomek` and `SMOTEENN`, but with the SMOTE that suits the kinds of column."""

    def __init__(
        self,
        cleaner: Any,
        k_neighbors: int = 5,
        sampling_strategy: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.cleaner = cleaner
        self.k_neighbors = k_neighbors
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state

    def parts(self) -> list[Any]:
        params = self.get_params(deep=False)
        cleaner = params.pop("cleaner")
        return [SMOTE(**params), cleaner]


class Resample(BaseEstimator):
    """Any imbalanced-learn sampler as a step.

    `input` is what the sampler is given: an `array`, only the `labels`, or the `table` itself.
    """

    def __init__(self, sampler: Any, input: str = "array") -> None:
        self.sampler = sampler
        self.input = input

    def fit_resample(self, X: FeatureTable, y: Any) -> tuple[FeatureTable, np.ndarray]:
        sampler = clone(self.sampler, safe=False)
        if self.input == "table":
            return sampler.fit_resample(X, y)
        classes, before = encode_labels(y, ())
        if isinstance(strategy := getattr(sampler, "sampling_strategy", None), dict):
            sampler.sampling_strategy = by_label(strategy, classes)
        table, after, changed = X, before, False
        for part in sampler.parts() if isinstance(sampler, SmoteThenClean) else [sampler]:
            _check_neighbours(part, after, classes)
            table, labels = self._resample(part, table, after)
            after, changed = labels, changed or len(labels) != len(after)
        counts = [np.bincount(codes, minlength=len(classes)).tolist() for codes in (before, after)]
        self.facts_ = {
            f"rows_{when}": dict(zip(map(str, classes), sizes, strict=True))
            for when, sizes in zip(("before", "after"), counts, strict=True)
        }
        if 0 in counts[1]:
            raise DataError(f'it dropped every row of class "{classes[counts[1].index(0)]}".')
        if not changed and counts[0] == counts[1]:
            warnings.warn("resampling found no rows to add or drop", stacklevel=1)
        return table, classes[after]

    def _resample(
        self, sampler: Any, X: FeatureTable, y: np.ndarray
    ) -> tuple[FeatureTable, np.ndarray]:
        try:
            return _smote(sampler, X, y) if type(sampler) is SMOTE else self._other(sampler, X, y)
        except (ValueError, RuntimeError) as error:
            if not str(error).startswith(_NOTHING_TO_DO):
                raise
            return X, y

    def _other(
        self, sampler: Any, X: FeatureTable, y: np.ndarray
    ) -> tuple[FeatureTable, np.ndarray]:
        given = np.zeros((len(X), 1)) if self.input == "labels" else X.matrix()
        if isinstance(sampler, ADASYN) and y.max() > 1:
            sampler.sampling_strategy = _growable(sampler, given, y)
        made, labels = sampler.fit_resample(given, y)
        if hasattr(sampler, "sample_indices_"):
            return X.take(sampler.sample_indices_), labels
        # Where the given rows come back first, they stay as they are.
        kept = len(X) if np.array_equal(made[: len(X)], given) else 0
        view, new = _Levels(X), made[kept:]
        table = view.table(new[:, view.free], view.nearest_codes(given, new))
        return _extended(X.take(np.arange(kept)), table), labels


def _check_neighbours(sampler: Any, y: np.ndarray, classes: np.ndarray) -> None:
    """For inner folds, whose sizes are not known before fitting."""
    name = "n_neighbors" if isinstance(sampler, ADASYN) else "k_neighbors"
    neighbours, counts = getattr(sampler, name, None), np.bincount(y)
    if type(neighbours) is int and getattr(sampler, "sampling_strategy", None) == "auto":
        count, label = counts.min(), classes[counts.argmin()]
        if count <= neighbours and count < counts.max():
            fewer = f"resampling.{name}={count - 1}, or " if count > 1 else ""
            raise DataError(
                f'it needs {neighbours + 1} rows of class "{label}", but a fold has {count}.',
                f"Try {fewer}resampling=oversample.",
            )


def _growable(sampler: ADASYN, X: np.ndarray, y: np.ndarray) -> dict[int, int]:
    """The sizes asked for, without the classes that ADASYN would give up on all classes for."""
    sizes: dict[int, int] = {}
    for label, more in check_sampling_strategy(
        sampler.sampling_strategy, y, "over-sampling"
    ).items():
        size = {label: int(more + (y == label).sum())}
        try:
            clone(sampler).set_params(sampling_strategy=size).fit_resample(X, y)
            sizes |= size
        except (ValueError, RuntimeError) as error:
            if not str(error).startswith(_NOTHING_TO_DO):
                raise
    return sizes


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


def _smote(sampler: SMOTE, X: FeatureTable, y: np.ndarray) -> tuple[FeatureTable, np.ndarray]:
    """On the categories themselves rather than on their encoding, as if it came before that."""
    view = _Levels(X)
    width, params = view.numbers.shape[1], sampler.get_params(deep=False)
    if view.codes.shape[1]:
        categorical = list(range(width, width + view.codes.shape[1]))
        sampler = SMOTENC(categorical, **params) if width else SMOTEN(**params)
    made, labels = sampler.fit_resample(np.hstack([view.numbers, view.codes]), y)
    # The given rows come back first. They stay as they are, each with its own encoding.
    new = view.table(made[len(X) :, :width], made[len(X) :, width:].astype(int))
    return _extended(X, new), labels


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
    is_sparse = sparse.issparse(block.values)
    values = (
        sparse.hstack(list(map(sparse.csr_array, parts)), "csr") if is_sparse else np.hstack(parts)
    )
    return replace(block, values=values[:, np.argsort(np.concatenate(groups))])


class ClassWeights(BaseEstimator):
    """Balance the classes through the rows' weights, on top of any that they have."""

    def __init__(self, weights: Any = "balanced") -> None:
        self.weights = weights

    def fit_resample(self, X: FeatureTable, y: Any) -> tuple[FeatureTable, Any]:
        classes, codes = encode_labels(y, ())
        given = X.roles.get("weight", np.ones(len(X)))
        if self.weights == "balanced":
            totals = np.bincount(codes, given)
            factors = (totals.mean() / totals)[codes]
        elif isinstance(self.weights, dict):
            named = dict.fromkeys(range(len(classes)), 1) | by_label(self.weights, classes)
            factors = compute_sample_weight(named, codes)
        else:
            raise ConfigError(
                f"resampling.weights must be balanced or a weight per label, not {self.weights!r}."
            )
        return replace(X, roles={**X.roles, "weight": given * factors}), y
