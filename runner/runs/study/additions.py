"""The runs that new seeds and data sets add to a study, as if its command had named them too.

Each of the study's runs is a template. Its config is copied with each new value, and a copy is
kept unless another run already has its candidates on the same data and folds.
"""

import json
import shlex
from collections import defaultdict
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
from runner.config.overrides import DELETED, parse_overrides, render
from runner.data.formats.files import checksum
from runner.engine.prepare import PreparedSweep, compose, prepare
from runner.errors import ConfigError, StoreError
from runner.metrics.applies import Scoring
from runner.option import Node, Option
from runner.runs.differences import run_keys
from runner.runs.reopen import own_config_dir
from runner.runs.run import Run, Study
from runner.runs.sweep.inputs import saved_config
from runner.runs.sweep.resume import key_of, widened
from runner.spec import STEP_GROUPS
from runner.tasks import learns_target

_DATA_FILES = ("holdout", "validation.path")
"""Keys whose files go with one data set."""
_SOURCES = frozenset({"dataset", "dataset.path", "dataset.url", "dataset.sql"})
_NOT_INHERITED = ("_meta_", "name", "path", "sql", "task")
_NO_NEW_RUN = ("dataset", "dataset.path", "search.trials")
"""Keys in which two runs of the same data may differ, and still be the same run."""


@dataclass(frozen=True)
class Additions:
    """A resume's overrides, sorted by what they mean for a study."""

    data: list[Node]
    """Each new data set, as its keys."""
    values: dict[str, list[Any]]
    """The new values of `seed`, and of the other run-wide keys that the study varies."""
    moved: dict[Path, str]
    """For a run's folder, where its data file now is."""
    others: tuple[str, ...]
    """The overrides that are for every run."""

    def __bool__(self) -> bool:
        return bool(self.data or self.values)


def sort_overrides(study: Study, arguments: Arguments, config_dir: Any) -> Additions:
    library = Library(config_dir or own_config_dir(study.runs[0]))
    given = {
        key: values
        for key, values in parse_overrides(arguments.overrides, library.options).items()
        if isinstance(values, list) and values[0] is not DELETED
    }
    data_keys = [key for key in given if group_of(key) == "dataset"]
    moved = moved_files(study, given["dataset.path"]) if data_keys == ["dataset.path"] else {}
    data: list[Node] = []
    if _SOURCES & given.keys() or arguments.frame is not None:
        data_keys += [key for key in _DATA_FILES if isinstance(given.get(key, [0])[0], str)]
        data = [dict(zip(data_keys, v, strict=True)) for v in product(*map(given.get, data_keys))]  # type: ignore[arg-type]
        data = [keys for keys in data if keys.get("dataset.path") not in moved.values()]
    else:
        data_keys = []
    paths = {run.folder: run.saved_config["dataset"]["path"] for run in study.runs}
    moved = {
        k: path for k, path in moved.items() if str(Path(path).expanduser().resolve()) != paths[k]
    }
    varied = {"seed", *(key for each in study.varied for key in each)}
    values = {key: each for key, each in given.items() if key in varied and key not in data_keys}
    taken = {*data_keys, *values}
    _refuse_interpolated(study, [*values, *(["dataset"] if data else [])])
    return Additions(
        data, values, moved, tuple(o for o in arguments.overrides if key_of(o) not in taken)
    )


def moved_files(study: Study, paths: Sequence[Any]) -> dict[Path, str]:
    """For each run whose data is in one of these files, that file."""
    files = {path: Path(str(path)).expanduser() for path in paths}
    known = {checksum(file): str(path) for path, file in files.items() if file.is_file()}
    sums = {run.folder: run.manifest["data"]["sha256"] for run in study.runs}
    return {folder: known[sha256] for folder, sha256 in sums.items() if sha256 in known}


def _refuse_interpolated(study: Study, keys: Sequence[str]) -> None:
    """A saved config holds an interpolation's value, which would be stale in a copy."""
    for word in dict.fromkeys(word for run in study.runs for word in _typed(run)):
        stale = [key for key in keys if "${" + key in word]
        if stale and group_of(key_of(word)) not in ("output_dir", "hydra"):
            raise ConfigError(
                f"can't add a {stale[0]} to {study.folder}, as {word} depends on it.",
                f"Run its command with the new {stale[0]} and output_dir={study.folder}/NAME.",
            )


