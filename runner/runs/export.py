"""A run's predictions, preprocessed data and folds, as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from runner.data.target import as_labels, label_type
from runner.errors import DataError
from runner.predicting.columns import beside, labels_of, prediction_table
from runner.runs.run import Run
from runner.runs.stored_results import StoredResults
from runner.spec import Candidate, Split, join_predictions
from runner.wording import as_list


def _file_rows(run: Run) -> np.ndarray:
    with run.store() as store:
        return np.asarray(store.array("file_row"))


def predictions_table(
    run: Run, candidate: Candidate, keep: str | Sequence[str] = ()
) -> pd.DataFrame:
    """Only a candidate that was refitted as the winner has holdout predictions."""
    with run.store() as store:
        splits = [*store.splits("cv"), *store.splits("holdout")]
        found = store.predictions(candidate.id, "cv") | store.predictions(candidate.id, "holdout")
        if not found:
            StoredResults(run, store).require_complete(candidate.id)
    splits = [split for split in splits if split.key in found]
    rows = np.concatenate([split.test for split in splits])
    table = pd.DataFrame(
        [(s.part, *((s.repeat, s.fold) if s.part == "cv" else (None, None))) for s in splits],
        columns=["part", "repeat", "fold"],
    ).astype({"repeat": "Int64", "fold": "Int64"})
    table = table.loc[table.index.repeat([len(s.test) for s in splits])].reset_index(drop=True)
    table.insert(0, "row", _file_rows(run)[rows])
    if run.truth is not None:
        table["actual"] = labels_of(run.manifest, run.truth.values[rows])
    prediction = join_predictions([found[split.key] for split in splits])
    table = table.join(prediction_table(run.manifest, prediction))
    theirs, notes = _kept(run, keep, rows)
    table = beside(theirs, table, first=["row"])
    table.attrs["notes"] = notes
    return table


def _kept(run: Run, keep: str | Sequence[str], rows: np.ndarray) -> tuple[pd.DataFrame, list[str]]:
    """The id and the columns that were asked for, and what the user should know of them."""
    named, none = [*as_list(run.settings.dataset.params["id"]), *as_list(keep)], range(len(rows))
    if not named:
        return pd.DataFrame(index=none), []
    from runner.runs.columns import named_columns, own_columns

    try:
        frame = own_columns(run, named_columns(run, named, "--keep"))
    except DataError as error:
        if keep:
            raise
        return pd.DataFrame(index=none), [f"dataset.id is left out: {error}"]
    return frame.iloc[rows].reset_index(drop=True).apply(_as_written), frame.attrs["notes"]


def _as_written(column: pd.Series) -> pd.Series:
    """Whole numbers without the decimal point that reading them added."""
    whole = column.dtype == float and label_type(column) == "integer"
    return as_labels(column, "integer") if whole else column


def data_table(run: Run, candidate: Candidate) -> pd.DataFrame:
    """Steps are fitted on the training rows. Rows that they drop are absent; none is resampled."""
    from runner.runs.reopen import reopen
    from runner.validation.layouts import ORIGIN

    opened = reopen(run)
    state, dataset, holdout = opened.design(candidate.main), opened.dataset, opened.holdout
    rows = np.r_[state.train.roles[ORIGIN], holdout.test]
    design = pd.concat([state.train.to_frame(), state.test.to_frame()], ignore_index=True)
    given = [name for name in (dataset.roles.id, dataset.target) if name and name not in design]
    theirs = dataset.frame[given].iloc[rows].reset_index(drop=True).join(design)
    parts = np.repeat(["train", "test"], [len(state.train), len(state.test)])
    ours = pd.DataFrame({"row": dataset.rows[rows], "part": parts})
    table = beside(theirs, ours, ["row", "part"])
    if candidate.members:
        table.attrs["notes"] = [
            f"These are the columns of the blend's heaviest member, {candidate.main.id}. "
            "For another member's, use --candidate."
        ]
    return table


def folds_table(run: Run) -> pd.DataFrame:
    """In the layout that validation=predefined reads, where the folds fit it."""
    with run.store() as store:
        splits, (holdout,) = store.splits("cv"), store.splits("holdout")
    file_rows, own = _file_rows(run), run.manifest["data"]["rows"]
    repeats: dict[int, list[Split]] = {}
    for split in splits:
        repeats.setdefault(split.repeat, []).append(split)
    if not all(_is_partition(folds, holdout.train) for folds in repeats.values()):
        sides = [
            pd.DataFrame({"row": file_rows[rows], "repeat": s.repeat, "fold": s.fold, "part": part})
            for s in splits
            for part, rows in (("train", s.train), ("validation", s.test))
        ]
        held = pd.DataFrame({"row": file_rows[holdout.test[holdout.test < own]], "part": "test"})
        return pd.concat([*sides, held], ignore_index=True).astype(
            {"repeat": "Int64", "fold": "Int64"}
        )
    table = pd.DataFrame({"row": file_rows, "part": "test"})
    table.loc[holdout.train, "part"] = "train"
    for repeat, folds in repeats.items():
        numbers = [pd.Series(split.fold, split.test, dtype="Int64") for split in folds]
        table[f"repeat{repeat}"] = pd.concat(numbers)
    return table.iloc[np.union1d(holdout.train, holdout.test[holdout.test < own])].reset_index(
        drop=True
    )


def _is_partition(folds: Sequence[Split], rows: np.ndarray) -> bool:
    """Whether each row is tested once, and trained on in every other fold."""
    tested = np.sort(np.concatenate([split.test for split in folds]))
    whole = all(len(split.train) + len(split.test) == len(rows) for split in folds)
    return whole and np.array_equal(tested, np.sort(rows))
