"""The runs that new seeds and data sets add to a study, as if its command had named them too.

Each of the study's runs is a template. Its config is copied with each new value, and a copy is
kept unless another run already has its candidates on the same data and folds.
"""

import json
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from runner.config.arguments import Arguments
from runner.config.compose import group_of
from runner.config.files import anchored, read_yaml, select
from runner.config.library import Library
from runner.config.metrics import choose_metrics
from runner.config.overrides import render
from runner.engine.prepare import PreparedSweep, compose, prepare
from runner.errors import ConfigError, StoreError
from runner.metrics.applies import Scoring
from runner.option import Node, Option
from runner.runs.differences import run_keys
from runner.runs.folders import Study
from runner.runs.reopen import own_config_dir
from runner.runs.run import Run
from runner.runs.study.additions import DATA_FILES, Additions, typed_words
from runner.runs.sweep.inputs import saved_config
from runner.runs.sweep.resume import key_of, widened
from runner.spec import STEP_GROUPS, Candidate
from runner.tasks import learns_target

_NOT_INHERITED = ("_meta_", "name", "path", "sql", "task")
_CANDIDATE_KEYS = (*STEP_GROUPS, "sweep", "options", "tune", "exclude", "pair")
_NO_NEW_RUN = ("dataset", "dataset.path", "search.trials")
"""Keys in which two runs of the same data may differ, and still be the same run."""


@dataclass(frozen=True)
class _Copy:
    """A template's config, and what is to change in it."""

    template: Run
    config: Node
    overrides: Sequence[str]
    values: Node
    data: Node | None = None
    """None keeps the template's own."""


