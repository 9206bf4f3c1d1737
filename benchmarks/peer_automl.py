"""AutoGluon or FLAML on one table of `accuracy.py`. It runs in the peers' own environment.

python peer_automl.py autogluon-bagged|autogluon|flaml FOLDER TARGET METRIC SECONDS
"""

import pickle
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd


def autogluon(train, target, metric, seconds, path, **more):
    from autogluon.tabular import TabularPredictor

    kind = "regression" if metric == "rmse" else None
    model = TabularPredictor(target, kind, eval_metric=metric, path=path, verbosity=0)
    return model.fit(train, presets="medium_quality", time_limit=seconds, num_cpus=2, **more)


def bagged(*arguments):
    return autogluon(*arguments, num_bag_folds=5)


def flaml(train, target, metric, seconds, path):
    from flaml import AutoML

    task = "regression" if metric == "rmse" else "classification"
    model = AutoML(task=task, metric=metric, time_budget=seconds, n_jobs=2, verbose=0, seed=0)
    model.fit(dataframe=train, label=target)
    Path(path, "model.pkl").write_bytes(pickle.dumps(model))
    return model


def main(name, folder, target, metric, seconds):
    """The seconds run from the start until the model is saved, as ours do."""
    start = time.perf_counter()
    fit = {"autogluon-bagged": bagged, "autogluon": autogluon, "flaml": flaml}[name]
    train, test = (pd.read_csv(Path(folder, file)) for file in ("train.csv", "test.csv"))
    with tempfile.TemporaryDirectory() as path:
        model = fit(train, target, metric, float(seconds), path)
        took = time.perf_counter() - start
        if metric == "rmse":
            table = pd.DataFrame({"prediction": list(model.predict(test))})
        else:
            table = model.predict_proba(test)
            if not isinstance(table, pd.DataFrame):
                table = pd.DataFrame(table, columns=model.classes_)
            table = table.add_prefix("probability_")
    table.assign(seconds=took).to_csv(Path(folder, f"{name}.csv"), index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
