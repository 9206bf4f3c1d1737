"""What a run's store says of its candidates. Nothing here imports a class that the run names."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from runner.config.files import Folders, merge, read_yaml
from runner.config.settings import Settings
from runner.errors import ConfigError, StoreError
from runner.metrics.applies import Scoring
from runner.metrics.scoring import Metric, make_metric
from runner.metrics.top import with_share_of
from runner.option import Node, Option
from runner.runs.run import Run
from runner.runs.store.database import BLEND, Store
from runner.runs.store.tables import results_table, scores_table
from runner.spec import Candidate, Prediction, Split
from runner.stats.comparison.fold_scores import FoldScores
from runner.stats.comparison.out_of_fold import OutOfFold, needs_pooling, size_ratio
from runner.stats.comparison.row_level import Influences


def packaged_metric(name: str) -> Option:
    node = read_yaml(Folders().option_file("metric", name))
    return Option.parse(merge(node, {"_meta_": {"name": name}}))


def is_packaged(metric: Option) -> bool:
    """Whether a metric's definition names one of our own functions, and nothing else."""
    names = {metric.name, metric.target.rpartition(".")[2]} & set(Folders().options("metric"))
    plain = not any(isinstance(value, dict | list) for value in metric.params.values())
    return plain and any(metric.target == packaged_metric(name).target for name in names)


