"""`runner.hypothesis`: one statistical test."""

from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.hypotheses.page import hypothesis_page
from runner.hypotheses.run import run_hypothesis
from runner.hypotheses.values import Hypothesis
from runner.runs import standalone


def hypothesis(
    *overrides: Any,
    data: Any = None,
    config_dir: str | Path | None = None,
    config_name: str | Path | None = None,
    **keys: Any,
) -> Hypothesis:
    """Run one test: `hypothesis(frame, test="welch", test__value="len", test__by="supp")`.

    Args:
        overrides: As on the command line, a mapping of keys, or the table or X and y.
        data: A table in memory, or a file's path.
        config_dir: A folder of your own options.
        config_name: A saved config.yaml to start from.
        keys: Overrides as keywords, with `__` for a dot. docs/hypothesis.md lists them.
    """
    arguments = parse_arguments(overrides, data, keys)
    config = standalone.configure("hypothesis", arguments, config_dir, config_name)
    arguments = standalone.with_rows(config, arguments)
    return standalone.save(run_hypothesis(config, arguments), hypothesis_page, config, arguments)
