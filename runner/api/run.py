"""`runner [-m]`: evaluate one candidate, or a sweep."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner import clock
from runner.config.arguments import parse_arguments
from runner.engine.executors.processes import warm_up
from runner.own_code.imports import OwnImports

if TYPE_CHECKING:
    from runner.runs.folders import Study
    from runner.runs.run import Run


def run(
    *overrides: Any,
    data: Any = None,
    config_name: str | None = None,
    config_dir: str | Path | None = None,
    multirun: bool = True,
    progress: bool = True,
    **keys: Any,
) -> "Run | Study":
    """Run a sweep, and return its folder opened; or a `Study`, if a run-wide key was swept.

    Args:
        overrides: The table, or X and y: arrays, lists, or pandas, Polars or Arrow tables. Also
            strings as on the command line, and lists or mappings of them.
        data: The table or X, or the path of a table.
        config_name: A root config of your own, or a saved config.yaml, to start from.
        config_dir: A folder of your own options and experiments.
        multirun: Whether a key may take several values.
        progress: Whether to show notices and a progress bar.
        keys: Overrides as keywords: `model__alpha=[1, 10]` is `model.alpha=1,10`. `target`, `task`
            and `path` stand for the keys of `dataset`, and `holdout` may be a table or `(X, y)`.
            An estimator, transformer, sampler, metric, scorer or splitter goes where a name does.
            `param_grid`, `cv`, `scoring`, `groups` and `sample_weight` are as in `GridSearchCV`.
    """
    clock.begin_call()
    arguments = parse_arguments(overrides, data, keys)
    warm_up()
    # Imported only now, side by side with the workers' own imports.
    from runner.engine.prepare import compose
    from runner.runs.sweep.start import start

    flags = {"--config-dir": config_dir, "--config-name": config_name}
    options = [str(word) for flag, value in flags.items() if value for word in (flag, value)]
    command = ["runner", *(["-m"] if multirun else []), *options, *arguments.overrides]
    with OwnImports().in_use():
        sweeps = compose(arguments, config_name, config_dir, multirun)
        made = start(sweeps, arguments, command, progress)
        if sweeps[1:] and _holds_only_its_runs(made):
            from runner.runs.study.conclude import conclude_study

            conclude_study(made.folder, progress)
        return made


def _holds_only_its_runs(study: Any) -> bool:
    """With `output_dir=s${seed}`, the folder above the runs is not ours to write a page in."""
    paths = [run.folder.relative_to(study.folder).parts for run in study.runs]
    entries = {path.name for path in study.folder.iterdir() if not path.name.startswith(".")}
    return entries == {parts[0] for parts in paths} and max(map(len, paths)) <= 2


def show_config(
    overrides: Sequence[str],
    config_name: str | None,
    config_dir: str | None,
    info: str = "config",
    package: str | None = None,
) -> str:
    """`--cfg job` and `--info`: what is composed, and from which files. It reads no data."""
    from runner.config.draft import gather
    from runner.config.info import config_text, defaults_text, search_path_text
    from runner.config.sweep import sweeps_of

    draft = gather(overrides, config_name=config_name, config_dir=config_dir)
    sweeps = sweeps_of(draft)
    sections = {
        "searchpath": lambda: search_path_text(draft),
        "defaults": lambda: defaults_text(draft),
        "config": lambda: config_text(sweeps, package),
    }
    return "\n".join(text() for name, text in sections.items() if info in (name, "all"))
