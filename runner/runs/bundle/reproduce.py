"""Check a bundle's files, make its runs again elsewhere, and check their scores."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from runner.config.arguments import Arguments
from runner.config.files import merge, nest, read_saved
from runner.config.overrides import parse_overrides, quote
from runner.errors import ConfigError
from runner.files import new_folder, write_json
from runner.own_code.imports import OwnImports
from runner.runs.bundle.contents import BundledRun, BundleIndex
from runner.runs.bundle.tables import find_tables
from runner.runs.folders import Study, runs_in
from runner.runs.store import manifest
from runner.runs.store.code import read_code
from runner.runs.study.conclude import conclude_study
from runner.runs.study.reproduce import together
from runner.runs.sweep.reproduce import ExpectedScores, Reproduction, check_scores, run_again
from runner.runs.sweep.resume import key_of


def reproduce_bundle(
    bundle: Path, arguments: Arguments, tables: Sequence[str | Path], progress: bool
) -> Reproduction:
    """Nothing is run if a file is not as it was bundled. `dataset.path` joins `tables`."""
    index = BundleIndex.read(bundle)
    if arguments.frame is not None or arguments.test_frame is not None:
        raise ConfigError("a bundle's tables are checked by hash, so give files, not a DataFrame.")
    own = [line for line in arguments.overrides if key_of(line) in ("output_dir", "dataset.path")]
    given = {
        key: [str(value) for value in values if value is not None]
        for key, values in parse_overrides(own, lambda group: []).items()
        if isinstance(values, list)
    }
    tables = [*tables, *given.get("dataset.path", [])]
    if tables and not index.left_out:
        raise ConfigError(f"{bundle} holds its own data, and takes no other.")
    supplied, wrong = find_tables(bundle, index.left_out, tables)
    if faults := [*index.faults(bundle), *wrong]:
        return Reproduction(None, differences=tuple(faults))
    root = _output_folder(bundle, next(iter(given.get("output_dir", [])), None))
    others = [line for line in arguments.overrides if line not in own]
    for run in index.runs if index.is_study else ():  # so that resume sees which are missing
        new_folder(root / run.name)
    found = {}
    for run in index.runs:
        folder = root / run.name if index.is_study else root
        again = Arguments((*others, f"output_dir={quote(str(folder))}"))
        found[run.name] = _reproduce(bundle, run, supplied, again, progress)
        described = manifest.read_manifest(folder) | {"varied": run.manifest["varied"]}
        if index.is_study:
            write_json(described, folder / manifest.FILE)
    if not index.is_study:
        return found[index.runs[0].name]
    conclude_study(root, progress)
    return together(Study(root, runs_in(root)), found)


def _output_folder(bundle: Path, output_dir: str | None) -> Path:
    if not Path(output_dir or "outputs").expanduser().resolve().is_relative_to(bundle.resolve()):
        return new_folder(output_dir)
    if output_dir is not None:
        raise ConfigError(f'output_dir "{output_dir}" is inside the bundle, which is only read.')
    return Path(tempfile.mkdtemp(prefix="runner-"))


def _reproduce(
    bundle: Path,
    run: BundledRun,
    supplied: Mapping[str, Path],
    arguments: Arguments,
    progress: bool,
) -> Reproduction:
    config = read_saved(bundle / run.folder / "config.yaml")
    for key, path in run.inputs.items():
        if path in supplied:
            config = merge(config, nest(key, str(supplied[path])))
    options = [word for path in supplied.values() for word in ("--data", str(path))]
    with OwnImports(read_code(bundle / run.code, run.manifest["code"])).in_use():
        new = run_again(bundle, options, config, arguments, None, progress)
    folds = pd.read_csv(bundle / run.folder / "scores.csv", dtype={"id": str})
    expected = ExpectedScores(run.manifest, folds, run.holdout, run.nested)
    found = check_scores(expected, config, new, lambda suspects: run.fixes)
    before, now = run.manifest["platform"], new.manifest["platform"]
    if found.differences and before != now:
        return replace(found, changes=(*found.changes, f"the platform changed ({before} to {now})"))
    return found
