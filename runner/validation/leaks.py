"""Checks, before fitting, for what would make a score too good to be true."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from runner.data.dataset import Dataset
from runner.data.kinds.identifiers import named_like_an_id
from runner.data.names import quoted
from runner.option import Option
from runner.spec import Split
from runner.tasks import learns_target
from runner.validation.folds import Folds, copies_in, make_splitter, splits_copies
from runner.validation.given import GivenFolds
from runner.validation.predefined import Predefined
from runner.wording import counted, listed

Splits = Sequence[tuple[np.ndarray, np.ndarray]]

_SAMPLE = 20_000
_UNEXPLAINED = 0.02
_FEWEST_ROWS = 20
_FEWEST_CHANGES = 8
_MINOR_SHARE = 0.02


class MinorLeak(str):
    """The line about a leak that touches too few rows to move a score much."""


def _sized(line: str, share: float) -> str:
    return MinorLeak(line) if share < _MINOR_SHARE else line


def _crossing(groups: np.ndarray, splits: Splits) -> int:
    """How many groups have rows on both sides of some split."""
    crossed = np.zeros(groups.max() + 2, bool)  # The last place takes the rows in no group.
    if len(crossed) == 1:
        return 0
    for train, test in splits:
        trained = np.zeros_like(crossed)
        trained[groups[train]] = True
        crossed[groups[test]] |= trained[groups[test]]
    return int(crossed[:-1].sum())


def _sample(y: pd.Series, by_class: bool) -> np.ndarray:
    """Rows in random order, with enough of each class that a rare one is not lost."""
    order = np.random.default_rng(0).permutation(len(y))
    if not by_class or len(y) <= _SAMPLE:
        return order[:_SAMPLE]
    codes = pd.Series(pd.factorize(y)[0][order])
    return order[codes.groupby(codes).cumcount().to_numpy() < _SAMPLE / (codes.max() + 1)]


def _gives_away(column: pd.Series, y: np.ndarray, by_class: bool) -> bool:
    """Whether rows that are neighbours in `column` all but always agree on the target.

    `y` holds class codes or ranks. This needs no model, and sees any shape of relation.
    """
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    key = column.cat.codes.to_numpy() if is_category else column.to_numpy()
    order = np.argsort(key, kind="stable")
    key, y = key[order], y[order]
    pairs = key[1:] == key[:-1] if is_category else np.ones(len(y) - 1, bool)
    if pairs.sum() < len(y) / 2:
        return False
    steps = np.diff(y)[pairs]
    if not by_class:
        return bool(np.mean(steps**2) < _UNEXPLAINED * 2 * y.var())
    shares = np.bincount(y) / len(y)
    by_chance = len(steps) * (1 - np.sum(shares**2))
    unavoidable = 0 if is_category else np.count_nonzero(shares) - 1
    changes = np.count_nonzero(steps) - unavoidable
    return bool(by_chance - unavoidable >= _FEWEST_CHANGES and changes <= _UNEXPLAINED * by_chance)


def _telling_columns(dataset: Dataset) -> list[str]:
    training = dataset.frame.iloc[: len(dataset.frame) - dataset.test_rows]
    if not dataset.target or len(training) < _FEWEST_ROWS:
        return []
    by_class = dataset.task == "classification"
    sample = training.iloc[_sample(training[dataset.target], by_class)]
    target = sample[dataset.target]
    y = pd.factorize(target)[0] if by_class else target.rank().to_numpy()
    usable = [name for name in dataset.predictors if dataset.kinds[name] != "text"]
    return [name for name in usable if _gives_away(sample[name], y, by_class)]


def _repeated_identifiers(dataset: Dataset, splits: Splits) -> Iterator[str]:
    if dataset.roles.group or dataset.roles.time:
        return
    for name in dataset.frame:
        if name == dataset.roles.id or (named_like_an_id(name) and name != dataset.target):
            column = dataset.frame[name].iloc[: len(dataset.frame) - dataset.test_rows]
            if column.nunique() < max(10, len(column) / 100) or column.is_unique:
                continue
            groups = np.append(pd.factorize(column)[0], np.full(dataset.test_rows, -1))
            if count := _crossing(groups, splits):
                line = (
                    f"{counted(count, 'value')} of {quoted(name)} would be in both training and "
                    f"test rows. If the model is for new ones, set dataset.group to {quoted(name)}."
                )
                yield _sized(line, (column.duplicated(keep=False) & column.notna()).mean())


def _tested_with_a_copy(records: np.ndarray, splits: Splits) -> int:
    """How many rows are tested in some split that trains on a copy of them."""
    crossed = np.zeros(len(records), bool)
    for train, test in splits:
        trained = np.zeros(len(records), bool)
        trained[records[train]] = True
        crossed[test] |= trained[records[test]]
    return int(crossed.sum())


def _parted_copies(dataset: Dataset, folds: Folds, validation: Option) -> Iterator[str]:
    """Those that the user's own splits part, or that no cut could keep together."""
    allowed = splits_copies(validation)
    if not (copies := copies_in(dataset, validation) if allowed else folds.copies):
        return
    held, splits = (folds.holdout.train, folds.holdout.test), _pairs(folds.splits)
    if dataset.test_rows and (count := _tested_with_a_copy(copies.records, [held])):
        yield _sized(
            f"The holdout file has {counted(count, 'row')} with a duplicate among the training "
            "rows, which inflates the holdout's score. Remove them from one of the two tables.",
            count / dataset.test_rows,
        )
    own = splits if dataset.test_rows else [*splits, held]
    if count := _tested_with_a_copy(copies.records, own):
        remedy = "If the duplicates are one record, set dataset.deduplicate=true."
        if isinstance(make_splitter(validation), Predefined | GivenFolds):
            remedy = "Give a row and its duplicates one fold, or use validation=kfold."
        elif allowed:
            remedy = "Unset validation.split_copies to keep them on one side."
        line = f"{counted(count, 'row')} would be tested with a duplicate among the training rows."
        tested = np.unique(np.concatenate([test for _, test in own]))
        yield _sized(f"{line} {remedy}", count / len(tested))


def _pairs(splits: Sequence[Split]) -> Splits:
    return [(split.train, split.test) for split in splits]


def find_leaks(dataset: Dataset, folds: Folds, validation: Option) -> list[str]:
    """One line for each suspected leak, with what to do."""
    if not learns_target(dataset.task):
        return []
    lines = []
    if telling := _telling_columns(dataset):
        one = len(telling) == 1
        gives, are, them = ("gives", "it is", "it") if one else ("each give", "they are", "them")
        lines.append(
            f"{listed(map(quoted, telling))} all but {gives} away the target. If {are} not known "
            f"at the time of prediction, list {them} in dataset.drop."
        )
    lines += _parted_copies(dataset, folds, validation)
    return [*lines, *_repeated_identifiers(dataset, _pairs([*folds.splits, folds.holdout]))]
