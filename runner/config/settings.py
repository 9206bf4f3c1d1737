"""Check the root config's plain values, and choose the metrics for a task."""

from typing import Any

from runner.config.files import Node
from runner.config.library import Library
from runner.errors import ConfigError, nearest
from runner.spec import EXPLANATIONS, FIGURE_FORMATS, PIPELINE_GROUPS, Task

_LARGEST_SEED = 2**32 - 1


def check_settings(settings: Node) -> None:
    seed, holdout = settings["seed"], settings["holdout"]
    _require(
        type(seed) is int and 0 <= seed <= _LARGEST_SEED, "seed", seed, "a whole number from 0"
    )
    share = holdout is None or (isinstance(holdout, int | float) and 0 <= holdout < 1)
    _require(share or isinstance(holdout, str), "holdout", holdout, "a share below 1, 0, or a file")
    for key in ("tune", "report"):
        _require(isinstance(settings[key], bool), key, settings[key], "true or false")
    refit = settings["refit"]
    _require(isinstance(refit, bool) or refit == "all", "refit", refit, "true, false or all")
    for name, cost in settings["costs"].items():
        priced = cost is None or (isinstance(cost, int | float) and cost >= 0)
        _require(priced, f"costs.{name}", cost, "a number from 0")
    chosen_explanations(settings["explain"])
    chosen_figures(settings["figures"])
    steps = settings["steps"]
    _require(isinstance(steps, list), "steps", steps, "a list of groups")
    for group in steps:
        if group not in PIPELINE_GROUPS:
            raise ConfigError(f'steps has no group "{group}".', nearest(group, PIPELINE_GROUPS))
    ordered = len(set(steps)) == len(steps) and "model" not in steps[:-1]
    _require(ordered, "steps", steps, "each group once, with the model last")


def _require(holds: bool, key: str, value: Any, allowed: str) -> None:
    if not holds:
        raise ConfigError(f"{key} must be {allowed}, not {value!r}.")


def chosen_explanations(value: Any) -> list[str]:
    names = _chosen("explain", value, (*EXPLANATIONS, "all"))
    return list(EXPLANATIONS) if "all" in names else names


def chosen_figures(value: Any) -> list[str]:
    return _chosen("figures", value, FIGURE_FORMATS)


def _chosen(key: str, value: Any, known: tuple[str, ...]) -> list[str]:
    """From a list, or from one text with commas."""
    names = value if isinstance(value, list | tuple) else str(value).split(",") if value else []
    for name in names:
        if name not in known:
            raise ConfigError(f'{key} has no choice "{name}".', nearest(name, known))
    return list(names)


def choose_metrics(settings: Node, library: Library, task: Task, classes: int) -> list[Node]:
    """The ranking metric's definition, then those of the others to report."""
    ranking = settings["metric"]
    if "_target_" not in ranking:
        ranking = library.option("metric", ranking["_meta_"]["usual"][task][0])
    listed = settings["metrics"]
    if listed is None:
        listed = library.option("metric", "auto")["_meta_"]["usual"][task]
        listed = [n for n in listed if classes or not _needs_labels(library.option("metric", n))]
    chosen = {ranking["_meta_"]["name"]: ranking}
    for item in listed if isinstance(listed, list) else [listed]:
        node = item if isinstance(item, dict) else library.option("metric", item)
        if "_target_" in node:
            chosen.setdefault(node["_meta_"]["name"], node)
    for name, node in chosen.items():
        meta = node["_meta_"]
        if task not in meta.get("tasks", [task]):
            fitting = (n for n in library.options("metric") if _serves(library, n, task))
            remedy = "Set dataset.task=clustering." * (meta["tasks"] == ["clustering"])
            raise ConfigError(
                f"metric={name} does not serve {task}.", remedy or nearest("", fitting)
            )
        if _needs_labels(node) and not classes:
            raise ConfigError(
                f"metric={name} compares the clusters with known labels, but there are none.",
                "Set dataset.target to a column of classes, or try metric=silhouette.",
            )
        if meta.get("binary") and classes != 2:
            raise ConfigError(f"metric={name} needs two classes, but the target has {classes}.")
        if meta.get("better") not in ("higher", "lower"):
            raise ConfigError(
                f"metric={name} doesn't say which way is better.",
                "Add _meta_: {better: higher} or {better: lower} to its file.",
            )
    return list(chosen.values())


def _needs_labels(metric: Node) -> bool:
    return metric["_meta_"].get("needs") == "labels"


def _serves(library: Library, metric: str, task: Task) -> bool:
    return task in library.option("metric", metric)["_meta_"].get("tasks", [])
