"""Keep the quantile that pinball loss scores in step with the quantiles that the models fit."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from runner.boosters import without_aliases
from runner.config.space import Space
from runner.config.sweep import Sweep
from runner.errors import ConfigError
from runner.option import Node, Option
from runner.spec import Candidate, Interval, Step, Values
from runner.tasks import Task
from runner.wording import listed

PINBALL = "runner.metrics.pinball"
_MEDIAN = 0.5
_DRAWS = 200
"""Enough candidates to meet each model of a sweep, which may be too large to list."""


@dataclass(frozen=True)
class _Loss:
    """How a class is made to fit a quantile."""

    parameter: str
    switch: Node = field(default_factory=dict)
    default: float | None = None
    prefix: str = ""
    """Where the parameter is text: what stands before the number."""

    def quantile(self, params: Node) -> Any:
        if any(params.get(name) != value for name, value in self.switch.items()):
            return None
        value = params.get(self.parameter, self.default)
        if not self.prefix:
            return value
        found = re.match(rf"Quantile$|{self.prefix}(\d*\.\d+)", str(value))
        return found and float(found[1] or _MEDIAN)

    def settings(self, quantile: float) -> Node:
        value = f"{self.prefix}{quantile}" if self.prefix else quantile
        return {**self.switch, self.parameter: value}


_BASELINE = _Loss("quantile", {"strategy": "quantile"})
_LOSSES = {
    "DummyRegressor": _BASELINE,
    "QuantileRegressor": _Loss("quantile", default=_MEDIAN),
    "HistGradientBoostingRegressor": _Loss("quantile", {"loss": "quantile"}),
    "GradientBoostingRegressor": _Loss("alpha", {"loss": "quantile"}, 0.9),
    "LGBMRegressor": _Loss("alpha", {"objective": "quantile"}, 0.9),
    "XGBRegressor": _Loss("quantile_alpha", {"objective": "reg:quantileerror"}),
    "CatBoostRegressor": _Loss("loss_function", prefix="Quantile:alpha="),
}


def _loss_of(model: Step) -> _Loss | None:
    return _LOSSES.get(model.target.rpartition(".")[2])


def _fitted_quantile(model: Step) -> Any:
    loss = _loss_of(model)
    return loss and loss.quantile(without_aliases(model.target, model.params))


def quantile_settings(metric: Option, model: Option) -> Node:
    """What would make a model fit the quantile that `metric` scores, if it scores one."""
    target = model.target.get("regression") if isinstance(model.target, dict) else model.target
    loss = _LOSSES.get(str(target).rpartition(".")[2]) if metric.target == PINBALL else None
    return loss.settings(metric.params["quantile"]) if loss else {}


def with_quantiles(
    sweep: Sweep, metrics: Sequence[Option], task: Task
) -> tuple[Sweep, list[Option]]:
    """Pinball loss without a quantile takes the models'. If it ranks, the baseline fits it too."""
    settled = [
        replace(metric, node={**metric.node, "quantile": _common_quantile(Space(sweep, task))})
        if metric.target == PINBALL and metric.params.get("quantile") is None
        else metric
        for metric in metrics
    ]
    if settled[0].target == PINBALL and "model.strategy" not in sweep.params:
        fair = _BASELINE.settings(settled[0].params["quantile"])
        models = [
            replace(choice, options=(replace(option, node=option.node | fair),))
            if (option := choice.options[0]).name == "baseline" and not option.params
            else choice
            for choice in sweep.choices["model"]
        ]
        sweep = replace(sweep, choices=sweep.choices | {"model": models})
    return sweep, settled


def _common_quantile(space: Space) -> float:
    chance = random.Random(0)

    def pick(name: str, values: Values) -> Any:
        return chance.choice([values.low, values.high] if isinstance(values, Interval) else values)

    fitted = (_fitted_quantile(space.draw(pick).model) for _ in range(_DRAWS))
    quantiles = sorted({quantile for quantile in fitted if isinstance(quantile, float)})
    if len(quantiles) > 1:
        raise ConfigError(
            f"pinball loss scores one quantile, but the models fit {listed(quantiles)}.",
            f"Give them the same one, or say which to score: metric=pinball "
            f"metric.quantile={quantiles[-1]}.",
        )
    return quantiles[0] if quantiles else _MEDIAN


def other_quantiles(metrics: Iterable[Option], candidates: Iterable[Candidate]) -> Iterator[str]:
    """A sentence for each model that could fit the quantile that is scored, and doesn't."""
    wanted = next(
        (m.params.get("quantile") or _MEDIAN for m in metrics if m.target == PINBALL), None
    )
    if wanted is None:
        return
    models = {(c.model.name, str(_fitted_quantile(c.model))): c.model for c in candidates}
    for model in models.values():
        loss, fitted = _loss_of(model), _fitted_quantile(model)
        if loss and (fitted or _MEDIAN) != wanted:
            keys = ",".join(f"{name}:{value!r}" for name, value in loss.settings(wanted).items())
            yield (
                f"pinball loss scores the {wanted} quantile, but {model} fits "
                f"{f'the {fitted} quantile' if fitted else 'none'}. "
                f'To fit it, write "model={{use:{model.name},{keys}}}".'
            )
