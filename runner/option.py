"""An option: one YAML file of a group, and the typed form of its `_meta_`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from runner.errors import ConfigError
from runner.names import with_names
from runner.parameters import Count, Record, number
from runner.tasks import Task

Node = dict[str, Any]
"""A config, or a mapping inside one."""

_ColumnKind = Literal["numeric", "encoded", "categorical", "date", "text"]
_RENAMED = {"gaps": "takes_missing"}
_DEVIATIONS = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)sd")


def in_deviations(value: Any) -> float | None:
    """The number in a value such as `0.1sd`, which counts the target's standard deviations."""
    found = isinstance(value, str) and _DEVIATIONS.fullmatch(value)
    return float(found[1]) if found else None


def _key(groups: str, meaning: str, default: Any = None) -> Any:
    """`groups` and `meaning` are the key's row in the manual."""
    described = {"groups": groups, "meaning": meaning}
    if default == {}:
        return field(default_factory=dict, metadata=described)
    return field(default=default, metadata=described)


@dataclass(frozen=True, kw_only=True)
class Meta(Record):
    """What an option says of itself under `_meta_`."""

    about: str = _key("all", "The line in `runner list`.", "")
    name: str = _key("all", "What it is called. It is filled in from the file's name.", "custom")
    tasks: tuple[Task, ...] = _key("all", "The tasks that it serves, if not its class's.", ())
    extra: str | None = _key("all", "The extra that installs its library.")
    params: Mapping[str, Any] = _key(
        "steps", "Defaults for one task, such as `{regression: {loss: huber}}`.", {}
    )
    inject: tuple[
        Literal["task", "classes", "class_order", "positive", "metric", "costs", "roles", "seed"],
        ...,
    ] = _key("steps, `metric`", "Arguments to fill from the run. A metric gets only `costs`.", ())
    inner_folds: bool = _key(
        "steps", "Replace its `cv` count with folds that respect groups, time and space.", False
    )
    as_given: bool = _key(
        "steps, `metric`",
        "It is an object from Python: it keeps its library's defaults and order of classes.",
        False,
    )
    input: Literal["frame", "array", "labels", "table", "raw"] | None = _key(
        "steps",
        "What it is given. `array` is a float matrix with categories as codes, which is faster "
        "than the DataFrame. `labels` is for a sampler that reads no column. `raw` is for a "
        "model, such as a Pipeline, that takes the table's own columns and no other steps.",
    )
    max_rows: Count | None = _key("steps", "With more training rows, the candidate is skipped.")
    takes_missing: bool | None = _key(
        "steps", "Whether it takes missing values, where its scikit-learn tags are wrong."
    )
    models: tuple[str, ...] = _key("`model`, `selector`", "Parameters that name other models.", ())
    kinds: tuple[_ColumnKind, ...] | None = _key("preprocessing", "The columns that it takes.")
    reads: tuple[str, ...] = _key(
        "`features`", "Columns that its frame also has if they were left out, such as a name.", ()
    )
    into: _ColumnKind | None = _key(
        "preprocessing", "The kind of its new columns. `encoded` ones are not scaled by default."
    )
    supervised: bool | None = _key("preprocessing", "Whether it is given the target.")
    native: bool = _key("`encoder`", "It leaves categories for a model that takes them.", False)
    categories: Literal["most_frequent", "constant"] | None = _key(
        "`imputer`", "How it also fills categories."
    )
    rows: Literal["copied", "dropped", "synthetic", "weighted"] | None = _key(
        "`resampling`", "What it does to rows, for the checks before fitting."
    )
    neighbours: str | None = _key("`resampling`", "The parameter that counts its neighbours.")
    space: Mapping[str, Any] = _key(
        "`model`",
        "Lists of values for `tune=true` and for random and Optuna searches; or a list by task.",
        {},
    )
    row_counts: tuple[str, ...] = _key(
        "`model`", "Parameters of `space` whose values stop at half of the training rows.", ()
    )
    auto: tuple[str, ...] = _key(
        "`model`", "Parameters that follow the training rows while they are unset.", ()
    )
    rounds: str | None = _key("`model`", "The parameter that counts its rounds, and takes `auto`.")
    shares_names: bool = _key(
        "`model`",
        "A key for another booster also sets its library's parameter of that name.",
        False,
    )
    inner_validation: str | None = _key(
        "`model`", "The parameter that makes it hold rows back, which can't follow oversampling."
    )
    argmax: bool = _key("`model`", "Its label is its likeliest class: one prediction less.", False)
    quick: bool = _key(
        "`model`", "Give a known class the form of matrix, and the solver, that is fastest.", False
    )
    sparse: Mapping[str, Any] = _key("`model`", "Parameters to set for a sparse matrix.", {})
    dense: bool = _key("`model`", "Give it no sparse matrix to save memory.", False)
    scale_target: bool = _key("`model`", "Fit it to the standardised target.", False)
    target_units: tuple[str, ...] = _key(
        "`model`", "Parameters in the target's unit. A plain number ends `scale_target`.", ()
    )
    weights: bool | Literal["relative"] = _key(
        "`model`", "Whether it uses row weights. `relative` scales them to a mean of 1.", True
    )
    takes_categories: str | None = _key(
        "`model`", "The parameter that tells it which columns are categories."
    )
    grouped: str | None = _key("`model`", "The parameter that names its grouping column.")
    regression_unless: Mapping[str, Any] = _key(
        "`model`", "With any other value of these parameters, the task is regression.", {}
    )
    quadratic: str | None = _key(
        "`model`", "It keeps a distance for every pair of rows. This is what to try on many rows."
    )
    domain: Mapping[str, float] = _key(
        "`target_transform`", "The targets that it takes: `{above: 0}` or `{from: 0}`.", {}
    )
    priced: bool = _key("`threshold`", "It needs `costs`.", False)
    needs: Literal["values", "scores", "probabilities", "points", "labels"] = _key(
        "`metric`, `calibration`, `threshold`",
        "What it takes from the model. To score clusters: the `points`, or the known `labels`.",
        "values",
    )
    binary: bool = _key("`metric`, `threshold`", "It needs exactly two classes.", False)
    rating: bool = _key("`metric`", "It needs a target whose values are steps on a scale.", False)
    better: Literal["higher", "lower"] | None = _key("`metric`", "Which way is better. Required.")
    limits: tuple[Annotated[float, number()], ...] = _key(
        "`metric`",
        "Its least and greatest values, which intervals keep within: `[0, 1]`, or `[0]`.",
        (),
    )
    undefined: str = _key("`metric`", "Why it may have no value.", "it has no finite value")
    usual: Mapping[str, Any] = _key("`metric`", "In `auto`: each task's metrics.", {})
    samples: bool = _key("`search`", "It draws candidates, so it takes intervals.", False)
    adaptive: bool = _key("`search`", "It picks candidates by the scores so far.", False)
    lists: bool = _key("`search`", "It has its own list of candidates, with their steps.", False)
    by_fold: bool = _key("`search`", "It compares the scores of single folds.", False)
    command: str | None = _key("saved configs", "The command that saved it, if not a sweep.")

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "_meta_.") -> Self:
        if isinstance(values, Mapping):
            values = {_RENAMED.get(key, key): value for key, value in values.items()}
        return super().parse(values, prefix)

    @property
    def sign(self) -> int:
        """Of a metric: the factor that makes higher better."""
        return 1 if self.better == "higher" else -1