def _typed(run: Run) -> list[str]:
    return shlex.split(run.manifest["command"])


class NewRuns:
    """Prepares the runs that a study lacks. `notes` says what they took over from the others."""

    def __init__(self, study: Study, additions: Additions, arguments: Arguments, config_dir: Any):
        self.study, self.additions, self.arguments = study, additions, arguments
        self.config_dir = config_dir
        self.notes: dict[str, None] = {}
        self._held: dict[str, list[tuple[str, set[str]]]] = defaultdict(list)

    def count_on(self, sha256: str, config: Node, candidates: Sequence[Any]) -> bool:
        """Take note of a run. Gives whether it has a candidate that no run noted before it has."""
        keys = {k: v for k, v in run_keys(config).items() if k not in _NO_NEW_RUN}
        held = self._held[_text([sha256, keys])]
        steps = _text([config.get(key) for key in (*STEP_GROUPS, "sweep", "options", "tune")])
        ids = {candidate.id for candidate in candidates}
        known = any(steps == other for other, _ in held) or (
            bool(held) and ids <= set().union(*(others for _, others in held))
        )
        held.append((steps, ids))
        return not known

    def prepare(self) -> Iterator[PreparedSweep]:
        """Raises on any mistake that can be found without fitting."""
        seen = set()
        for run, config, left, data, chosen in self._copies():
            if (text := _text([config, left, data, chosen])) in seen:
                continue
            seen.add(text)
            prepared = self._prepared(run, config, left, data, chosen)
            if self.count_on(prepared.dataset.sha256, saved_config(prepared), prepared.preview):
                yield prepared

    def _copies(self) -> Iterator[tuple[Run, Node, Sequence[str], Node | None, Node]]:
        """None stands for the template's own data. The widest templates come first."""
        additions, templates = self.additions, []
        for run in sorted(self.study.runs, key=lambda r: -r.candidate_count if r.begun else 0):
            config, left = widened(run, run.saved_config, additions.others, self._folder(run))
            fresh = self._for_new_data(run, config) if additions.data else config
            templates.append((run, config, fresh, left))
        axes = [[{}, *({key: v} for v in values)] for key, values in additions.values.items()]
        for data in (None, *additions.data):
            for (run, config, fresh, left), parts in product(templates, product(*axes)):
                chosen = {key: value for part in parts for key, value in part.items()}
                if data is not None:
                    _require_own_files(config, data)
                    config = {**fresh, "dataset": self._inherited(run, data)}
                if data is not None or chosen:
                    yield (
                        run,
                        config | ({"seed": 0} if "seed" in chosen else {}),
                        left,
                        data,
                        chosen,
                    )

    def _folder(self, run: Run) -> Any:
        return self.config_dir or own_config_dir(run)

    def _prepared(
        self, run: Run, config: Node, left: Sequence[str], data: Node | None, chosen: Node
    ) -> PreparedSweep:
        keys = {**(data or {}), **chosen}
        varied = {**self.study.varied[self.study.runs.index(run)], **chosen}
        if data is not None:
            varied = {k: v for k, v in varied.items() if group_of(k) != "dataset"}
            varied = {**(data or {"dataset": "file"}), **varied}
        elif run.folder in self.additions.moved:
            keys["dataset.path"] = self.additions.moved[run.folder]
        lines = (*left, *(f"{key}={render(value)}" for key, value in keys.items()))
        arguments = Arguments(lines) if data is None else replace(self.arguments, overrides=lines)
        sweep, *others = compose(arguments, config, self._folder(run))
        if others or sweep.settings.output_dir is not None:
            key = next(iter(sweep.varied), "output_dir")
            raise ConfigError(f"new runs stay in their study, so {key} needs a new study.")
        prepared = prepare(replace(sweep, varied=varied), arguments)
        same_data = data is None and not any(group_of(key) == "dataset" for key in chosen)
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
        nodes = [r.saved_config["dataset"] for r in runs if _typed(r) == _typed(first)]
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
        typed = "dataset.task" in map(key_of, _typed(first))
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


def _require_own_files(config: Node, data: Node) -> None:
    for key in _DATA_FILES:
        if isinstance(select(config, key), str) and key not in data:
            raise ConfigError(
                f"the study's {key} is a file that goes with its own data.",
                f"Give the new data set its own, as {key}=FILE.",
            )


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)
