"""Write the bundle of a run or a study."""

import posixpath
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from runner.config.arguments import Arguments
from runner.config.files import FILE_KEYS, merge, nest, select
from runner.data.formats.files import checksum
from runner.data.formats.frames import SAVED_QUERY
from runner.data.formats.parquet import parts_of, saved_query
from runner.engine.prepare import compose, prepare
from runner.engine.used_code import targets_in
from runner.errors import ConfigError, DataError
from runner.files import plain, whole_folder, write_text, write_yaml
from runner.option import Node
from runner.own_code.imports import OwnImports
from runner.own_code.sources import OwnModule, hashes
from runner.runs.bundle.contents import Bundle, BundledRun, BundleIndex
from runner.runs.bundle.portable import (
    local_values,
    portable_config,
    portable_manifest,
    without_passwords,
)
from runner.runs.bundle.readme import readme
from runner.runs.bundle.requirements import PROJECT, distributions_of, pinned
from runner.runs.fixes import fixes_of_candidates, fixes_of_inputs
from runner.runs.folders import Study
from runner.runs.reopen import fitted_candidates, own_config_dir
from runner.runs.run import Run
from runner.runs.store import manifest
from runner.runs.store.code import write_code
from runner.runs.sweep.inputs import describe
from runner.runs.sweep.reproduce import ExpectedScores
from runner.versions import version_changes, versions
from runner.wording import listed

_TABLE_KEYS = ("dataset.path", "holdout")


def write_bundle(source: Run | Study, output: str | Path | None, with_data: bool) -> Bundle:
    if output is None:
        raise ConfigError("a bundle is a folder, and needs a name.", "Add -o FOLDER.")
    folder = Path(output).expanduser()
    runs = source.runs if isinstance(source, Study) else [source]
    if unfinished := [run for run in runs if not run.finished]:
        raise unfinished[0].unfinished()
    with whole_folder(folder) as draft:
        writer = _Writer(draft, with_data)
        for run in runs:
            writer.add(run, source.name_of(run) if isinstance(source, Study) else "0")
        writer.finish(isinstance(source, Study))
    return Bundle(folder, tuple(dict.fromkeys(writer.notes)))


class _Writer:
    def __init__(self, folder: Path, with_data: bool) -> None:
        self.folder, self.with_data = folder, with_data
        self.runs: list[BundledRun] = []
        self.files: dict[str, str] = {}
        self.left_out: dict[str, str] = {}
        self.imported: set[str] = set()
        self.notes: list[str] = []
        self._placed: dict[tuple[str, str], str] = {}

    def add(self, run: Run, name: str) -> None:
        config = portable_config(run.config)
        targets = [target for target, _ in targets_in(config)]
        modules, now = _checked_inputs(run, config, targets)
        if modules and "code" not in run.manifest:
            self.notes.append(f"{run.folder} kept no code, so your modules are as they are now.")
        own = {module.name.partition(".")[0] for module in modules}
        named = [*targets, *(each for module in modules for each in module.imports())]
        self.imported |= {each.partition(".")[0] for each in named} - own
        given = {key: path for key in FILE_KEYS if isinstance(path := select(config, key), str)}
        inputs = {key: self._add_input(key, Path(path)) for key, path in given.items()}
        expected = ExpectedScores.of(run)
        described = portable_manifest(run, config, inputs) | {"code": hashes(modules)}
        code, fixes = self._add_code(modules), _fixes(run, now)
        entry = BundledRun(name, code, inputs, described, expected.holdout, expected.nested, fixes)
        self.notes += [f"warning: some scores may not reproduce, as {fix}." for fix in fixes]
        for key, path in inputs.items():
            config = merge(config, nest(key, posixpath.relpath(path, entry.folder)))
        self.notes += local_values(config)
        write_yaml(without_passwords(config), self.folder / entry.folder / "config.yaml")
        scores = expected.folds.to_csv(index=False, lineterminator="\n")
        write_text(scores, self.folder / entry.folder / "scores.csv")
        self._record(f"{entry.folder}/{file}" for file in ("config.yaml", "scores.csv"))
        self.runs.append(entry)

    def _record(self, paths: Iterable[str]) -> None:
        self.files |= {path: checksum(self.folder / path) for path in paths}

    def _add_input(self, key: str, file: Path) -> str:
        """A file keeps its name, by which its format is told and its data set is labelled."""
        sha256 = checksum(file)
        if (file.name, sha256) not in self._placed:
            taken = {path.casefold() for path in self._placed.values()}
            paths = (f"{folder}/{file.name}" for folder in _numbered("data"))
            path = next(path for path in paths if path.casefold() not in taken)
            self._placed[file.name, sha256] = path
            if self.with_data or key not in _TABLE_KEYS:
                _copy(file, self.folder / path)
                self._record([path])
            else:
                self.left_out[path] = sha256
        return self._placed[file.name, sha256]

    def _add_code(self, modules: Sequence[OwnModule]) -> str:
        """Runs share a folder, unless they had different versions of a module."""
        folder = next(
            folder
            for folder in _numbered("code")
            if all(self.files.get(f"{folder}/{m.path}", m.sha256) == m.sha256 for m in modules)
        )
        write_code(modules, self.folder / folder)
        self._record(f"{folder}/{module.path}" for module in modules)
        return folder

    def finish(self, is_study: bool) -> None:
        recorded: dict[str, str] = {}
        for run in self.runs:
            if mixed := version_changes(recorded, run.manifest["versions"]):
                self.notes.append(
                    f"warning: run {run.name} had other versions ({listed(mixed)}). "
                    "requirements.txt has those of the earlier runs."
                )
            recorded = run.manifest["versions"] | recorded
        if moved := version_changes(recorded, versions(recorded)):
            self.notes.append(
                f"warning: versions have changed here ({listed(moved)}). requirements.txt has the "
                "recorded ones, and today's for other packages, so check that it installs."
            )
        pins = pinned([PROJECT, *distributions_of(self.imported)], recorded)
        write_text("".join(f"{pin}\n" for pin in pins), self.folder / "requirements.txt")
        index = BundleIndex(is_study, self.runs, self.files, self.left_out)
        write_text(readme(index), self.folder / "README.md")
        write_text("* -text\n", self.folder / ".gitattributes")  # new line ends would break hashes
        index.write(self.folder)


