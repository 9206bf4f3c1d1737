"""What each of the table's own columns does to a candidate's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline

from runner.engine.explain.learning import ranking_score, sample
from runner.engine.workspace import Workspace
from runner.errors import RunnerError
from runner.spec import Candidate, Prediction, Split
from runner.stats.comparison.curves import MOST_CLASSES
from runner.stats.comparison.out_of_fold import size_ratio
from runner.stats.comparison.paired import mean_interval
from runner.steps.networks.checks import reads_windows
from runner.steps.pipeline.wrappers import predict

MAX_COLUMNS = 1_000
_SHUFFLES = 3
_ROWS_SHUFFLED = 5_000
_ROWS_AVERAGED = 200
_COLUMNS_DRAWN = 6
_GRID = 20
_LEVELS = 10


@dataclass(eq=False)
class Probe:
    """The candidate's pipeline, fitted on each split and asked about that split's test rows."""

    workspace: Workspace
    candidate: Candidate
    splits: Sequence[Split]

    @property
    def _frame(self) -> pd.DataFrame:
        return self.workspace.frame_for(self.candidate)

    @cached_property
    def _fits(self) -> list[tuple[Pipeline, np.ndarray]]:
        workspace, seed = self.workspace, self.workspace.context.seed
        if len(workspace.context.kinds) > MAX_COLUMNS:
            raise RunnerError(f"it takes at most {MAX_COLUMNS:,} columns.")
        for model in (member.model for member in self.candidate.members or [self.candidate]):
            if reads_windows(model):
                raise RunnerError(f"it copies rows, which breaks {model}'s windows.")
        fits = []
        for split in self.splits:
            np.random.seed(seed)
            pipeline = workspace.registry.pipeline(self.candidate)
            pipeline.fit(self._frame.iloc[split.train], workspace.target(split.train))
            fits.append((pipeline, sample(split.test, _ROWS_SHUFFLED, seed)))
        return fits

    def _with(self, pipeline: Pipeline, rows: np.ndarray, name: str, values: Any) -> Prediction:
        frame = self._frame.iloc[rows]
        same_type = frame[name].dtype if frame[name].dtype == "category" else None
        frame[name] = pd.Series(values, dtype=same_type).array
        frame = frame if self.candidate.takes_raw else frame.reset_index(drop=True)
        return predict(pipeline, frame)

    @cached_property
    def importance(self) -> dict[str, list[Any]]:
        """The loss in score when a column is shuffled, largest first."""
        workspace, names = self.workspace, list(self._fits[0][0][0].feature_names_in_)
        random, losses = np.random.default_rng(workspace.context.seed), []
        for pipeline, rows in self._fits:
            intact = ranking_score(workspace, rows, predict(pipeline, self._frame.iloc[rows]))
            copies = np.tile(rows, _SHUFFLES)
            shuffled = np.concatenate([random.permutation(rows) for _ in range(_SHUFFLES)])
            spoiled = (
                self._with(pipeline, copies, n, self._frame[n].array[shuffled]) for n in names
            )
            losses.append([intact - ranking_score(workspace, copies, p) for p in spoiled])
        found = mean_interval(
            workspace.metrics[0].sign * np.array(losses).T, size_ratio(self.splits)
        )
        table = found[["mean", "low", "high"]].rename(columns={"mean": "importance"})
        table.insert(0, "column", names)
        return table.sort_values("importance", ascending=False, kind="stable").to_dict("list")

    def partial_dependence(self) -> dict[str, Any]:
        """For the most important numbers and categories."""
        kinds, columns = {n: r.type for n, r in self.workspace.context.reading.columns.items()}, []
        usable = [n for n in self.importance["column"] if kinds[n] in ("numeric", "categorical")]
        if not usable:
            raise RunnerError("there is no number or category column.")
        for name in usable[:_COLUMNS_DRAWN]:
            values, means = self._grid(name), []
            for pipeline, tested in self._fits:
                rows = sample(tested, _ROWS_AVERAGED, self.workspace.context.seed)
                every = np.tile(rows, len(values)), name, np.repeat(values, len(rows))
                what, labels, outputs = self._outputs(self._with(pipeline, *every))
                weights = self.workspace.table.roles.get("weight")
                by_value = outputs.reshape(len(values), len(rows), -1)
                means.append(np.average(by_value, 1, None if weights is None else weights[rows]))
            numeric = kinds[name] == "numeric"
            columns.append(
                {"name": name, "numeric": numeric, "values": values, "means": np.mean(means, 0)}
                | {"levels": 0 if numeric else self._frame[name].nunique()}
            )
        classes = len(self.workspace.context.classes)
        return {"of": what, "outputs": labels, "columns": columns, "classes": classes}

    def _grid(self, name: str) -> np.ndarray:
        column = self._frame[name].iloc[self.splits[-1].train].dropna()
        if self.workspace.context.kinds[name] == "categorical" or column.dtype.kind == "O":
            return np.array(column.value_counts().head(_LEVELS).sort_index().index, dtype=object)
        if column.nunique() <= _GRID:
            return np.unique(column)
        return np.unique(column.quantile(np.linspace(0.05, 0.95, _GRID)))

    def _outputs(self, prediction: Prediction) -> tuple[str, list[str], np.ndarray]:
        """What is averaged, the classes that it is for, and a column of it for each."""
        classes, positive = self.workspace.context.classes, self.workspace.context.positive
        if not classes:
            return "Prediction", [], prediction.values
        shown = list(range(len(classes)))[:MOST_CLASSES] if positive is None else [positive]
        what, scores = "Probability" if prediction.probabilities else "Score", prediction.scores
        if scores is None:
            what, scores = "Share", np.eye(len(classes))[prediction.values]
        whose = "" if positive is None else f" of {classes[positive]}"
        return what + whose, [str(classes[at]) for at in shown], scores[:, shown]
