"""`runner.profile`: describe a data set."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from runner.config.arguments import Arguments, parse_arguments
from runner.profiling.findings import findings
from runner.profiling.findings import overrides as suggested_overrides
from runner.profiling.page import profile_page
from runner.profiling.table import Profile, Subject, profile_table
from runner.runs import standalone
from runner.verdict import Verdict


@dataclass(frozen=True, eq=False)
class DataProfile(standalone.Study):
    columns: pd.DataFrame
    correlations: pd.DataFrame
    covariance: pd.DataFrame
    frequencies: pd.DataFrame
    groups: pd.DataFrame
    pca: pd.DataFrame
    loadings: pd.DataFrame
    verdicts: tuple[Verdict, ...]
    overrides: tuple[str, ...]
    """What the findings suggest, ready for `runner.run`."""
    command: str

    def __repr__(self) -> str:
        return f"Profile of {len(self.columns)} columns, in {self.folder}"


def profile(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> DataProfile:
    """Describe a table: `profile(frame, target="price", by="region")`."""
    arguments = parse_arguments(overrides, data, keys)
    config = standalone.configure("profile", arguments, config_dir, config_name)
    dataset, _ = standalone.read_table(config, arguments)
    subject = Subject(
        dataset.frame,
        dataset.kinds,
        dataset.predictors,
        dataset.target,
        config["by"],
        config["plots"],
        config["pca"]["standardise"],
    )
    described = profile_table(subject)
    found = findings(described)
    suggested = suggested_overrides(found)
    command = _command(arguments, dataset.target, suggested)
    tables = _tables(described)
    files = {
        f"{name}.csv": table.reset_index(names="column", allow_duplicates=True)
        if name in ("correlations", "covariance", "loadings")
        else table
        for name, table in tables.items()
        if len(table) or name == "correlations"
    }
    page = profile_page(described, found, command, dataset.notes)
    return DataProfile(
        standalone.save(config, arguments, files, page),
        dataset.notes,
        **tables,
        verdicts=tuple(finding.verdict for finding in found),
        overrides=tuple(suggested),
        command=command,
    )


def _tables(described: Profile) -> dict[str, pd.DataFrame]:
    components = described.components
    return {
        "columns": described.columns,
        "correlations": described.correlations,
        "covariance": described.covariance,
        "frequencies": described.frequencies,
        "groups": described.by_group,
        "pca": components.variances if components else pd.DataFrame(),
        "loadings": components.loadings if components else pd.DataFrame(),
    }


def _command(arguments: Arguments, target: str | None, suggested: Sequence[str]) -> str:
    if not suggested:
        return ""
    source = standalone.data_overrides(arguments)
    source += ["dataset.path=FILE"] * (arguments.frame is not None)
    source += ["dataset.target=COLUMN"] * (target is None)
    return shlex.join(["runner", "-m", *source, *suggested])
