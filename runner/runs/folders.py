"""Open a folder as what it is: one run, or a study of several."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from runner.config.files import read_saved
from runner.errors import StoreError
from runner.formatting import setting_value, settings_text
from runner.option import Node, Option
from runner.reports.notebook import HasFigures, Pictures
from runner.runs.differences import differing, run_keys
from runner.runs.locate import locate
from runner.runs.run import Run, report_pictures
from runner.runs.store import manifest
from runner.wording import counted

_CHOICES_SHOWN = 12


class Study(HasFigures):
    """A folder of runs, such as those of a sweep over `dataset` or `seed`."""

    def __init__(self, folder: Path, runs: Sequence[Run]) -> None:
        self.folder, self.runs = folder, list(runs)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        from runner.runs.display import study_view

        return study_view(self.folder, self.runs[0].manifest, self.stacked(_winner_row))

    def figures(self) -> Pictures:
        """Those of its own page, by name. Each of its `runs` has more."""
        return report_pictures(self.folder)

    def name_of(self, run: Run) -> str:
        return run.folder.relative_to(self.folder).as_posix()

    @cached_property
    def varied(self) -> list[Node]:
        """For each run, the run-wide keys that set it apart from the others."""
        settings = [run_keys(run.saved_config) for run in self.runs]
        typed = [run.manifest["varied"] for run in self.runs]
        keys = list(dict.fromkeys(key for each in typed for key in each))
        if not all(typed):  # gathered by hand
            keys += [key for key in differing(settings) if key not in keys]
        values = ({**held, **given} for held, given in zip(settings, typed, strict=True))
        return [{k: each[k] for k in keys if k in each} for each in values]

    def stacked(self, table_of: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
        """A table of each run, one under the other, after the run's name and its `varied` keys."""
        labels = pd.DataFrame(
            {"run": self.name_of(run), **{k: setting_value(v) for k, v in varied.items()}}
            for run, varied in zip(self.runs, self.varied, strict=True)
        )
        tables = [table_of(run) for run in self.runs]
        table = pd.concat(tables, ignore_index=True)
        labels = labels.loc[labels.index.repeat([len(each) for each in tables])]
        labels.columns = [f"{name}_" if name in table else name for name in labels]
        return pd.concat([labels.reset_index(drop=True), table], axis=1)

    @property
    def results(self) -> pd.DataFrame:
        """The runs' leaderboards."""
        return self.stacked(lambda run: run.results)

    @property
    def scores(self) -> pd.DataFrame:
        """A row per run, candidate and fold."""
        return self.stacked(lambda run: run.scores)

    @property
    def failed(self) -> bool:
        return any(run.failed for run in self.runs)

    def needs_one_run(self, what: str) -> StoreError:
        choices = [
            f"{run.folder}  {settings_text(varied)}".rstrip()
            for run, varied in zip(self.runs, self.varied, strict=True)
        ]
        if len(choices) > _CHOICES_SHOWN:
            choices[_CHOICES_SHOWN:] = [f"and {len(choices) - _CHOICES_SHOWN:,} more"]
        return StoreError(
            f"{what} takes one run, but {self.folder} is a study of "
            f"{counted(len(self.runs), 'run')}.",
            "\n    ".join(["Choose one:", *choices]),
        )


def _winner_row(run: Run) -> pd.DataFrame:
    if not run.finished:
        return pd.DataFrame([{"best": "not finished"}])
    summary = run.read_summary()
    best = f"{summary.best or 'none'} {settings_text(summary.settings)}".rstrip()
    corrected = summary.corrected and summary.corrected.estimate
    scores = {"cv": summary.cv, "corrected": corrected, "holdout": summary.holdout}
    return pd.DataFrame([{"best": best, "metric": summary.metric, **scores}])


def open_folder(source: str | Path | Run | Study) -> Run | Study:
    """Text may be a name, or `last`. A study is read again, as runs may have joined it."""
    if isinstance(source, Run):
        return source
    folder = source.folder if isinstance(source, Study) else locate(source)
    runs = runs_in(folder)
    return runs[0] if runs[0].folder == folder else Study(folder, runs)


def as_run(source: str | Path | Run | Study, what: str) -> Run:
    """For `what`, a command that makes no sense for a whole study."""
    opened = open_folder(source)
    if isinstance(opened, Study):
        raise opened.needs_one_run(what)
    return opened


def runs_in(folder: str | Path) -> list[Run]:
    """The run in a folder, or else the runs in the folders under it."""
    folder = Path(folder).expanduser()
    inside = (
        []
        if (folder / manifest.FILE).exists()
        else [*folder.glob(f"*/{manifest.FILE}"), *folder.glob(f"*/[0-9]*/{manifest.FILE}")]
    )
    if not inside and not (folder / manifest.FILE).exists():  # named by two keys in output_dir
        inside = list(folder.glob(f"*/*/{manifest.FILE}"))
    ordered = sorted(
        (file.parent for file in inside), key=lambda path: (path.parent, len(path.name), path.name)
    )
    return [Run(path) for path in ordered or [folder]]


def saved_command(source: str | Path) -> tuple[str, Path] | None:
    """The command and the config file, if profile, diagnose or hypothesis wrote `source`."""
    file = Path(source).expanduser()
    file = file / "config.yaml" if file.is_dir() else file
    command = Option.parse(read_saved(file)).meta.command if file.is_file() else None
    return (command, file) if command in ("profile", "diagnose", "hypothesis") else None
