"""Sweeps that give the engine no help, or once gave none, each beside the plain script.

python benchmarks/awkward.py [CASE ...]
"""

import json
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from workloads import WORK, Workload


@dataclass(frozen=True)
class Case:
    rows: int
    numbers: int
    levels: int
    model: str
    estimator: str
    grid: dict[str, list]
    goal: float = 1
    classifies: bool = False
    factors: int = 0
    """How many hidden factors the columns have in common, as measurements do."""

    def table(self) -> pd.DataFrame:
        random = np.random.default_rng(0)
        X = random.normal(size=(self.rows, self.numbers)).round(3)
        y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=self.rows)
        if self.factors:
            hidden = random.normal(size=(self.rows, self.factors))
            X += (hidden @ random.normal(size=(self.factors, self.numbers))).round(3) / 4
        frame = pd.DataFrame(X.round(3)).add_prefix("x")
        if self.levels:
            codes = random.integers(self.levels, size=self.rows)
            frame["shop"] = [f"shop {code}" for code in codes]
            y += random.normal(size=self.levels)[codes]
        return frame.assign(y=np.where(y > 0, "yes", "no") if self.classifies else y.round(3))


ONE_JOB_MAY_WIN = 10
"""Seconds of the script with two jobs, beyond which their start can't decide."""


def powers(low, high, count):
    return [float(f"{value:.3g}") for value in np.logspace(low, high, count)]


CASES = {
    "nothing shared": Case(
        2_500, 20, 0, "svm", "svm.SVR", {"C": [0.3, 1, 3], "gamma": [0.01, 0.1]}
    ),
    "5,000 columns": Case(1_000, 5_000, 0, "ridge", "linear_model.Ridge", {"alpha": [1, 100, 1e4]}),
    "10,000 levels": Case(
        100_000, 10, 10_000, "ridge", "linear_model.Ridge", {"alpha": [1, 3, 10]}
    ),
    "one slow candidate": Case(
        5_000, 20, 0, "random_forest", "ensemble.RandomForestRegressor", {"n_estimators": [60]}
    ),
    "tiny": Case(100, 5, 0, "tree", "tree.DecisionTreeRegressor", {"max_depth": [1, 2]}),
    "sparse logistic": Case(
        12_000,
        10,
        3_000,
        "logistic",
        "linear_model.LogisticRegression",
        {"C": powers(-3, 2, 20), "max_iter": [1000]},
        classifies=True,
    ),
    "sparse forest": Case(
        12_000,
        10,
        3_000,
        "random_forest",
        "ensemble.RandomForestClassifier",
        {"min_samples_leaf": [1, 5]},
        classifies=True,
    ),
    "lasso path": Case(
        15_000,
        440,
        0,
        "lasso",
        "linear_model.Lasso",
        {"alpha": powers(-4, -1, 30), "max_iter": [5000]},
        goal=10,
        factors=5,
    ),
    "support vector grid": Case(
        2_000,
        56,
        0,
        "svm",
        "svm.SVC",
        {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1]},
        goal=2,
        classifies=True,
    ),
}


def workload(name) -> Workload:
    case = CASES[name]
    sweep = {f"model.{key}": values for key, values in case.grid.items()}
    file = name.replace(" ", "_").replace(",", "")
    metric = "roc_auc" if case.classifies else "rmse"
    return Workload(file, ("", ""), "y", metric, sweep, case.goal, (f"model={case.model}",))


def plain(name, jobs):
    """The script that a scikit-learn user would write. It saves the best score."""
    from pkgutil import resolve_name

    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline, make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    case, (X, y, folds) = CASES[name], workload(name).read()
    columns = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    if case.levels:
        one_hot = (OneHotEncoder(handle_unknown="ignore"), ["shop"])
        numbers = make_column_selector(dtype_include="number")
        columns = make_column_transformer((columns, numbers), one_hot)
    model = resolve_name(f"sklearn.{case.estimator}")()
    model.set_params(**{"random_state": 0} if "random_state" in model.get_params() else {})
    search = GridSearchCV(
        Pipeline([("columns", columns), ("model", model)]),
        {f"model__{key}": values for key, values in case.grid.items()},
        scoring="roc_auc" if case.classifies else "neg_root_mean_squared_error",
        cv=folds,
        n_jobs=int(jobs),
        refit=False,
    )
    (WORK / "plain.json").write_text(json.dumps(abs(search.fit(X, y).best_score_)))


def main(names):
    from measure import BARE, measure, run_sweep, verdict

    import runner

    agree = True
    for name in names or CASES:
        one = workload(name)
        one.write(CASES[name].table())
        ours, folder = run_sweep("awkward", [*one.overrides(), *BARE], watch_memory=True)
        script = [sys.executable, __file__, "--plain", name]
        parallel = measure([*script, 2], watch_memory=True)
        serial = measure([*script, 1]).seconds if parallel.seconds < ONE_JOB_MAY_WIN else np.inf
        gap = abs(
            json.loads((WORK / "plain.json").read_text()) / runner.load(folder).summary["cv"] - 1
        )
        agree &= gap < 1e-3
        ratio = min(serial, parallel.seconds) / ours.seconds
        print(
            f"{name:<19} ours {ours.seconds:5.1f} s {ours.megabytes:5.0f} MB; 1 job "
            f"{serial:5.1f} s; 2 jobs {parallel.seconds:5.1f} s "
            f"{parallel.megabytes:5.0f} MB; "
            f"{ratio:4.2f}x, target {one.goal} {verdict(ratio >= one.goal)}; "
            f"scores differ by {gap:.0e}",
            flush=True,
        )
    return int(not agree)


if __name__ == "__main__":
    sys.exit(plain(*sys.argv[2:]) if sys.argv[1:2] == ["--plain"] else main(sys.argv[1:]))
