"""A run and a study as a notebook shows them: the conclusions and the table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from runner.config.settings import Settings
from runner.reports.notebook import view
from runner.reports.page import Block, Table
from runner.reports.sweep.findings import Findings
from runner.reports.sweep.page import overview
from runner.runs.store.database import CLUSTER_SUMMARY, Store
from runner.runs.store.tables import results_table
from runner.summary import Summary
from runner.tasks import TASKS
from runner.verdict import Verdict


def run_view(store: Store, manifest: Mapping[str, Any], summary: Summary | None) -> str:
    """There is no `summary` while it is unfinished."""
    results, heading = results_table(store), _heading(store.folder, manifest)
    if summary is None:
        go_on = f"If it has stopped: `runner resume {store.folder}`"
        caution = Verdict("warning", "Unfinished", "These are the scores so far.", go_on)
        return view([*heading, caution, Table(results)])
    clusterings = {}
    if TASKS[manifest["task"]].finds_clusters:
        clusterings = {
            fit.candidate: {**fit.facts, **store.meta(CLUSTER_SUMMARY.format(fit.candidate), {})}
            for fit in store.results("cv")
        }
    found = Findings(
        str(store.folder),
        manifest,
        Settings.of(store.config or {}),
        summary,
        summary.as_shown(results),
        {candidate.id: candidate for candidate in store.candidates()},
        store.meta("keys"),
        store.metrics[summary.metric],
        len(store.split_numbers(store.meta("scored_part"))),
        minor_leaks=store.meta("minor_leaks") or (),
        holdout_rows=len(store.splits("holdout")[0].test),
        focus=summary.best,
        clusterings=clusterings,
    )
    return view([*heading, *overview(found)], figures=True)


def study_view(folder: Any, manifest: Mapping[str, Any], winners: pd.DataFrame) -> str:
    """`manifest` is that of its first run."""
    about = "Each run's best candidate. `runner.compare(study)` ranks and tests them all."
    table = Table(winners.dropna(axis=1, how="all"), about)
    return view(
        [f"A study of {len(winners):,} runs, in `{folder}`", manifest.get("note"), table], True
    )


def _heading(folder: Any, manifest: Mapping[str, Any]) -> list[Block | None]:
    what = f"{manifest['task']} of {manifest['data']['rows']:,} rows, in `{folder}`"
    return [f"{manifest.get('name') or 'A run'}: {what}", manifest.get("note")]
