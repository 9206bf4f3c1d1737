"""`runner compare`: one table over one or more runs."""

from collections.abc import Sequence
from pathlib import Path

from runner.runs.analysis.compare import Comparison, compare_runs, open_runs
from runner.runs.run import Run, Runs
from runner.validate import require, whole

Source = str | Path | Run | Runs


def compare(
    *runs: Source | Sequence[Source],
    metric: str | None = None,
    by: str | None = None,
    top: int | None = None,
) -> Comparison:
    """Rank the candidates of runs together. It reads stored results, and runs none of their code.

    Args:
        runs: Runs, their folders, folders of runs, or lists of those.
        metric: Rank by this one, computed from the stored predictions if a run lacks it.
        by: Keep only the best candidate for each value of this key.
        top: Keep only this many of the best.
    """
    if top is not None:
        require("--top", top, whole(1))
    return compare_runs(open_runs(runs), metric, by, top)
