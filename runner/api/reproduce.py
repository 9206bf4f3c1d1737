"""`runner reproduce`: run a saved config again, and check the scores."""

from importlib import import_module
from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.engine.executors.processes import warm_up
from runner.errors import StoreError
from runner.runs.run import Run, saved_command
from runner.runs.sweep.reproduce import reproduce_run


def reproduce(
    source: str | Path | Run,
    *overrides: Any,
    candidate: str | None = None,
    data: Any = None,
    config_dir: str | Path | None = None,
    progress: bool = True,
    **keys: Any,
) -> Any:
    """Gives a `Reproduction`; or for what profile, diagnose or hypothesis saved, their own result.

    Args:
        source: A run, its folder, or a saved YAML file.
        overrides, data, config_dir, progress, keys: As for `run`.
        candidate: An id, or the start of one, to run only that candidate.
    """
    arguments = parse_arguments(overrides, data, keys)
    path = source.folder if isinstance(source, Run) else Path(source).expanduser()
    if not path.exists():
        raise StoreError(f'there is no run or config "{path}".')
    if saved := saved_command(path):
        command, file = saved
        twin = getattr(import_module(f"runner.api.{command}"), command)
        return twin(
            arguments.overrides, data=arguments.frame, config_name=file, config_dir=config_dir
        )
    warm_up()
    return reproduce_run(path, arguments, candidate, config_dir, progress)
