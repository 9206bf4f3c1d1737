"""Runs with the faults of format 1's steps. Its release wrote `pinned/fixes-1.tar.xz` by this."""

import contextlib
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import runner

ARCHIVE = Path(__file__).resolve().parent / "pinned" / "fixes-1.tar.xz"
RUNS = {
    "bounds": ("wild", "model=linear target_transform=none,log"),
    "leaves": ("plain", "model=ridge,gradient_boosting model.max_iter=9"),
    "unit": ("tiny", "model=ridge,tree"),
    "margin": ("tiny", "model=ridge,svm"),
    "parts": ("plain", "model=ridge,bagging model.estimator=huber model.n_estimators=2"),
    "encoder": ("plain", "model=knn encoder=onehot,target"),
    "formula": (
        "plain",
        "model=ridge features=formula features.formula=~a:b features.keep=false,true",
    ),
    "rusboost": ("classes", "model=lda,rusboost model.n_estimators=9"),
    "pairs": ("classes", "model=svm model.decision_function_shape=ovr,ovo"),
    "labels": ("classes", "model=lda,voting model.estimators=[{use:logistic,class_weight:{1:9}}]"),
    "weight": ("churn", "model=lda,xgboost model.scale_pos_weight=100 model.n_estimators=5"),
    "alias": (
        "plain",
        "model=ridge,{_target_:lightgbm.LGBMRegressor,eta:0.5,min_child_samples:3,verbosity:-1}",
    ),
}
"""Each has a candidate that a fix changes, after one that none does."""


def table(kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 2)), columns=["a", "b"])
    frame["colour"] = random.choice(["red", "green", "blue"], 60)
    value = frame["a"] + (frame["colour"] == "red") + random.normal(0, 0.5, 60)
    if kind == "wild":
        frame.loc[0, "a"] = 12
    targets = {
        "plain": 10 * value,
        "tiny": 1e-9 * value,
        "wild": np.exp(value),
        "classes": pd.qcut(value, [0, 0.5, 0.8, 1], labels=False) + 1,
        "churn": np.where(value > 1, "churn", "stay"),
    }
    return frame.assign(y=targets[kind])


def main():
    assert not ARCHIVE.exists(), f"{ARCHIVE} is what users have: never make it again"
    keys = {"target": "y", "refit": False, "report": False, "progress": False}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (kind, settings) in RUNS.items():
            runner.run(
                table(kind), *settings.split(), "validation.folds=2", output_dir=name, **keys
            )
        with tarfile.open(ARCHIVE, "w:xz", preset=9) as packed:
            for name in RUNS:
                packed.add(name)


if __name__ == "__main__":
    main()
