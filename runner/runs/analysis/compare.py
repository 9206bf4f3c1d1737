"""One table over one or more runs, from their stored results alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError, StoreError, nearest
from runner.formatting import settings_text
from runner.runs.differences import differing, pipeline_keys, run_keys
from runner.runs.run import Run, Runs, runs_in, saved_command
from runner.runs.stored_results import StoredResults
from runner.spec import STEP_GROUPS
from runner.stats.clusters import incomparable
from runner.stats.comparison.fold_scores import FoldScores
from runner.wording import counted, listed, p_text

if TYPE_CHECKING:
    from runner.stats.comparison.datasets import Ranking


@dataclass(frozen=True, eq=False)
class Comparison:
    """The candidates of one or more runs, side by side."""

    table: pd.DataFrame
    """A row per candidate, ranked among those that share its data and folds."""
    notes: tuple[str, ...]
    ranking: "Ranking | None" = None
    """Over several data sets: `ranks`, `friedman` and `pairs`."""

    def _repr_html_(self) -> str:
        return self.table.to_html(max_rows=20, index=False)


class _Entry:
    """One run's part in a comparison: its candidates that have the metric on every fold."""

    def __init__(self, stored: StoredResults, metric: str, rivals: int) -> None:
        option = stored.metric_option(metric)
        self.run, self.metric, self.meta, self.sign = (
            stored.run,
            metric,
            option.meta,
            option.meta.sign,
        )
        self.scores = stored.fold_scores(metric)
        self.scored = (
            stored.scored(metric, self.scores, stored.influences(metric, rivals))
            if len(self.scores)
            else None
        )
        self.data, self.settings = stored.data_key, run_keys(stored.config)
        self.candidates = [stored.candidates[name] for name in self.scores.index]
        self.pipelines = list(map(pipeline_keys, self.candidates))
        self.seconds = stored.results.set_index("id")["fit_seconds"][self.scores.index].to_numpy()
        self.heading = f"{metric}_pooled" if stored.is_pooled(metric) else metric
        self.left_out = len(stored.candidates) - len(self.scores)
        costs = stored.settings.costs if "costs" in option.meta.inject else {}
        values = {"_target_": option.target, **option.params, **costs}
        self.definition = repr(
            sorted((k, float(v) if type(v) is int else v) for k, v in values.items())
        )
        manifest = stored.run.manifest
        self.folds = self.data, manifest["folds_sha256"], manifest["positive"], self.definition


def compare_runs(
    opened: Sequence[Run], metric: str | None, by: str | None, top: int | None
) -> Comparison:
    entries = _read(opened, metric)
    if not any(len(entry.scores) for entry in entries):
        return _so_far(opened, entries[0].metric, top)
    blocks = defaultdict(list)
    for entry in entries:
        blocks[entry.folds].append(entry)
    rows = [{**e.settings, **pipeline} for e in entries for pipeline in e.pipelines]
    keys = differing(rows)
    if by is not None and by not in keys:
        raise ConfigError(f'the candidates do not differ in "{by}".', nearest(by, keys))
    tables = [_ranked(block, keys) for block in blocks.values() if any(e.scored for e in block)]
    tables = [(table if by is None else _best_by(table, by)).head(top) for table in tables]
    table = _tidied(pd.concat(tables, ignore_index=True), len(entries))
    ranking = _over_data_sets(entries, by)
    return Comparison(table, tuple(_notes(entries, list(blocks.values()), ranking)), ranking)


def open_runs(sources: Sequence[Any]) -> list[Run]:
    """Each run once. A shell's glob also takes in profiles and the like, which are passed over."""
    found: list[Run] = []
    for source in sources:
        if isinstance(source, list | tuple):
            found += open_runs(source)
        elif isinstance(source, Run | Runs):
            found += runs_in(source.folder)
        elif len(sources) == 1 or not saved_command(source):
            found += runs_in(source)
    if not found:
        raise ConfigError("there is nothing to compare.", "Give the folder of at least one run.")
    return list({run.folder.resolve(): run for run in found}.values())


def _read(runs: Sequence[Run], metric: str | None) -> list[_Entry]:
    """Unless one is asked for, the runs of a task are ranked by the first one's metric."""
    entries, chosen = [], dict[str, str]()
    rivals = sum(run.candidate_count for run in runs)
    for run in runs:
        with run.store() as store:
            stored = StoredResults(run, store)
            name = metric or chosen.setdefault(run.manifest["task"], stored.ranking)
            entries.append(_Entry(stored, name, rivals))
    return entries


def _so_far(runs: Sequence[Run], metric: str, top: int | None) -> Comparison:
    """Runs in progress, in which no candidate has every fold yet."""
    table = pd.concat([run.results.head(top).assign(run=str(run.folder)) for run in runs])
    if metric not in table or not (table["status"] == "pending").any():
        raise StoreError(f"no candidate has a {metric} on every fold.")
    keys = [name for name in table if name.partition(".")[0] in STEP_GROUPS]
    columns = [*(["run"] if len(runs) > 1 else []), "id", "status", *keys, metric, "folds"]
    note = "No candidate has every fold yet, so none is ranked: these are the means so far."
    return Comparison(table[columns].reset_index(drop=True), (note,))


