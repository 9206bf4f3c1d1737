"""What a comparison needs of each run, read from its stored results alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from runner.metrics.twins import SAME_AS_OURS
from runner.runs.differences import pipeline_keys, run_keys
from runner.runs.run import Run
from runner.runs.setup import Setup
from runner.runs.store.database import Store
from runner.runs.stored_results import StoredResults, is_packaged
from runner.runs.study.same_rows import ScoredRows, row_labels
from runner.stats.comparison.out_of_fold import size_ratio
from runner.wording import listed

_MARKS = {"added": "+", "removed": "-", "changed": "~"}


@dataclass(frozen=True, eq=False)
class OuterFolds:
    """A run's nested validation. The tables have a row per candidate, a column per outer fold."""

    whole: np.ndarray
    """The scores of the whole search."""
    ratio: float
    inner: pd.DataFrame
    """Means over the inner folds, higher being better."""
    outer: pd.DataFrame
    """Only the winners have a score."""

    def of(self, candidates: Sequence[str]) -> np.ndarray | None:
        """The scores that a search of these candidates alone would have had, if they are known."""
        inner = self.inner.reindex(candidates)
        if inner.isna().all().any():
            return None
        outer = self.outer.reindex(index=candidates, columns=inner.columns)
        found = np.array([outer.at[name, fold] for fold, name in inner.idxmax().items()], float)
        return None if np.isnan(found).any() else found


@dataclass(frozen=True, eq=False)
class RowPairing:
    """How a run stands to the others of a comparison."""

    rows: ScoredRows
    label: int
    """Equal for runs that have the same rows."""
    by_row: bool
    """False where runs on the same folds draw different rows together: only folds pair then."""


class ComparedRun:
    """One run's part in a comparison: its candidates that have the metric on every fold."""

    def __init__(
        self, stored: StoredResults, metric: str, rivals: int, pairing: RowPairing
    ) -> None:
        option, manifest = stored.metric_option(metric), stored.run.manifest
        self.run, self.metric, self.meta = stored.run, metric, option.meta
        self.sign, self.packaged = option.meta.sign, is_packaged(option)
        stored.pool_if_needed(metric)
        self.scores = stored.fold_scores(metric)
        by_row = len(self.scores) and pairing.by_row
        influences = stored.influences(metric, rivals) if by_row else None
        self.scored = stored.scored(metric, self.scores, influences) if len(self.scores) else None
        self.data, self.settings = pairing.rows.data, run_keys(stored.config)
        self.scored_rows, self.rows_label = pairing.rows, pairing.label
        self.label = self.run.name or str(self.run.folder)
        self.question = manifest["task"], manifest["target"], metric
        self.columns: str | None = None
        """How its predictors differ from those of the first run with the same rows."""
        self.holdout = _holdout_scores(stored, metric)
        self.candidates = [stored.candidates[name] for name in self.scores.index]
        self.pipelines = list(map(pipeline_keys, self.candidates))
        self.unscored = [
            pipeline_keys(candidate)
            for name, candidate in stored.candidates.items()
            if name not in self.scores.index and not candidate.skipped
        ]
        self.seconds = stored.results.set_index("id")["fit_seconds"][self.scores.index].to_numpy()
        pooled = stored.is_pooled(metric)
        self.heading = f"{metric}_pooled" if pooled else metric
        self.repeats = stored.repeats(influences)
        """Of each column of `scored`."""
        self.left_out = len(stored.candidates) - len(self.scores)
        self.steered = bool(stored.settings.search.meta.adaptive or stored.store.eliminated())
        """Whether scores on these folds decided which candidates were scored."""
        self.nested = _outer_folds(stored) if metric == stored.ranking and not pooled else None
        costs = stored.settings.costs if "costs" in option.meta.inject else {}
        target = SAME_AS_OURS.get(option.target or "", option.target)
        values = {"_target_": target, **option.params, **costs}
        self.definition = repr(
            sorted((k, float(v) if type(v) is int else v) for k, v in values.items())
        )
        self.folds = pairing.label, manifest["folds_sha256"], manifest["positive"], self.definition

    @cached_property
    def setup(self) -> Setup:
        manifest = self.run.manifest
        data = {**manifest["data"], "column_digests": self.scored_rows.columns}
        return Setup.read(self.run.folder, {**manifest, "data": data})

    @property
    def rows(self) -> list[dict[str, object]]:
        """Each scored candidate's keys, with the run's own."""
        own = {"run": str(self.run.folder), "name": self.run.name, "columns": self.columns}
        return [{**own, **self.settings, **pipeline} for pipeline in self.pipelines]


