"""A candidate's scores within the levels of some columns, from its stored predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from runner.data.bands import as_levels
from runner.errors import ConfigError
from runner.metrics.applies import can_pool
from runner.metrics.scoring import Metric
from runner.reports.sweep.findings import Subgroups
from runner.runs.columns import named_columns, own_columns
from runner.runs.stored_results import StoredResults, is_packaged
from runner.spec import Prediction
from runner.stats.subgroups.compare import ColumnLevels, compare_subgroups, target_facts
from runner.stats.subgroups.pooled_rows import PooledRows
from runner.wording import label_text


def find_subgroups(
    stored: StoredResults, candidate: str | None, by: Sequence[str], metric: str | None
) -> Subgroups:
    """`metric` judges them in place of the ranking metric."""
    run = stored.run
    if not run.task.has_folds or candidate is None:
        raise ConfigError(
            f"--by scores out-of-fold predictions, but {run.folder} has none of a winner.",
            f"For its rows beside their columns: runner export {run.folder} predictions --keep A,B",
        )
    names = named_columns(run, by, "--by")
    scored = PooledRows.of(stored.out_of_fold, candidate)
    metrics, judges = _metrics(stored, scored.outcome.prediction, metric)
    rows, places = np.unique(scored.rows, return_inverse=True)
    groupings, group = {}, named_columns(run, stored.settings.dataset.params["group"], "--by")
    for name, column in own_columns(run, names).iloc[rows].items():
        own = scored
        if name in group:  # whether one group is served worse is a question about its own rows
            own, column = replace(scored, units=scored.rows), column.map(label_text)
        codes, levels = as_levels(column)
        groupings[str(name)] = ColumnLevels(own, codes[places], levels)
    overall = {each.name: each(scored.outcome)[0] for each in metrics} | target_facts(scored)
    table = compare_subgroups(groupings, metrics, judges)
    return Subgroups(table, metrics[0].name, overall, stored.dependence)


def _metrics(
    stored: StoredResults, prediction: Prediction, asked: str | None
) -> tuple[list[Metric], list[Metric]]:
    """All to report, and those to judge by: the first, and one that any rows can give.

    R2 would call a subgroup worse for having a narrow target, so its errors are judged instead.
    """
    if asked and not is_packaged(stored.metric_option(asked)):
        raise ConfigError(
            f"{asked} is code of your own, which runner report does not run.", "Try another metric."
        )
    names = [name for name in (asked, *stored.metrics) if name and name != "adjusted_r2"]
    ours = [stored.metric(name) for name in names if is_packaged(stored.metric_option(name))]
    ours = [m for m in ours if stored.part != "pooled" or can_pool(m.needs)]
    if asked and ours and (lacking := ours[0].lacks(prediction)):
        raise ConfigError(f"there is no {asked}, as {lacking}.", "Try another metric.")
    ours = [metric for metric in ours if not metric.lacks(prediction)]
    plain = stored.packaged("accuracy" if stored.run.manifest["classes"] else "rmse")
    first = ours[0] if ours and not ours[0].traits.needs_spread else plain
    metrics = {metric.name: metric for metric in (first, *ours, plain)}
    return list(metrics.values()), [first] if first.name == plain.name else [first, plain]
