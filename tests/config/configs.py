"""What the tests of configs share."""

import shlex

from runner.config.saved import sweep_config
from runner.config.space import Space
from runner.config.sweep import compose_sweeps
from runner.files import write_yaml


def spaces(line, task="classification", **places):
    return [Space(sweep, task) for sweep in compose_sweeps(shlex.split(line), **places)]


def grid(line, task="classification", **places):
    (space,) = spaces(line, task, **places)
    return space.grid()


def saved(space, folder):
    """The arguments with which to start from its saved config."""
    write_yaml(sweep_config(space, space.sweep.root), folder / "saved.yaml")
    return {"config_name": str(folder / "saved.yaml")}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
