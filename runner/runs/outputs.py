"""The tables of predictions that predict and export write, and where they may be written."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError
from runner.files import changed_cells, replacing, write_csv
from runner.runs.run import Run
from runner.spec import Prediction

TABLE_SUFFIXES = (".csv", ".parquet")
_OWN_FILES = (
    *("results.csv", "scores.csv", "effects.csv", "clusters.csv", "cluster_profiles.csv"),
    *("blend.csv", "config.yaml", "best.yaml", "data.parquet", "test.parquet"),
)


def labels_of(run: Run, values: np.ndarray) -> Any:
    """Positions in the classes as the user's own labels; numbers as they are."""
    classes = run.manifest["classes"]
    return pd.Index(classes).array.take(values, allow_fill=True) if classes else values


def prediction_table(run: Run, prediction: Prediction) -> pd.DataFrame:
    if run.task.finds_clusters:
        return assignments(prediction)
    columns = {"prediction": labels_of(run, prediction.values)}
    if prediction.scores is not None:
        kind = "probability" if prediction.probabilities else "score"
        names = [f"{kind}_{label}" for label in run.manifest["classes"]]
        columns |= dict(zip(names, prediction.scores.T, strict=True))
    return pd.DataFrame(columns)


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


def check_output(
    output: str | Path | None, run: Run, suffixes: Sequence[str], inputs: Iterable[Any] = ()
) -> Path | None:
    """Refuse an unknown format, and a path that would replace an input or a file of the run."""
    if output is None:
        return None
    path, settings = Path(output).expanduser(), run.settings
    if path.suffix.lower() not in suffixes:
        raise ConfigError(f'can\'t write "{output}".', f"End its name in {' or '.join(suffixes)}.")
    read = [*inputs, settings.holdout]
    read += [option.params.get("path") for option in (settings.dataset, settings.validation)]
    kept = [Path(name).expanduser() for name in read if isinstance(name, str | Path)]
    for other in (*kept, *(run.folder / name for name in _OWN_FILES)):
        if path.exists() and other.exists() and path.samefile(other):
            raise ConfigError(f'writing "{output}" would replace {other}.', "Choose another name.")
    return path


def write_table(table: pd.DataFrame, path: Path | None) -> pd.DataFrame:
    """Gives the table, with what the user should know of the file added to `attrs["notes"]`."""
    notes = table.attrs.get("notes", [])
    if path is not None and path.suffix.lower() == ".csv":
        write_csv(table, path)
        notes = [*notes, *csv_notices(table)]
    elif path is not None:
        bare = table.copy(deep=False)
        bare.attrs = {}
        with replacing(path) as draft:
            bare.to_parquet(draft, index=False)
    table.attrs["notes"] = notes
    return table


def csv_notices(table: pd.DataFrame) -> list[str]:
    return [
        f'In "{name}", text such as "{cell}" got a leading \' so that a spreadsheet won\'t run it. '
        "A .parquet file keeps it as it is."
        for name, cell in changed_cells(table).items()
    ]
