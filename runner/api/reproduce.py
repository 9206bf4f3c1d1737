"""`runner reproduce`: run a saved config again, and check the scores."""

from importlib import import_module
from pathlib import Path
from typing import Any

from runner.config.arguments import parse_arguments
from runner.engine.executors.processes import warm_up
from runner.errors import StoreError
from runner.runs.run import Run, Study, open_folder, saved_command
from runner.runs.study.reproduce import reproduce_study
from runner.runs.sweep.reproduce import reproduce_run


def reproduce(
    source: str | Path | Run | Study,
    *overrides: Any,
    candidate: str | None = None,
    data: Any = None,
    config_dir: str | Path | None = None,
    progress: bool = True,
    **keys: Any,
) -> Any:
    """Gives a `Reproduction`; or for what profile, diagnose or hypothesis saved, their own result.

    Args:
        source: A run, a study, the folder of one, or a saved YAML file.
        overrides, data, config_dir, progress, keys: As for `run`.
        candidate: An id, or the start of one, to run only that candidate.
    """
    arguments = parse_arguments(overrides, data, keys)
    path = source.folder if isinstance(source, Run | Study) else Path(source).expanduser()
    if not path.exists():
        raise StoreError(f'there is no run or config "{path}".')
    if saved := saved_command(path):
        command, file = saved
        twin = getattr(import_module(f"runner.api.{command}"), command)
        return twin(
            arguments.overrides, data=arguments.frame, config_name=file, config_dir=config_dir
        )
    warm_up()
    if path.is_dir() and isinstance(opened := open_folder(path), Study):
        return reproduce_study(opened, arguments, candidate, config_dir, progress)
    return reproduce_run(path, arguments, candidate, config_dir, progress)
