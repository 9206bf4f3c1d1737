"""What profile, diagnose and hypothesis share: a config, a table, and a folder of results."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from runner.config.arguments import Arguments
from runner.config.column_sets import swept_sets
from runner.config.compose import compose_single
from runner.config.overrides import render
from runner.config.settings import chosen_figures
from runner.data.database import query_of, with_queried_rows
from runner.data.dataset import Dataset
from runner.data.formats.frames import save_frame
from runner.data.load import load
from runner.errors import ConfigError, nearest
from runner.files import new_folder, write_csv, write_json, write_text, write_yaml
from runner.parameters import one_of, require
from runner.passwords import hide_in_command
from runner.reports.notebook import HasFigures, Pictures, pictures_in, view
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
    if sets := swept_sets(config):
        raise ConfigError(f"{min(sets)} takes one list of columns here: only a run compares sets.")
    require("report", config["report"], one_of(True, False))
    chosen_figures(config["figures"])
    return {**config, "_meta_": {"command": command}}


def with_rows(config: Mapping[str, Any], arguments: Arguments) -> Arguments:
    """The arguments with the rows of the config's query, if it has one, as their DataFrame."""
    return replace(arguments, frame=with_queried_rows(config["dataset"], arguments.frame))


def read_table(
    config: Mapping[str, Any], arguments: Arguments, uses: Any = None, models_target: bool = True
) -> tuple[Dataset, pd.DataFrame]:
    """The data set, and its rows under their positions in the file.

    `uses` holds the values that name every column in use, if not all are.
    """
    mentions = uses and " ".join(str(item) for value in uses for item in as_list(value))
    dataset = load(
        config["dataset"],
        arguments.frame,
        need_target=False,
        mentions=mentions,
        models_target=models_target,
    )
    frame = dataset.frame.set_axis(dataset.rows)
    for name, rule in dataset.reading.columns.items():
        if rule.left_out == "row counter":  # no predictor by default, but it can be named
            frame[name] = pd.to_numeric(frame[name], errors="coerce").astype(float)
    return dataset, frame


def require_column(key: str, name: str | None, columns: Collection[str]) -> None:
    if name is not None and name not in columns:
        raise ConfigError(f'{key} names "{name}", which is not a column.', nearest(name, columns))


def without_target(dataset: Dataset) -> int:
    """How many rows the reader dropped for a missing target."""
    return dataset.reading.dropped_rows.get("no_target", 0)


def data_overrides(arguments: Arguments) -> list[str]:
    lines = (line for line in arguments.overrides if line.lstrip("+").startswith("dataset"))
    return hide_in_command(lines)


def with_data_written_out(config: Mapping[str, Any], arguments: Arguments) -> Arguments:
    """With overrides that name the data set, for one that came from a config file of the user's."""
    keys = {key: value for key, value in config["dataset"].items() if value is not None}
    name, is_table = keys.pop("name"), bool(keys.keys() & {"path", "url"})
    left_out = ("_meta_", *(() if arguments.frame is None else ("path",)))
    lines = [f"dataset.{key}={render(value)}" for key, value in keys.items() if key not in left_out]
    built_in = [] if is_table or arguments.frame is not None else [f"dataset={name}"]
    return replace(arguments, overrides=(*built_in, *lines))


@dataclass(frozen=True, eq=False, kw_only=True)
class Saved(HasFigures):
    """The result of profile, diagnose or hypothesis, and the folder that it is saved in."""

    folder: Path = Path()
    notes: tuple[str, ...] = ()
    """How the table was read. The first says what it is."""
    page_of: Callable[[Any], Page] | None = None

    @property
    def sections_shown(self) -> int:
        """How many of its page's sections a notebook shows."""
        return 3

    def _repr_html_(self) -> str | None:
        if self.page_of is None:
            return None
        page = self.page_of(self)
        blocks = [block for each in page.sections[: self.sections_shown] for block in each.blocks]
        return view([f"{page.title}. {page.subtitle}", *blocks], figures=True)

    def figures(self) -> Pictures:
        """Those of its page, by name. With `report=false`, the page is written now."""
        if self.page_of and not self.report.is_file():
            write_page(self.page_of(self), self.folder)
        return pictures_in(self.report)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def files(self) -> Mapping[str, str | dict[str, Any] | pd.DataFrame]:
        """Each file's content, by its name."""
        raise NotImplementedError


_S = TypeVar("_S", bound=Saved)


def save(
    result: _S, page_of: Callable[[_S], Page], config: Mapping[str, Any], arguments: Arguments
) -> _S:
    """Write the result's files, its page, and a config that runs again from anywhere."""
    folder = new_folder(config["output_dir"])
    source, query = config["dataset"].get("path"), query_of(config["dataset"])
    if arguments.frame is not None:
        source = folder / "data.parquet"
        save_frame(arguments.frame, source, query)
    path = source and str(Path(source).expanduser().resolve())
    dataset = {**config["dataset"], **(query or {}), "path": path}
    saved = {**config, "dataset": dataset, "output_dir": None}
    if (second := config.get("against")) is not None:
        if not isinstance(second, str | Path):
            save_frame(second, second := folder / "against.parquet", None)
        saved["against"] = str(Path(second).expanduser().resolve())
    write_yaml(saved, folder / "config.yaml")
    for name, content in result.files().items():
        if isinstance(content, str):
            write_text(content, folder / name)
        elif isinstance(content, dict):
            write_json(content, folder / name)
        else:
            write_csv(content, folder / name)
    if config["report"]:
        write_page(page_of(result), folder, chosen_figures(config["figures"]))
    return replace(result, folder=folder, page_of=page_of)
