"""Hand over a table of rows that predict or export made."""

import pandas as pd

from runner.cli.terminal import notice
from runner.files import csv_text
from runner.runs.outputs import csv_notices
from runner.wording import counted


def deliver(table: pd.DataFrame, output: str | None) -> None:
    """Say where it was written, or else print it."""
    if output is None:
        print(csv_text(table), end="")
    done = [f"Wrote {counted(len(table), 'row')} to {output}"] if output else csv_notices(table)
    for line in (*table.attrs["notes"], *done):
        notice(line)
