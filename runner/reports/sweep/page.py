"""A sweep's page: conclusions first, then the evidence, then how to make it again."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from runner.formatting import settings_text
from runner.reports.page import Block, Code, Details, Page, Section, Table
from runner.reports.sweep.blend import blend_section
from runner.reports.sweep.cluster_sections import cluster_sections
from runner.reports.sweep.findings import Findings
from runner.reports.sweep.first_screen import first_screen
from runner.reports.sweep.leaderboard import leaderboard_table, reproduce_command
from runner.reports.sweep.model import on_request, own_view
from runner.reports.sweep.periods import periods_section
from runner.reports.sweep.predictions import prediction_charts
from runner.reports.sweep.scores import effects_chart, leaderboard_chart, parameter_charts
from runner.reports.sweep.subgroups import subgroups_section
from runner.wording import as_code, counted, listed


def sweep_page(found: Findings) -> Page:
    dataset, target = found.config.dataset, found.manifest["target"]
    name = Path(dataset.params["path"] or dataset.name).name
    predicts = target and found.task.learns_target
    ranking = found.summary.heading(found.metric)
    subtitle = (
        f"{found.manifest['task'].capitalize()} of {found.manifest['data']['rows']:,} rows: "
        f"{counted(len(found.results), 'candidate')}, ranked by {ranking}, "
        f"where {'higher' if found.sign > 0 else 'lower'} is better."
    )
    explained = found.explained.get(found.focus or "", {})
    sections = {
        "Conclusions": first_screen(found),
        **cluster_sections(found),
        "Leaderboard": _leaderboard(found),
        "Blend": blend_section(found),
        "Periods": periods_section(found),
        "Subgroups": subgroups_section(found),
        "What mattered": _effects(found),
        "Balancing": _balancing(found),
        "Predictions": _predictions(found),
        "Model": own_view(explained),
        "Explanations": on_request(found, explained),
        "Failures and notes": _failures(found),
        "Data": _data(found),
        "Reproduce": _reproduce(found),
    }
    if dataset.params["path"] and found.manifest["data"]["reading"].get("format") == "frame":
        name = "a table from Python"
    title = f"{target} in {name}" if predicts else name
    if own_name := found.manifest.get("name"):
        title = f"{own_name}: {title}"
    parts = [Section(name, list(held)) for name, held in sections.items()]
    return Page(title, subtitle, parts, found.manifest.get("note"))


def overview(found: Findings) -> list[Block | None]:
    """What a notebook shows."""
    return [*first_screen(found), *_leaderboard(found), *_failures(found)]


def _leaderboard(found: Findings) -> Iterator[Block | None]:
    yield leaderboard_chart(found)
    yield leaderboard_table(found)
    if holdout := found.summary.holdout_scores:
        scores = {name: [found.results[name].iloc[0], value] for name, value in holdout.items()}
        both = pd.DataFrame({"scored on": ["cross-validation", "holdout"], **scores})
        yield Table(
            both.rename(columns=found.summary.heading), "The best candidate's other metrics."
        )
    if nested := found.summary.nested:
        winners = [w and f"{w['id']} {settings_text(w['settings'])}" for w in nested.winners]
        folds = pd.DataFrame({found.metric: nested.scores, "winner": winners})
        yield Table(
            folds.set_axis(folds.index + 1).reset_index(names="outer fold"),
            "Nested validation: each outer fold ran the whole search, and scored its own winner.",
        )


def _effects(found: Findings) -> Iterator[Block | None]:
    if chart := effects_chart(found):
        yield (
            f"Each effect is the change in {found.metric} between two values of a key, each at its "
            "best, with a 95% interval of its own. The numbers are in `effects.csv`."
        )
        yield chart
    yield from parameter_charts(found)
    if chart and found.effects is not None:
        yield Details("Effects as a table", [Table(found.effects)])


def _balancing(found: Findings) -> Iterator[Block]:
    if balance := found.balance:
        yield balance.verdict
        yield Table(
            balance.table,
            "Each strategy with the same other steps, where the sweep has them. "
            "roc_auc and average_precision judge the ranking, "
            "brier and log_loss the probabilities (lower is better), and the rest the decisions. "
            f"A tuned threshold is the best for {balance.decision} on the other folds.",
        )


def _predictions(found: Findings) -> Iterator[Block]:
    if found.fitted is not None and found.focus is not None:
        yield f"Out-of-fold predictions of {found.focus}: {as_code(found.named(found.focus))}"
        manifest = found.manifest
        yield from prediction_charts(found.fitted, manifest["classes"], manifest["target"])


def _failures(found: Findings) -> Iterator[Block]:
    noted = found.results[found.results["note"].fillna("") != ""]
    rows = [
        {"status": status, "count": len(alike), "candidates": listed(alike["id"], 2), "note": note}
        for (status, note), alike in noted.groupby(["status", "note"], sort=False)
    ]
    if rows:
        rows.sort(key=lambda row: row["status"] != "failed")
        yield Table(pd.DataFrame(rows), max_rows=100)


def _data(found: Findings) -> Iterator[Block]:
    data = found.manifest["data"]
    yield from data["notes"]
    if found.task.has_folds:
        scheme = found.config.validation.name
        yield f"Validation: `{scheme}`, scored on {counted(found.folds, 'split')}."
    columns = pd.DataFrame(list(data["columns"].items()), columns=["column", "kind"])
    columns["predictor"] = columns["column"].isin(data["predictors"])
    yield Details("Columns", [Table(columns)])


def _reproduce(found: Findings) -> Iterator[Block]:
    manifest = found.manifest
    yield (
        "This runs the saved config again, and checks its scores against these. "
        "For one candidate, add `--candidate` and its id."
    )
    yield Code(reproduce_command(found))
    yield f"The run was made on {manifest['created'][:10]} with:"
    yield Code("\n".join([manifest["command"], *manifest.get("resumed", ())]))
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    yield f"{versions}. Data sha256: `{manifest['data']['sha256'][:16]}`"
