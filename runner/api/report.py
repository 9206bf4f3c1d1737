"""`runner report`: the analysis and the page, from a run's stored results."""

from collections.abc import Sequence
from pathlib import Path

from runner.config.settings import chosen_explanations, chosen_figures
from runner.reports.progress import Progress
from runner.runs.analysis.report import build_report
from runner.runs.run import Run, as_run
from runner.runs.store.lock import locked


def report(
    run: str | Path | Run,
    *,
    candidate: str | None = None,
    explain: str | Sequence[str] = (),
    figures: str | Sequence[str] | None = None,
    progress: bool = True,
) -> Path:
    """Write summary.json's analysis, effects.csv, figures/ and report.html; give the page's path.

    Args:
        run: A run, or its folder.
        candidate: An id, or the start of one, whose predictions are drawn in place of the winner's.
        explain: Analyses that take further fits, or `all`. Only these run the run's own classes.
        figures: The formats under figures/: `svg`, `pdf` or `png`. By default, the run's.
        progress: Whether to show notices.
    """
    run = as_run(run)
    formats = chosen_figures(run.settings.figures if figures is None else figures)
    wanted = chosen_explanations(explain)
    with locked(run.folder):
        return build_report(run, candidate, wanted, formats, Progress(progress), trusted=False)
