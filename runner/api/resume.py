"""`runner resume`: finish an interrupted run, add candidates to it, or add to a study."""

from pathlib import Path
from typing import Any

from runner import clock
from runner.config.arguments import parse_arguments
from runner.engine.executors.processes import warm_up
from runner.runs.folders import Study, open_folder
from runner.runs.kept_code import unchanged_code
from runner.runs.locate import locate
from runner.runs.run import Run
from runner.runs.store.starting import finish_starting
from runner.runs.study.resume import resume_study
from runner.runs.sweep.labels import relabelled
from runner.runs.sweep.resume import resume_run


def resume(
    source: str | Path | Run | Study,
    *overrides: Any,
    config_dir: str | Path | None = None,
    progress: bool = True,
    **keys: Any,
) -> Study | Run:
    """Do what a run still lacks, in its own folder.

    Args:
        source: A run, a study, or the folder of one.
        overrides, keys: As for `run`. Values for a step's keys join those that the run has, and
            other keys are replaced. A key that the stored scores depend on can't change,
            but a study takes new seeds and data sets, and gets a run for each.
        config_dir: Your folder of options, if it has moved.
        progress: Whether to show notices and a progress bar.
    """
    clock.begin_call()
    warm_up()
    arguments = parse_arguments(overrides, None, keys)
    folder = source.folder if isinstance(source, Run | Study) else locate(source)
    finish_starting(folder)
    opened = open_folder(folder)
    runs = opened.runs if isinstance(opened, Study) else [opened]
    if relabelled(runs, arguments.overrides):
        return open_folder(opened.folder)
    with unchanged_code(runs, config_dir):
        if isinstance(opened, Study):
            return resume_study(opened, arguments, config_dir, progress)
        return resume_run(opened, arguments, config_dir, progress)
