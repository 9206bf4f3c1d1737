"""The keys that belong to a run as a whole, checked and typed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from runner.option import Node, Option
from runner.parameters import Allowed, Count, Record, list_of, number, one_of, require, whole
from runner.spec import EXPLANATIONS, FIGURE_FORMATS, PIPELINE_GROUPS
from runner.wording import as_list

LAST = "last"
"""In place of a run's folder, the newest run."""
_NAME = Allowed(f'any text but "{LAST}", which means the newest run', lambda name: name != LAST)
_HOLDOUT = Allowed(
    "a share below 1, 0, or a file",
    lambda value: not value or isinstance(value, str) or number(0, below=1).holds(value),
)
_ORDER = Allowed(
    "each group once, with the model last",
    lambda steps: len(set(steps)) == len(steps) and "model" not in steps[:-1],
)


@dataclass(frozen=True, kw_only=True)
class Settings(Record):
    """conf/config.yaml says what each means."""

    dataset: Option
    metric: Option
    validation: Option
    diagnostics: Option
    search: Option
    executor: Option
    tracker: Option
    steps: Annotated[list[str], list_of(one_of(*PIPELINE_GROUPS))]
    metrics: Any
    costs: Mapping[str, float | None]
    tune: bool
    holdout: Annotated[float | str | None, _HOLDOUT]
    seed: Annotated[int, whole(0, 2**32 - 1)]
    refit: Literal[True, False, "all"]
    report: bool
    explain: Any
    figures: Any
    output_dir: Any
    name: Annotated[Any, _NAME] = None
    note: Any = None
    blend: bool | Count | None = None
    blend_without: tuple[str, ...] | None = None
    prefer_blend: bool | None = None

    def __post_init__(self) -> None:
        require("steps", self.steps, _ORDER)
        for name, cost in self.costs.items():
            require(f"costs.{name}", cost or 0, number(0))
        chosen_explanations(self.explain)
        chosen_figures(self.figures)

    @classmethod
    def of(cls, config: Node) -> Self:
        """From a whole config, which also has the steps and perhaps keys of the user's own."""
        return cls.parse({key: config[key] for key in cls.key_names() if key in config})


def chosen_explanations(value: Any) -> list[str]:
    names = _chosen("explain", value, (*EXPLANATIONS, "all"))
    return list(EXPLANATIONS) if "all" in names else names


def chosen_figures(value: Any) -> list[str]:
    return _chosen("figures", value, FIGURE_FORMATS)


def _chosen(key: str, value: Any, known: tuple[str, ...]) -> list[str]:
    """From a list, or from one text with commas."""
    names = value.split(",") if value and isinstance(value, str) else as_list(value or None)
    for name in names:
        require(key, name, one_of(*known))
    return names
