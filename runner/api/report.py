"""`runner report`: the analysis and the page, from a run's stored results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.api.stored.analysis import analyse
from runner.api.stored.evidence import Evidence
from runner.api.stored.run_folder import Run
from runner.config.settings import chosen_explanations, chosen_figures
from runner.errors import DataError, StoreError
from runner.reports.page import write_page
from runner.reports.progress import Progress
from runner.reports.sweep.findings import Findings
from runner.reports.sweep.page import sweep_page
from runner.stats.comparison.curves import describe_fit
from runner.store.derived import clear_report
from runner.store.files import write_csv, write_json
from runner.store.lock import locked
from runner.store.manifest import read_json

EXPLANATIONS_FILE = "explanations.json"
_PATH_CELLS = 2_000_000
"""Up to this size of design, a regularisation path is drawn without being asked for."""


def report(
    run: str | Path | Run,
    *,
    candidate: str | None = None,
    explain: str | Sequence[str] = (),
    figures: str | Sequence[str] | None = None,
    progress: bool = True,
) -> Path:
    """Write summary.json's analysis, effects.csv, figures/ and report.html; give the page's path.

    `candidate` is the one whose predictions are drawn. Only `explain` runs the run's own classes.
    """
    run = run if isinstance(run, Run) else Run(run)
    formats = chosen_figures(run.config.get("figures", "svg") if figures is None else figures)
    wanted = chosen_explanations(explain)
    with locked(run.folder):
        return build_report(run, candidate, wanted, formats, Progress(progress), trusted=False)


def build_report(
    run: Run,
    candidate: str | None,
    wanted: Sequence[str],
    formats: Sequence[str],
    progress: Progress,
    trusted: bool,
) -> Path:
    """The caller holds the folder's lock."""
    focus = run.candidate(candidate).id if candidate else run.summary["best"]
    with run.store() as store:
        evidence = Evidence(run, store)
        _check(evidence, focus)
        found = replace(analyse(evidence, trusted), focus=focus)
        write_json(found.summary, run.folder / "summary.json")
        if run.manifest["task"] == "clustering":
            found = replace(found, clusterings=_clusterings(evidence, focus, wanted, progress))
        elif focus:
            fitted = describe_fit(evidence.out_of_fold, focus, evidence.part != "pooled")
            explained = _explained(evidence, found, wanted, progress, trusted)
            found = replace(found, fitted=fitted, explained=explained)
    clear_report(run.folder)
    if found.effects is not None:
        write_csv(found.effects, run.folder / "effects.csv")
    return write_page(sweep_page(found), run.folder, formats)


def _check(evidence: Evidence, focus: str | None) -> None:
    run, results = evidence.run, evidence.results
    if run.summary["best"] != next(iter(results["id"][results["rank"].notna()]), None):
        raise StoreError(f"{run.folder} has not finished.", f"Try: runner resume {run.folder}")
    if focus is not None:
        evidence.require_complete(focus)


def _clusterings(
    evidence: Evidence, focus: str | None, wanted: Sequence[str], progress: Progress
) -> dict[str, dict[str, Any]]:
    """The run recorded its winner's portrait. Another candidate's is made on request."""
    store = evidence.store
    found = {result.candidate: dict(result.facts) for result in store.results("cv")}
    if others := [name for name in wanted if name != "model"]:
        progress.notice(f"Clustering has no {', '.join(others)}.")
    portrait = store.meta(f"portrait/{focus}")
    if focus and portrait is None and "model" in wanted:
        from runner.api.stored.reopen import reopen
        from runner.engine.portrait import PortraitJob

        (prediction,) = store.predictions(focus, "cv").values()
        job = PortraitJob(evidence.candidates[focus], prediction.values)
        portrait = job.run(reopen(evidence.run).workspace, lambda event: None)
    return found | ({focus: found[focus] | portrait} if focus and portrait else {})


def _explained(
    evidence: Evidence, found: Findings, wanted: Sequence[str], progress: Progress, trusted: bool
) -> dict[str, dict[str, Any]]:
    """What earlier requests left, what this one adds, and the view recorded with the refit."""
    assert found.focus is not None
    run, path = evidence.run, evidence.run.folder / EXPLANATIONS_FILE
    kept = read_json(path) if path.is_file() else {}
    fits = [*evidence.store.results("holdout"), *evidence.store.results("all")]
    views = {fit.candidate: fit.facts["view"] for fit in fits if fit.facts.get("view")}
    view = views.get(found.focus, {})
    cells = view.get("count", 0) * run.manifest["data"]["rows"]
    if trusted and view.get("penalty") and cells <= _PATH_CELLS:
        wanted = [*wanted, "path"]
    if wanted:
        from runner.api.stored.explain import explain

        try:
            for name, made in explain(evidence, found.focus, wanted, kept, progress).items():
                kept.setdefault(name, {}).update(made)
        except DataError as error:
            if not trusted:
                raise
            progress.notice(f"warning: the report lacks the parts that need the data: {error}")
        write_json(kept, path)
        kept = read_json(path)
    return kept | {name: {**kept.get(name, {}), "view": view} for name, view in views.items()}
