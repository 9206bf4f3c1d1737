"""Candidates with a window that can't work, known before any fitting."""

from collections.abc import Iterator

from runner.importing import locate
from runner.spec import Candidate, Roles, Step


def reads_windows(model: Step) -> bool:
    return getattr(locate(model.target), "reads_windows", False)


def reasons(candidate: Candidate, roles: Roles) -> Iterator[str]:
    model = candidate.model
    if not reads_windows(model):
        return
    if roles.time is None:
        yield f"{model} needs to know which rows are earlier. Set dataset.time=COLUMN."
    for step in candidate.of("resampling"):
        if step.meta.rows != "weighted":
            yield (
                f"{step} adds or drops rows, which would break the windows of {model}. "
                "Try resampling=class_weight."
            )
    if model.params.get("cell") != "rnn" and model.params.get("activation", "tanh") != "tanh":
        yield f"{model} has no activation but tanh."
