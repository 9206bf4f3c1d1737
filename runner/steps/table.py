"""The value that flows between a pipeline's steps.

A `FeatureTable` keeps one matrix per kind of column, with categories as codes and one-hot columns
sparse, so no step pays for strings or for a DataFrame. It also carries each row's roles, which is
how weights and groups follow rows that a sampler copies or drops. Tables are never changed in
place: the engine hands the same one to many candidates.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from runner.data.given import GivenColumns
from runner.errors import DataError

NUMBER_KINDS = ("numeric", "encoded")
"""`encoded` columns are numbers made from categories or text, which are not scaled by default."""
KINDS = (*NUMBER_KINDS, "categorical", "date", "text")
ENCODED_FROM = "encoded_from"
"""Not predictors: the categories behind the encoded columns, for samplers that make new rows."""

DENSE_BYTES = 512 * 2**20
"""A sparse matrix is made dense up to this size."""
MAX_DENSE_BYTES = 4 * 2**30
"""The size up to which it is made dense for an estimator that takes nothing else."""


@dataclass(frozen=True, eq=False)
class ColumnBlock:
    """Columns of one kind."""

    values: Any
    """Rows x columns. Categories are float codes into `levels`, with NaN if missing."""
    names: tuple[str, ...]
    sources: tuple[str, ...]
    """The column that each one stands for: the category, for its one-hot columns."""
    levels: tuple[pd.CategoricalDtype, ...] = ()

    def pick(self, columns: Sequence[int]) -> "ColumnBlock":
        if len(columns) == len(self.names) and list(columns) == list(range(len(columns))):
            return self
        return ColumnBlock(
            self.values[:, columns],
            tuple(self.names[i] for i in columns),
            tuple(self.sources[i] for i in columns),
            tuple(self.levels[i] for i in columns if self.levels),
        )

    def beside(self, other: "ColumnBlock") -> "ColumnBlock":
        return ColumnBlock(
            side_by_side([self.values, other.values]),
            self.names + other.names,
            self.sources + other.sources,
            self.levels + other.levels,
        )


@dataclass(frozen=True, eq=False)
class FeatureTable:
    rows: int
    blocks: Mapping[str, ColumnBlock]
    roles: Mapping[str, np.ndarray] = field(default_factory=dict)
    known: frozenset[str] = frozenset()
    """Every name that a column has had so far, those of removed columns included."""
    raw: pd.DataFrame | None = None
    """Not predictors: the table's own columns that derived columns are made from."""
    given: GivenColumns | None = None
    """The same rows as the user gave them, if the model is a Pipeline of theirs."""

    def __len__(self) -> int:
        return self.rows

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.matrix(), dtype=dtype)

    def __getitem__(self, rows: Any) -> "FeatureTable":
        """The rows at these positions, as scikit-learn's splitters ask for them."""
        return self.take(np.arange(self.rows)[rows[0] if isinstance(rows, tuple) else rows])

    def predictors(self) -> list[tuple[str, ColumnBlock]]:
        return [(kind, self.blocks[kind]) for kind in KINDS if kind in self.blocks]

    @property
    def columns(self) -> list[str]:
        return [name for _, block in self.predictors() for name in block.names]

    @property
    def inputs(self) -> list[str]:
        """The predictors, and then the `raw` columns that are none."""
        return list(dict.fromkeys([*self.columns, *(() if self.raw is None else self.raw)]))

    @property
    def sources(self) -> list[str]:
        return [source for _, block in self.predictors() for source in block.sources]

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, block in self.predictors() for _ in block.names]

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, sum(len(block.names) for _, block in self.predictors())

    def take(self, rows: np.ndarray) -> "FeatureTable":
        blocks = {kind: replace(b, values=b.values[rows]) for kind, b in self.blocks.items()}
        roles = {name: values[rows] for name, values in self.roles.items()}
        raw = None if self.raw is None else self.raw.iloc[rows]
        return FeatureTable(
            len(rows), blocks, roles, self.known, raw, self.given and self.given.take(rows)
        )

    def only(self, kinds: Collection[str]) -> "FeatureTable":
        return replace(self, blocks={k: b for k, b in self.blocks.items() if k in kinds})

    def without(self, kinds: Collection[str]) -> "FeatureTable":
        return replace(self, blocks={k: b for k, b in self.blocks.items() if k not in kinds})

    def split(self, names: Collection[str]) -> tuple["FeatureTable", "FeatureTable"]:
        """The named predictors, and everything else."""
        named, rest = {}, dict(self.blocks)
        for kind, block in self.predictors():
            inside = [i for i, name in enumerate(block.names) if name in names]
            if inside:
                named[kind] = block.pick(inside)
                del rest[kind]
            if 0 < len(inside) < len(block.names):
                rest[kind] = block.pick([i for i, n in enumerate(block.names) if n not in names])
        return replace(self, blocks=named), replace(self, blocks=rest)

    def join(self, blocks: Mapping[str, ColumnBlock]) -> "FeatureTable":
        """With more columns, each after those of its kind. A name that is taken gets a number."""
        joined, taken = dict(self.blocks), set(self.columns)
        for kind, block in blocks.items():
            if not block.names:
                continue
            if kind != ENCODED_FROM:
                block = replace(block, names=unique_names(block.names, taken))
            joined[kind] = joined[kind].beside(block) if kind in joined else block
        return replace(self, blocks=joined, known=self.known | taken)

    @property
    def stored_share(self) -> float:
        """Of the predictors' cells. Dense columns store their zeros too."""
        stored = sum(block.values.size for _, block in self.predictors())
        return stored / max(1, self.rows * self.shape[1])

    def sparse_matrix(self) -> sparse.csr_array:
        """The predictors with their stored cells, among which are the zeros of dense columns."""
        parts = [_with_zeros(values) for values in self._numbers()]
        return sparse.hstack(parts, "csr", dtype=float)

    def _numbers(self) -> list[Any]:
        for kind in ("date", "text"):
            if kind in self.blocks:
                name = self.blocks[kind].names[0]
                raise DataError(
                    f'the {kind} column "{name}" reached a step that takes only numbers.'
                )
        return [block.values for _, block in self.predictors()]

    def matrix(self, sparse_ok: bool = False) -> Any:
        """The predictors as a new C-ordered float matrix; sparse only past the dense budget."""
        parts = self._numbers()
        size = 8 * self.rows * self.shape[1]
        if size > DENSE_BYTES and any(map(sparse.issparse, parts)):
            if sparse_ok:
                return side_by_side(parts).astype(float, copy=False)
            if size > MAX_DENSE_BYTES:
                raise DataError(
                    f"{self.shape[1]:,} encoded columns would take {size / 2**30:.1f} GiB, "
                    "as this step takes no sparse input.",
                    "Try encoder.min_frequency=20, encoder=ordinal or encoder=target.",
                )
        matrix, start = np.zeros(self.shape), 0
        for part in parts:
            if sparse.issparse(part):
                rows = np.repeat(np.arange(self.rows), np.diff(part.indptr))
                matrix[rows, part.indices + start] = part.data
            else:
                matrix[:, start : start + part.shape[1]] = part
            start += part.shape[1]
        return matrix

    def to_frame(self) -> pd.DataFrame:
        """A new DataFrame. An unordered category has only the levels that its rows have."""
        frames = [_frame(kind, block, self) for kind, block in self.predictors()]
        return pd.concat(frames, axis=1) if frames else pd.DataFrame(index=range(self.rows))


