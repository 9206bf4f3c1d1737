"""Describe the clusters of a candidate that is not the winner, whose summary the run recorded."""

from typing import Any

from runner.engine.cluster_summary import ClusterSummaryJob, plain_summary
from runner.errors import DataError
from runner.runs.reopen import own_rows, reopen
from runner.runs.stored_results import StoredResults


def summarise_clusters(stored: StoredResults, candidate: str, trusted: bool) -> dict[str, Any]:
    """From its stored labels and the table. Only if `trusted` are its own steps run."""
    (prediction,) = stored.store.predictions(candidate, "cv").values()
    if trusted:
        job = ClusterSummaryJob(stored.candidates[candidate], prediction.values)
        return job.run(reopen(stored.run).workspace, lambda event: None)
    try:
        dataset = own_rows(stored.run)
    except DataError as error:
        return {"error": f"Its map and profiles need the run's table, but {error}"}
    kinds = {name: dataset.kinds[name] for name in dataset.predictors}
    return plain_summary(dataset.frame, kinds, prediction.values, stored.settings.seed)