def read_entries(runs: Sequence[Run], metric: str | None) -> list[ComparedRun]:
    """Unless one is asked for, the runs of a task are ranked by the first one's metric."""
    entries, chosen = [], dict[str, str]()
    rivals = sum(run.candidate_count for run in runs)
    for run, pairing in zip(runs, _pairings(runs), strict=True):
        with run.store() as store:
            stored = StoredResults(run, store)
            name = metric or chosen.setdefault(run.manifest["task"], stored.ranking)
            entries.append(ComparedRun(stored, name, rivals, pairing))
    return entries


def _pairings(runs: Sequence[Run]) -> list[RowPairing]:
    rows, units = [], defaultdict(set)
    for run in runs:
        with run.store() as store:
            rows.append(ScoredRows(StoredResults(run, store)))
    keys = list(zip(row_labels(rows), (run.manifest["folds_sha256"] for run in runs), strict=True))
    for key, own in zip(keys, rows, strict=True):
        units[key].add(own.units)
    return [
        RowPairing(own, key[0], len(units[key]) == 1) for key, own in zip(keys, rows, strict=True)
    ]


def mark_columns(entries: Sequence[ComparedRun]) -> None:
    """Fill in each one's `columns`, as `+added -removed ~changed`."""
    firsts: dict[int, ComparedRun] = {}
    for entry in sorted(entries, key=lambda entry: entry.run.manifest["created"]):
        first = firsts.setdefault(entry.rows_label, entry)
        changes = {} if first is entry else entry.setup.column_changes(first.setup)
        marked = (_MARKS[how] + listed(names, 3) for how, names in changes.items())
        entry.columns = "; ".join(marked) or None


def _holdout_scores(stored: StoredResults, metric: str) -> dict[str, float]:
    """By candidate: the winner, and any that was the winner before the run was widened."""
    found = {fit.candidate: fit.scores.get(metric) for fit in stored.store.results("holdout")}
    if metric not in stored.metrics and stored.run.truth:
        (split,) = stored.store.splits("holdout")
        for name in found:
            for prediction in stored.store.predictions(name, "holdout").values():
                found[name] = stored.metric(metric)(
                    stored.run.truth.outcome(split.test, prediction)
                )[0]
    return {name: float(score) for name, score in found.items() if score is not None}


def _outer_folds(stored: StoredResults) -> OuterFolds | None:
    store, metric, nested = stored.store, stored.ranking, stored.store.meta("nested")
    if nested is None or not stored.run.finished:
        return None
    whole = np.array(nested["scores"], dtype=float)
    if np.isnan(whole).any():
        return None
    count, prefix = len(whole), "pooled-" if stored.part == "pooled" else ""
    inner = {
        fold: _by_split(store, f"{prefix}inner{count}-{fold}", metric).mean(axis=1, skipna=False)
        for _, fold in store.split_numbers(f"outer{count}").values()
    }
    return OuterFolds(
        whole,
        size_ratio(store.splits(f"outer{count}")),
        stored.metrics[metric].meta.sign * pd.DataFrame(inner),
        _by_split(store, f"outer{count}", metric).droplevel(0, axis=1),
    )


def _by_split(store: Store, part: str, metric: str) -> pd.DataFrame:
    """A row per candidate, and a column per repeat and fold."""
    numbers = store.split_numbers(part)
    scores: dict[tuple[int, int], dict[str, float | None]] = {n: {} for n in numbers.values()}
    for result in store.results(part):
        scores[numbers[result.split]][result.candidate] = result.scores.get(metric)
    return pd.DataFrame(scores, dtype=float)
