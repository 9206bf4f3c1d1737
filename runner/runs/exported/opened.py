"""An exported folder, opened by the copy of this package that it carries."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from runner.data.conform import conform
from runner.data.reading import Reading
from runner.data.reread import Source
from runner.engine.evaluate import attempt
from runner.errors import RunnerError, StoreError
from runner.predicting.apply import predict_table
from runner.predicting.request import PredictRequest
from runner.runs.exported.facts import FACTS_FILE, read_facts
from runner.runs.outputs import TABLE_SUFFIXES, output_path, write_table
from runner.runs.store.model_file import MODEL_FILE, read_model
from runner.versions import version_changes, versions
from runner.wording import as_list, listed


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._about = json.loads((folder / FACTS_FILE).read_text("utf-8"))
        except (OSError, ValueError) as error:
            raise StoreError(f"can't read {folder / FACTS_FILE}: {error}.") from error
        self._facts = read_facts(self._about, folder)
        self._model: Any = None
        self._unsaid: list[str] = []

    def load(self) -> None:
        """This runs code."""
        then = self._about["versions"]
        now, again = versions(then), f"pip install -r {self.folder / 'requirements.txt'}"
        again = f"With Python {then['python']}, run: {again}"
        if self._about["holds_bytecode"] and now["python"] != then["python"]:
            raise RunnerError(
                f"this model holds code from a script or notebook, which Python {now['python']} "
                "can't run.",
                again,
            )
        self._model, trace = attempt(f"loading {MODEL_FILE}", partial(read_model, self.folder))
        if trace.error:
            raise RunnerError(trace.error, again)
        self._unsaid = list(trace.notes)
        if moved := version_changes(then, now):
            self._unsaid.append(
                f"warning: other versions may give other numbers ({listed(moved)}). {again}"
            )

    def _loaded(self) -> tuple[Any, list[str]]:
        if self._model is None:
            self.load()
        notes, self._unsaid = self._unsaid, []
        return self._model, notes

    def predict(
        self,
        data: Source,
        output: str | Path | None = None,
        *,
        keep: str | Sequence[str] = (),
        overrides: Sequence[str] = (),
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        **options: Any,
    ) -> pd.DataFrame:
        """As `runner.predict`."""
        asked, path = PredictRequest(**options), output_path(output, TABLE_SUFFIXES, [data])
        table = predict_table(
            self._loaded, self._facts, data, as_list(keep), overrides, asked, on_progress
        )
        return write_table(table, path)

    def serve(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's own columns alone. MLflow reads CSV with pandas, which takes a level such as
        "None" for a missing value; `conform` gives it back."""
        reading = Reading.parse(self._facts.manifest["data"]["reading"])
        lost = [name for name, rule in reading.columns.items() if rule.lost_by_pandas]
        if lost := [name for name in lost if name in frame]:
            frame = frame.copy(deep=False)
            frame[lost] = conform(frame, reading, lost)
        facts = replace(self._facts, identifier=None)
        return predict_table(self._loaded, facts, frame, (), (), PredictRequest())
