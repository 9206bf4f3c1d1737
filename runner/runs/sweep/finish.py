"""The files that end a run: its tables and summary, then its report, and its entry in a tracker."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from runner.config.settings import Settings, chosen_explanations, chosen_figures
from runner.engine.evaluate import attempt
from runner.files import write_csv, write_json, write_yaml
from runner.formatting import is_number
from runner.reports.progress import Progress
from runner.runs.blend import MEMBERS_FILE, blend_summary, config_of, members_table
from runner.runs.run import Run
from runner.runs.store.database import Store
from runner.runs.store.derived import clear_report
from runner.runs.store.manifest import read_manifest
from runner.runs.store.periods import PERIODS_FILE, period_scores
from runner.runs.store.tables import ranked_candidates, results_table, scores_table
from runner.summary import LaterCheck, Nested, Summary
from runner.validation import later


def write_tables(store: Store) -> Any:
    results = results_table(store)
    write_csv(results, store.folder / "results.csv")
    write_csv(scores_table(store), store.folder / "scores.csv")
    return results


def write_outputs(store: Store) -> None:
    results, metric = write_tables(store), next(iter(store.metrics))
    summary = Summary(best=None, metric=metric, cv=None, holdout=None, corrected=None, tied=None)
    summary = summary.updated(
        pooled=tuple(store.meta("pooled_scores", ())), by_class=tuple(store.meta("by_class"))
    )
    if taken_at := dict(_taken_at(store)):
        summary = summary.updated(taken_at=taken_at)
    if ranked := ranked_candidates(store, results):
        top, winner = summary.as_shown(results).iloc[0], ranked[0]
        summary = summary.updated(
            best=winner.id, cv=top[metric], cv_std=top[f"{metric}_std"], settings=winner.settings
        )
        summary = _with_later(_with_refit(summary, store), store)
        write_yaml(config_of(store, store.config or {}, winner), store.folder / "best.yaml")
    (store.folder / MEMBERS_FILE).unlink(missing_ok=True)
    if blend := blend_summary(store, ranked):
        summary = summary.updated(blend=blend)
        members = members_table(blend, summary.as_shown(results), metric)
        write_csv(members, store.folder / MEMBERS_FILE)
    periods = period_scores(store, read_manifest(store.folder)["classes"], summary.best)
    if periods is not None:
        write_csv(periods, store.folder / PERIODS_FILE)
    if (nested := store.meta("nested")) is not None:
        summary = summary.updated(nested=Nested(**nested))
    summary = summary.updated(candidates=results["status"].value_counts().to_dict())
    write_json(summary.as_dict(), store.folder / "summary.json")


def _taken_at(store: Store) -> Iterator[tuple[str, str]]:
    """A metric's quantile or top share, without which its name says too little."""
    for name, metric in store.metrics.items():
        if is_number(quantile := metric.params.get("quantile")):
            yield name, f"quantile {quantile:g}"
        elif metric.meta.needs == "scores" and is_number(metric.params.get("share")):
            yield name, f"{100 * metric.params['share']:g}%"


def _with_refit(summary: Summary, store: Store) -> Summary:
    looks = store.results("holdout")
    fits = [fit for fit in (*looks, *store.results("all")) if fit.candidate == summary.best]
    if not fits:
        return summary
    return summary.updated(
        holdout=fits[0].scores.get(summary.metric),
        holdout_scores=fits[0].scores,
        holdout_looks=sum(bool(result.scores) for result in looks),
        refit_error=next((result.error for result in fits if result.error), None),
        winner={name: fact for name, fact in fits[-1].facts.items() if name != "view"},
        chosen_threshold=fits[-1].facts.get("threshold"),
    )


def _with_later(summary: Summary, store: Store) -> Summary:
    fit = next((fit for fit in store.results(later.PART) if fit.candidate == summary.best), None)
    if fit is None or (score := fit.scores.get(summary.metric)) is None:
        return summary
    return summary.updated(later=score, later_check=LaterCheck(**fit.facts))


def conclude(run: Run, settings: Settings, tracker: Any, progress: Progress) -> None:
    """What is made from the finished folder alone. A failure here loses nothing of the run."""
    clear_report(run.folder)
    if settings.report:
        from runner.runs.analysis.report import build_report

        wanted = chosen_explanations(settings.explain)
        formats = chosen_figures(settings.figures)
        work = partial(build_report, run, None, wanted, formats, progress, trusted=True)
        without_loss("the report", work, f"To try again: runner report {run.folder}", progress)
    elif settings.refit:
        from runner.runs.analysis.findings import write_analysis_if_quick

        again = f"To try again: runner report {run.folder}"
        without_loss("the analysis", partial(write_analysis_if_quick, run), again, progress)
    if tracker is not None:
        again = f"To try again: runner resume {run.folder}"
        without_loss("the tracker", partial(tracker.log, run), again, progress)


def without_loss(what: str, work: Callable[[], Any], remedy: str, progress: Progress) -> None:
    if error := attempt(what, work)[1].error:
        text = f"{error}\n  The run itself is complete. {remedy}"
        progress.notice(f"warning: {text}") if progress.shown else warnings.warn(text, stacklevel=2)
