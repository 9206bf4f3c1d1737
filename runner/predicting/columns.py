"""The columns that every table of predictions has: the user's own, and the model's answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.data.conform import locate_columns, with_training_names
from runner.data.formats.frames import with_index
from runner.data.reading import Reading
from runner.data.reread import Source, read_like
from runner.errors import DataError, nearest
from runner.spec import Prediction
from runner.tasks import TASKS


def labels_of(manifest: Mapping[str, Any], values: np.ndarray) -> Any:
    """Positions in the classes as the user's own labels; numbers as they are."""
    classes = manifest["classes"]
    return pd.Index(classes).array.take(values, allow_fill=True) if classes else values


def known_targets(manifest: Mapping[str, Any], column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A target's numbers, or its positions in the classes; and which rows have one."""
    if not manifest["classes"]:
        return column.to_numpy(float), np.isfinite(column.to_numpy(float))
    spelled = pd.Index([str(label) for label in manifest["classes"]])
    values = spelled.get_indexer(column.astype(str))
    return values, values >= 0


def prediction_table(manifest: Mapping[str, Any], prediction: Prediction) -> pd.DataFrame:
    if TASKS[manifest["task"]].finds_clusters:
        return assignments(prediction)
    columns = {"prediction": labels_of(manifest, prediction.values)}
    if prediction.scores is not None:
        kind = "probability" if prediction.probabilities else "score"
        names = [f"{kind}_{label}" for label in manifest["classes"]]
        columns |= dict(zip(names, prediction.scores.T, strict=True))
    return pd.DataFrame(columns)


def kept_columns(
    data: Source,
    rows: pd.DataFrame,
    reading: Reading,
    predictors: Sequence[str],
    identifier: str | None,
    keep: Sequence[str],
    how: Mapping[str, Any],
) -> pd.DataFrame:
    """The identifier and the kept columns, as `data` held them. `rows` is `data` once typed."""
    names = [part for name in keep for part in ([name] if name in rows else name.split(","))]
    wanted = list(dict.fromkeys(filter(None, [identifier, *names])))
    if isinstance(data, pd.DataFrame):
        rows = with_index(with_training_names(data, reading))[0].set_axis(data.index)
    elif located := set(locate_columns(wanted, list(rows), ()).values()) & {
        *predictors,
        reading.target,
    }:
        others = [name for name in predictors if name not in located]
        rows = read_like(data, reading, others, how, with_target=False)
        rows.attrs.clear()
    found = locate_columns(wanted, list(rows), ())
    if absent := [name for name in names if name not in found]:
        raise DataError(f'there is no column "{absent[0]}" to keep.', nearest(absent[0], rows))
    return rows[list(dict.fromkeys(found.values()))]


def assignments(prediction: Prediction) -> pd.DataFrame:
    """Each row's cluster, and its memberships or else the strength of its one membership."""
    table = pd.DataFrame({"cluster": prediction.values})
    if prediction.scores is None:
        return table
    names = [f"membership_{n}" for n in range(prediction.scores.shape[1])]
    columns = names if prediction.probabilities else ["strength"]
    return table.join(pd.DataFrame(prediction.scores, columns=columns))


def beside(theirs: pd.DataFrame, ours: pd.DataFrame, first: Sequence[str] = ()) -> pd.DataFrame:
    """Our `first` columns, the user's, and our others. In a clash, ours gets an underscore."""
    taken, names = set(theirs.columns), {}
    for own in ours:
        names[own] = own
        while names[own] in taken:
            names[own] += "_"
        taken.add(names[own])
    ours = ours.set_axis(theirs.index)
    before, after = ours[list(first)], ours.drop(columns=list(first))
    return pd.concat([before.rename(columns=names), theirs, after.rename(columns=names)], axis=1)