def _frame(kind: str, block: ColumnBlock, table: FeatureTable) -> pd.DataFrame:
    if kind in NUMBER_KINDS:
        return pd.DataFrame(table.only([kind]).matrix(), columns=list(block.names), copy=False)
    if kind != "categorical":
        dtype = "str" if kind == "text" else None
        return pd.DataFrame(block.values, columns=list(block.names), dtype=dtype, copy=True)
    columns = {}
    for name, codes, levels in zip(block.names, block.values.T, block.levels, strict=True):
        column = pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), dtype=levels)
        columns[name] = column if levels.ordered else column.remove_unused_categories()
    return pd.DataFrame(columns)


def _with_zeros(values: Any) -> sparse.csr_array:
    if sparse.issparse(values):
        return sparse.csr_array(values)
    (rows, width), index = values.shape, np.int32 if values.size < 2**31 else np.int64
    columns, starts = np.arange(width, dtype=index), np.arange(rows + 1, dtype=index) * width
    return sparse.csr_array((values.ravel(), np.tile(columns, rows), starts), shape=values.shape)


def side_by_side(parts: Sequence[Any]) -> Any:
    """Sparse, if any part is."""
    if any(map(sparse.issparse, parts)):
        return sparse.hstack(list(map(sparse.csr_array, parts)), "csr")
    return np.hstack(parts)


def unique_names(names: Iterable[str], taken: set[str]) -> tuple[str, ...]:
    """A name in `taken` gets a number. Each is then added to it."""
    result = []
    for name in names:
        if name in taken:
            name = next(f"{name}_{n}" for n in count(2) if f"{name}_{n}" not in taken)
        taken.add(name)
        result.append(name)
    return tuple(result)
