"""`runner.load`: open a run's folder."""

from pathlib import Path

from runner.runs.run import Run


def load(folder: str | Path) -> Run:
    """Open a run: its `results`, `scores`, `summary`, `manifest`, `config` and `model`.

    Args:
        folder: The folder that the run printed at its end.
    """
    return Run(folder)
