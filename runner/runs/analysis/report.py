"""Write a run's analysis and its page, from its stored results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.errors import DataError
from runner.files import write_csv, write_json
from runner.reports.page import write_page
from runner.reports.progress import Progress
from runner.reports.sweep.findings import Findings, Subgroups
from runner.reports.sweep.page import sweep_page
from runner.reports.sweep.subgroups import subgroup_verdicts
from runner.runs.analysis.findings import write_analysis
from runner.runs.run import Run
from runner.runs.store.database import CLUSTER_SUMMARY
from runner.runs.store.derived import EXPLANATIONS_FILE, SUBGROUPS_FILE, clear_page
from runner.runs.store.manifest import read_json
from runner.runs.store.periods import period_scores
from runner.runs.stored_results import StoredResults
from runner.stats.comparison.curves import describe_fit

_PATH_CELLS = 2_000_000
"""Up to this size of design, a regularisation path is drawn without being asked for."""


def build_report(
    run: Run,
    candidate: str | None,
    wanted: Sequence[str],
    formats: Sequence[str],
    progress: Progress,
    trusted: bool,
    by: Sequence[str] = (),
    metric: str | None = None,
) -> Path:
    """The caller holds the folder's lock. `metric` judges the subgroups of the columns in `by`."""
    focus = run.candidate(candidate).id if candidate else run.read_summary().best
    with run.store() as store:
        stored = StoredResults(run, store)
        _check(stored, focus)
        subgroups = _subgroups(stored, focus, by, metric) if by else None
        periods = period_scores(store, run.manifest["classes"], focus)
        found = write_analysis(stored, trusted)
        found = replace(found, focus=focus, periods=periods, subgroups=subgroups)
        found = replace(found, fold_scores=stored.scores)
        if run.task.finds_clusters:
            found = replace(found, clusterings=_clusterings(stored, focus, wanted, progress))
        elif focus:
            fitted = describe_fit(stored.out_of_fold, focus, stored.part != "pooled")
            explained = _explained(stored, found, wanted, progress, trusted)
            found = replace(found, fitted=fitted, explained=explained)
    clear_page(run.folder)
    return write_page(sweep_page(found), run.folder, formats)


def _check(stored: StoredResults, focus: str | None) -> None:
    run, results = stored.run, stored.results
    if run.read_summary().best != next(iter(results["id"][results["rank"].notna()]), None):
        raise run.unfinished()
    if focus is not None:
        stored.require_complete(focus)


def _subgroups(
    stored: StoredResults, focus: str | None, by: Sequence[str], metric: str | None
) -> Subgroups:
    """Write subgroups.csv, and the findings in summary.json."""
    from runner.runs.analysis.subgroups import find_subgroups  # which imports the readers

    run, found = stored.run, find_subgroups(stored, focus, by, metric)
    write_csv(found.table, run.folder / SUBGROUPS_FILE)
    summary = run.read_summary().updated(subgroups=tuple(subgroup_verdicts(found, run.manifest)))
    write_json(summary.as_dict(), run.folder / "summary.json")
    return found


def _clusterings(
    stored: StoredResults, focus: str | None, wanted: Sequence[str], progress: Progress
) -> dict[str, dict[str, Any]]:
    """The run recorded a summary of its winner's clusters. Another's is made now."""
    store = stored.store
    found = {result.candidate: dict(result.facts) for result in store.results("cv")}
    if others := [name for name in wanted if name != "model"]:
        progress.notice(f"Clustering has no {', '.join(others)}.")
    summary = store.meta(CLUSTER_SUMMARY.format(focus))
    if focus and summary is None:
        from runner.runs.analysis.clusters import summarise_clusters  # which imports the readers

        summary = summarise_clusters(stored, focus, trusted="model" in wanted)
    return found | ({focus: found[focus] | summary} if focus and summary else {})


def _explained(
    stored: StoredResults, found: Findings, wanted: Sequence[str], progress: Progress, trusted: bool
) -> dict[str, dict[str, Any]]:
    """What earlier requests left, what this one adds, and the view recorded with the refit."""
    assert found.focus is not None
    run, path = stored.run, stored.run.folder / EXPLANATIONS_FILE
    kept = read_json(path) if path.is_file() else {}
    fits = [*stored.store.results("holdout"), *stored.store.results("all")]
    views = {fit.candidate: fit.facts["view"] for fit in fits if fit.facts.get("view")}
    view = views.get(found.focus, {})
    cells = view.get("count", 0) * run.manifest["data"]["rows"]
    if trusted and view.get("penalty") and cells <= _PATH_CELLS:
        wanted = [*wanted, "path"]
    if wanted:
        from runner.runs.analysis.explain import explain

        try:
            for name, made in explain(stored, found.focus, wanted, kept, progress).items():
                kept.setdefault(name, {}).update(made)
        except DataError as error:
            if not trusted:
                raise
            progress.notice(f"warning: the report lacks the parts that need the data: {error}")
        write_json(kept, path)
        kept = read_json(path)
    for name, view in views.items():
        # Format 1 recorded no contrasts, so there a view that was made later is the better one.
        if "contrasts" in view or "contrasts" not in kept.get(name, {}).get("view", ()):
            kept.setdefault(name, {})["view"] = view
    return kept
