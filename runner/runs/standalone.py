"""What profile, diagnose and hypothesis share: a config, a table, and a folder of results."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from runner.config.arguments import Arguments
from runner.config.compose import compose_single
from runner.data.dataset import Dataset
from runner.data.formats.frames import save_frame
from runner.data.load import load
from runner.errors import ConfigError
from runner.files import new_folder, write_csv, write_json, write_text, write_yaml
from runner.reports.figures import check_formats
from runner.reports.page import Page, write_page
from runner.wording import as_list


def configure(
    command: str, arguments: Arguments, config_dir: str | Path | None, saved: str | Path | None
) -> dict[str, Any]:
    if saved is not None and not Path(saved).is_file():
        raise ConfigError(f'there is no config file "{saved}".')
    config = compose_single(
        arguments.overrides,
        config_name=command,
        config_dir=config_dir,
        has_frame=arguments.frame is not None,
        saved=saved,
    )
    switches = {
        "report": config["report"],
        **{f"pca.{k}": v for k, v in config.get("pca", {}).items()},
    }
    for key, value in switches.items():
        if not isinstance(value, bool):
            raise ConfigError(f"{key}={value} must be true or false.")
    check_formats(as_list(config["figures"]))
    return {**config, "_meta_": {"command": command}}


def read_table(
    config: Mapping[str, Any], arguments: Arguments, uses: Any = None
) -> tuple[Dataset, pd.DataFrame]:
    """The data set, and its rows under their positions in the file.

    `uses` holds the values that name every column in use, if not all are.
    """
    mentions = uses and " ".join(str(item) for value in uses for item in as_list(value))
    dataset = load(config["dataset"], arguments.frame, need_target=False, mentions=mentions)
    frame = dataset.frame.set_axis(dataset.rows)
    for name, rule in dataset.reading.columns.items():
        if rule.left_out == "row counter":  # no predictor by default, but it can be named
            frame[name] = pd.to_numeric(frame[name], errors="coerce").astype(float)
    return dataset, frame


def without_target(dataset: Dataset) -> int:
    """How many rows the reader dropped for a gap in the target."""
    return dataset.reading.dropped_rows.get("no_target", 0)


def data_overrides(arguments: Arguments) -> list[str]:
    return [line for line in arguments.overrides if line.lstrip("+").startswith("dataset")]


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    notes: tuple[str, ...]
    """How the table was read."""

    @property
    def report(self) -> Path:
        return self.folder / "report.html"


def save(
    config: Mapping[str, Any], arguments: Arguments, files: Mapping[str, Any], page: Page
) -> Path:
    """Write the files that have content, the page, and a config that runs again from anywhere."""
    folder = new_folder(config["output_dir"])
    source = config["dataset"].get("path")
    if arguments.frame is not None:
        source = folder / "data.parquet"
        save_frame(arguments.frame, source)
    path = source and str(Path(source).expanduser().resolve())
    saved = {**config, "dataset": {**config["dataset"], "path": path}, "output_dir": None}
    write_yaml(saved, folder / "config.yaml")
    for name, content in files.items():
        if isinstance(content, str):
            write_text(content, folder / name)
        elif isinstance(content, dict):
            write_json(content, folder / name)
        elif content is not None:
            write_csv(content, folder / name)
    if config["report"]:
        write_page(page, folder, as_list(config["figures"]))
    return folder
