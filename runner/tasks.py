"""The kinds of task, and what each needs. Code asks these, rather than for a task's name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Task = Literal["classification", "regression", "clustering"]


@dataclass(frozen=True)
class TaskNeeds:
    estimator_type: str
    """As scikit-learn's tags name it."""
    mixin: str
    """The scikit-learn base class by which a model shows that it serves the task."""
    learns_target: bool = True
    """Whether models are fitted to a target. If not, a target is optional and only scores them."""
    has_folds: bool = True
    """Whether candidates are scored on rows that they were not fitted on."""
    finds_clusters: bool = False
    """Whether a prediction is a cluster, and a run describes the clusters that it found."""
    default_model: str | None = None
    """It stands in for the root config's model, if that can't serve the task."""

    @property
    def score_name(self) -> str:
        return "cross-validation" if self.has_folds else "score"


TASKS: Mapping[str, TaskNeeds] = {
    "classification": TaskNeeds("classifier", "ClassifierMixin"),
    "regression": TaskNeeds("regressor", "RegressorMixin"),
    "clustering": TaskNeeds(
        "clusterer",
        "ClusterMixin",
        learns_target=False,
        has_folds=False,
        finds_clusters=True,
        default_model="kmeans",
    ),
}


def learns_target(task: str | None) -> bool:
    """True for a task that is not known yet, which the target will decide."""
    return task not in TASKS or TASKS[str(task)].learns_target
