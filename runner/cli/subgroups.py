"""What `report --by` prints."""

import pandas as pd

from runner.cli.findings import print_verdicts
from runner.cli.terminal import print_table, say
from runner.reports.figures import shorten
from runner.reports.sweep.subgroups import most_telling
from runner.runs.run import Run
from runner.runs.store.derived import SUBGROUPS_FILE

_MOST_LEVELS = 15


def show_subgroups(run: Run, candidate: str | None) -> None:
    say(f"\nOut-of-fold predictions of {run.candidate(candidate).id}, by subgroup:")
    path, texts = run.folder / SUBGROUPS_FILE, {"column": str, "level": str}
    table = pd.read_csv(path, dtype=texts, keep_default_na=False, na_values="")
    table[list(texts)] = table[list(texts)].replace("^'(?=[-+=@])", "", regex=True)  # as they were
    metric, low, high = table.columns[3:6]
    facts = [name for name in table if name.startswith(("predicted_", "actual_"))]
    for column, levels in table.groupby("column", sort=False):
        top = most_telling(levels, _MOST_LEVELS)
        shown = top[["level", "rows", metric, low, high, *facts]]
        shown = shown.assign(level=shown["level"].map(shorten))
        say()
        print_table(shown.rename(columns={"level": shorten(column), low: "low", high: "high"}))
        if len(top) < len(levels):
            say(f"... and {len(levels) - len(top):,} more in {SUBGROUPS_FILE}")
    print_verdicts(run.read_summary().subgroups)
