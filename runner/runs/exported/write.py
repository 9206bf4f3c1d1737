"""Write the folder of an exported model."""

import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from runner.data.reading import Reading
from runner.errors import ConfigError, RunnerError
from runner.files import whole_folder, write_json, write_text
from runner.names import pickled
from runner.own_code.imports import OwnImports
from runner.predicting.columns import prediction_table
from runner.runs.bundle.requirements import PROJECT, from_no_index, pinned
from runner.runs.exported.card import CARD_FILE, model_card
from runner.runs.exported.facts import FACTS_FILE, write_facts
from runner.runs.exported.mlmodel import LOADER, signature_inputs, write_mlmodel
from runner.runs.exported.needs import PACKAGE, ModelNeeds, our_files
from runner.runs.predict import final_model, run_facts
from runner.runs.reopen import own_config_dir
from runner.runs.run import Run
from runner.runs.store.code import write_code
from runner.runs.store.model_file import size_notes, write_model
from runner.runs.stored_results import StoredResults, is_packaged
from runner.spec import Candidate
from runner.steps.pipeline.clusterer import cannot_place
from runner.versions import version_changes, versions
from runner.wording import listed

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class ModelFolder:
    """Where a model was exported to, and what its user should know."""

    folder: Path
    notes: tuple[str, ...]


def write_model_folder(run: Run, chosen: Candidate, output: str | Path | None) -> ModelFolder:
    if output is None:
        raise ConfigError("an exported model is a folder, and needs a name.", "Add -o FOLDER.")
    if not run.finished:
        raise run.unfinished()
    folder, answers = Path(output).expanduser(), _some_answers(run, chosen)
    own_config_dir(run)
    # Under the run's kept code alone, a model fitted now would hold the paths of its modules.
    own_imports = OwnImports(run.kept_modules()).in_use()
    with whole_folder(folder) as draft, run.kept_code(), own_imports as imports:
        model, notes = _add_model(run, chosen, draft)
        needs = ModelNeeds.of(model, imports)
        notes += _add_code(run, needs, draft)
        notes += _add_descriptions(run, chosen, model, needs, answers, draft)
        if needs.own_modules or needs.holds_bytecode:
            _check_that_it_loads(draft)
    return ModelFolder(folder, tuple(notes))


def _some_answers(run: Run, chosen: Candidate) -> pd.DataFrame:
    """A row of the candidate's stored predictions, for its columns."""
    with run.store() as store:
        if not (found := store.predictions(chosen.id, "cv")):
            StoredResults(run, store).require_complete(chosen.id)
    return prediction_table(run.manifest, next(iter(found.values()))).head(1)


def _add_model(run: Run, chosen: Candidate, folder: Path) -> tuple[Any, list[str]]:
    with threadpool_limits(1):
        model, notes = final_model(run, chosen, own_copy=True)
    if not getattr(model[-1], "places_new_rows", True):
        raise cannot_place(chosen.model.name)
    model[0].keeping_only([model[0].roles.group, model[0].roles.time])
    write_model(pickled(model), folder)
    return model, [*notes, *size_notes(folder)]


def _columns_of(model: Any) -> list[str]:
    """A Pipeline of the user's may get more than the predictors."""
    given = model[0].layout.labels if model[0].layout else ()
    return list(dict.fromkeys([*model[0].feature_names_in_, *given]))


def _add_code(run: Run, needs: ModelNeeds, folder: Path) -> list[str]:
    packages, notes = folder / "code" / "packages", []
    for file in (*our_files().values(), PACKAGE / "names.txt"):
        copy = packages / file.relative_to(PACKAGE.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    write_code(needs.own_modules, packages)
    shutil.copyfile(_HERE / "loader.py", folder / "code" / f"{LOADER}.py")
    shutil.copyfile(_HERE / "script.py", folder / "predict.py")
    pins = pinned(needs.libraries, {})
    write_text("".join(f"{pin}\n" for pin in pins), folder / "requirements.txt")
    kept = {module.path for module in run.kept_modules()}
    if as_now := [module.path for module in needs.own_modules if module.path not in kept]:
        notes.append(f"The run kept no copy of {listed(as_now)}: the folder has today's.")
    if private := sorted(filter(from_no_index, needs.libraries)):
        notes.append(
            f"warning: {listed(private)} came from a file or a repository, so pip may not find it "
            "by its line in requirements.txt."
        )
    return notes


def _add_descriptions(
    run: Run, chosen: Candidate, model: Any, needs: ModelNeeds, answers: pd.DataFrame, folder: Path
) -> list[str]:
    """For the script, for MLflow and for people."""
    predictors, roles = run.manifest["data"]["predictors"], run.settings.dataset.params
    reading = Reading.parse(run.manifest["data"]["reading"])
    shown = reading.only_for([*predictors, *_columns_of(model)]).as_dict()
    manifest = run.manifest | {"data": {"predictors": predictors, "reading": shown}}
    facts = replace(run_facts(run, chosen), manifest=manifest)
    if scoring := facts.scoring:  # a metric of the user's own is no part of the model
        ours = list(filter(is_packaged, scoring.metrics))
        facts = replace(facts, scoring=replace(scoring, metrics=ours))
    about, notes = write_facts(facts, folder)
    used = {k: v for k, v in versions(needs.libraries).items() if k in {"python", *needs.libraries}}
    about |= {"versions": used, "holds_bytecode": needs.holds_bytecode}
    write_json({"made_with": versions()[PROJECT], **about}, folder / FACTS_FILE)
    if moved := version_changes(run.manifest["versions"], used):
        notes.append(
            f"warning: versions have changed since the run ({listed(moved)}). requirements.txt has "
            "today's, under which runner predict runs the model too."
        )
    inputs = list(dict.fromkeys(reading.columns[n].source or n for n in _columns_of(model)))
    optional = [roles[role] for role in ("group", "time") if roles[role]]
    write_mlmodel(folder, signature_inputs(reading, inputs, optional), answers)
    write_text(model_card(run, chosen, model, inputs, list(answers)), folder / CARD_FILE)
    return notes


def _check_that_it_loads(folder: Path) -> None:
    """In a new process, as the user's code may lean on something that the folder lacks."""
    program = f"import {LOADER}; {LOADER}.load('..')"
    done = subprocess.run(
        [sys.executable, "-B", "-c", program],
        cwd=folder / "code",
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        cause = next((line for line in done.stderr.splitlines()[::-1] if line[:1].strip()), "")
        raise RunnerError(
            f"the exported model doesn't load by itself: {cause.partition(': ')[2] or cause}",
            "Your own modules are copied, but no file that they read. Have the step read it in "
            "fit, and keep what it needs in an attribute.",
        )
