"""A convolutional network, for rows whose columns are the pixels of an image."""

from dataclasses import dataclass
from math import isqrt, prod
from numbers import Integral
from typing import Any, ClassVar

from sklearn.utils._param_validation import Interval, StrOptions

from runner.errors import ConfigError
from runner.steps.networks.base import (
    COUNT,
    Classifies,
    Inputs,
    Network,
    Regresses,
    complete,
    widths,
)

ACTIVATIONS = {
    "relu": "ReLU", "leaky_relu": "LeakyReLU", "elu": "ELU", "gelu": "GELU", "silu": "SiLU",
    "tanh": "Tanh", "sigmoid": "Sigmoid",
}  # fmt: skip


@dataclass(eq=False, repr=False, kw_only=True)
class Convolutional(Network):
    shape: Any = None
    layers: Any = 2
    channels: int = 32
    activation: str = "relu"
    kernel: int = 3
    stride: int = 1
    padding: int | str = "same"
    pooling: str | None = "max"
    pool_size: int = 2
    units: int = 128

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Network._parameter_constraints,
        **dict.fromkeys(["channels", "kernel", "stride", "pool_size", "units"], [COUNT]),
        "shape": [list, tuple, None],
        "layers": [Interval(Integral, 1, 8, closed="both"), list, tuple],
        "activation": [StrOptions(set(ACTIVATIONS))],
        "padding": [Interval(Integral, 0, None, closed="left"), StrOptions({"same", "valid"})],
        "pooling": [StrOptions({"max", "average", "none"}), None],
    }

    def learn_inputs(self, X: Any) -> None:
        """One scale for all pixels keeps their contrasts, whatever the scaler was."""
        pixels = complete(X)
        self.shape_ = _image_shape(self.shape, pixels.shape[1])
        self.level_, self.contrast_ = pixels.mean(), pixels.std() or 1.0

    def inputs(self, X: Any) -> Inputs:
        images = ((complete(X) - self.level_) / self.contrast_).reshape(-1, *self.shape_)
        return lambda rows: images[rows]

    def module(self) -> Any:
        from runner.steps.networks.layers import convolutional

        channels = widths(self.layers, self.channels, growth=2)
        return convolutional(self, channels, ACTIVATIONS[self.activation])


def _image_shape(shape: Any, columns: int) -> tuple[int, ...]:
    if shape is None and isqrt(columns) ** 2 != columns:
        raise ConfigError(
            f"{columns} columns don't make a square image.",
            "Set model.shape=[channels,height,width].",
        )
    sizes = [isqrt(columns)] * 2 if shape is None else list(shape)
    if not 1 <= len(sizes) <= 3 or not all(type(size) is int and size > 0 for size in sizes):
        raise ConfigError(f"model.shape must be [channels,height,width], not {shape!r}.")
    if prod(sizes) != columns:
        raise ConfigError(
            f"model.shape={sizes} holds {prod(sizes):,} pixels, but there are {columns:,} columns.",
            "Each column must be a pixel, and no filter, reducer or selector may remove any.",
        )
    return (1,) * (3 - len(sizes)) + tuple(sizes)


class CnnClassifier(Classifies, Convolutional):
    pass


class CnnRegressor(Regresses, Convolutional):
    pass
