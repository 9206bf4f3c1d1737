"""`runner reproduce`: run a saved config again, and check the scores."""

from importlib import import_module
from pathlib import Path
from typing import Any

from runner import clock
from runner.config.arguments import parse_arguments
from runner.engine.executors.processes import warm_up
from runner.errors import ConfigError
from runner.runs.bundle.contents import is_bundle
from runner.runs.bundle.reproduce import reproduce_bundle
from runner.runs.folders import Study, open_folder, saved_command
from runner.runs.locate import locate
from runner.runs.run import Run
from runner.runs.study.reproduce import reproduce_study
from runner.runs.sweep.reproduce import reproduce_run
from runner.wording import as_list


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
        source: A run, a study, the folder of one, a bundle's folder, or a saved YAML file.
        overrides, config_dir, progress, keys: As for `run`.
        data: As for `run`. For a bundle that has only hashes: the files, or a folder with them.
        candidate: An id, or the start of one, to run only that candidate.
    """
    clock.begin_call()
    path = source.folder if isinstance(source, Run | Study) else locate(source)
    if is_bundle(path):
        if candidate is not None or config_dir is not None:
            raise ConfigError("a bundle is reproduced whole, with no --candidate or --config-dir.")
        warm_up()
        tables = as_list(data) if isinstance(data, str | Path | list | tuple) else []
        arguments = parse_arguments(overrides, None if tables else data, keys)
        return reproduce_bundle(path, arguments, tables, progress)
    if isinstance(data, list | tuple):
        raise ConfigError("only a bundle takes --data.", "For a moved file, set dataset.path.")
    arguments = parse_arguments(overrides, data, keys)
    if saved := saved_command(path):
        command, file = saved
        twin = getattr(import_module(f"runner.api.{command}"), command)
        lines = [*arguments.overrides, *candidate_override(command, candidate)]
        return twin(lines, data=arguments.frame, config_name=file, config_dir=config_dir)
    warm_up()
    if path.is_dir() and isinstance(opened := open_folder(path), Study):
        return reproduce_study(opened, arguments, candidate, config_dir, progress)
    return reproduce_run(path, arguments, candidate, config_dir, progress)


def candidate_override(command: str, candidate: str | None) -> list[str]:
    """For what profile, diagnose or hypothesis saved: only a diagnosis can be of a candidate."""
    if candidate is not None and command != "diagnose":
        raise ConfigError(f"runner {command} has no candidates.", "Leave out --candidate.")
    return [] if candidate is None else [f"candidate={candidate}"]
