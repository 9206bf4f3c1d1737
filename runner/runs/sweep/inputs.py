"""What a run is made from, as files: its config, its manifest, and tables that have no file."""

import shutil
from pathlib import Path
from typing import Any

from runner.config.files import anchored, merge, nest, select
from runner.config.saved import sweep_config
from runner.data.database import query_of
from runner.data.formats.frames import save_frame
from runner.engine.prepare import PreparedSweep
from runner.files import replacing, write_yaml
from runner.option import Node
from runner.own_code.sources import hashes
from runner.runs.store import manifest
from runner.runs.store.code import CODE_FOLDER, write_code
from runner.runs.sweep.labels import LABELS, as_label
from runner.validation.copies import copied_rows

_SAVED_TABLES = {"dataset.path": "data.parquet", "holdout": "test.parquet"}


def saved_config(prepared: PreparedSweep) -> Node:
    root = merge(prepared.sweep.root, nest("dataset.task", prepared.dataset.task))
    ranking, *others = (option.node for option in prepared.workspace.metric_options)
    settled = {"metric": ranking, "metrics": others, "output_dir": None}
    return sweep_config(prepared.candidates.space, anchored(root, Path.cwd()) | settled)


def describe(prepared: PreparedSweep, command: str) -> dict[str, Any]:
    """The content of manifest.json."""
    splits, versions = [prepared.folds.holdout, *prepared.folds.splits], prepared.code.versions
    config_dir = next(iter(prepared.sweep.library.folders.paths[:-1]), None)
    found = manifest.make_manifest(prepared.dataset, splits, versions, command, config_dir)
    copies = prepared.folds.copies
    return {
        **found,
        **{key: as_label(getattr(prepared.settings, key)) for key in LABELS},
        "code": hashes(prepared.code.modules),
        "copied_rows": copied_rows(copies.records) if copies else 0,
        "periods_evened": prepared.folds.evened,
        "varied": prepared.sweep.varied,
    }


def write_inputs(prepared: PreparedSweep, folder: Path, description: dict[str, Any]) -> Node:
    """The config, the user's code, and the tables that have no file of their own to stay in."""
    config = saved_config(prepared)
    query = query_of(config["dataset"])
    frames = (prepared.arguments.frame, prepared.arguments.test_frame)
    for (key, name), frame in zip(_SAVED_TABLES.items(), frames, strict=True):
        source = Path(str(select(config, key)))
        is_saved = source.name == name and (source.parent / "config.yaml").is_file()
        if frame is not None or (is_saved and source.is_file()):
            if not (folder / name).exists():
                with replacing(folder / name) as draft:
                    if frame is None:
                        shutil.copyfile(source, draft)
                    else:
                        save_frame(frame, draft, query if key == "dataset.path" else None)
            config = merge(config, nest(key, name))
    if "code" in description:
        write_code(prepared.code.modules, folder / CODE_FOLDER)
    write_yaml(config, folder / "config.yaml")
    return config