def _ranked(block: Sequence[_Entry], keys: Sequence[str]) -> pd.DataFrame:
    """The candidates of runs with the same data and folds, each tested against their best."""
    first = block[0]
    rows = [
        [str(entry.run.folder), name, *map({**entry.settings, **pipeline}.get, keys)]
        for entry in block
        for name, pipeline in zip(entry.scores.index, entry.pipelines, strict=True)
    ]
    scored = FoldScores.join(*(entry.scored for entry in block if entry.scored))
    scores, order = scored.scores, scored.order
    table = pd.DataFrame([rows[at] for at in order], columns=["run", "id", *keys], dtype=object)
    table.insert(0, "rank", range(1, len(table) + 1))
    scores = scores[order]
    table = table.assign(
        metric=first.heading, score=scores.mean(axis=1), score_std=pd.DataFrame(scores).std(axis=1)
    )
    if len(table) > 1:
        tests = scored.take(order).against_best()
        table = table.join(tests[["difference", "low", "high", "p_adjusted", "tied"]])
    return table.assign(fit_seconds=np.concatenate([entry.seconds for entry in block])[order])


def _best_by(table: pd.DataFrame, key: str) -> pd.DataFrame:
    values = table[key].map(repr)
    return table.assign(candidates=values.map(values.value_counts()))[~values.duplicated()]


def _tidied(table: pd.DataFrame, runs: int) -> pd.DataFrame:
    if table["metric"].nunique() == 1:
        name = table.pop("metric").iloc[0]
        table = table.rename(columns={"score": name, "score_std": f"{name}_std"})
    return table.drop(columns=["run"] if runs == 1 else []).dropna(axis=1, how="all")


def _data_names(entries: Sequence[_Entry]) -> dict[str, str]:
    """A file's or a built-in table's name; or the run's folder, where two names are the same."""
    firsts = {entry.data: entry for entry in reversed(entries)}
    names = {}
    for data in dict.fromkeys(entry.data for entry in entries):
        settings = firsts[data].settings
        from_file = settings["dataset"] == "file"
        names[data] = Path(settings["dataset.path"]).name if from_file else settings["dataset"]
    distinct = len(set(names.values())) == len(names)
    return names if distinct else {data: str(firsts[data].run.folder) for data in names}


def _over_data_sets(entries: Sequence[_Entry], by: str | None) -> "Ranking | None":
    """The runs of one data set, such as those of several seeds, count once, with their mean."""
    names = _data_names(entries)
    keys = differing([pipeline for entry in entries for pipeline in entry.pipelines])
    if len(names) < 2 or not keys:
        return None
    keys = [by] if by in keys else keys
    rows = [
        [
            settings_text({k: pipeline[k] for k in keys if k in pipeline}),
            names[entry.data],
            at,
            score,
        ]
        for at, entry in enumerate(entries)
        for pipeline, score in zip(
            entry.pipelines, entry.sign * entry.scores.mean(axis=1), strict=True
        )
    ]
    long = pd.DataFrame(rows, columns=["candidate", "data", "run", "score"])
    best = long.groupby(["candidate", "data", "run"], sort=False)["score"].max().reset_index()
    wide = best.pivot_table("score", "candidate", "data", sort=False)
    wide = wide.reindex(columns=list(names.values())).dropna()
    if len(wide) < 2:
        return None
    from runner.stats.comparison.datasets import rank_over

    return rank_over(wide)


def _notes(
    entries: Sequence[_Entry], blocks: Sequence[Sequence[_Entry]], ranking: "Ranking | None"
) -> Iterator[str]:
    if left_out := sum(entry.left_out for entry in entries):
        yield f"Left out, for want of a score on every fold: {counted(left_out, 'candidate')}."
    data_sets = len({entry.data for entry in entries})
    if len(blocks) > 1:
        what = "data" if data_sets > 1 else "folds"
        if data_sets == 1 and len({entry.folds[1] for entry in entries}) == 1:
            same = len({entry.definition for entry in entries}) == 1
            what = "positive classes" if same else "settings of the metric"
        yield (
            f"The runs have different {what} ({listed(b[0].run.folder for b in blocks)}), so "
            "their scores are not paired: ranks and tests hold only within the same data and folds."
        )
    elif len(entries) > 1:
        yield "The runs have the same data and folds, so their candidates are compared in pairs."
    if any(entry.scored and not entry.scored.testable for entry in entries):
        yield "A single split gives no paired test."
    if caution := incomparable(entries[0].meta, [c for e in entries for c in e.candidates]):
        yield caution
    if data_sets > 1 and ranking is None:
        yield "No two candidates were scored on every data set, so none is ranked over them."
    if ranking is not None and (test := ranking.friedman):
        yield (
            f"Friedman test over {data_sets} data sets: chi-squared = {test['statistic']:.4g} "
            f"on {test['df']} df, {p_text(test['p'])}."
        )
    if ranking is not None and data_sets < 6:
        yield f"With {data_sets} data sets no pair can reach p < 0.05: that takes at least 6."
