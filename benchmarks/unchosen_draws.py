"""A sweep drawn from a seed: its table, its candidates, and each of them as `runner` is told it.

The models are all of the supervised catalogue that a library has too. That leaves out those that
are our own: glm (whose penalty follows no scaler), gam, mixed, rusboost and our networks.
"""

import json
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from workloads import Workload


def _powers(low, high):
    return lambda count: [float(f"{v:.2g}") for v in np.logspace(low, high, count)]


_LEAVES = {"min_samples_leaf": [1, 3, 5, 10, 20]}
_FOREST = {"n_estimators": [50, 100, 200, 300], "max_features": [0.2, 0.5, "sqrt"], **_LEAVES}
_BAGGING = {"n_estimators": [10, 25, 50], "max_features": [0.5, 0.75, 1.0]}
_RATES = {"learning_rate": [0.03, 0.1, 0.3]}
_ROUNDS = [50, 100, 200, 400]
EITHER = {
    "adaboost": {"n_estimators": [25, 50, 100, 200], "learning_rate": [0.1, 0.3, 1.0]},
    "bagging": _BAGGING,
    "baseline": {},
    "catboost": {"n_estimators": _ROUNDS, **_RATES, "max_depth": [4, 6]},
    "extra_trees": _FOREST,
    "gradient_boosting": {"max_iter": _ROUNDS, **_RATES, "max_leaf_nodes": [7, 15, 31]},
    "knn": {"n_neighbors": [1, 3, 5, 7, 9, 15, 25, 50], "weights": ["uniform", "distance"]},
    "lightgbm": {"n_estimators": _ROUNDS, **_RATES, "num_leaves": [7, 15, 31]},
    "linear_svm": {"C": _powers(-3, 1)},
    "mlp": {"hidden_layer_sizes": [[16], [100], [64, 32]], "alpha": [0.001, 0.1, 3.0]},
    "random_forest": _FOREST,
    "ridge": {"alpha": _powers(-3, 3)},
    "sgd": {"alpha": _powers(-5, -1), "penalty": ["l2", "elasticnet"]},
    "stacking": {"cv": [3, 5]},
    "svm": {"C": [0.1, 1.0, 10.0, 100.0], "gamma": ["scale", 0.001, 0.01, 0.1]},
    "tree": {"max_depth": [2, 4, 6, 8, 12, 16], **_LEAVES},
    "voting": {"weights": [[1, 1, 1], [2, 1, 1], [1, 2, 1], [1, 1, 2]]},
    "xgboost": {"n_estimators": _ROUNDS, **_RATES, "max_depth": [3, 6]},
}
REGRESSORS = EITHER | {
    "elastic_net": {"alpha": _powers(-3.5, -0.5), "l1_ratio": [0.1, 0.5, 0.9]},
    "huber": {"epsilon": [1.1, 1.35, 2.0], "alpha": _powers(-4, 2)},
    "lasso": {"alpha": _powers(-3.5, -0.5)},
    "linear": {},
    "quantile": {"alpha": _powers(-4, -1)},
}
CLASSIFIERS = EITHER | {
    "adaline": {"eta0": [0.0001, 0.0003, 0.001]},
    "balanced_bagging": _BAGGING,
    "balanced_random_forest": _FOREST,
    "easy_ensemble": {"n_estimators": [5, 10, 20]},
    "lda": {"shrinkage": [None, "auto", 0.01, 0.1, 0.3, 0.5, 0.9]},
    "logistic": {"C": _powers(-3, 2)},
    "naive_bayes": {"var_smoothing": _powers(-9, -1)},
    "perceptron": {"alpha": [1e-5, 1e-4, 1e-3], "penalty": ["l2", "l1"]},
    "qda": {"shrinkage": [0.01, 0.03, 0.1, 0.3, 0.6, 0.9]},
}
_WHEN_NOT_SWEPT = {"elastic_net": {"alpha": 0.01}, "svm": {"C": 1.0}}
"""Our defaults for these follow the target's unit, which the library's don't."""
_MOST_OF_A_RANGE = 20


