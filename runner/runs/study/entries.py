"""What a comparison needs of each run, read from its stored results alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner.runs.differences import pipeline_keys, run_keys
from runner.runs.run import Run
from runner.runs.store.database import Store
from runner.runs.stored_results import StoredResults, is_packaged
from runner.stats.comparison.out_of_fold import size_ratio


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


class ComparedRun:
    """One run's part in a comparison: its candidates that have the metric on every fold."""

    def __init__(self, stored: StoredResults, metric: str, rivals: int) -> None:
        option, manifest = stored.metric_option(metric), stored.run.manifest
        self.run, self.metric, self.meta = stored.run, metric, option.meta
        self.sign, self.packaged = option.meta.sign, is_packaged(option)
        stored.pool_if_needed(metric)
        self.scores = stored.fold_scores(metric)
        influences = stored.influences(metric, rivals) if len(self.scores) else None
        self.scored = stored.scored(metric, self.scores, influences) if len(self.scores) else None
        self.data, self.settings = stored.data_key, run_keys(stored.config)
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
        values = {"_target_": option.target, **option.params, **costs}
        self.definition = repr(
            sorted((k, float(v) if type(v) is int else v) for k, v in values.items())
        )
        self.folds = self.data, manifest["folds_sha256"], manifest["positive"], self.definition

    @property
    def rows(self) -> list[dict[str, object]]:
        """Each scored candidate's keys, with the run's own."""
        return [{**self.settings, **pipeline} for pipeline in self.pipelines]


def read_entries(runs: Sequence[Run], metric: str | None) -> list[ComparedRun]:
    """Unless one is asked for, the runs of a task are ranked by the first one's metric."""
    entries, chosen = [], dict[str, str]()
    rivals = sum(run.candidate_count for run in runs)
    for run in runs:
        with run.store() as store:
            stored = StoredResults(run, store)
            name = metric or chosen.setdefault(run.manifest["task"], stored.ranking)
            entries.append(ComparedRun(stored, name, rivals))
    return entries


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
