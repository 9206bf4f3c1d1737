"""A run's folder, opened for reading. Only `model` imports the run's classes."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import runner
from runner.config.files import anchored, read_saved
from runner.config.settings import Settings
from runner.errors import StoreError, nearest
from runner.metrics.ratings import rating_scale
from runner.metrics.scoring import Truth
from runner.option import Node
from runner.own_code.imports import kept_imports
from runner.own_code.sources import OwnModule
from runner.reports.notebook import HasFigures, Pictures, pictures_in
from runner.runs.store import database, manifest
from runner.runs.store.code import CODE_FOLDER, beside_its_files, read_code
from runner.runs.store.database import Store
from runner.runs.store.model_file import MODEL_FILE, read_model
from runner.runs.store.periods import period_scores
from runner.runs.store.tables import results_table, scores_table
from runner.spec import Candidate
from runner.summary import Summary
from runner.tasks import TASKS, TaskNeeds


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
        return report_pictures(self.folder)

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


def report_pictures(folder: Path) -> Pictures:
    """The report is asked for as a user would ask: the code that writes it needs this module."""
    page = folder / "report.html"
    return pictures_in(page if page.is_file() else runner.report(folder, progress=False))
