"""Where the tables of predict and export may be written, and writing them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from runner.errors import ConfigError
from runner.files import changed_cells, replacing, write_csv

if TYPE_CHECKING:
    from runner.runs.run import Run

TABLE_SUFFIXES = (".csv", ".parquet")
_OWN_FILES = (
    *("results.csv", "scores.csv", "effects.csv", "clusters.csv", "cluster_profiles.csv"),
    *("blend.csv", "config.yaml", "best.yaml", "data.parquet", "test.parquet"),
    *("periods.csv", "subgroups.csv"),
)


def check_output(
    output: str | Path | None, run: Run, suffixes: Sequence[str], inputs: Iterable[Any] = ()
) -> Path | None:
    """Refuse an unknown format, and a path that would replace an input or a file of the run."""
    settings = run.settings
    read = [option.params.get("path") for option in (settings.dataset, settings.validation)]
    own = [run.folder / name for name in _OWN_FILES]
    return output_path(output, suffixes, [*inputs, settings.holdout, *read, *own])


def output_path(
    output: str | Path | None, suffixes: Sequence[str], spared: Iterable[Any]
) -> Path | None:
    """Those of `spared` that are paths may not be replaced."""
    if output is None:
        return None
    path = Path(output).expanduser()
    if path.suffix.lower() not in suffixes:
        raise ConfigError(f'can\'t write "{output}".', f"End its name in {' or '.join(suffixes)}.")
    for other in (Path(name).expanduser() for name in spared if isinstance(name, str | Path)):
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
        for name, column in table.items():  # A Parquet column has one type.
            if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer"):
                bare[name] = column.astype("str")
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
