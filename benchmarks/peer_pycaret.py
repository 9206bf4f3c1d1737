"""The models workload under PyCaret, in its own environment: python peer_pycaret.py SCORES.json

Its own preprocessing would also scale the indicator columns, so it is given the common pipeline.
"""

import json
import sys
from pathlib import Path

import numpy as np
from pycaret.classification import ClassificationExperiment
from sklearn.compose import make_column_transformer
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from workloads import WORKLOADS, name_of

NAMES = {
    "lr": "logistic",
    "knn": "knn",
    "dt": "tree",
    "rf": "random_forest",
    "ada": "adaboost",
    "lda": "lda",
    "nb": "naive_bayes",
    "dummy": "baseline",
}


def main(scores_file):
    X, y, folds = WORKLOADS["models"].read()
    fold_of = np.zeros(len(X), dtype=int)
    for fold, (_, test) in enumerate(folds):
        fold_of[test] = fold
    numbers = list(X.select_dtypes("number"))
    columns = make_column_transformer(
        (StandardScaler(), numbers),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            list(X.columns.drop(numbers)),
        ),
    )
    data = X.assign(y=(y == "Yes").astype(int))
    experiment = ClassificationExperiment().setup(
        data,
        target="y",
        test_data=data.head(10),  # it insists on some, and this keeps every row in the folds
        index=False,
        preprocess=False,
        custom_pipeline=[("columns", columns)],
        fold_strategy=PredefinedSplit(fold_of),
        session_id=0,
        n_jobs=2,
        html=False,
        verbose=False,
        system_log=False,
    )
    experiment.compare_models(include=list(NAMES), sort="AUC", round=10, verbose=False)
    found = experiment.pull()["AUC"]
    Path(scores_file).write_text(
        json.dumps({name_of({"model": NAMES[k]}): float(v) for k, v in found.items()})
    )


if __name__ == "__main__":
    main(sys.argv[1])
