"""Which version of the user's modules a command on stored runs uses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from runner.errors import StoreError
from runner.importing import allow_imports_from
from runner.own_code.imports import OwnImports
from runner.runs.run import Run
from runner.runs.store.code import CODE_FOLDER
from runner.wording import listed


@contextmanager
def unchanged_code(runs: Sequence[Run], config_dir: str | Path | None) -> Iterator[None]:
    """For adding scores to `runs`. A module that is gone is taken from their copy."""
    kept = [run.kept_modules() for run in runs]
    with OwnImports(spare=(module for modules in kept for module in modules)).in_use() as imports:
        for run, modules in zip(runs, kept, strict=True):
            allow_imports_from(config_dir or run.manifest.get("config_dir"), Path.cwd())
            found = ((module, imports.read(module.name)) for module in modules)
            if changed := [now.file for was, now in found if now and now.source != was.source]:
                raise StoreError(
                    f"can't resume {run.folder}: your code changed ({listed(changed)}).",
                    "Old and new scores would not compare. To go on, put back the copy in "
                    f"{run.folder / CODE_FOLDER}. For a new run: runner reproduce {run.folder}",
                )
        yield
