"""A workload under GridSearchCV or dask-ml: python peer_search.py WORKLOAD PEER SCORES.json"""

import json
import sys
import tempfile
from pathlib import Path

from pipelines import SCORING, base_pipeline, candidates, parameters
from workloads import WORKLOADS, name_of


def main(name, peer, scores_file):
    workload = WORKLOADS[name]
    X, y, folds = workload.read()
    settings = candidates(workload)
    grid = [{key: [value] for key, value in parameters(one, X).items()} for one in settings]
    common = {"scoring": SCORING[workload.metric], "refit": False, "error_score": "raise"}
    with tempfile.TemporaryDirectory() as cache:
        pipeline = base_pipeline(workload, X, cache if "memory" in peer else None)
        if peer == "dask-ml":
            search = dask_search(pipeline, grid, folds, common)
        else:
            from sklearn.model_selection import GridSearchCV

            search = GridSearchCV(
                pipeline, grid, cv=folds, n_jobs=2 if "2" in peer else 1, **common
            )
        means = search.fit(X, y).cv_results_["mean_test_score"]
    Path(scores_file).write_text(
        json.dumps(dict(zip(map(name_of, settings), map(abs, means), strict=True)))
    )


def dask_search(pipeline, grid, folds, common):
    """On two threads, its default scheduler, each with one native thread."""
    from dask_ml.model_selection import GridSearchCV
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    return GridSearchCV(pipeline, grid, cv=folds, n_jobs=2, iid=False, **common)


if __name__ == "__main__":
    main(*sys.argv[1:])
