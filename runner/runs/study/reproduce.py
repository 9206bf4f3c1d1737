"""Run each of a study's runs again, in a new study, and check the scores."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from runner.config.arguments import Arguments
from runner.config.overrides import parse_overrides, quote
from runner.errors import ConfigError
from runner.files import new_folder, write_json
from runner.runs.folders import Study, runs_in
from runner.runs.store import manifest
from runner.runs.study.additions import moved_files
from runner.runs.study.conclude import conclude_study
from runner.runs.sweep.reproduce import Reproduction, reproduce_run
from runner.runs.sweep.resume import key_of
from runner.wording import listed


def reproduce_study(
    study: Study,
    arguments: Arguments,
    candidate: str | None,
    config_dir: str | Path | None,
    progress: bool,
) -> Reproduction:
    """The new runs have the old ones' names. `dataset.path` names files that have moved."""
    for run in study.runs:
        if not run.finished:
            raise run.unfinished()
        if candidate is not None:
            run.candidate(candidate)
    own = [line for line in arguments.overrides if key_of(line) in ("output_dir", "dataset.path")]
    given = parse_overrides(own, lambda group: [])
    moved = _moved(study, given.get("dataset.path", []))
    (output_dir, *_) = given.get("output_dir", [None])  # type: ignore[misc]
    root, found = new_folder(output_dir), {}
    for run in study.runs:  # so that, after a kill, resume sees which are missing
        new_folder(root / study.name_of(run))
    for run in study.runs:
        name = study.name_of(run)
        lines = [line for line in arguments.overrides if line not in own]
        lines += [f"output_dir={quote(str(root / name))}"]
        lines += [f"dataset.path={quote(moved[run.folder])}"] if run.folder in moved else []
        again = replace(arguments, overrides=tuple(lines))
        found[name] = reproduce_run(run.folder, again, candidate, config_dir, progress)
        described = manifest.read_manifest(root / name) | {"varied": run.manifest["varied"]}
        write_json(described, root / name / manifest.FILE)
    conclude_study(root, progress)
    return together(Study(root, runs_in(root)), found)


def _moved(study: Study, paths: object) -> dict[Path, str]:
    names = [str(path) for path in paths] if isinstance(paths, list) else []
    moved = moved_files(study, names)
    if others := [name for name in names if name not in moved.values()]:
        raise ConfigError(
            f"no run of {study.folder} was made from {listed(others, last='or')}.",
            "For a study, dataset.path names its own files, where they have moved.",
        )
    return moved


def together(study: Study, found: dict[str, Reproduction]) -> Reproduction:
    changes = defaultdict(list)
    for name, each in found.items():
        for change in each.changes:
            changes[change].append(name)
    return Reproduction(
        study,
        sum(each.compared for each in found.values()),
        tuple(
            f"in run {name}, {text}" for name, each in found.items() for text in each.differences
        ),
        tuple(
            change if len(names) == len(found) else f"{change}, for run {listed(names)}"
            for change, names in changes.items()
        ),
        any(each.data_changed for each in found.values()),
    )