class NewRuns:
    """Prepares the runs that a study lacks. `notes` says what they took over from the others."""

    def __init__(self, study: Study, additions: Additions, arguments: Arguments, config_dir: Any):
        self.study, self.additions, self.arguments = study, additions, arguments
        self.config_dir = config_dir
        self.notes: dict[str, None] = {}
        self._held: dict[str, list[tuple[str, set[str]]]] = defaultdict(list)

    def count_on(self, sha256: str, config: Node, candidates: Sequence[Candidate]) -> bool:
        """Take note of a run. Gives whether it has a candidate that no run noted before it has."""
        keys = {k: v for k, v in run_keys(config).items() if k not in _NO_NEW_RUN}
        held = self._held[_text([sha256, keys])]
        steps = _text([config.get(key) for key in _CANDIDATE_KEYS])
        ids = {candidate.id for candidate in candidates}
        known = any(steps == other for other, _ in held) or (
            bool(held) and ids <= set().union(*(others for _, others in held))
        )
        held.append((steps, ids))
        return not known

    def prepare(self) -> Iterator[PreparedSweep]:
        """Raises on any mistake that can be found without fitting."""
        seen = set()
        for copy in self._copies():
            config = {key: value for key, value in copy.config.items() if key not in copy.values}
            if (text := _text([config, copy.overrides, copy.values, copy.data])) in seen:
                continue
            seen.add(text)
            prepared = self._prepared(copy)
            if self.count_on(prepared.dataset.sha256, saved_config(prepared), prepared.preview):
                yield prepared

    def _copies(self) -> Iterator[_Copy]:
        """The study's own data first, then each new data set; and the widest templates first."""
        additions = self.additions
        runs = sorted(self.study.runs, key=lambda run: -run.candidate_count if run.begun else 0)
        plain = [
            _Copy(run, *widened(run, run.saved_config, additions.others, self._folder(run)), {})
            for run in runs
        ]
        axes = [[{}, *({key: v} for v in values)] for key, values in additions.values.items()]
        changes = [dict(ChainMap(*parts)) for parts in product(*axes)]
        yield from (replace(copy, values=v) for copy in plain for v in changes if v)
        for data in additions.data:
            for copy in _without_own_files(plain, data):
                config = self._for_new_data(copy.template, copy.config)
                config["dataset"] = self._inherited(copy.template, data)
                yield from (replace(copy, config=config, values=v, data=data) for v in changes)

    def _folder(self, run: Run) -> Any:
        return self.config_dir or own_config_dir(run)

    def _prepared(self, copy: _Copy) -> PreparedSweep:
        run, data, keys = copy.template, copy.data, {**(copy.data or {}), **copy.values}
        varied = {**self.study.varied[self.study.runs.index(run)], **copy.values}
        if data is not None:
            varied = {k: v for k, v in varied.items() if group_of(k) != "dataset"}
            varied = {**varied, **(data or {"dataset": "file"})}
        elif run.folder in self.additions.moved:
            keys["dataset.path"] = self.additions.moved[run.folder]
        lines = (*copy.overrides, *(f"{key}={render(value)}" for key, value in keys.items()))
        arguments = Arguments(lines) if data is None else replace(self.arguments, overrides=lines)
        sweep, *others = compose(arguments, copy.config, self._folder(run))
        if others or sweep.settings.output_dir is not None:
            key = next(iter(sweep.varied), "output_dir")
            raise ConfigError(f"new runs stay in their study, so {key} needs a new study.")
        prepared = prepare(replace(sweep, varied=varied), arguments)
        same_data = data is None and not any(group_of(key) == "dataset" for key in copy.values)
        if same_data and prepared.dataset.sha256 != run.manifest["data"]["sha256"]:
            raise StoreError(
                f"the data has changed since {run.folder} was made, so new runs would differ.",
                "If the file has moved, give it as dataset.path.",
            )
        return prepared

    def _for_new_data(self, run: Run, config: Node) -> Node:
        """Without the metrics that were chosen for the template's task, and not by the user."""
        (sweep,) = compose(Arguments(()), run.saved_config, self._folder(run))
        settings, library = sweep.settings, sweep.library
        pooled = settings.validation.name == "loo"
        scoring = Scoring(
            run.manifest["task"], len(run.manifest["classes"]), settings.costs, pooled
        )
        auto = Option.parse(library.option("metric", "auto"))
        held = choose_metrics(settings, library, scoring)
        usual = choose_metrics(replace(settings, metric=auto, metrics=None), library, scoring)[0]
        others = choose_metrics(replace(settings, metrics=None), library, scoring)
        dropped = (
            ["metric"] if (usual.target, usual.params) == (held[0].target, held[0].params) else []
        )
        if [metric.name for metric in others] == [metric.name for metric in held]:
            dropped.append("metrics")
        return {key: value for key, value in config.items() if key not in dropped}

    def _inherited(self, template: Run, data: Node) -> Node:
        """The `dataset` keys that the study's first command set for all of its data sets.

        Those that it set for files are for a new file, and those for options, for a new option.
        """
        library, runs = Library(self._folder(template)), self.study.runs
        first = min(runs, key=lambda run: run.manifest["created"])
        nodes = [r.saved_config["dataset"] for r in runs if typed_words(r) == typed_words(first)]
        name, inherited = data.get("dataset", "file"), {}
        if (name == "file") == (Option.parse(nodes[0]).name == "file"):
            given = [_given_keys(node, library) for node in nodes]
            known = library.option("dataset", name).keys() | _general_keys(library)
            inherited = {
                key: value
                for key, value in given[0].items()
                if key in known and all(other.get(key) == value for other in given)
            }
        if "dataset.sql" not in data:
            inherited.pop("url", None)
        tasks = {node["task"] for node in nodes}
        typed = "dataset.task" in map(key_of, typed_words(first))
        if len(tasks) == 1 and (typed or not learns_target(nodes[0]["task"])):
            inherited["task"] = nodes[0]["task"]
        inherited = {k: v for k, v in inherited.items() if f"dataset.{k}" not in data}
        if inherited:
            keys = " ".join(f"dataset.{key}={render(value)}" for key, value in inherited.items())
            self.notes[f"New data is read as the study's first was, with {keys}."] = None
        return inherited


def _given_keys(node: Node, library: Library) -> Node:
    """Those of a saved `dataset` that its option doesn't have by itself."""
    name = Option.parse(node).name
    if name not in library.options("dataset"):
        return {}
    own = anchored({"dataset": library.option("dataset", name)}, Path.cwd())["dataset"]
    return {
        k: v for k, v in node.items() if k not in _NOT_INHERITED and v not in (None, own.get(k))
    }


def _general_keys(library: Library) -> set[str]:
    return set(read_yaml(library.folders.paths[-1] / "_dataset.yaml")["dataset"])


def _without_own_files(copies: Sequence[_Copy], data: Node) -> Sequence[_Copy]:
    """Those that would not put another data set's test file or folds to the new one."""
    for key in DATA_FILES:
        copies = [c for c in copies if key in data or not isinstance(select(c.config, key), str)]
        if not copies:
            raise ConfigError(
                f"the study's {key} is a file that goes with its own data.",
                f"Give the new data set its own, as {key}=FILE.",
            )
    return copies


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)
