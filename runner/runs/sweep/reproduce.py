"""Run a saved config again, and check its scores against the run's."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from runner.config.arguments import Arguments
from runner.config.saved import config_changes
from runner.engine.prepare import compose
from runner.errors import ConfigError
from runner.option import Node
from runner.own_code.imports import OwnImports
from runner.runs.blend import config_of
from runner.runs.fixes import Fix, fixes_of_candidates, fixes_of_inputs
from runner.runs.folders import Study
from runner.runs.reopen import own_config_dir
from runner.runs.run import Run
from runner.runs.store import manifest
from runner.runs.sweep.resume import key_of
from runner.runs.sweep.start import start

_TOLERANCE = 1e-8
_NO_EFFECT = ("executor.", "tracker.", "report", "explain", "figures", "name", "note")


@dataclass(frozen=True, eq=False)
class Reproduction:
    """A run made again, and how it differs from the one that it repeats."""

    run: Run | Study | None
    """The new run, or the new study. None if a bundle's files differ, as nothing is then run."""
    compared: int = 0
    """How many fold scores were checked; none, when a config file was given rather than a run."""
    differences: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    """What is not as it was: the data, the config, package versions, a fixed fault."""
    data_changed: bool = False

    @property
    def matches(self) -> bool:
        return not self.differences and not self.data_changed

    @property
    def results(self) -> pd.DataFrame:
        return pd.DataFrame() if self.run is None else self.run.results


@dataclass(frozen=True, eq=False)
class ExpectedScores:
    """What a run gave, and the manifest of what it was made from."""

    manifest: Mapping[str, Any]
    folds: pd.DataFrame
    holdout: dict[str, dict[str, float | None]]
    """By candidate and metric."""
    nested: float | None

    @classmethod
    def of(cls, run: Run) -> Self:
        with run.store() as store:
            holdout = {result.candidate: dict(result.scores) for result in store.results("holdout")}
            nested = (store.meta("nested") or {}).get("estimate")
        return cls(run.manifest, run.scores, holdout, nested)


def reproduce_run(
    path: Path, arguments: Arguments, candidate: str | None, config_dir: Any, progress: bool
) -> Reproduction:
    """`path` is a run's folder, or a config file, which has no scores to check."""
    old = Run(path) if path.is_dir() else None
    config: Any = str((path / "config.yaml" if old else path).resolve())
    if candidate is not None:
        if old is None:
            raise ConfigError("--candidate needs a run's folder, not a config file.")
        with old.store() as store:
            config = config_of(store, old.config, old.candidate(candidate))
    source = old or (Run(path.parent) if (path.parent / manifest.FILE).is_file() else None)
    flags = {"--candidate": old and candidate and old.candidate(candidate).id}
    flags["--config-dir"] = config_dir
    options = [str(word) for flag, value in flags.items() if value for word in (flag, value)]
    config_dir = config_dir or (source and own_config_dir(source))
    with OwnImports(spare=source.kept_modules() if source else ()).in_use():
        new = run_again(path, options, config, arguments, config_dir, progress)
    if old is not None:
        return _check(old, new, config if candidate else old.config, candidate)
    edited = source and manifest.changes(source.manifest, new.manifest).get("code")
    return Reproduction(new, changes=(edited,) if edited else ())


def run_again(
    source: Path,
    options: Sequence[str],
    config: str | Node,
    arguments: Arguments,
    config_dir: Any,
    progress: bool,
) -> Run:
    """The name stays with the first run, unless it is given again.

    `options` are the command's own, to be recorded with it.
    """
    lines = arguments.overrides
    unnamed = lines if "name" in map(key_of, lines) else (*lines, "name=null")
    sweeps = compose(replace(arguments, overrides=unnamed), config, config_dir)
    if len(sweeps) > 1:
        raise ConfigError(f"{next(iter(sweeps[0].varied))} takes one value here.")
    command = ["runner", "reproduce", str(source), *options, *arguments.overrides]
    new = start(sweeps, arguments, command, progress)
    assert isinstance(new, Run)
    return new


