"""Between the target's own labels and the class numbers that estimators get.

Estimators break ties, and draw random numbers, class by class. So the numbers follow the run's
order of classes, which doesn't depend on how the labels are spelt.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from runner.errors import ConfigError, nearest
from runner.steps.base import with_parts

_NAME_CLASSES = ("class_weight", "sampling_strategy")
_LIST_BY_CLASS = ("priors", "class_prior")
_WORDS = {True: ("true", "yes", "on"), False: ("false", "no", "off")}
"""The labels that YAML reads as booleans."""


def label_array(classes: Any) -> np.ndarray:
    labels = np.array(list(classes))
    return labels.astype(object) if labels.dtype.kind == "U" else labels


def encode_labels(y: Any, classes: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The classes (those of `y`, if it has others), and each row's position among them."""
    codes, found = pd.factorize(np.ravel(y))
    labels = found.tolist()
    known = list(classes) if set(labels) <= set(classes) else sorted(labels)
    return label_array(known), np.array([known.index(label) for label in labels])[codes]


def number_classes(estimator: Any, y: Any, order: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The classes that `y` has, in their `order`, and each row's number among them.

    The labels in the parameters of `estimator`, and of its parts, are replaced by those numbers.
    """
    known, codes = encode_labels(y, order)
    # A fold may lack a class, and some estimators take only consecutive numbers.
    present, codes = np.unique(codes, return_inverse=True)
    numbers = dict.fromkeys(map(str, known)) | {str(c): n for n, c in enumerate(known[present])}
    places = np.argsort(np.argsort(known[present]))
    for part in with_parts(estimator):
        for name, value in list(vars(part).items()):
            if name in _NAME_CLASSES:
                setattr(part, name, _numbered(value, numbers))
            elif name == "constant" and value is not None and "strategy" in vars(part):
                part.constant = numbers[_spelt(value, list(numbers))]
            elif name in _LIST_BY_CLASS and np.shape(value) == places.shape:
                setattr(part, name, [value[place] for place in places])
    return known[present], codes


def _numbered(value: Any, numbers: Mapping[str, int | None]) -> Any:
    """A list of labels or a mapping by label, without the classes that have no number."""
    if not isinstance(value, dict | list):
        return value
    found = {label: numbers[_spelt(label, list(numbers))] for label in value}
    kept = {label: number for label, number in found.items() if number is not None}
    if isinstance(value, list):
        return list(kept.values())
    return {number: value[label] for label, number in kept.items()}


def _spelt(label: Any, names: Sequence[str]) -> str:
    """The one of the classes' `names` that a label in a config stands for."""
    if str(label) in names:
        return str(label)
    words = _WORDS[label] if isinstance(label, bool) else (str(label).casefold(),)
    alike = [name for name in names if name.casefold() in words]
    if len(alike) != 1:
        raise ConfigError(f'the target has no class "{label}".', nearest(str(label), names))
    return alike[0]


def by_label(values: Mapping[Any, Any], classes: np.ndarray) -> dict[int, Any]:
    """A mapping keyed by labels as typed, rekeyed by their positions in `classes`."""
    return _numbered(dict(values), {str(label): at for at, label in enumerate(classes)})
