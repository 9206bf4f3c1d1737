"""`runner.hypothesis`: one statistical test."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from runner.config.arguments import parse_arguments
from runner.hypotheses.page import hypothesis_page
from runner.hypotheses.run import dependent_rows, run_test
from runner.hypotheses.values import Question, Result
from runner.runs import standalone


@dataclass(frozen=True, eq=False)
class Hypothesis(standalone.Study):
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
    arguments = parse_arguments(overrides, data, keys)
    config = standalone.configure("hypothesis", arguments, config_dir, config_name)
    dataset, frame = standalone.read_table(config, arguments, list(config["test"].values()))
    asked = config["test"] | {"value": config["test"]["value"] or dataset.target}
    result = run_test(frame, Question(**asked), dataset.roles.weight)
    result = replace(result, dropped=result.dropped + standalone.without_target(dataset))
    if dataset.roles.group and not result.question.subject:
        result = replace(result, verdicts=[dependent_rows(dataset.roles.group), *result.verdicts])
    files = {
        "test.json": result.as_record(),
        "groups.csv": result.groups,
        "pairs.csv": result.pairs if len(result.pairs) else None,
    }
    notes = dataset.reading_notes
    folder = standalone.save(config, arguments, files, hypothesis_page(result, notes))
    return Hypothesis(folder, notes, result)
