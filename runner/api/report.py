"""`runner report`: the analysis and the page, from a run's stored results."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from runner.config.settings import chosen_explanations, chosen_figures
from runner.errors import ConfigError
from runner.reports.progress import Progress
from runner.runs.analysis.report import build_report
from runner.runs.folders import Study, open_folder
from runner.runs.run import Run
from runner.runs.store.lock import locked
from runner.runs.study.compare import by_keys
from runner.runs.study.report import write_study_page
from runner.wording import as_list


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
        by: Columns of a run's table, whose levels are scored in subgroups.csv and on the page.
            For a study, the keys that make a method, as for `compare`.
        metric: The one that judges the subgroups, or a study's methods. By default, the run's.
        each_run: For a study, write each run's own report too. `candidate` and `explain` imply it.
        progress: Whether to show notices.
    """
    opened, wanted = open_folder(run), chosen_explanations(explain)

    def of_run(one: Run, columns: Sequence[str] = (), judge: str | None = None) -> Path:
        formats = chosen_figures(one.settings.figures if figures is None else figures)
        with locked(one.folder), one.kept_code() if wanted else nullcontext():
            return build_report(
                one, candidate, wanted, formats, Progress(progress), False, columns, judge
            )

    if isinstance(opened, Run):
        if metric and not by:
            raise ConfigError(
                f"--metric judges subgroups or a study, but {opened.folder} is one run.",
                "Add --by COLUMN, or rank its candidates with runner compare --metric.",
            )
        return of_run(opened, as_list(by), metric)
    if each_run or candidate or wanted:
        for one in opened.runs:
            if one.finished:
                of_run(one)
    with locked(opened.folder):
        return write_study_page(opened, metric, by_keys(by), figures)
