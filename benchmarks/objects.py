"""One GridSearchCV script, and the same objects in runner.run: python benchmarks/objects.py"""

import tempfile
import time

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import KNNImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import runner


def main():
    values, y = make_classification(6000, 20, n_informative=8, random_state=0)
    random = np.random.default_rng(0)
    X = pd.DataFrame(np.where(random.random(values.shape) < 0.02, np.nan, values)).add_prefix("a")
    numbers = make_pipeline(KNNImputer(), StandardScaler(), PCA(10))
    columns = make_column_transformer((numbers, list(X)), (OneHotEncoder(), ["kind"]))
    X["kind"] = random.choice(list("abcd"), len(X))
    pipe = Pipeline([("pre", columns), ("clf", RandomForestClassifier(random_state=0))])
    grid = {"clf__n_estimators": [10, 20, 40], "clf__max_depth": [3, 5, 8]}
    keys = {"param_grid": grid, "cv": StratifiedKFold(5), "scoring": "roc_auc"}

    start = time.perf_counter()
    theirs = GridSearchCV(pipe, n_jobs=2, **keys).fit(X, y).cv_results_["mean_test_score"]
    between = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        more = {"holdout": 0, "report": False, "progress": False, "executor__workers": 2}
        ours = runner.run(X, y, model=pipe, output_dir=folder, **keys, **more).results["roc_auc"]
    seconds = between - start, time.perf_counter() - between
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs), rtol=1e-8)
    print("GridSearchCV {:.1f} s, runner {:.1f} s, with equal scores".format(*seconds))


if __name__ == "__main__":
    main()
