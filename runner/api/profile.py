"""`runner.profile`: describe a data set."""

from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.profiling.findings import with_findings
from runner.profiling.page import profile_page
from runner.profiling.table import Profile, ProfileSource, profile_table
from runner.runs import standalone


def profile(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> Profile:
    """Describe a table: `profile(frame, target="price", by="region")`.

    Args:
        overrides: As on the command line, or a DataFrame, or a mapping of keys.
        data: A DataFrame, or a file's path.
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
    described = with_findings(profile_table(source), arguments)
    return standalone.save(described, profile_page, config, with_rows)
