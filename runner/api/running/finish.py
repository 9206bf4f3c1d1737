"""What follows the search: diagnostics, the winner's refit and holdout score, and the files."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from runner.api.running.session import Session
from runner.api.stored.run_folder import Run
from runner.config.files import Node
from runner.config.saved import candidate_config
from runner.config.settings import chosen_explanations, chosen_figures
from runner.engine.divide import divide
from runner.engine.evaluate import attempt
from runner.engine.events import Lost
from runner.engine.jobs import RefitJob
from runner.engine.plan import grow
from runner.reports.progress import Progress
from runner.spec import Candidate, FoldResult, Split
from runner.store.database import Store
from runner.store.derived import clear_report
from runner.store.files import replacing, write_csv, write_json, write_yaml
from runner.store.tables import metric_names, results_table, scores_table
from runner.targets import instantiate

MODEL_FILE = "model.joblib"


def diagnose_designs(session: Session) -> None:
    setup, store = session.setup, session.store
    kind = setup.settings["diagnostics"]["name"]
    if kind == "none":
        return
    from runner.engine.designs import DesignJob

    known = store.diagnostics()
    wanted = [c for c in store.candidates() if not c.skipped and c.id not in known]
    if not wanted:
        return
    tree = grow(map(setup.workspace.registry.recipe, wanted))
    # Models cost nothing here, so the tree is cut only between designs.
    designs = {keys[:-1]: family.key for keys, family in tree.leaves()}
    costs = {family.key: float(designs[keys[:-1]] == family.key) for keys, family in tree.leaves()}
    parts = divide(tree, session.scheduler.executor.slots, costs)
    jobs = [DesignJob(part, setup.folds.holdout, kind == "regression") for part in parts]
    for job, found in zip(jobs, session.scheduler.run(jobs), strict=True):
        if isinstance(found, Lost):
            found = {c.id: {"note": f"diagnostics {found.cause}"} for c in job.candidates}
        store.set_diagnostics(found)


def winner_of(store: Store) -> Candidate | None:
    table = results_table(store)
    ranked = table["id"][table["rank"].notna()]
    return next((c for c in store.candidates() if len(ranked) and c.id == ranked.iloc[0]), None)


def foresee_refit(session: Session) -> None:
    """A lone candidate is the winner, so its refit can run beside its last fold. Not under a time
    limit, though: a refit has none, and this candidate has yet to show that it ends."""
    setup = session.setup
    patient = setup.settings["executor"].get("timeout") is None
    if setup.settings["refit"] and setup.size == 1 and patient:
        session.scheduler.spare.append(RefitJob(setup.preview[0], setup.folds.holdout))


def refit_winner(session: Session) -> None:
    """Fit the winner on the sweep's rows, test it once on the holdout, and save it."""
    setup, store = session.setup, session.store
    refit, holdout = setup.settings["refit"], setup.folds.holdout
    saved = store.meta("model")
    winner = winner_of(store) if refit or saved else None
    wanted = winner and {"id": winner.id, "refit": refit}
    if saved and (winner is None or saved["id"] != winner.id):
        _forget_model(store)
    if winner is None or not refit or (saved == wanted and (store.folder / MODEL_FILE).exists()):
        return
    winner = next((c for c in setup.preview if c.id == winner.id), winner)  # as foreseen
    splits = [holdout]
    if refit == "all" and len(holdout.test):
        splits.append(Split(np.arange(len(setup.dataset.frame)), holdout.test[:0], part="all"))
    outcomes = session.scheduler.run([RefitJob(winner, split) for split in splits])
    for split, outcome in zip(splits, outcomes, strict=True):
        lost = isinstance(outcome, Lost)
        result, model = (
            (FoldResult(winner.id, split.key, error=f"the refit {outcome.cause}"), None)
            if lost
            else outcome
        )
        store.add_results([result])
        if result.error:
            session.say(f"warning: {result.error}")
    _forget_model(store)
    if model is not None:
        with replacing(store.folder / MODEL_FILE) as draft:
            draft.write_bytes(model)
        store.set_meta(model=wanted)


def _forget_model(store: Store) -> None:
    store.set_meta(model=None)
    (store.folder / MODEL_FILE).unlink(missing_ok=True)


def write_tables(store: Store) -> Any:
    results = results_table(store)
    write_csv(results, store.folder / "results.csv")
    write_csv(scores_table(store), store.folder / "scores.csv")
    return results


def write_outputs(store: Store) -> None:
    results, names = write_tables(store), metric_names(store)
    summary: dict[str, Any] = dict.fromkeys(
        ["best", "metric", "cv", "holdout", "corrected", "tied"]
    )
    summary["metric"] = names[0]
    if results["rank"].notna().any():
        top = results.iloc[0]
        winner = next(c for c in store.candidates() if c.id == top["id"])
        summary |= {"best": winner.id, "cv": top[names[0]], "cv_std": top[f"{names[0]}_std"]}
        summary |= {
            "settings": dict(winner.settings),
            **_holdout_summary(store, winner.id, names[0]),
        }
        write_yaml(candidate_config(store.meta("config"), winner.steps), store.folder / "best.yaml")
    if (nested := store.meta("nested")) is not None:
        summary["nested"] = nested
    summary["candidates"] = results["status"].value_counts().to_dict()
    write_json(summary, store.folder / "summary.json")


def _holdout_summary(store: Store, winner: str, metric: str) -> dict[str, Any]:
    looks = store.results("holdout")
    fits = [result for result in (*looks, *store.results("all")) if result.candidate == winner]
    if not fits:
        return {}
    return {
        "holdout": fits[0].scores.get(metric),
        "holdout_scores": dict(fits[0].scores),
        "holdout_looks": sum(bool(result.scores) for result in looks),
        "refit_error": next((result.error for result in fits if result.error), None),
        "winner": {name: fact for name, fact in fits[-1].facts.items() if name != "view"},
        "chosen_threshold": fits[-1].facts.get("threshold"),
    }


def conclude(run: Run, settings: Node, progress: Progress) -> None:
    """What is made from the finished folder alone. A failure here loses nothing of the run."""
    clear_report(run.folder)
    if settings["report"]:
        from runner.api.report import build_report

        wanted = chosen_explanations(settings["explain"])
        formats = chosen_figures(settings["figures"])
        work = partial(build_report, run, None, wanted, formats, progress, trusted=True)
        _without_loss("the report", work, f"To try again: runner report {run.folder}", progress)
    if "_target_" in (tracker := settings["tracker"]):
        again = f"To try again: runner resume {run.folder}"
        _without_loss("the tracker", partial(instantiate(tracker).log, run), again, progress)


def _without_loss(what: str, work: Callable[[], Any], remedy: str, progress: Progress) -> None:
    if error := attempt(what, work)[1].error:
        text = f"{error}\n  The run itself is complete. {remedy}"
        progress.notice(f"warning: {text}") if progress.shown else warnings.warn(text, stacklevel=2)
