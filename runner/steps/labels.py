"""Between the target's own labels and the class numbers that estimators get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError, nearest


def label_array(classes: Any) -> np.ndarray:
    labels = np.array(list(classes))
    return labels.astype(object) if labels.dtype.kind == "U" else labels


def encode_labels(y: Any, classes: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The classes (those of `y`, if it has others), and each row's position among them."""
    codes, found = pd.factorize(np.ravel(y))
    labels = found.tolist()
    known = list(classes) if set(labels) <= set(classes) else sorted(labels)
    return label_array(known), np.array([known.index(label) for label in labels])[codes]


def by_label(values: Mapping[Any, Any], classes: np.ndarray) -> dict[int, Any]:
    """A mapping keyed by labels as typed, rekeyed by their positions in `classes`."""
    names = [str(label) for label in classes]
    if unknown := [str(label) for label in values if str(label) not in names]:
        raise ConfigError(f'the target has no class "{unknown[0]}".', nearest(unknown[0], names))
    return {names.index(str(label)): value for label, value in values.items()}


def for_positive_class(params: Mapping[str, Any], positive: int | None) -> dict[str, Any]:
    """The parameters to change, as boosters take the class that sorts last for the positive one."""
    weight = params.get("scale_pos_weight")
    return {"scale_pos_weight": 1 / weight} if weight and positive == 0 else {}
