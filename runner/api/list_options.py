"""`runner list`: the groups and their options."""

from pathlib import Path
from typing import TYPE_CHECKING

from runner.config.catalogue import Entry, catalogue

if TYPE_CHECKING:
    import pandas as pd


def list_options(
    group: str | None = None, *, config_dir: str | Path | None = None
) -> "pd.DataFrame":
    """A row per option: its group, whether it is the default, its tasks and main parameters.

    Args:
        group: Only this group's options.
        config_dir: A folder of your own options, to list beside the packaged ones.
    """
    import pandas as pd

    return pd.DataFrame(catalogue(group, config_dir), columns=Entry._fields)
