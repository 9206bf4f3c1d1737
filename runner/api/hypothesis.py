"""`runner.hypothesis`: one statistical test."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from runner.api import study
from runner.api.request import make_request
from runner.reports.hypothesis.page import hypothesis_page
from runner.stats.hypothesis.run import dependent_rows, run_test
from runner.stats.hypothesis.values import Question, Result


@dataclass(frozen=True, eq=False)
class Hypothesis(study.Study):
    result: Result

    @property
    def test(self) -> dict[str, Any]:
        """The content of test.json."""
        return self.result.as_record()

    @property
    def table(self) -> pd.DataFrame:
        """The same as one row."""
        return pd.DataFrame([self.test])

    @property
    def groups(self) -> pd.DataFrame:
        return self.result.groups

    @property
    def pairs(self) -> pd.DataFrame:
        return self.result.pairs

    def __repr__(self) -> str:
        return f"{self.result.outcome.method}. {self.result.reading}"


def hypothesis(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> Hypothesis:
    """Run one test: `hypothesis(frame, test="welch", test__value="len", test__by="supp")`."""
    request = make_request(overrides, data, keys)
    config = study.configure("hypothesis", request, config_dir, config_name)
    dataset, frame = study.read_table(config, request, list(config["test"].values()))
    asked = config["test"] | {"value": config["test"]["value"] or dataset.target}
    result = run_test(frame, Question(**asked), dataset.roles.weight)
    result = replace(result, dropped=result.dropped + study.without_target(dataset))
    if dataset.roles.group and not result.question.subject:
        result = replace(result, verdicts=[dependent_rows(dataset.roles.group), *result.verdicts])
    files = {
        "test.json": result.as_record(),
        "groups.csv": result.groups,
        "pairs.csv": result.pairs if len(result.pairs) else None,
    }
    notes = study.reading_notes(dataset)
    folder = study.save(config, request, files, hypothesis_page(result, notes))
    return Hypothesis(folder, notes, result)