def upgraded(stored: Any) -> Any:
    """A stored config, or a part of one, as this release would have written it.

    Format 1 named classes by their modules, and kept any `_meta_` key, whether it was read or not.
    Its folds and models took the classes in their sorted order.
    """
    config = _with_known_meta(with_names(stored))
    if isinstance(config, dict) and config.get("format") == 1 and "dataset" in config:
        config["dataset"] = {**config["dataset"], "class_order": "sorted"}
    return config


def _with_known_meta(value: Any, key: Any = None) -> Any:
    if isinstance(value, list):
        return [_with_known_meta(item) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "_meta_":
        return value if _parses(value) else {k: v for k, v in value.items() if _parses({k: v})}
    return {name: _with_known_meta(item, name) for name, item in value.items()}


def _parses(values: Node) -> bool:
    try:
        Meta.parse(values)
    except ConfigError:
        return False
    return True


@dataclass(frozen=True, eq=False)
class Option:
    node: Node
    """Its definition, as a saved config holds it."""
    meta: Meta

    @classmethod
    def parse(cls, node: Mapping[str, Any], prefix: str = "") -> Self:
        return cls(dict(node), Meta.parse(node.get("_meta_") or {}, f"{prefix}_meta_."))

    def as_dict(self) -> Node:
        return self.node

    @property
    def name(self) -> str:
        return self.meta.name

    @property
    def target(self) -> Any:
        """The name of its class, or a mapping from task to such a name. None does nothing."""
        return self.node.get("_target_")

    @property
    def params(self) -> Node:
        return {key: value for key, value in self.node.items() if not key.startswith("_")}
