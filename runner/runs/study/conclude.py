"""End a command that made or changed a study. A failure here loses nothing of its runs."""

from functools import partial
from pathlib import Path

from runner.reports.progress import Progress
from runner.runs.folders import Study, runs_in
from runner.runs.study.report import write_study_page
from runner.runs.sweep.finish import without_loss


def conclude_study(folder: Path, progress: bool, had_page: bool = False) -> None:
    """Write the study's page, if its runs ask for pages or it had one."""
    study = Study(folder, runs_in(folder))
    wanted = had_page or any(run.settings.report for run in study.runs)
    if wanted and any(run.read_summary().best for run in study.runs):
        work = partial(write_study_page, study, None, (), None)
        without_loss(
            "the report", work, f"To try again: runner report {folder}", Progress(progress)
        )
