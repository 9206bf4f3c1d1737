"""`runner plan`: the candidates and the fits that they need."""

from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.engine.prepare import compose, prepare
from runner.own_code.imports import OwnImports
from runner.runs.sweep.plan import Plan, make_plan


def plan(
    *overrides: Any,
    data: Any = None,
    config_name: str | None = None,
    config_dir: str | Path | None = None,
    estimate: bool = False,
    **keys: Any,
) -> Plan:
    """What `run` would do. It writes nothing, and fits nothing unless asked to estimate.

    Args:
        overrides, data, config_name, config_dir, keys: As for `run`.
        estimate: Time a small pilot, and forecast the time and memory from it.
    """
    arguments = parse_arguments(overrides, data, keys)
    with OwnImports().in_use():
        sweeps = compose(arguments, config_name, config_dir)
        return make_plan([prepare(sweep, arguments) for sweep in sweeps], estimate)
