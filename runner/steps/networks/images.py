"""A convolutional network, for rows whose columns are the pixels of an image."""

from dataclasses import dataclass
from math import isqrt, prod
from typing import Annotated, Any, Literal

from runner.errors import ConfigError
from runner.parameters import Count, one_of, whole
from runner.steps.networks import Inputs
from runner.steps.networks.base import Classifies, Network, Regresses, complete, sizes, widths

ACTIVATIONS = {
    "relu": "ReLU", "leaky_relu": "LeakyReLU", "elu": "ELU", "gelu": "GELU", "silu": "SiLU",
    "tanh": "Tanh", "sigmoid": "Sigmoid",
}  # fmt: skip


@dataclass(eq=False, repr=False, kw_only=True)
class Convolutional(Network):
    shape: Annotated[Any, sizes("[channels,height,width]", 3)] | None = None
    layers: Annotated[int, whole(1, 8)] | Annotated[Any, sizes("a list of widths")] = 2
    channels: Count = 32
    activation: Annotated[str, one_of(*ACTIVATIONS)] = "relu"
    kernel: Count = 3
    stride: Count = 1
    padding: Literal["same", "valid"] | Annotated[int, whole(0)] = "same"
    pooling: Literal["max", "average", "none"] | None = "max"
    pool_size: Count = 2
    units: Count = 128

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
    sides = [isqrt(columns)] * 2 if shape is None else list(shape)
    if prod(sides) != columns:
        raise ConfigError(
            f"model.shape={sides} holds {prod(sides):,} pixels, but there are {columns:,} columns.",
            "Each column must be a pixel, and no filter, reducer or selector may remove any.",
        )
    return (1,) * (3 - len(sides)) + tuple(sides)


class CnnClassifier(Classifies, Convolutional):
    pass


class CnnRegressor(Regresses, Convolutional):
    pass
