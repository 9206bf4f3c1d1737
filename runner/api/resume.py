"""`runner resume`: finish an interrupted run, or widen it."""

from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.engine.executors.processes import warm_up
from runner.runs.run import Run, Runs, runs_in
from runner.runs.sweep.resume import resume_run


def resume(
    source: str | Path | Run | Runs,
    *overrides: Any,
    config_dir: str | Path | None = None,
    progress: bool = True,
    **keys: Any,
) -> Run | Runs:
    """Do what a run still lacks, in its own folder.

    Args:
        source: A run, its folder, or a folder of runs.
        overrides, keys: As for `run`. Values for a step's keys join those that the run has, and
            other keys are replaced. A key that the stored scores depend on can't change.
        config_dir: Your folder of options, if it has moved.
        progress: Whether to show notices and a progress bar.
    """
    warm_up()
    arguments = parse_arguments(overrides, None, keys)
    folder = source.folder if isinstance(source, Run | Runs) else Path(source).expanduser()
    runs = [resume_run(run, arguments, config_dir, progress) for run in runs_in(folder)]
    return runs[0] if runs[0].folder == folder else Runs(folder, runs)