class StoredResults:
    """A run's scores and predictions, for as long as `store` is open."""

    def __init__(self, run: Run, store: Store) -> None:
        self.run, self.store = run, store
        self.config: Node = store.config or {}
        self.settings = Settings.of(self.config)
        self.part: str = store.meta("scored_part")
        self.metrics = store.metrics
        self.ranking = next(iter(self.metrics))
        self._pooled = set(store.meta("pooled_scores", ()))

    @cached_property
    def results(self) -> pd.DataFrame:
        return results_table(self.store)

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        """By id, in the sweep's order."""
        return {candidate.id: candidate for candidate in self.store.candidates()}

    @cached_property
    def complete(self) -> list[str]:
        """Those that were fitted on every fold, in the sweep's order."""
        done = set(self.results["id"][self.results["status"] == "ok"])
        return [name for name in self.candidates if name in done]

    @property
    def leaks(self) -> dict[str, float]:
        """By id: how much too good the blend's ranking score would be on pure noise."""
        ranked = self.results["id"][self.results["rank"].notna()]
        blends = (name for name in ranked if self.candidates[name].members)
        return {name: self.store.meta(BLEND, {}).get("leak", 0.0) for name in blends}

    @cached_property
    def splits(self) -> list[Split]:
        return self.store.splits(self.part)

    @property
    def ratio(self) -> float:
        return size_ratio(self.splits)

    @cached_property
    def out_of_fold(self) -> OutOfFold:
        assert self.run.truth is not None
        truth = replace(self.run.truth, pooled=self.part == "pooled")
        return OutOfFold(truth, self.splits, self._predictions, self.store.array("group"))

    def _predictions(self, candidate: str) -> Sequence[Prediction]:
        found = self.store.predictions(candidate, self.part)
        return [found[split.key] for split in self.splits]

    @cached_property
    def data_key(self) -> str:
        """Equal for runs that score the same rows against the same truth."""
        manifest = self.run.manifest
        digest = hashlib.sha256(f"{manifest['data']['sha256']} {manifest['task']}".encode())
        kept = manifest["data"]["rows"]
        for name in ("file_row", "target", "weight"):
            if (values := self.store.array(name)) is not None:
                digest.update(values[:kept].tobytes())
        return digest.hexdigest()

    def metric_option(self, name: str) -> Option:
        """One of the run's own metrics, or else a packaged one that suits the run."""
        if name in self.metrics:
            return self.metrics[name]
        metric = with_share_of(self.metrics[self.ranking], packaged_metric(name))
        if metric.target is None or not self.run.task.has_folds:
            raise ConfigError(
                f"{name} can't be computed for {self.run.folder}.",
                f"It has: {', '.join(self.metrics)}.",
            )
        if error := self.scoring.obstacle(metric.meta, (m.meta for m in self.metrics.values())):
            raise ConfigError(f"in {self.run.folder}, {error}")
        if "quantile" in metric.params:
            self._require_medians(metric)
        return metric

    def _require_medians(self, metric: Option) -> None:
        from runner.config.quantiles import other_quantiles  # which imports Hydra

        if any(other_quantiles([metric], self.candidates.values())):
            raise ConfigError(
                f"{metric.name} would score the median, which {self.run.folder} does not fit.",
                f"Run it with metric={metric.name}.",
            )

    @property
    def scoring(self) -> Scoring:
        task, classes = self.run.manifest["task"], len(self.run.manifest["classes"])
        rating = self.run.truth is not None and self.run.truth.scale is not None
        return Scoring(task, classes, self.settings.costs, self.part == "pooled", rating)

    def metric(self, name: str) -> Metric:
        """This imports a metric of the user's own: ask `is_packaged` first where that matters."""
        return make_metric(self.metric_option(name), self.settings.costs)

    def packaged(self, name: str) -> Metric:
        """Our own metric of this name, with the run's parameters if the run has it."""
        own = self.metrics.get(name)
        option = own if own and is_packaged(own) else packaged_metric(name)
        return make_metric(option, self.settings.costs)

    def require_complete(self, candidate: str) -> None:
        if candidate not in self.complete:
            row = self.results.set_index("id").loc[candidate]
            raise StoreError(
                f'candidate {candidate} has the status "{row["status"]}", so it lacks predictions.',
                row["note"] or None,
            )

    @cached_property
    def scores(self) -> pd.DataFrame:
        return scores_table(self.store)

    def is_pooled(self, name: str) -> bool:
        """Whether the folds are too small for this metric, so that it takes them together."""
        return name in self._pooled

    def pool_if_needed(self, name: str) -> None:
        """Also where the run did not: it is older, or unfinished, or did not have this metric."""
        ours = self.run.task.has_folds and is_packaged(self.metric_option(name))
        if ours and needs_pooling(self.metric(name), self.splits):
            self._pooled.add(name)

    def data_for(self, name: str) -> OutOfFold:
        return self.out_of_fold.pooled() if self.is_pooled(name) else self.out_of_fold

    def fold_scores(self, name: str) -> pd.DataFrame:
        """A row per candidate that has the metric on every split, and a column per split."""
        if name in self.metrics and not self.is_pooled(name):
            values = self.scores.loc[self.scores["id"].isin(self.complete), name].to_numpy()
            return pd.DataFrame(values.reshape(-1, len(self.splits)), self.complete).dropna()
        metric, data = self.metric(name), self.data_for(name)
        rows = [data.scores(metric, data.predictions(c)) for c in self.complete]
        return pd.DataFrame(rows, self.complete, dtype=float).dropna()

    @property
    def dependence(self) -> str | None:
        """Why the rows can't be taken for independent draws, groups aside."""
        scheme = self.settings.validation.name
        if scheme == "time_series" or self.store.array("time") is not None:
            return "rows in time order can't be drawn independently"
        if scheme == "spatial" or self.store.array("coordinates") is not None:
            return "rows that lie near each other can't be drawn independently"
        return None

    def influences(self, name: str, candidates: int) -> Influences | None:
        """None where differences have to be judged by fold. It runs no metric of the user's own."""
        grouped = self.settings.dataset.params["group"] or self.dependence
        if grouped or not self.run.task.has_folds or not is_packaged(self.metric_option(name)):
            return None
        return Influences.affordable(self.data_for(name), self.metric(name), candidates)

    def scored(self, name: str, scores: pd.DataFrame, influences: Influences | None) -> FoldScores:
        """`scores` are some of the `fold_scores`."""
        found = FoldScores(scores.to_numpy(), self.metric_option(name).meta.sign, self.ratio)
        if influences is None and not self.is_pooled(name):
            return found
        data, metric = self.data_for(name), self.metric(name)
        predictions = map(data.predictions, scores.index)
        if influences is None:
            return replace(
                found, scores=np.array([data.fold_values(metric, p) for p in predictions])
            )
        return found.with_influences(influences, predictions)

    def repeats(self, influences: Influences | None) -> list[int]:
        """The repeat of each column that `scored` gives."""
        return [split.repeat for split in (influences.data.splits if influences else self.splits)]
