"""A run's folder, or a study's, opened for reading. Only `model` imports the run's classes."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import runner
from runner.config.files import anchored, read_saved
from runner.config.settings import Settings
from runner.errors import StoreError, nearest
from runner.formatting import setting_value, settings_text
from runner.metrics.ratings import rating_scale
from runner.metrics.scoring import Truth
from runner.option import Node, Option
from runner.own_code.imports import kept_imports
from runner.own_code.sources import OwnModule
from runner.reports.notebook import HasFigures, Pictures, pictures_in
from runner.runs.differences import differing, run_keys
from runner.runs.locate import locate
from runner.runs.store import database, manifest
from runner.runs.store.code import CODE_FOLDER, beside_its_files, read_code
from runner.runs.store.database import Store
from runner.runs.store.model_file import MODEL_FILE, read_model
from runner.runs.store.periods import period_scores
from runner.runs.store.tables import results_table, scores_table
from runner.spec import Candidate
from runner.summary import Summary
from runner.tasks import TASKS, TaskNeeds
from runner.wording import counted

_CHOICES_SHOWN = 12


class Run(HasFigures):
    """A sweep's folder: its `results`, `scores`, `summary`, `manifest`, `config` and `model`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self.manifest = manifest.read_manifest(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        from runner.runs.display import run_view  # which imports matplotlib

        with self.store() as store:
            return run_view(store, self.manifest, self.read_summary() if self.finished else None)

    def figures(self) -> Pictures:
        """Those of its report, by name. A run that has no report gets one now."""
        return _figures(self)

    @property
    def name(self) -> str | None:
        return self.manifest.get("name")

    @property
    def note(self) -> str | None:
        return self.manifest.get("note")

    def store(self) -> Store:
        """For a `with` block."""
        store = Store(self.folder) if (self.folder / database.FILE).is_file() else None
        if store is None or not store.begun:
            raise StoreError(
                f"{self.folder} holds no results yet.", f"Try: runner resume {self.folder}"
            )
        return store

    @property
    def results(self) -> pd.DataFrame:
        """The leaderboard: a row per candidate, best first."""
        with self.store() as store:
            return results_table(store)

    @property
    def scores(self) -> pd.DataFrame:
        """A row per candidate and fold."""
        with self.store() as store:
            return scores_table(store)

    @property
    def periods(self) -> pd.DataFrame | None:
        """The winner's scores period by period, if the folds follow time."""
        with self.store() as store:
            return period_scores(store, self.manifest["classes"], self.read_summary().best)

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        if not self.finished:
            raise self.unfinished()
        return manifest.read_json(self.folder / "summary.json")

    def read_summary(self) -> Summary:
        return Summary.parse(self.summary)

    def unfinished(self) -> StoreError:
        return StoreError(f"{self.folder} has not finished.", f"Try: runner resume {self.folder}")

    @property
    def task(self) -> TaskNeeds:
        return TASKS[self.manifest["task"]]

    @cached_property
    def settings(self) -> Settings:
        return Settings.of(self.config)

    @property
    def config(self) -> Node:
        """The config that the run was made with."""
        with self.store() as store:
            return anchored(store.config or {}, self.folder)

    @property
    def begun(self) -> bool:
        """Whether it has a store. The later runs of an interrupted study have only their inputs."""
        if not (self.folder / database.FILE).is_file():
            return False
        with Store(self.folder) as store:
            return store.begun

    @property
    def finished(self) -> bool:
        return (self.folder / "summary.json").is_file()

    @property
    def saved_config(self) -> Node:
        """As `config`, also for a run that has not begun."""
        return self.config if self.begun else read_saved(self.folder / "config.yaml")

    @property
    def candidate_count(self) -> int:
        with self.store() as store:
            return len(store.candidates())

    @property
    def failed(self) -> bool:
        """Whether a candidate failed, or the run has no winner or no model where it should."""
        summary = self.read_summary()
        # Finding a single cluster is a result, though it can't be ranked.
        unranked = not summary.best and not self.task.finds_clusters
        return bool("failed" in summary.candidates or unranked or summary.refit_error)

    def candidate(self, name: str | None = None) -> Candidate:
        """By its id, or the start of it; by default the winner."""
        with self.store() as store:
            candidates = store.candidates()
        name = name or self.read_summary().best
        if name is None:
            raise StoreError(f"{self.folder} has no winner: no candidate was scored on every fold.")
        found = [candidate for candidate in candidates if candidate.id.startswith(name)]
        if len(found) != 1:
            problem = "several candidates" if found else "no candidate"
            ids = [candidate.id for candidate in found or candidates]
            raise StoreError(f'{self.folder} has {problem} "{name}".', nearest(name, ids))
        return found[0]

    @cached_property
    def truth(self) -> Truth | None:
        """The target of every kept row, as the metrics take it."""
        classes, positive = self.manifest["classes"], self.manifest["positive"]
        with self.store() as store:
            target, weights = store.array("target"), store.array("weight")
        if target is None:
            return None
        at = None if positive is None else classes.index(positive)
        rule = self.manifest["data"]["reading"]["columns"][self.manifest["target"]]
        return Truth(target, weights, len(classes), at, scale=rating_scale(target, classes, rule))

    @cached_property
    def model(self) -> Any:
        """The winner's fitted pipeline. Loading it runs code: open only runs that you trust."""
        if not (self.folder / MODEL_FILE).is_file():
            raise StoreError(
                f"{self.folder} has no saved model.", f"Try: runner resume {self.folder} refit=true"
            )
        with self.kept_code():
            return read_model(self.folder)

    def kept_modules(self) -> tuple[OwnModule, ...]:
        """The user's own modules, as the run used them. Reading them runs nothing."""
        homes = [Path(home) for home in (self.manifest.get("config_dir"), Path.cwd()) if home]
        modules = read_code(self.folder / CODE_FOLDER, self.manifest.get("code", {}))
        return tuple(beside_its_files(module, homes) for module in modules)

    def kept_code(self) -> AbstractContextManager[Any]:
        """For a `with` block, in which the user's own modules are those that the run kept."""
        modules = self.kept_modules()
        return kept_imports(modules).in_use() if modules else nullcontext()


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
        return _figures(self)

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


def _figures(opened: Run | Study) -> Pictures:
    """The report is asked for as a user would ask: the code that writes it needs this module."""
    page = opened.folder / "report.html"
    return pictures_in(page if page.is_file() else runner.report(opened, progress=False))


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
