"""Sweeps that give the engine no help, each beside the plain script: none may be slower.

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

    def table(self) -> pd.DataFrame:
        random = np.random.default_rng(0)
        X = random.normal(size=(self.rows, self.numbers)).round(3)
        frame = pd.DataFrame(X).add_prefix("x")
        y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=self.rows)
        if self.levels:
            codes = random.integers(self.levels, size=self.rows)
            frame["shop"] = [f"shop {code}" for code in codes]
            y += random.normal(size=self.levels)[codes]
        return frame.assign(y=y.round(3))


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
}


def workload(name) -> Workload:
    case = CASES[name]
    sweep = {f"model.{key}": values for key, values in case.grid.items()}
    file = name.replace(" ", "_").replace(",", "")
    return Workload(file, ("", ""), "y", "rmse", sweep, 1, (f"model={case.model}",))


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
        scoring="neg_root_mean_squared_error",
        cv=folds,
        n_jobs=int(jobs),
        refit=False,
    )
    (WORK / "plain.json").write_text(json.dumps(-search.fit(X, y).best_score_))


def main(names):
    from measure import BARE, measure, run_sweep, verdict

    import runner

    agree = True
    for name in names or CASES:
        one = workload(name)
        one.write(CASES[name].table())
        ours, folder = run_sweep("awkward", [*one.overrides(), *BARE], watch_memory=True)
        script = [sys.executable, __file__, "--plain", name]
        serial, parallel = (measure([*script, jobs], watch_memory=True) for jobs in (1, 2))
        gap = abs(
            json.loads((WORK / "plain.json").read_text()) / runner.load(folder).summary["cv"] - 1
        )
        agree &= gap < 1e-3
        ratio = min(serial.seconds, parallel.seconds) / ours.seconds
        print(
            f"{name:<19} ours {ours.seconds:5.1f} s {ours.megabytes:5.0f} MB; 1 job "
            f"{serial.seconds:5.1f} s; 2 jobs {parallel.seconds:5.1f} s "
            f"{parallel.megabytes:5.0f} MB; {ratio:4.2f}x {verdict(ratio >= 1)}; "
            f"scores differ by {gap:.0e}",
            flush=True,
        )
    return int(not agree)


if __name__ == "__main__":
    sys.exit(plain(*sys.argv[2:]) if sys.argv[1:2] == ["--plain"] else main(sys.argv[1:]))
