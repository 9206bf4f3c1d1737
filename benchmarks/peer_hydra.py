"""A workload as a Hydra multirun with the joblib launcher: a job per candidate.

python peer_hydra.py -m +workload=NAME +candidate='range(0,N)' +scores=FOLDER hydra/launcher=joblib
"""

import json
from pathlib import Path

import hydra
from pipelines import SCORING, base_pipeline, candidates, parameters
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from workloads import WORKLOADS, name_of


@hydra.main(version_base="1.3")
def main(config):
    workload = WORKLOADS[config.workload]
    X, y, folds = workload.read()
    settings = candidates(workload)[config.candidate]
    pipeline = clone(base_pipeline(workload, X)).set_params(
        **clone(parameters(settings, X), safe=False)
    )
    scores = cross_val_score(
        pipeline, X, y, cv=folds, scoring=SCORING[workload.metric], error_score="raise"
    )
    Path(config.scores, f"{config.candidate}.json").write_text(
        json.dumps({name_of(settings): abs(scores.mean())})
    )


if __name__ == "__main__":
    main()
