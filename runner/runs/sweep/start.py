"""Start the runs of one command, each in a new folder."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from runner.config.arguments import Arguments
from runner.config.output_dir import run_folders
from runner.config.sweep import Sweep
from runner.engine.prepare import prepare
from runner.files import new_folder
from runner.passwords import hide_in_command
from runner.reports.progress import Progress
from runner.runs.folders import Study
from runner.runs.locate import remember
from runner.runs.run import Run
from runner.runs.store.lock import locked
from runner.runs.store.starting import write_manifests
from runner.runs.sweep.execute import execute
from runner.runs.sweep.inputs import describe, write_inputs
from runner.wording import shell_line


def start(
    sweeps: Sequence[Sweep], arguments: Arguments, command: Sequence[str], progress: bool
) -> Run | Study:
    """Every sweep is checked before a folder is made, and can be resumed before any is run."""
    prepared = [prepare(sweep, arguments) for sweep in sweeps]
    shown = hide_in_command(command, (url for sweep in sweeps for url in sweep.urls.values()))
    manifests = [describe(each, shell_line(shown)) for each in prepared]
    root, folders = _new_folders([sweep.settings.output_dir for sweep in sweeps])
    with ExitStack() as locks:
        for folder in folders:
            locks.enter_context(locked(folder))
            new_folder(folder)  # still empty, now that no other process can start in it
            remember(folder)
        configs = list(map(write_inputs, prepared, folders, manifests))
        write_manifests(root, dict(zip(folders, manifests, strict=True)))
        runs = [
            execute(each, folder, config, Progress(progress))
            for each, folder, config in zip(prepared, folders, configs, strict=True)
        ]
    return runs[0] if len(runs) == 1 else Study(root, runs)


def _new_folders(output_dirs: Sequence[str | None]) -> tuple[Path, list[Path]]:
    dated = new_folder(None) if None in output_dirs else None
    given = [str(dated if each is None else each) for each in output_dirs]
    root, folders = run_folders(given)
    for folder in dict.fromkeys([*map(Path, given), *folders]):
        new_folder(folder)
    return root, folders
