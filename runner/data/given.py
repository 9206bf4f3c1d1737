"""The columns as the user's own script would give them to a Pipeline.

Of a table in memory, that is every column with its own label, type and spelling. It is taken from
what the run saves, so a resumed run gets the same. Of a file, it is the columns as they were read,
in the types that `pandas.read_csv` gives.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from runner.data import cells
from runner.data.conform import chosen_columns, conform
from runner.data.dataset import Dataset
from runner.data.formats.frames import SavedFrame, saved_frame
from runner.data.reading import Reading
from runner.data.reread import Source, read_like
from runner.errors import DataError

_TRUTH = {"true": True, "false": False, "1": True, "0": False}


@dataclass(frozen=True, eq=False)
class GivenLayout:
    """How the training table was, so that any other can be made like it."""

    reading: Reading
    labels: Mapping[str, Any]
    """By our name for each column that the model gets, the user's."""
    dtypes: Mapping[str, Any]
    exact: bool = False
    """Whether the cells are the user's own, and not those that the reader made of them."""
    form: str = "frame"
    plain_target: bool = False
    spellings: Mapping[str, Mapping[str, str]] | None = None
    """By column, the training words that a reader would trim, or take for a missing value."""

    def only(self, names: Iterable[str]) -> "GivenLayout":
        labels = {name: self.labels[name] for name in names}
        spellings = {n: words for n, words in (self.spellings or {}).items() if n in labels}
        dtypes = {name: self.dtypes[name] for name in labels}
        return replace(self, labels=labels, dtypes=dtypes, spellings=spellings)

    def columns(self, frame: pd.DataFrame, names: Sequence[str] | None = None) -> pd.DataFrame:
        """Under our names, and in the training types."""
        names = list(self.labels if names is None else names)
        chosen = (chosen_columns if self.exact else conform)(frame, self.reading, names)
        return pd.DataFrame({n: _cast(chosen[n], self.dtypes[n]) for n in names}, chosen.index)

    def as_given(self, frame: pd.DataFrame) -> Any:
        frame = self.columns(frame).set_axis(list(self.labels.values()), axis="columns")
        if self.form == "sparse":
            from scipy import sparse

            return sparse.csr_matrix(frame.to_numpy())
        if self.form == "polars":
            import polars

            return polars.from_pandas(frame)
        if self.form == "column" and frame.shape[1] == 1:
            return frame.iloc[:, 0]
        return np.array(frame, order="C") if self.form == "array" else frame

    def respelt(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Trimmed text, with the words and the missing values that the training table had."""
        frame = frame.copy()
        for name in (name for name in self.labels if name in frame):
            if frame[name].dtype in ("str", "category"):
                own = (self.spellings or {}).get(name, {})
                words = dict.fromkeys(cells.MISSING_WORDS, np.nan) | dict(own)
                frame[name] = frame[name].astype("str").fillna("").replace(words).astype("str")
        return frame

    def new_rows(self, source: Source, rows: pd.DataFrame, how: Mapping[str, Any]) -> pd.DataFrame:
        """`rows`, which were read from `source`, with the model's columns as `source` has them."""
        if not self.exact:
            return rows
        if not isinstance(source, pd.DataFrame):
            text = read_like(source, self.reading, [], how, with_target=False)
            source = self.respelt(chosen_columns(text, self.reading, list(self.labels)))
        return rows.set_axis(source.index).assign(**dict(self.columns(source).items()))


@dataclass(frozen=True, eq=False)
class GivenColumns:
    """Some rows of a table. Nothing is copied or converted until a Pipeline asks for them."""

    whole: pd.DataFrame
    layout: GivenLayout
    rows: np.ndarray | None = None

    def take(self, rows: Any) -> "GivenColumns":
        return replace(self, rows=np.asarray(rows) if self.rows is None else self.rows[rows])

    @property
    def frame(self) -> pd.DataFrame:
        return self.whole if self.rows is None else self.whole.iloc[self.rows]

    def mixed(
        self, other: "GivenColumns", names: Sequence[str], kept: np.ndarray
    ) -> "GivenColumns":
        """Where `kept`, rows x names, is false: the values of the one row in `other`."""
        layout = self.layout
        varied = {
            name: own for name, own in zip(names, kept.T, strict=True) if name in layout.labels
        }
        usual = layout.respelt(other.frame) if layout.exact else other.frame
        usual = layout.columns(usual, list(varied))
        frame = layout.columns(self.frame)
        for name, own in varied.items():
            values = pd.concat([frame[name], usual[name]]).array
            frame[name] = values.take(np.where(own, np.arange(len(own)), -1))
        return GivenColumns(frame, replace(layout, exact=True))


def given_columns(dataset: Dataset, train: Source | None, test: Source | None) -> GivenColumns:
    """The data set's rows. `train` and `test` are what they were read from."""
    reading = dataset.reading
    unused = [n for n, rule in reading.columns.items() if rule.left_out not in (None, "the index")]
    names = [name for name in reading.columns if name in {*dataset.predictors, *unused}]
    names = names if unused else list(dataset.predictors)
    has_codes = reading.missing or any(rule.missing for rule in reading.columns.values())
    saved = None if has_codes or train is None else saved_frame(train)
    if saved is None:
        dtypes = {name: _as_pandas_reads(dataset.frame[name], name in unused) for name in names}
        layout = GivenLayout(reading, dict(zip(names, names, strict=True)), dtypes)
        return GivenColumns(dataset.frame, layout)
    own = len(dataset.rows) - dataset.test_rows
    whole = _restored(saved).iloc[dataset.rows[:own]]
    layout = GivenLayout(
        reading,
        {name: saved.labels[name] for name in names},
        {name: whole[name].dtype for name in names},
        True,
        saved.form,
        saved.plain_target,
        {name: words for name in names if (words := _spellings(whole[name]))},
    )
    if test is not None and dataset.test_rows:
        held = saved_frame(test)
        rows = read_like(test, reading, [])
        rows = layout.new_rows(test if held is None else _restored(held), rows, {})
        rows = layout.columns(rows).iloc[dataset.rows[own:]]
        roles = dataset.frame.drop(columns=names).iloc[own:].set_axis(rows.index)
        whole = pd.concat([whole, pd.concat([rows, roles], axis="columns")])
    others = {name: dataset.frame[name].array for name in dataset.frame if name not in names}
    whole = whole[names].assign(**others)
    return GivenColumns(whole if whole.index.is_unique else whole.reset_index(drop=True), layout)


def _restored(saved: SavedFrame) -> pd.DataFrame:
    columns = {name: _cast(saved.cells[name], _dtype(held)) for name, held in saved.dtypes.items()}
    frame = pd.DataFrame(columns, saved.cells.index)
    return frame.set_index(saved.index, drop=False) if saved.index else frame


def _dtype(held: Any) -> Any:
    if isinstance(held, str):
        with suppress(TypeError, NotImplementedError):
            return held if held == "truth" else pd.api.types.pandas_dtype(held)
        return None
    levels = pd.Series(held["levels"], dtype="str")
    with suppress(DataError):
        levels = _cast(levels, _dtype(held["type"]))
    return pd.CategoricalDtype(pd.Index(levels).unique(), held["ordered"])


def _as_pandas_reads(column: pd.Series, is_left_out: bool) -> Any:
    if column.dtype == "category" and set(column.cat.categories) <= {"False", "True"}:
        return np.dtype(bool)
    if is_left_out and column.dtype == "str":
        with suppress(ValueError):
            column = pd.to_numeric(column)
    if column.dtype.kind in "fi":
        return np.dtype(int if (column == column.round()).all() else float)
    return pd.api.types.pandas_dtype("str") if column.dtype == "category" else column.dtype


def _spellings(column: pd.Series) -> dict[str, str]:
    words = {word for word in column.unique() if isinstance(word, str)}
    padded = {word.strip(): word for word in sorted(words) if word.strip() not in words}
    return padded | {word: word for word in words & cells.MISSING_WORDS}


def _cast(column: pd.Series, dtype: Any) -> pd.Series:
    """In that type, or the nearest one that holds its values."""
    if dtype is None or (not isinstance(dtype, str) and column.dtype == dtype):
        return column
    if isinstance(dtype, pd.CategoricalDtype):
        level = {cells.spell(level).strip(): level for level in dtype.categories}
        values = _as_text(column).astype(object).map(lambda w: level.get(str(w).strip(), w))
        unseen = [value for value in values.dropna().unique() if value not in dtype.categories]
        levels = [*dtype.categories, *unseen] if unseen else dtype.categories
        return values.astype(pd.CategoricalDtype(levels, dtype.ordered))
    try:
        return _converted(column, dtype)
    except (ValueError, TypeError) as error:
        raise DataError(f'"{column.name}" held {dtype} values in training: {error}') from error


def _converted(column: pd.Series, dtype: Any) -> pd.Series:
    """The type `truth` is that of objects which are true, false or missing."""
    kind = "b" if isinstance(dtype, str) else dtype.kind
    if kind == "M":
        zone = getattr(dtype, "tz", None)
        moments = pd.to_datetime(column, utc=zone is not None, format="mixed")
        return (moments if zone else moments.dt.tz_localize(None)).astype(dtype)
    if kind == "m":
        return pd.to_timedelta(column, unit="s" if column.dtype.kind == "f" else None).astype(dtype)
    if kind == "b":
        values = _as_text(column).str.lower().astype(object).map(_TRUTH)
        return values.astype(object if isinstance(dtype, str) or values.hasnans else dtype)
    if kind not in "iuf":
        keeps = dtype == np.dtype(object) and column.dtype != "category"
        return (column if keeps else _as_text(column)).astype(dtype)
    numbers = pd.to_numeric(column.astype(object) if column.dtype == "category" else column)
    with suppress(ValueError, TypeError):  # a missing value or a fraction among whole numbers
        if kind == "f" or (numbers.astype(dtype) == numbers).all():
            return numbers.astype(dtype)
    return numbers


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype == "str" or column.dtype == "category":
        return column.astype("str")
    return column.map(cells.spell, na_action="ignore").astype("str")
