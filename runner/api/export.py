"""`runner export`: a run's predictions, preprocessed data, folds, config, model or bundle."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runner.errors import ConfigError, nearest
from runner.files import write_yaml
from runner.runs.blend import config_of
from runner.runs.export import data_table, folds_table, predictions_table
from runner.runs.folders import Study, as_run, open_folder
from runner.runs.outputs import TABLE_SUFFIXES, check_output, write_table
from runner.runs.run import Run
from runner.runs.study.export import STUDY_EXPORTS, export_study
from runner.spec import EXPORTS


def export(
    run: str | Path | Run | Study,
    what: str,
    output: str | Path | None = None,
    *,
    candidate: str | None = None,
    keep: str | Sequence[str] = (),
    with_data: bool = True,
) -> Any:
    """Gives a DataFrame; for `config` a mapping; for `model` or `bundle`, `folder` and `notes`.

    Args:
        run: A run, or its folder. A study has the `predictions` or `folds` of all its runs.
        what: `predictions`, `data`, `folds` or `config`; `model`, for a folder that predicts
            without this package; or `bundle`, for a run or a study.
        output: A file to write it to: .csv or .parquet, or .yaml for `config`. For
            `model` and `bundle`, a new or empty folder.
        candidate: An id, or the start of one, in place of the winner.
        keep: Columns of the run's table to copy beside the `predictions`.
        with_data: Whether a bundle holds the tables, or only their hashes.
    """
    if what not in EXPORTS:
        raise ConfigError(f'there is no export "{what}".', nearest(what, EXPORTS))
    if keep and what != "predictions":
        raise ConfigError(f"--keep is for predictions, not for {what}.")
    run = open_folder(run)
    if what == "bundle":
        from runner.runs.bundle.write import write_bundle

        if candidate is not None:
            raise ConfigError("a bundle holds every candidate.", "For one, export its config.")
        return write_bundle(run, output, with_data)
    if not with_data:
        raise ConfigError(f"--without-data is for a bundle, not for {what}.")
    if isinstance(run, Study) and what in STUDY_EXPORTS:
        return export_study(run, what, output, candidate, keep)
    run = as_run(run, f"export {what}")
    if what == "model":
        from runner.runs.exported.write import write_model_folder

        return write_model_folder(run, run.candidate(candidate), output)
    path = check_output(output, run, (".yaml", ".yml") if what == "config" else TABLE_SUFFIXES)
    if what == "folds":
        return write_table(folds_table(run), path)
    chosen = run.candidate(candidate)
    if what == "predictions":
        return write_table(predictions_table(run, chosen, keep), path)
    if what == "data":
        with run.kept_code():
            return write_table(data_table(run, chosen), path)
    with run.store() as store:
        config = config_of(store, run.config, chosen)
    if path is not None:
        write_yaml(config, path)
    return config