def _check(old: Run, new: Run, config: Node, candidate: str | None) -> Reproduction:
    expected = ExpectedScores.of(old)
    if candidate is not None:
        its_own = expected.folds["id"] == old.candidate(candidate).id
        expected = replace(expected, folds=expected.folds[its_own], nested=None)
        config = {**config, "pair": new.config.get("pair")}  # a run saves a blend's rows by label
    return check_scores(expected, config, new, partial(_fixes, old, new))


def check_scores(
    old: ExpectedScores, config: Node, new: Run, fixes: Callable[[set[str]], Iterable[object]]
) -> Reproduction:
    """`fixes` gives the fixed faults that may explain a difference in the given candidates."""
    before, keys = old.folds, ["id", "repeat", "fold"]
    metrics = [name for name in before if name in new.scores and name not in keys]
    both = before.merge(new.scores, on=keys, how="left", suffixes=("", " again"), indicator=True)
    redone = both["_merge"] == "both"
    if old.manifest.get("resumed") and redone.any() and not config_changes(config, new.config):
        both = both[redone]  # the rest are from a search that resuming has since replaced
    now = ExpectedScores.of(new)
    differences = [*_score_differences(both, metrics), *_holdout_difference(old, now)]
    if old.nested is not None and now.nested is not None and not _equal(old.nested, now.nested):
        differences.append(f"the nested score was {old.nested:.8g} and is {now.nested:.8g}")
    changed = manifest.changes(old.manifest, new.manifest)
    edits = [
        text
        for key, text in config_changes(config, new.config).items()
        if not key.startswith(_NO_EFFECT)
    ]
    changes = [*changed.values(), *([f"the config changed ({'; '.join(edits)})"] if edits else [])]
    if differences:
        again = both[[f"{metric} again" for metric in metrics]]
        differs = ~_equal(both[metrics].to_numpy(), again.to_numpy()).all(axis=1)
        changes = [*map(str, fixes(set(both["id"][differs]))), *changes]
    compared = int(redone.sum())
    return Reproduction(new, compared, tuple(differences), tuple(changes), "data" in changed)


def _fixes(old: Run, new: Run, differing: set[str]) -> list[Fix]:
    """Those that bear on the inputs, on a candidate whose scores differ, or on the winner."""
    suspects = {*differing, new.read_summary().best}
    with old.store() as store:
        touched = fixes_of_candidates(old, (c for c in store.candidates() if c.id in suspects))
    of_candidates = (fix for fixes in touched.values() for fix in fixes)
    return list(dict.fromkeys([*fixes_of_inputs(old, new.manifest), *of_candidates]))


def _equal(old: Any, new: Any) -> Any:
    return np.isclose(old, new, rtol=_TOLERANCE, atol=1e-12, equal_nan=True)


def _score_differences(both: pd.DataFrame, metrics: list[str]) -> Iterator[str]:
    absent = both["_merge"] != "both"
    if absent.any():
        yield f"{absent.sum():,} of the run's {len(both):,} fold scores were not computed again"
    if not metrics:
        yield "the two runs have no metric in common"
    both = both[~absent]
    for metric in metrics:
        old, new = both[metric].to_numpy(), both[f"{metric} again"].to_numpy()
        differs = ~_equal(old, new)
        if differs.any():
            worst = np.nan_to_num(np.abs(old - new) * differs, nan=0).argmax()
            worst = worst if differs[worst] else differs.argmax()
            yield (
                f"{metric} differs in {differs.sum():,} of {len(both):,} fold scores, such as "
                f"{old[worst]:.8g} then and {new[worst]:.8g} now for {both['id'].iloc[worst]}"
            )
            return


def _holdout_difference(old: ExpectedScores, new: ExpectedScores) -> Iterator[str]:
    for candidate, scores in new.holdout.items():
        for metric, now in scores.items():
            then = old.holdout.get(candidate, {}).get(metric)
            if then is not None and now is not None and not _equal(then, now):
                yield f"the holdout's {metric} was {then:.8g} and is {now:.8g}"
                return
