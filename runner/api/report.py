"""`runner report`: the analysis and the page, from a run's stored results."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from runner.config.settings import chosen_explanations, chosen_figures
from runner.errors import ConfigError
from runner.reports.progress import Progress
from runner.runs.analysis.report import build_report
from runner.runs.run import Run, Study, open_folder
from runner.runs.store.lock import locked
from runner.runs.study.compare import by_keys
from runner.runs.study.report import write_study_page


def report(
    run: str | Path | Run | Study,
    *,
    candidate: str | None = None,
    explain: str | Sequence[str] = (),
    figures: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    metric: str | None = None,
    each_run: bool = False,
    progress: bool = True,
) -> Path:
    """Write summary.json's analysis, effects.csv, figures/ and report.html; give the page's path.

    A study gets one page, with its table, its critical-difference diagram and links to its runs.

    Args:
        run: A run, a study, or the folder of one.
        candidate: An id, or the start of one, whose predictions are drawn in place of the winner's.
        explain: Analyses that take further fits, or `all`. Only these run the run's own classes.
        figures: The formats under figures/: `svg`, `pdf` or `png`. By default, the run's.
        by, metric: For a study, as for `compare`.
        each_run: For a study, write each run's own report too. `candidate` and `explain` imply it.
        progress: Whether to show notices.
    """
    opened, wanted = open_folder(run), chosen_explanations(explain)

    def of_run(one: Run) -> Path:
        formats = chosen_figures(one.settings.figures if figures is None else figures)
        with locked(one.folder), one.kept_code() if wanted else nullcontext():
            return build_report(one, candidate, wanted, formats, Progress(progress), trusted=False)

    if isinstance(opened, Run):
        if by or metric:
            raise ConfigError(
                f"--by and --metric are for a study, but {opened.folder} is one run.",
                "runner compare takes them for one run too.",
            )
        return of_run(opened)
    if each_run or candidate or wanted:
        for one in opened.runs:
            if one.finished:
                of_run(one)
    with locked(opened.folder):
        return write_study_page(opened, metric, by_keys(by), figures)
