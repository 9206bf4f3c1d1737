"""`runner.load`: open a run's folder, or a study's."""

from pathlib import Path

from runner.runs.folders import Study, open_folder
from runner.runs.run import Run


def load(folder: str | Path) -> Run | Study:
    """Open a run: its `results`, `scores`, `summary`, `manifest`, `config` and `model`.

    A folder of runs gives a study, with its `runs`, and the `results` and `scores` of them all.

    Args:
        folder: The folder that the run printed at its end, the run's `name`, or `last`.
    """
    return open_folder(folder)
