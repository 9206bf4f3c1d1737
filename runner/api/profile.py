"""`runner.profile`: describe a data set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.data.formats.in_memory import as_frame
from runner.profiling.comparison import compare_tables
from runner.profiling.findings import with_findings
from runner.profiling.page import profile_page
from runner.profiling.table import Profile, ProfileSource, profile_table
from runner.runs import standalone


def profile(
    *overrides: Any,
    data: Any = None,
    against: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> Profile:
    """Describe a table: `profile(frame, target="price", by="region")`.

    Args:
        overrides: As on the command line, or a mapping of keys; or a table, or `X` and `y`.
        data: A table in memory, or a file's path.
        against: A second table or path, to compare with the first. See `Profile.drift`.
        config_dir: A folder of your own options.
        config_name: A saved config.yaml to start from.
        keys: Overrides as keywords, with `__` for a dot. docs/profile.md lists them.
    """
    arguments = parse_arguments(overrides, data, keys)
    config = standalone.configure("profile", arguments, config_dir, config_name)
    with_rows = standalone.with_rows(config, arguments)
    dataset, _ = standalone.read_table(config, with_rows, models_target=False)
    table = dataset.frame, dataset.kinds, dataset.predictors, dataset.target, dataset.notes
    source = ProfileSource(
        *table,
        config["by"],
        config["plots"],
        config["pca"]["standardise"],
        dataset.codes,
        dataset.codes_override,
    )
    against = config["against"] if against is None else against
    if not isinstance(against, str | Path | None):
        against = as_frame(against, "against")
    comparison = compare_tables(dataset, config, against)
    notes = (*dataset.notes, *(comparison.sides.notes if comparison else ()))
    described = replace(profile_table(source), comparison=comparison, notes=notes)
    config["against"] = against
    if config_name or config_dir:  # which the suggested command doesn't have
        arguments = standalone.with_data_written_out(config, arguments)
    return standalone.save(with_findings(described, arguments), profile_page, config, with_rows)
