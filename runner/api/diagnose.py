"""`runner.diagnose`: fit explanatory models, with their inference and checks."""

from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.diagnosis.page import diagnosis_page
from runner.diagnosis.result import Diagnosis
from runner.diagnosis.run import run_diagnosis, run_folder
from runner.runs import standalone


def diagnose(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> Diagnosis:
    """Explain a column: `diagnose(frame, formula="mpg ~ wt + hp", errors="robust")`.

    Args:
        overrides: As on the command line, a mapping of keys, or the table or X and y.
            A run or its folder, given first, stands for its winner's design.
        data: A table in memory, or a file's path.
        config_dir: A folder of your own options.
        config_name: A saved config.yaml to start from.
        keys: Overrides as keywords, with `__` for a dot. docs/diagnostics.md lists them.
    """
    if overrides and (folder := run_folder(overrides[0])):
        overrides, keys = overrides[1:], {"run": folder, **keys}
    arguments = parse_arguments(overrides, data, keys)
    config = standalone.configure("diagnose", arguments, config_dir, config_name)
    arguments = standalone.with_rows(config, arguments)
    return standalone.save(run_diagnosis(config, arguments), diagnosis_page, config, arguments)