def _numbered(name: str) -> Iterator[str]:
    return (name if number == 1 else f"{name}-{number}" for number in count(1))


def _checked_inputs(
    run: Run, config: Node, targets: Sequence[str]
) -> tuple[tuple[OwnModule, ...], dict[str, Any]]:
    """The run's modules, and the manifest that it would have now. Its files must be unchanged."""
    if in_script := [target for target in targets if target.partition(".")[0] == "__main__"]:
        raise ConfigError(
            f"{run.folder} uses {in_script[0]}, but a bundle can't hold a script or notebook.",
            "Move it to a module of its own, and run again.",
        )
    kept = run.kept_modules()
    with OwnImports(kept).in_use():
        (sweep,) = compose(Arguments(()), config, own_config_dir(run))
        prepared = prepare(sweep, Arguments(()), fitted_candidates(run))
    now = plain(describe(prepared, ""))
    changed = manifest.changes(run.manifest, now)
    reason = changed.get("data")
    if select(config, "validation.path") and "folds" in changed:
        reason = reason or f"the folds changed ({config['validation']['path']})"
    levels = select(config, "dataset.levels")
    if isinstance(levels, str) and _levels(now) != _levels(run.manifest):
        reason = reason or f"the levels changed ({levels})"
    if reason:
        raise DataError(
            f"can't bundle {run.folder}: {reason} since it was made.",
            "Put the file back as it was, or make the run again with runner reproduce.",
        )
    return kept or prepared.code.modules, now


def _levels(described: dict[str, Any]) -> dict[str, Any]:
    columns = described["data"]["reading"]["columns"]
    return {name: rule.get("levels") or None for name, rule in columns.items()}


def _fixes(run: Run, now: dict[str, Any]) -> list[str]:
    with run.store() as store:
        touched = fixes_of_candidates(run, store.candidates())
    found = [*fixes_of_inputs(run, now), *(fix for fixes in touched.values() for fix in fixes)]
    return list(dict.fromkeys(map(str, found)))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        for part in parts_of(source):
            (target / part.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(part, target / part.relative_to(source))
    elif saved_query(source):  # which names the database
        import pyarrow.parquet as pq

        table = pq.read_table(source)
        about = {key: value for key, value in table.schema.metadata.items() if key != SAVED_QUERY}
        pq.write_table(table.replace_schema_metadata(about), target)
    else:
        shutil.copyfile(source, target)
