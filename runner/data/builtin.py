"""The tables that need no file: those inside our dependencies, generated ones, and OpenML's."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from runner.data import limits
from runner.errors import ConfigError, DataError, nearest
from runner.parameters import number, require, whole

_SCIKIT_LEARN = {
    "iris": "species",
    "wine": "cultivar",
    "breast_cancer": "diagnosis",
    "diabetes": "progression",
    "digits": "digit",
}
_STATSMODELS = ("longley", "randhie", "grunfeld")


def built_in(config: Mapping[str, Any]) -> tuple[pd.DataFrame, str | None]:
    """The table that the option names, and its own target where the option doesn't name one."""
    name = str(config.get("name"))
    if name in _SCIKIT_LEARN:
        return _from_scikit_learn(name), _SCIKIT_LEARN[name]
    if name in _STATSMODELS:
        return _from_statsmodels(name), None
    if name == "synthetic":
        return _synthetic(config), "y"
    if name == "openml":
        return _from_openml(config)
    known = [*_SCIKIT_LEARN, *_STATSMODELS, "synthetic", "openml"]
    raise ConfigError(f'There is no built-in data set "{name}".', nearest(name, known))


def _from_scikit_learn(name: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(**({"scaled": False} if name == "diabetes" else {}))
    names = [
        str(column).removesuffix(" (cm)").replace(" ", "_").replace("/", "_")
        for column in bunch.feature_names
    ]
    frame = pd.DataFrame(bunch.data, columns=names)
    named = "target_names" in bunch
    frame[_SCIKIT_LEARN[name]] = bunch.target_names[bunch.target] if named else bunch.target
    return frame


def _from_statsmodels(name: str) -> pd.DataFrame:
    # Reading the package's file spares the time that importing statsmodels takes.
    spec = importlib.util.find_spec("statsmodels")
    assert spec and spec.origin
    frame = pd.read_csv(Path(spec.origin).parent / "datasets" / name / f"{name}.csv")
    return frame.drop(columns="Obs", errors="ignore")


def _from_openml(config: Mapping[str, Any]) -> tuple[pd.DataFrame, str | None]:
    source = str(config.get("source") or "")
    if not source:
        raise ConfigError(
            "dataset=openml needs the number or name of a table.", "Try dataset.source=credit-g."
        )
    version = config.get("version") or "active"
    which = {"data_id": int(source)} if source.isdecimal() else {"name": source, "version": version}
    try:
        bunch = _fetch(which)
    except (OSError, ValueError, TypeError) as error:
        raise DataError(
            f'Could not get "{source}" from OpenML: {error}',
            "Check dataset.source and the connection, or download the file and set dataset.path.",
        ) from error
    frame = _dense(bunch, source) if bunch.frame is None else bunch.frame
    return frame, bunch.target_names[0] if len(bunch.target_names) == 1 else None


def _fetch(which: Mapping[str, Any]) -> Any:
    from sklearn.datasets import fetch_openml

    try:
        # Under pandas 3.1, the other parser fails on levels that look like numbers or booleans.
        return fetch_openml(**which, as_frame="auto", parser="liac-arff")
    except (OSError, ValueError, MemoryError):
        raise
    except Exception:  # That parser's own errors, as for a date column, have no public class.
        return fetch_openml(**which, as_frame=True, parser="pandas")


def _dense(bunch: Any, source: str) -> pd.DataFrame:
    """A sparse table comes as a matrix, with each level as its position."""
    limits.check_shape(bunch.data.shape[0], len(bunch.feature_names), f'"{source}"')
    frame = pd.DataFrame(bunch.data.toarray(), columns=bunch.feature_names, copy=False)
    for name in bunch.categories.keys() & set(bunch.feature_names):
        codes = frame[name].fillna(-1).astype(int)
        frame[name] = pd.Categorical.from_codes(codes, bunch.categories[name])
    for at, name in enumerate(bunch.target_names):
        values = bunch.target.reshape(len(frame), -1)[:, at]
        frame[name] = pd.Categorical(values) if values.dtype == object else values
    return frame


def _setting(config: Mapping[str, Any], key: str, default: Any, low: Any, high: float) -> Any:
    """A number from `low` to `high`, whole if the default is."""
    value = default if config.get(key) is None else config[key]
    if isinstance(default, int) and isinstance(value, float) and value.is_integer():
        value = int(value)  # Such as 1e5.
    require(f"dataset.{key}", value, (whole if isinstance(default, int) else number)(low, high))
    return value


def _synthetic(config: Mapping[str, Any]) -> pd.DataFrame:
    """Normal and categorical columns with additive effects; classes are cuts of their sum."""
    rows = _setting(config, "rows", 1000, 4, limits.MAX_CELLS)
    numeric = _setting(config, "numeric", 10, 0, limits.MAX_COLUMNS)
    categorical = _setting(config, "categorical", 0, 0 if numeric else 1, limits.MAX_COLUMNS)
    informative = _setting(config, "informative", (numeric + 1) // 2, 0, numeric)
    cardinality = _setting(config, "cardinality", 4, 2, rows)
    missing = _setting(config, "gaps", 0.0, 0, 0.99)
    noise = _setting(config, "noise", 0.1, 0, 1)
    limits.check_shape(rows, numeric + categorical + 1, "dataset=synthetic")
    rng = np.random.default_rng(_setting(config, "seed", 0, 0, 2**32))

    columns: dict[str, Any] = {f"x{i + 1}": rng.standard_normal(rows) for i in range(numeric)}
    signal = np.zeros(rows)
    for i in range(informative):
        signal += rng.choice([-1, 1]) * rng.uniform(0.5, 1.5) * columns[f"x{i + 1}"]
    levels = [f"L{level + 1:0{len(str(cardinality))}}" for level in range(cardinality)]
    for i in range(categorical):
        codes = rng.integers(cardinality, size=rows)
        signal += rng.standard_normal(cardinality)[codes]
        columns[f"c{i + 1}"] = pd.Categorical.from_codes(codes, levels)
    score = np.sqrt(1 - noise) * signal / (signal.std() or 1)
    score += np.sqrt(noise) * rng.standard_normal(rows)
    if missing:
        for values in columns.values():
            values[rng.random(rows) < missing] = np.nan
    columns["y"] = score if config.get("task") == "regression" else _cut(score, config)
    return pd.DataFrame(columns, copy=False)


def _cut(score: np.ndarray, config: Mapping[str, Any]) -> np.ndarray:
    classes = _setting(config, "classes", 2, 2, min(len(score), limits.MAX_CLASSES))
    minority = _setting(config, "minority", 1 / classes, 1 / len(score), 1 - 1 / len(score))
    edges = np.round(np.linspace(0, 1 - minority, classes)[1:] * len(score))
    return np.searchsorted(edges, score.argsort().argsort(), side="right")
