"""`runner compare`: one table over one or more runs."""

from collections.abc import Sequence
from pathlib import Path

from runner.parameters import one_of, require, whole
from runner.runs.folders import Study
from runner.runs.run import Run
from runner.runs.study.compare import Comparison, by_keys, compare_runs, open_runs, pivot_runs

Source = str | Path | Run | Study


def compare(
    *runs: Source | Sequence[Source],
    metric: str | None = None,
    by: str | Sequence[str] | None = None,
    top: int | None = None,
    pivot: str | None = None,
) -> Comparison:
    """Rank the candidates of runs together. It reads stored results, and runs none of their code.

    Args:
        runs: Runs, studies, their folders, or lists of those.
        metric: Rank by this one, computed from the stored predictions if a run lacks it.
        by: The keys that make a method, as a list or as "model,resampling". A method is ranked by
            a score that allows for the picking of its best candidate.
        top: Keep only this many of the best.
        pivot: `dataset`, for a row per data set and a column per method.
    """
    if top is not None:
        require("--top", top, whole(1))
    if pivot is not None:
        require("--pivot", pivot, one_of("dataset"))
    return (pivot_runs if pivot else compare_runs)(open_runs(runs), metric, by_keys(by), top)
