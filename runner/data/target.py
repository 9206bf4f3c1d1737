"""The task, the classes and the positive class that a target column implies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from runner.data import cells, limits, names
from runner.data.kinds import levels
from runner.data.kinds.numerals import are_whole
from runner.data.labels import is_rating, misspelt, positive_by_name
from runner.data.reading import LabelType
from runner.data.settings import DatasetSettings
from runner.errors import ConfigError, DataError, nearest
from runner.tasks import Task, learns_target
from runner.wording import listed

_MOST_WHOLE_CLASSES = 10


@dataclass(frozen=True)
class Target:
    task: Task
    values: pd.Series
    classes: tuple[Any, ...] = ()
    positive: Any = None
    note: str = ""

    @property
    def is_rating(self) -> bool:
        return len(self.classes) > 2 and is_rating(
            str(self.values.name), self.values.value_counts()
        )

    def misspelt(self, locate: Callable[[int], str]) -> dict[str, str]:
        """For each class that nearly spells a common one: where it is, and which that is."""
        if len(self.classes) < 3 or self.values.dtype == "int64":
            return {}
        return {
            label: f"{names.quoted(label)} is on {locate(int((self.values == label).argmax()))}. "
            f"Did you mean {names.quoted(meant)}?"
            for label, meant in misspelt(self.values.value_counts()).items()
        }


def label_type(values: pd.Series) -> LabelType:
    """How a typed column's values serve as labels: as text, integers or booleans."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "boolean" if set(values.cat.categories) <= {"False", "True"} else "text"
    return "integer" if _is_whole(values) else "text"


def _is_whole(values: pd.Series) -> bool:
    return are_whole(values.to_numpy()) and not values.abs().ge(cells.EXACT_INTEGERS).any()


def as_labels(values: pd.Series, kind: LabelType) -> pd.Series:
    """A typed column as labels. Only new rows can have missing ones, in a nullable dtype."""
    whole = not values.hasnans
    if kind == "boolean" and label_type(values) == kind:
        truth = values == "True"
        return truth if whole else truth.astype("boolean").mask(values.isna())
    if kind == "integer" and _is_whole(values):
        return values.astype("int64" if whole else "Int64")
    return pd.Series(cells.as_text(cells.from_series(values)).strings(), values.index)


def _is_classes(
    known: pd.Series, settings: DatasetSettings, hint: Task | None, stored: bool
) -> bool:
    """Whether the target holds classes, by the user's word or else by its values."""
    name = str(known.name)
    numeric = known.dtype == "float64" or label_type(known) == "boolean"
    if settings.task and learns_target(settings.task):
        if settings.task == "regression" and not numeric:
            raise DataError(
                f"dataset.task=regression needs numbers, but the target {names.quoted(name)} "
                f"holds labels: {listed(map(names.quoted, known.unique()))}.",
                "If they are numbers, give the target the type numeric in dataset.types.",
            )
        return settings.task == "classification"
    if not numeric or settings.types.get(name) in ("categorical", "text"):
        return True
    if hint == "regression" or settings.types.get(name) == "numeric":
        return False
    if known.dtype != "float64" or stored or name in settings.levels:
        return known.dtype != "float64" or _is_whole(known) or known.nunique() <= 2 or stored
    if known.iloc[:1000].nunique() > _MOST_WHOLE_CLASSES:
        return False
    distinct = known.nunique()
    return distinct <= 2 or (distinct <= _MOST_WHOLE_CLASSES and _is_whole(known))


def _positive(counts: pd.Series, classes: Sequence[Any], given: str | None) -> tuple[Any, str]:
    """The positive class, and the reason for it."""
    spelled = [cells.spell(label) for label in classes]
    if given is not None:
        match = levels.match([given], spelled)[0]
        if match is None and given in ("True", "False"):  # YAML reads yes and no as booleans.
            match = levels.match(["yes" if given == "True" else "no"], spelled)[0]
        if match is None:
            raise ConfigError(
                f'dataset.positive "{given}" is not a class of the target.', nearest(given, spelled)
            )
        return classes[spelled.index(match)], ""
    if (named := positive_by_name(spelled)) is not None:
        return classes[named], ""
    first, second = (counts[label] for label in classes)
    reason = "the later in order" if first == second else "the rarer"
    return classes[int(second <= first)], f", {reason}; dataset.positive changes it"


def _check_classes(name: str, counts: pd.Series) -> None:
    rows = int(counts.sum())
    if len(counts) > limits.MAX_CLASSES or (len(counts) > 20 and len(counts) * 2 > rows):
        raise DataError(
            f"The target {name} has {len(counts):,} different labels in {rows:,} rows, such as "
            f"{listed(map(names.quoted, counts.index[:3]))}: too many to be classes "
            f"(the limit is {limits.MAX_CLASSES:,}, and half of the rows).",
            "Check dataset.target. If it holds quantities, write them as plain numbers.",
        )


def settle(
    values: pd.Series, train: int, settings: DatasetSettings, hint: Task | None, stored: bool
) -> Target:
    """Settle the task from the first `train` rows. `stored`: the source calls it a category."""
    name, known = names.quoted(values.name), values.iloc[:train].dropna()
    unsupervised = None if learns_target(settings.task or hint) else settings.task or hint
    if not _is_classes(known, settings, hint, stored):
        numbers = values if values.dtype == "float64" else (values == "True").astype(float)
        if settings.positive is not None:
            raise ConfigError(f"dataset.positive is set, but the target {name} is a quantity.")
        task = unsupervised or "regression"
        return Target(task, numbers, note=f"Task: {task}, with the target {name}.")
    labels = as_labels(values, label_type(values))
    counts = labels.iloc[:train].value_counts()
    _check_classes(name, counts)
    classes = tuple(sorted(counts.index.tolist()))
    if unseen := sorted(set(labels.iloc[train:].unique().tolist()) - set(classes)):
        raise DataError(
            f"The test rows' target has classes that no training row has: "
            f"{listed(map(names.quoted, unseen))}.",
            "Correct them, or leave them out with dataset.query.",
        )
    if unsupervised:
        note = f"Task: {unsupervised}; {name} only scores it."
        return Target(unsupervised, labels, classes, note=note)
    note = f"Task: classification of {name}, {len(classes):,} classes"
    if len(classes) != 2:
        if settings.positive is not None:
            raise ConfigError(
                f"dataset.positive needs two classes, but {name} has "
                f"{listed(map(names.quoted, classes))}."
            )
        other = " (dataset.task=regression if it is a quantity)" if labels.dtype == "int64" else ""
        return Target("classification", labels, classes, note=f"{note}{other}.")
    positive, reason = _positive(counts, classes, settings.positive)
    share = f"{counts[positive] / train:.1%} of rows{reason}"
    note += f". Positive class: {names.quoted(positive)} ({share})."
    return Target("classification", labels, classes, positive, note)
