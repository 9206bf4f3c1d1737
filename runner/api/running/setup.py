"""Everything that comes before the first fit: read the data, cut the folds, and check the sweep."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from runner.api.request import Request
from runner.config.compose import without_meta
from runner.config.files import Node
from runner.config.options import task_hint
from runner.config.settings import choose_metrics
from runner.config.space import Space
from runner.config.sweep import Sweep, compose_sweeps
from runner.data.dataset import Dataset
from runner.data.limits import check_predictions
from runner.data.load import load
from runner.data.splits.folds import Folds, make_folds, rows_of
from runner.data.splits.nested import Nested, nested_folds
from runner.engine.search.base import Search
from runner.engine.workspace import Workspace, make_workspace
from runner.errors import ConfigError, RunnerError
from runner.spec import Candidate, Split, Values
from runner.steps.checks import Pairings
from runner.steps.schema import check_columns
from runner.targets import allow_imports_from, instantiate, locate
from runner.versions import versions


@dataclass(eq=False)
class Setup:
    """A sweep that is ready to run. It is the `Candidates` that a search chooses from."""

    request: Request
    space: Space
    dataset: Dataset
    folds: Folds
    workspace: Workspace
    search: Search
    outer: Nested

    @property
    def settings(self) -> Node:
        return self.space.sweep.settings

    @property
    def seed(self) -> int:
        return self.settings["seed"]

    @property
    def size(self) -> float:
        return self.space.size

    @property
    def splits(self) -> Sequence[Split]:
        return self.folds.splits

    @property
    def all_splits(self) -> list[Split]:
        """Those of the leaderboard, and those inside the outer folds of nested validation."""
        return [*self.splits, *(split for _, inner in self.outer for split in inner)]

    @cached_property
    def _grid(self) -> list[Candidate]:
        return [self._judged(candidate) for candidate in self.space.grid()]

    def grid(self) -> list[Candidate]:
        return self._grid

    def draw(self, pick: Callable[[str, Values], Any]) -> Candidate:
        return self._judged(self.space.draw(pick))

    @cached_property
    def preview(self) -> list[Candidate]:
        return self.search.preview(self)

    @cached_property
    def _pairings(self) -> Pairings:
        context, dataset = self.workspace.context, self.dataset
        return Pairings(context, rows_of(dataset), self.all_splits, dataset.frame)

    def _judged(self, candidate: Candidate) -> Candidate:
        if candidate.skipped:
            return candidate
        try:
            recipe = self.workspace.registry.recipe(candidate)
        except RunnerError:
            raise
        except Exception as error:  # a constructor may be anyone's code
            steps = " ".join(map(str, candidate.steps))
            raise ConfigError(f"can't build {steps}: {type(error).__name__}: {error}") from error
        check_columns(recipe, self.workspace.context)
        reason = self._pairings.why_skipped(recipe)
        return candidate if reason is None else replace(candidate, skipped=reason)

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of the libraries that this sweep uses."""
        return versions(" ".join([*self._named(), *_texts(self.settings["search"])]))

    def shipped(self) -> dict[str, Any]:
        """The classes that the user defined in their script or notebook."""
        return {name: locate(name) for name in self._named() if name.startswith("__main__.")}

    def _named(self) -> Iterator[str]:
        """Every piece of text that could be a `_target_` of something that workers run."""
        sweep = self.space.sweep
        nodes = [[choice.nodes for choice in choices] for choices in sweep.choices.values()]
        inner = sweep.library.used.get("model")
        return _texts(
            [nodes, inner, sweep.params, self.workspace.metric_nodes, self.settings["validation"]]
        )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def compose(
    request: Request,
    config_name: str | Node | None,
    config_dir: str | Path | None,
    multirun: bool = True,
) -> list[Sweep]:
    for folder in filter(None, (config_dir, Path.cwd())):
        allow_imports_from(folder)
    return compose_sweeps(
        request.overrides,
        config_name=config_name,
        config_dir=config_dir,
        multirun=multirun,
        has_frame=request.frame is not None,
    )


def read_dataset(settings: Node, request: Request, hint: Any = None) -> Dataset:
    config = without_meta(settings)["dataset"]
    holdout = settings["holdout"]
    test = holdout if isinstance(holdout, str) else None
    return load(
        config,
        request.frame,
        task_hint=hint,
        need_target="clustering" not in (config["task"], hint),
        test=test if request.test_frame is None else request.test_frame,
    )


def prepare(sweep: Sweep, request: Request) -> Setup:
    """Raises on any mistake that can be found without fitting."""
    settings = sweep.settings
    if "_target_" in settings["tracker"]:
        instantiate(settings["tracker"])  # a missing extra is named now, not after the sweep
    dataset = read_dataset(settings, request, task_hint(sweep))
    assert dataset.task is not None
    space = Space(sweep, dataset.task)
    metrics = choose_metrics(settings, sweep.library, dataset.task, len(dataset.classes))
    folds = make_folds(dataset, settings["validation"], settings["holdout"], settings["seed"])
    workspace = make_workspace(dataset, settings, metrics)
    _check_pooling(workspace, folds, settings["search"])
    outer = nested_folds(dataset, settings["validation"], folds, settings["seed"])
    setup = Setup(request, space, dataset, folds, workspace, instantiate(settings["search"]), outer)
    reasons = [candidate.skipped for candidate in setup.preview]
    if all(reasons):
        raise ConfigError(("no candidate can run: " if len(reasons) > 1 else "") + str(reasons[0]))
    tested = np.sum([len(split.test) for split in setup.all_splits])
    check_predictions(reasons.count(None) * int(tested) * (1 + len(dataset.classes)))
    return setup


def _check_pooling(workspace: Workspace, folds: Folds, search: Node) -> None:
    ranking = workspace.metrics[0]
    if folds.pooled and search["_meta_"].get("by_fold"):
        raise ConfigError(
            "a race compares fold scores, and leave-one-out has none.", "Try validation=kfold."
        )
    if folds.pooled and ranking.needs == "scores":
        raise ConfigError(
            f"metric={ranking.name} ranks rows against each other, but under leave-one-out each "
            "row is scored by another model.",
            "Try metric=brier, metric=accuracy or validation=kfold.",
        )
