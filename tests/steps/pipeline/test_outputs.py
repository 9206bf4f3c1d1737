"""The columns that are foreseen before any fit cover those that each step makes."""

import pytest

from runner.steps.pipeline.added_columns import AddColumns
from runner.steps.pipeline.columns import ColumnStep
from runner.steps.pipeline.outputs import foreseen
from tests.examples import every_kind, example, step_options
from tests.pipelines import prepared

GROUPS = ("features", "imputer", "outliers", "transform", "scaler", "encoder", "reducer")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "entry",
    [entry for entry in step_options() if entry.group in GROUPS],
    ids=lambda entry: f"{entry.group}={entry.option}",
)
def test_foreseen_columns(entry):
    frame = every_kind("binary", rows=60)
    setup = prepared(frame, *example(entry.group, entry.option, "logistic"), target="y")
    reader, *steps, _ = setup.workspace.registry.pipeline(setup.candidates.grid[0])
    table = reader.fit_transform(frame)
    for step in (step for step in steps if isinstance(step, ColumnStep)):
        before = dict(zip(table.columns, table.kinds, strict=True))
        table = step.fit_transform(table, frame["y"])
        usable = ((name, name, kind) for name, kind in before.items() if kind in step.kinds)
        taken = {name: before[name] for name in step.selection.among(usable)}
        if isinstance(step, AddColumns):
            (own,) = setup.candidates.grid[0].of("features")
            expected = before | step.foreseen(own, before, reader.reading, rewritten=False)
        else:
            expected = foreseen(step.transformer, before, taken, step.into)
        assert "*" not in expected or entry.option == "formula"
        starts = tuple(name[:-1] for name in expected if name.endswith("*"))
        for name, kind in zip(table.columns, table.kinds, strict=True):
            assert name.startswith(starts) or expected[name] == kind
