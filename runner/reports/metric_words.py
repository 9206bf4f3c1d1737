"""What a metric measures, for a reader who is no statistician."""

from typing import Any

from runner.data.names import quoted
from runner.option import Option

_PACKAGED = "runner.metrics."
_WORDS = {
    "accuracy": "the share of rows that get the right answer",
    "error_rate": "the share of rows that get a wrong answer",
    "balanced_accuracy": "the share of each class's rows that get the right answer, averaged "
    "so that a rare class counts as much as a common one",
    "mean_class_error": "the share of each class's rows that get a wrong answer, averaged "
    "so that a rare class counts as much as a common one",
    "gmean": "the share of each class's rows that get the right answer, averaged so that failing "
    "on any class gives 0",
    "roc_auc": "the chance that a row of {positive} is ranked above a row that is not: 0.5 is "
    "guessing, and 1 is perfect",
    "gini": "how well rows of {positive} are ranked above the others: 0 is guessing, and 1 is "
    "perfect",
    "average_precision": "how free of other rows the top of the list is, when rows are ranked by "
    "their chance of being of {positive}: 1 is perfect",
    "precision": "the share of the rows predicted to be of {positive} that really are",
    "recall": "the share of the rows of {positive} that are found",
    "specificity": "the share of the rows not of {positive} that are rightly left out",
    "f1": "a balance of finding the rows of {positive} and raising no false alarms: 1 is perfect",
    "precision_at_top": "the share of the highest-ranked rows that are of {positive}",
    "recall_at_top": "the share of the rows of {positive} that are among the highest-ranked",
    "lift_at_top": "how many times as common {positive} is among the highest-ranked rows as in "
    "all rows: 1 is guessing",
    "kappa": "how far the answers agree with the truth beyond chance: 0 is guessing, and 1 is "
    "perfect",
    "quadratic_kappa": "how far the ratings agree with the truth beyond chance, where a far miss "
    "costs more: 0 is guessing, and 1 is perfect",
    "mcc": "how closely the answers follow the truth: 0 is guessing, and 1 is perfect",
    "log_loss": "the error of the predicted chances, where a confident mistake costs most: 0 is "
    "perfect",
    "brier": "the average squared error of the predicted chances: 0 is perfect",
    "cost": "the average cost of the mistakes per row, at your prices",
    "rmse": "the typical size of an error, in the units of {target}, where large errors count more",
    "mse": "the average squared error, in the squared units of {target}",
    "mae": "the average size of an error, in the units of {target}",
    "mape": "the average size of an error as a share of the true value: 0.1 is 10%",
    "rmsle": "the typical error as a ratio to the true value: 0.1 is roughly 10%",
    "huber": "the average error, where large errors count less than their square: 0 is perfect",
    "pinball": "the error of a predicted quantile, where a miss to one side can cost more than "
    "to the other: 0 is perfect",
    "deviance": "the average error on a scale that suits counts and amounts: 0 is perfect",
    "r2": "the share of the variation in {target} that is predicted: 0 is no better than the "
    "average, and 1 is perfect",
    "adjusted_r2": "the share of the variation in {target} that is predicted, less a penalty for "
    "each column: 1 is perfect",
    "squared_correlation": "how closely the predictions rise and fall with {target}, from 0 to 1",
    "silhouette": "how much nearer rows lie to their own cluster than to the next: near 0 the "
    "clusters overlap, and near 1 they lie far apart",
    "stability": "how alike the clusters are when they are found again on parts of the rows: 0 is "
    "chance, and 1 is the same",
    "adjusted_rand": "how far the clusters agree with {target}: 0 is chance, and 1 is perfect",
    "nmi": "how much the clusters tell of {target}, from 0 to 1",
}


def metric_in_words(
    metric: Option, heading: str | None = None, target: str | None = None, positive: Any = None
) -> str:
    """A metric without words here is described by its own `about`."""
    heading, better = heading or metric.name, f"{str(metric.meta.better).capitalize()} is better."
    words = _WORDS.get(str(metric.target).removeprefix(_PACKAGED))
    if words is None:
        return " ".join(filter(None, [f"The score is {heading}.", metric.meta.about, better]))
    words = words.format(
        positive="a given class" if positive is None else f"the class {quoted(positive)}",
        target=quoted(target) if target else "the target",
    )
    return f"The score, {heading}, is {words}. {better}"
