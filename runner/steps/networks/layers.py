"""The PyTorch modules."""

from itertools import pairwise
from typing import Any

import torch
from torch import nn

from runner.errors import ConfigError

_POOLS: dict[str, Any] = {"max": nn.MaxPool2d, "average": nn.AvgPool2d}


def convolutional(network: Any, channels: list[int], activation: str) -> nn.Module:
    """Blocks of convolution, activation and pooling, and then one dense layer."""
    stack, image = nn.Sequential(), torch.zeros(1, *network.shape_)
    for number, (before, after) in enumerate(pairwise([network.shape_[0], *channels]), 1):
        block = _block(network, before, after, image.shape[2:], number)
        block.insert(2, getattr(nn, activation)())
        stack.extend(block)
        image = block(image).detach()
    return stack.extend(
        nn.Sequential(
            nn.Flatten(),
            nn.Dropout(network.dropout),
            nn.Linear(image.numel(), network.units),
            getattr(nn, activation)(),
            nn.Dropout(network.dropout),
            nn.Linear(network.units, network.outputs_),
        )
    )


def _block(network: Any, before: int, after: int, size: Any, number: int) -> nn.Sequential:
    """An image of one line is convolved along that line alone."""
    kernel, padding = network.kernel, 0 if network.padding == "valid" else network.padding
    sides = ((kernel - 1) // 2, kernel // 2) if padding == "same" else (padding, padding)
    line = network.shape_[1] == 1
    if min(size[line:]) + sum(sides) < kernel:
        raise ConfigError(
            f"at layer {number} the image has shrunk to {size[0]} x {size[1]}, "
            f"less than model.kernel={kernel}.",
            "Try model.padding=same, model.pooling=none, or fewer model.layers.",
        )
    block = nn.Sequential(
        nn.ZeroPad2d((*sides, *((0, 0) if line else sides))),
        nn.Conv2d(before, after, (1 if line else kernel, kernel), network.stride),
    )
    if network.pooling in _POOLS:
        left = block(torch.zeros(1, before, *size)).shape[2:]
        pool = tuple(min(network.pool_size, side) for side in left)
        block.append(_POOLS[network.pooling](pool, ceil_mode=True))
    return block


class ManyToOne(nn.Module):
    """Reads a window from its oldest row on, and answers from the last state."""

    def __init__(self, network: Any, columns: int, units: list[int]) -> None:
        super().__init__()
        cell = getattr(nn, network.cell.upper())
        chosen = {"nonlinearity": network.activation} if network.cell == "rnn" else {}
        self.cells = nn.ModuleList(
            cell(*sizes, batch_first=True, **chosen) for sizes in pairwise([columns, *units])
        )
        self.dropout = nn.Dropout(network.dropout)
        self.head = nn.Linear(units[-1], network.outputs_)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        for cell in self.cells:
            states = self.dropout(cell(states)[0])
        return self.head(states[:, -1])
