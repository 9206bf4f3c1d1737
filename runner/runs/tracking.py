"""Log a finished run to MLflow: a parent run for the winner, and a child for each candidate."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from runner.data.reading import Reading
from runner.errors import import_extra
from runner.formatting import is_number, settings_text
from runner.parameters import check_parameters, whole
from runner.runs.differences import pipeline_keys, run_keys
from runner.runs.run import Run
from runner.summary import Summary

_FILES = (
    *("config.yaml", "best.yaml", "summary.json"),
    *("results.csv", "scores.csv", "effects.csv", "blend.csv", "report.html", "model.joblib"),
)
"""With figures/ and the manifest. The table and the predictions stay in the run's folder."""
_LONGEST_VALUE = 6_000
_SQLITE = "sqlite:///"


@dataclass
class MLflow:
    uri: str | None = None
    experiment: str = "runner"
    candidates: Annotated[int, whole(0)] = 100

    def __post_init__(self) -> None:
        check_parameters(self, "tracker.")
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        self._mlflow = import_extra("mlflow", "mlflow", "tracker=mlflow")

    def log(self, run: Run) -> None:
        client, experiment = self._open()
        summary, results = run.read_summary(), run.results
        with run.store() as store:
            candidates, names = {c.id: c for c in store.candidates()}, list(store.metrics)
        winner = pipeline_keys(candidates[summary.best]) if summary.best else {}
        params = {**run_keys(run.config), "metric": summary.metric, **winner}
        tags = {"folder": str(run.folder.resolve()), "best": str(summary.best)}
        parent = client.create_run(experiment, tags=tags, run_name=str(run.folder)).info.run_id
        status = "FAILED"
        try:
            self._record(client, parent, params, _estimates(summary))
            for row in results.head(self.candidates).to_dict("records"):
                candidate = candidates[row["id"]]
                tags = {"mlflow.parentRunId": parent, "id": row["id"], "status": row["status"]}
                name = settings_text(candidate.settings) or candidate.id
                child = client.create_run(experiment, tags=tags, run_name=name).info.run_id
                measured = [*names, *(f"{name}_std" for name in names), "rank", "fit_seconds"]
                self._record(client, child, pipeline_keys(candidate), {n: row[n] for n in measured})
                client.set_terminated(child, "FAILED" if row["status"] == "failed" else "FINISHED")
            for file in filter(Path.is_file, (run.folder / name for name in _FILES)):
                client.log_artifact(parent, str(file))
            client.log_dict(parent, _shared_manifest(run), "manifest.json")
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


def _shared_manifest(run: Run) -> dict[str, Any]:
    """Without the values of the columns that are no predictors."""
    data = run.manifest["data"]
    reading = Reading.parse(data["reading"]).only_for(data["predictors"])
    return run.manifest | {"data": data | {"reading": reading.as_dict()}}


def _key(name: str) -> str:
    """MLflow takes few characters in a name."""
    return re.sub(r"[^\w. -]", "_", name)[:250]


def _estimates(summary: Summary) -> dict[str, Any]:
    metric, corrected = summary.metric, summary.corrected
    return {
        metric: summary.cv,
        f"corrected_{metric}": corrected and corrected.estimate,
        f"corrected_{metric}_low": corrected and corrected.low,
        f"corrected_{metric}_high": corrected and corrected.high,
        f"nested_{metric}": summary.nested and summary.nested.estimate,
        f"baseline_{metric}": summary.baseline,
        **{f"holdout_{name}": value for name, value in summary.holdout_scores.items()},
    }
