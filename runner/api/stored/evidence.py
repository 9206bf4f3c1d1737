"""What a run's store says of its candidates. Nothing here imports a class that the run names."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from runner.api.stored.run_folder import Run
from runner.config.files import Folders, Node, merge, read_yaml
from runner.errors import ConfigError, StoreError
from runner.spec import Candidate, Prediction, Split
from runner.stats.comparison.out_of_fold import OutOfFold, size_ratio
from runner.stats.metrics.scoring import Metric, make_metric
from runner.store.database import Store
from runner.store.tables import results_table, scores_table


def packaged_metric(name: str) -> Node:
    return merge(read_yaml(Folders().option_file("metric", name)), {"_meta_": {"name": name}})


def is_packaged(node: Node) -> bool:
    """Whether a metric's definition names one of our own functions, and nothing else."""
    names = [node["_meta_"]["name"], node["_target_"].rpartition(".")[2]]
    ours = [packaged_metric(name) for name in names if name in Folders().options("metric")]
    plain = not any(isinstance(v, dict | list) for key, v in node.items() if key != "_meta_")
    return plain and any(node["_target_"] == known.get("_target_") for known in ours)


def sign_of(node: Node) -> int:
    return 1 if node["_meta_"]["better"] == "higher" else -1


class Evidence:
    """One view of a run, for as long as `store` is open."""

    def __init__(self, run: Run, store: Store) -> None:
        self.run, self.store = run, store
        self.config: Node = store.meta("config")
        self.part: str = store.meta("scored_part")
        self.metrics: dict[str, Node] = {n["_meta_"]["name"]: n for n in store.meta("metrics")}
        self.ranking = next(iter(self.metrics))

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

    @cached_property
    def splits(self) -> list[Split]:
        return self.store.splits(self.part)

    @property
    def ratio(self) -> float:
        return size_ratio(self.splits)

    @cached_property
    def out_of_fold(self) -> OutOfFold:
        assert self.run.truth is not None
        return OutOfFold(self.run.truth, self.splits, self._predictions, self.store.array("group"))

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

    def metric_node(self, name: str) -> Node:
        """One of the run's own metrics, or else a packaged one that suits its task."""
        if name in self.metrics:
            return self.metrics[name]
        node, manifest = packaged_metric(name), self.run.manifest
        meta = node["_meta_"]
        if manifest["task"] not in meta.get("tasks", ()) or manifest["task"] == "clustering":
            raise ConfigError(
                f"{name} can't be computed for {self.run.folder}, a {manifest['task']} run.",
                f"It has: {', '.join(self.metrics)}. `runner list metric` shows the others.",
            )
        if meta.get("binary") and len(manifest["classes"]) != 2:
            raise ConfigError(f"{name} needs two classes, which {self.run.folder} does not have.")
        if "costs" in meta.get("inject", ()) and None in self.config["costs"].values():
            raise ConfigError(
                f"{name} needs the price of each error, which {self.run.folder} was not given.",
                "Run it again with costs.false_positive and costs.false_negative.",
            )
        if self.part == "pooled" and meta.get("needs") == "scores":
            raise ConfigError(
                f"{name} ranks rows against each other, but under leave-one-out each row is "
                "scored by another model."
            )
        return node

    def metric(self, name: str) -> Metric:
        """This imports a metric of the user's own: ask `is_packaged` first where that matters."""
        return make_metric(self.metric_node(name), self.config["costs"])

    def packaged(self, name: str) -> Metric:
        """Our own metric of this name, with the run's parameters if the run has it."""
        own = self.metrics.get(name)
        node = own if own and is_packaged(own) else packaged_metric(name)
        return make_metric(node, self.config["costs"])

    def require_complete(self, candidate: str) -> None:
        if candidate not in self.complete:
            row = self.results.set_index("id").loc[candidate]
            raise StoreError(
                f'candidate {candidate} has the status "{row["status"]}", so it lacks predictions.',
                row["note"] or None,
            )

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return scores_table(self.store)

    def fold_scores(self, name: str) -> pd.DataFrame:
        """A row per complete candidate and a column per split, stored or computed now."""
        if name in self.metrics:
            values = self._scores.loc[self._scores["id"].isin(self.complete), name].to_numpy()
        else:
            metric, data = self.metric(name), self.out_of_fold
            values = np.array([data.scores(metric, data.predictions(c)) for c in self.complete])
        return pd.DataFrame(values.reshape(-1, len(self.splits)), index=self.complete)
