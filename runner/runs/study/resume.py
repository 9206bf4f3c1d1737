"""Finish a study, widen its runs, or add seeds and data sets. Only missing work is done."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from runner.config.arguments import Arguments
from runner.config.compose import group_of
from runner.config.overrides import quote
from runner.engine.prepare import PreparedSweep
from runner.errors import StoreError
from runner.files import new_folder
from runner.reports.progress import Progress
from runner.runs.fixes import fixes_of_candidates
from runner.runs.folders import Study, runs_in
from runner.runs.run import Run
from runner.runs.store.lock import locked
from runner.runs.store.starting import never_began, write_manifests
from runner.runs.study.additions import Additions, sort_overrides
from runner.runs.study.conclude import conclude_study
from runner.runs.study.new_runs import NewRuns
from runner.runs.study.report import clear_study_page
from runner.runs.sweep.execute import execute
from runner.runs.sweep.inputs import describe, saved_config, write_inputs
from runner.runs.sweep.resume import Resumption, check_resumption, key_of, resume_command
from runner.spec import Candidate
from runner.versions import version_changes
from runner.wording import counted, listed

_ONLY_FOR_NEW_RUNS = ("executor", "tracker", "report", "explain", "figures", "refit")
"""Beside new seeds or data sets, these leave the finished runs alone."""


def resume_study(
    study: Study, arguments: Arguments, config_dir: str | Path | None, progress: bool
) -> Study:
    """All is checked, and then written down, before any fit: a plain resume can finish it."""
    folder, shown = study.folder, Progress(progress)
    with ExitStack() as locks:
        for each in (folder, *(run.folder for run in study.runs)):
            locks.enter_context(locked(each))
        _refuse_lost_runs(folder)
        additions = sort_overrides(study, arguments, config_dir)
        resumed = {
            run: check_resumption(run, _arguments_for(run, additions), config_dir)
            for run in study.runs
            if _has_work(run, additions)
        }
        added = _new_runs(study, additions, resumed, arguments, config_dir, shown)
        manifests = [describe(prepared, resume_command(folder, arguments)) for prepared in added]
        had_page = (folder / "report.html").exists()
        clear_study_page(folder)
        work = [(each.prepared, run.folder, each.record(shown)) for run, each in resumed.items()]
        new = dict(zip(_free_folders(folder), manifests, strict=False))
        for prepared, (own, described) in zip(added, new.items(), strict=True):
            locks.enter_context(locked(new_folder(own)))
            work.append((prepared, own, write_inputs(prepared, own, described)))
        write_manifests(folder, new)
        for prepared, own, config in work:
            execute(prepared, own, config, Progress(progress), study=folder)
        conclude_study(folder, progress, had_page)
    return Study(folder, runs_in(folder))


def _refuse_lost_runs(study: Path) -> None:
    """Or the study would pass for finished without them."""
    if lost := sorted(p for p in study.iterdir() if p.name.isdecimal() and never_began(p)):
        raise StoreError(
            f"a command was stopped before it had saved the settings of {listed(lost)}.",
            "Those folders hold no results. Delete them, and name their seeds or data sets again: "
            f"runner resume {shlex.quote(str(study))} seed=N dataset=NAME",
        )


def _arguments_for(run: Run, additions: Additions) -> Arguments:
    if run.folder in additions.moved:
        return Arguments((*additions.others, f"dataset.path={quote(additions.moved[run.folder])}"))
    return Arguments(additions.others)


def _has_work(run: Run, additions: Additions) -> bool:
    widens = any(group_of(key_of(line)) not in _ONLY_FOR_NEW_RUNS for line in additions.others)
    if not additions or widens or not run.finished or run.folder in additions.moved:
        return True
    return bool(fixes_of_candidates(run, _candidates(run)))


def _candidates(run: Run) -> list[Candidate]:
    with run.store() as store:
        return store.candidates()


def _new_runs(
    study: Study,
    additions: Additions,
    resumed: dict[Run, Resumption],
    arguments: Arguments,
    config_dir: str | Path | None,
    progress: Progress,
) -> list[PreparedSweep]:
    if not additions:
        return []
    new = NewRuns(study, additions, arguments, config_dir)
    for run in study.runs:
        sha256 = run.manifest["data"]["sha256"]
        if run in resumed:
            new.count_on(sha256, saved_config(resumed[run].prepared), resumed[run].prepared.preview)
        else:
            new.count_on(sha256, run.config, _candidates(run))
    added = list(new.prepare())
    if not added:
        progress.notice("The study has those runs already.")
        return []
    for note in (*new.notes, *_other_versions(study, added)):
        progress.notice(note)
    progress.notice(f"Adding {counted(len(added), 'run')} to the study's {len(study.runs):,}.")
    return added


def _other_versions(study: Study, added: Sequence[PreparedSweep]) -> Iterator[str]:
    now = added[0].code.versions
    moved = {
        text: None for r in study.runs for text in version_changes(r.manifest["versions"], now)
    }
    if moved:
        yield f"warning: the new runs have other package versions ({', '.join(moved)})."


def _free_folders(study: Path) -> Iterator[Path]:
    taken = [int(path.name) for path in study.iterdir() if path.name.isdecimal()]
    return (study / str(number) for number in count(max(taken, default=-1) + 1))
