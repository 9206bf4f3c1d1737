"""`runner [-m]`: evaluate one candidate, or a sweep."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.api.request import Request, make_request
from runner.engine.executors.processes import warm_up
from runner.errors import ConfigError

if TYPE_CHECKING:
    from runner.api.stored.run_folder import Run, Runs


def run(
    *overrides: Any,
    data: Any = None,
    config_name: str | None = None,
    config_dir: str | Path | None = None,
    multirun: bool = True,
    progress: bool = True,
    **keys: Any,
) -> "Run | Runs":
    """Run a sweep, and return its folder opened.

    Overrides are strings as on the command line, mappings, or keywords: `model__alpha=[1, 10]`
    is `model.alpha=1,10`. `data` is a DataFrame or a path, and `target` names its target.
    """
    request = make_request(overrides, data, keys)
    flags = {"--config-dir": config_dir, "--config-name": config_name}
    options = [str(word) for flag, value in flags.items() if value for word in (flag, value)]
    words = ["runner", *["-m"] * multirun, *options, *request.overrides]
    return start(request, config_name, config_dir, words, multirun=multirun, progress=progress)


def start(
    request: Request,
    config_name: str | dict[str, Any] | None,
    config_dir: str | Path | None,
    command: Sequence[str],
    *,
    multirun: bool = True,
    progress: bool = True,
    single: bool = False,
) -> "Run | Runs":
    warm_up()
    # Imported only now, side by side with the workers' own imports.
    from runner.api.running import execute
    from runner.api.running.setup import compose, prepare
    from runner.api.stored.run_folder import Runs
    from runner.reports.progress import Progress
    from runner.store.files import new_folder
    from runner.store.lock import locked

    sweeps = compose(request, config_name, config_dir, multirun)
    if single and len(sweeps) > 1:
        raise ConfigError(f"{next(iter(sweeps[0].varied))} takes one value here.")
    setups = [prepare(sweep, request) for sweep in sweeps]
    executors = [execute.make_executor(setup) for setup in setups]
    root = new_folder(sweeps[0].settings["output_dir"])
    folders = (
        [root] if len(setups) == 1 else [new_folder(root / str(n)) for n in range(len(setups))]
    )
    descriptions = [execute.describe(setup, shlex.join(command)) for setup in setups]
    with ExitStack() as locks:
        for folder in folders:
            locks.enter_context(locked(folder))
            new_folder(folder)  # still empty, now that no other process can start in it
        configs = list(map(execute.write_inputs, setups, folders, descriptions))
        runs = [
            execute.execute(setup, folder, config, executor, Progress(progress))
            for setup, folder, config, executor in zip(
                setups, folders, configs, executors, strict=True
            )
        ]
    return runs[0] if len(runs) == 1 else Runs(root, runs)


def show_config(overrides: Sequence[str], config_name: str | None, config_dir: str | None) -> str:
    """`--cfg job`: the composed config as YAML, without reading the data."""
    from runner.config.saved import composed
    from runner.config.sweep import compose_sweeps
    from runner.store.files import yaml_text

    sweeps = compose_sweeps(overrides, config_name=config_name, config_dir=config_dir)
    return "---\n".join(yaml_text(composed(sweep)) for sweep in sweeps)
