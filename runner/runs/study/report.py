"""Write a study's page, from its runs' stored results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from runner.config.settings import chosen_figures
from runner.formatting import setting_text, settings_text
from runner.reports.formats import Cell
from runner.reports.metric_words import metric_in_words
from runner.runs.folders import Study
from runner.runs.run import Run
from runner.runs.stored_results import StoredResults
from runner.runs.study.compare import pivot_runs

_MOST_METHODS = 100


def write_study_page(study: Study, metric: str | None, by: Sequence[str], figures: Any) -> Path:
    """The diagram is always written as PDF too."""
    from runner.reports.page import write_page  # which imports matplotlib
    from runner.reports.study.page import study_page

    formats = chosen_figures(study.runs[0].saved_config["figures"] if figures is None else figures)
    found = pivot_runs(study.runs, metric, by, _MOST_METHODS)
    assert found.pivot is not None
    rows = [_row(study, run, varied) for run, varied in zip(study.runs, study.varied, strict=True)]
    runs = pd.DataFrame(rows, dtype=object)
    runs = runs[[*runs.columns.drop("best candidate"), "best candidate"]]
    first = study.runs[0]
    name, words = first.name or study.folder.resolve().name, _metrics_in_words(study, metric)
    page = study_page(name, found.pivot, found.ranking, found.notes, runs, words, first.note)
    clear_study_page(study.folder)
    return write_page(page, study.folder, list(dict.fromkeys([*formats, "pdf"])))


def _metrics_in_words(study: Study, name: str | None) -> list[str]:
    """Each once, and of no one table's target."""
    words = []
    for run in (run for run in study.runs if run.finished):
        with run.store() as store:
            stored = StoredResults(run, store)
            words.append(metric_in_words(stored.metric_option(name or stored.ranking)))
    return list(dict.fromkeys(words))


def _row(study: Study, run: Run, varied: dict[str, Any]) -> dict[str, Any]:
    """It links to the run's own page, or else to the next best thing that the run has."""
    name = study.name_of(run)
    files = ("report.html", "results.csv", "config.yaml")
    file = next((file for file in files if (run.folder / file).is_file()), "")
    best = "not finished"
    if run.finished:
        summary = run.read_summary()
        best = f"{summary.best} {settings_text(summary.settings)}" if summary.best else "none"
    keys = {key: setting_text(value) for key, value in varied.items()}
    return {"run": Cell(f"{name}/{file}", link=f"{name}/{file}"), **keys, "best candidate": best}


def clear_study_page(folder: Path) -> None:
    """It must not outlive the results that it shows."""
    for path in (folder / "report.html", *folder.glob("figures/critical_difference.*")):
        path.unlink(missing_ok=True)