@dataclass(frozen=True)
class Draw:
    seed: int
    numbers: int
    levels: tuple[int, ...]
    """Of each category."""
    classes: int
    """0 for a quantity."""
    missing: bool
    models: list[dict]
    steps: dict[str, list[dict]]
    """Each swept group's options. An option, like a model, is `use` and its parameters."""

    @property
    def metric(self) -> str:
        return {0: "rmse", 2: "roc_auc"}.get(self.classes, "accuracy")

    @property
    def groups(self) -> dict[str, list[dict]]:
        return {"model": self.models, **self.steps}

    def candidates(self) -> list[dict[str, dict]]:
        groups = self.groups
        return [dict(zip(groups, chosen, strict=True)) for chosen in product(*groups.values())]

    def workload(self) -> Workload:
        sweep = {group: list(map(_typed, options)) for group, options in self.groups.items()}
        return Workload("unchosen", ("", ""), "y", self.metric, sweep, goal=1)

    def table(self, rows: int) -> pd.DataFrame:
        random = np.random.default_rng(self.seed)
        X = random.normal(size=(rows, self.numbers))
        X += random.normal(size=(rows, 3)) @ random.normal(0, 0.4, size=(3, self.numbers))
        codes = [random.choice(size, rows, p=_shares(size)) for size in self.levels]
        y = self._classes(X, codes, random) if self.classes else self._quantity(X, codes, random)
        X[:, 3::4] = np.exp(X[:, 3::4] / 3)
        X *= 10.0 ** random.integers(0, 3, self.numbers)
        if self.missing:
            X[:, 1::3][random.random(X[:, 1::3].shape) < 0.05] = np.nan
        labels = {f"c{at}": np.char.mod("L%04d", found) for at, found in enumerate(codes)}
        return pd.DataFrame(X.round(4)).add_prefix("x").assign(**labels, y=y)

    def _quantity(self, X, codes, random):
        slopes = random.normal(size=self.numbers) / (1 + np.arange(self.numbers)) ** 0.75
        y = X @ slopes + X[:, 0] * X[:, 1] / 2 + random.normal(size=len(X))
        for size, found in zip(self.levels, codes, strict=True):
            y += random.normal(0, 0.7, size)[found]
        return (y / y.std()).round(5)

    def _classes(self, X, codes, random):
        """Moves each row towards its class. Labels sort as they first appear, as we number them."""
        y = random.choice(self.classes, len(X), p=_shares(self.classes))
        y[: 10 * self.classes] = np.arange(10 * self.classes) % self.classes
        centres = random.normal(size=(self.classes, self.numbers))
        X += (centres / (1 + np.arange(self.numbers)) ** 0.5)[y] * 0.6
        X[:, 1] *= 1 + y % 2 * (X[:, 0] > 0)
        for size, found in zip(self.levels, codes, strict=True):
            found[:] = (found + 7 * y * (random.random(len(X)) < 0.3)) % size
        return np.array(["no", "yes"])[y] if self.classes == 2 else np.char.mod("k%03d", y)

    def __str__(self) -> str:
        levels = f" + {max(self.levels):,} levels" if self.levels else ""
        target = f"{self.classes} classes" if self.classes else "a quantity"
        names = "+".join(dict.fromkeys(model["use"] for model in self.models))
        swept = " x ".join([names, *self.steps])
        return f"{self.numbers}{levels}, {target}; {len(self.candidates())} of {swept}"


def _shares(size):
    falling = 1 / np.arange(1, size + 1) ** 0.7
    return falling / falling.sum()


def _typed(option):
    return option["use"] if len(option) == 1 else json.dumps(option).translate({34: "", 32: ""})


def draw(seed: int) -> Draw:
    random = np.random.default_rng([seed, 1])

    def between(low, high):
        return round(np.exp(random.uniform(np.log(low), np.log(high))))

    shape = random.choice(["narrow", "wide", "levels"])
    numbers = between(100, 1000) if shape == "wide" else between(5, 40)
    levels = [between(2, 30) for _ in range(random.integers(4))]
    levels += [between(1000, 5000)] if shape == "levels" else []
    classes = int(random.choice([0, 0, 2, between(3, 100)]))
    missing = bool(random.random() < 0.4)
    spaces = CLASSIFIERS if classes else REGRESSORS
    names = random.choice(sorted(spaces), random.integers(1, 4), replace=False).tolist()
    groups = _groups(numbers, levels, classes, missing)
    while True:
        models = [one for name in names for one in _settings(name, spaces[name], random)]
        swept = random.choice(list(groups), random.integers(4), replace=False).tolist()
        steps = {group: _some(groups[group], random) for group in swept}
        drawn = Draw(seed, numbers, tuple(levels), classes, missing, models, steps)
        if 8 <= len(drawn.candidates()) <= 60:
            return drawn


def _groups(numbers, levels, classes, missing):
    """The steps that would change this table."""

    def named(*names):
        return [{"use": name} for name in names]

    sizes = sorted({max(2, numbers // part) for part in (8, 4, 2)})
    groups = {
        "scaler": named("standard", "minmax", "robust"),
        "transform": named("none", "quantile", "yeo_johnson"),
        "reducer": [*named("none"), *({"use": "pca", "n_components": size} for size in sizes)],
        "selector": [*named("none"), *({"use": "f_test", "k": size} for size in sizes)],
    }
    if missing:
        groups["imputer"] = named("median", "mean", "knn")
    if levels:
        groups["encoder"] = named("onehot", "ordinal", "target")
    if classes:
        groups["resampling"] = named("none", "oversample", "undersample")
    return groups


def _some(values, random):
    if callable(values):
        return values(random.integers(3, _MOST_OF_A_RANGE + 1))
    chosen = random.choice(len(values), random.integers(2, len(values) + 1), replace=False)
    return [values[at] for at in sorted(chosen)]


def _settings(name, space, random):
    """A grid over some of the parameters, one at the least."""
    count = random.integers(1, len(space) + 1) if space else 0
    keys = [list(space)[at] for at in sorted(random.permutation(len(space))[:count])]
    grid = product(*(_some(space[key], random) for key in keys))
    fixed = {"use": name, **_WHEN_NOT_SWEPT.get(name, {})}
    return [fixed | dict(zip(keys, values, strict=True)) for values in grid]
