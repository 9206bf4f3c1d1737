"""Log a finished run to MLflow: a parent run for the winner, and a child for each candidate."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner.api.stored.differences import pipeline_keys, run_keys
from runner.api.stored.run_folder import Run
from runner.errors import ConfigError, import_extra
from runner.reports.formats import is_number
from runner.store.tables import label, metric_names

_FILES = (
    *("config.yaml", "best.yaml", "manifest.json", "summary.json"),
    *("results.csv", "scores.csv", "effects.csv", "report.html", "model.joblib"),
)
"""With figures/. The table and the out-of-fold predictions stay in the run's folder."""
_LONGEST_VALUE = 6_000
_SQLITE = "sqlite:///"


@dataclass
class MLflow:
    uri: str | None = None
    experiment: str = "runner"
    candidates: int = 100

    def __post_init__(self) -> None:
        if type(self.candidates) is not int or self.candidates < 0:
            raise ConfigError(
                f"tracker.candidates must be a whole number from 0, not {self.candidates!r}."
            )
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        self._mlflow = import_extra("mlflow", "mlflow", "tracker=mlflow")

    def log(self, run: Run) -> None:
        client, experiment = self._open()
        summary, results = run.summary, run.results
        with run.store() as store:
            candidates, names = {c.id: c for c in store.candidates()}, metric_names(store)
        winner = pipeline_keys(candidates[summary["best"]]) if summary["best"] else {}
        params = {**run_keys(run.config), "metric": summary["metric"], **winner}
        tags = {"folder": str(run.folder.resolve()), "best": str(summary["best"])}
        parent = client.create_run(experiment, tags=tags, run_name=str(run.folder)).info.run_id
        status = "FAILED"
        try:
            self._record(client, parent, params, _estimates(summary))
            for row in results.head(self.candidates).to_dict("records"):
                candidate = candidates[row["id"]]
                tags = {"mlflow.parentRunId": parent, "id": row["id"], "status": row["status"]}
                name = label(candidate.settings) or candidate.id
                child = client.create_run(experiment, tags=tags, run_name=name).info.run_id
                measured = [*names, *(f"{name}_std" for name in names), "rank", "fit_seconds"]
                self._record(client, child, pipeline_keys(candidate), {n: row[n] for n in measured})
                client.set_terminated(child, "FAILED" if row["status"] == "failed" else "FINISHED")
            for file in filter(Path.is_file, (run.folder / name for name in _FILES)):
                client.log_artifact(parent, str(file))
            if (run.folder / "figures").is_dir():
                client.log_artifacts(parent, str(run.folder / "figures"), "figures")
            status = "FINISHED"
        finally:
            client.set_terminated(parent, status)

    def _open(self) -> tuple[Any, str]:
        """A plain path is an SQLite store, or its folder. Such a store's files lie beside it."""
        uri = self.uri or os.environ.get("MLFLOW_TRACKING_URI") or "mlflow.db"
        files = None
        if uri.startswith(_SQLITE) or not re.match(r"[\w+]{2,}:|databricks", uri):
            path = Path(uri.removeprefix(_SQLITE)).expanduser().resolve()
            path = path if path.suffix or uri.startswith(_SQLITE) else path / "mlflow.db"
            path.parent.mkdir(parents=True, exist_ok=True)
            uri, files = f"{_SQLITE}{path}", (path.parent / "mlartifacts").as_uri()
        client = self._mlflow.MlflowClient(uri)
        if known := client.get_experiment_by_name(self.experiment):
            return client, known.experiment_id
        return client, client.create_experiment(self.experiment, files)

    def _record(
        self, client: Any, run: str, params: Mapping[str, Any], metrics: Mapping[str, Any]
    ) -> None:
        entities, now = self._mlflow.entities, int(time.time() * 1000)
        named = {_key(key): value for key, value in params.items() if value != "null"}
        client.log_batch(
            run,
            [
                entities.Metric(_key(k), float(v), now, 0)
                for k, v in metrics.items()
                if is_number(v)
            ],
            [entities.Param(key, str(value)[:_LONGEST_VALUE]) for key, value in named.items()],
        )


def _key(name: str) -> str:
    """MLflow takes few characters in a name."""
    return re.sub(r"[^\w. -]", "_", name)[:250]


def _estimates(summary: Mapping[str, Any]) -> dict[str, Any]:
    metric, corrected = summary["metric"], summary["corrected"] or {}
    return {
        metric: summary["cv"],
        f"corrected_{metric}": corrected.get("estimate"),
        **{f"corrected_{metric}_{end}": corrected.get(end) for end in ("low", "high")},
        f"nested_{metric}": summary.get("nested", {}).get("estimate"),
        f"baseline_{metric}": summary.get("baseline"),
        **{f"holdout_{name}": value for name, value in summary.get("holdout_scores", {}).items()},
    }
