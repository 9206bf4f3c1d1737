"""Whether a metric can be computed: for a run, and from what a model gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from runner.errors import ConfigError, nearest
from runner.option import Meta
from runner.tasks import TASKS


@dataclass(frozen=True)
class Scoring:
    """What a run offers its metrics."""

    task: str
    classes: int
    costs: Mapping[str, float | None]
    pooled: bool = False
    """Whether each row is predicted by a model of its own, as under leave-one-out."""
    rating: bool = True
    """Whether the target's values are steps on a scale."""

    def obstacle(self, metric: Meta, others: Iterable[Meta] = ()) -> ConfigError | None:
        """Why the metric can't be computed. Those of `others` that can are offered instead."""
        named = f"metric={metric.name}"
        if metric.tasks and self.task not in metric.tasks:
            usable = (other.name for other in others if other.tasks and not self.obstacle(other))
            remedy = nearest("", usable)
            if not any(TASKS[task].learns_target for task in metric.tasks):
                remedy = f"Set dataset.task={metric.tasks[0]}."
            return ConfigError(f"{named} does not serve {self.task}.", remedy)
        if metric.needs == "labels" and not self.classes:
            return ConfigError(
                f"{named} compares the clusters with known labels, but there are none.",
                "Set dataset.target to a column of classes, or try metric=silhouette.",
            )
        if metric.binary and self.classes != 2:
            return ConfigError(f"{named} needs two classes, but the target has {self.classes}.")
        if metric.rating and not self.rating:
            return self._no_rating(named)
        if "costs" in metric.inject and None in self.costs.values():
            return ConfigError(
                f"{named} needs the price of each error.",
                "Set costs.false_positive and costs.false_negative.",
            )
        if self.pooled and not can_pool(metric.needs):
            return ConfigError(
                f"{named} ranks rows against each other, but under leave-one-out each row is "
                "scored by another model.",
                "Try metric=brier, metric=accuracy or validation=kfold.",
            )
        if metric.better is None:
            return ConfigError(
                f"{named} doesn't say which way is better.",
                "Add _meta_: {better: higher} or {better: lower} to its file.",
            )
        return None

    def _no_rating(self, named: str) -> ConfigError:
        if self.classes:
            return ConfigError(
                f"{named} needs the order of the classes, which their names don't give.",
                "List them in dataset.levels, as in 'dataset.levels={grade:[low,medium,high]}'.",
            )
        return ConfigError(
            f"{named} is for ratings, but the target has too many different values.",
            "Try metric=rmse.",
        )

    def require(self, metric: Meta, others: Iterable[Meta] = ()) -> None:
        if error := self.obstacle(metric, others):
            raise error


def can_pool(needs: str) -> bool:
    """Scores from different models can't be ranked against each other."""
    return needs != "scores"


def lacks(needs: str, scores: bool, probabilities: bool) -> str | None:
    """What is needed of a model, if the model doesn't give it."""
    return None if {"scores": scores, "probabilities": probabilities}.get(needs, True) else needs
