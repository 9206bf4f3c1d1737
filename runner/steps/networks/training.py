"""Train a network with skorch, and apply it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import EarlyStopping, GradientNormClipping, LRScheduler
from torch.nn import functional
from torch.utils.data import Dataset

from runner.errors import ConfigError
from runner.steps.networks import Inputs

_ROWS_AT_ONCE = 256
_LARGEST_GRADIENT = 5.0


@dataclass(frozen=True, eq=False)
class _Rows(Dataset):
    positions: np.ndarray
    inputs: Inputs
    target: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True, eq=False)
class _Batches:
    """Whole batches at a time: a `DataLoader` would fetch row by row."""

    rows: _Rows
    batch_size: int
    shuffle: bool = False

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        rows, order = self.rows, self.rows.positions
        order = order[torch.randperm(len(order)).numpy()] if self.shuffle else order
        for start in range(0, len(order), self.batch_size):
            batch = order[start : start + self.batch_size]
            answers = rows.target[batch], rows.weights[batch].astype(np.float32)
            yield torch.as_tensor(rows.inputs(batch), dtype=torch.float32), answers


class _WeightedLoss(torch.nn.Module):
    def forward(self, outputs: torch.Tensor, answers: tuple[torch.Tensor, ...]) -> torch.Tensor:
        target, weights = answers
        if target.is_floating_point():
            return (weights * (outputs[:, 0] - target) ** 2).mean()
        return (weights * functional.cross_entropy(outputs, target, reduction="none")).mean()


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and not torch.cuda.is_available():
        raise ConfigError(
            f"model.device={name}, but PyTorch sees no GPU.", "Try model.device=auto."
        )
    return torch.device(name)


@contextmanager
def _repeatable(seed: int, device: torch.device) -> Iterator[None]:
    """Seeded and on one thread, as sums depend on their order. The caller's state is kept."""
    threads, gpus = torch.get_num_threads(), [device] if device.type == "cuda" else []
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    with torch.random.fork_rng(gpus), exact:
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def train(
    network: Any,
    inputs: Inputs,
    target: np.ndarray,
    weights: np.ndarray,
    fitted: np.ndarray,
    watched: np.ndarray | None,
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The weights of the epoch that did best on the `watched` rows, and the loss curves."""
    device = _device(network.device)
    stopper = EarlyStopping(patience=network.patience, load_best=True)
    validation = None if watched is None else _Rows(watched, inputs, target, weights)
    with _repeatable(network.random_state, device):
        net = NeuralNet(
            network.module(),
            _WeightedLoss,
            optimizer=torch.optim.AdamW,
            optimizer__weight_decay=network.weight_decay,
            optimizer__fused=True,
            lr=network.learning_rate,
            max_epochs=network.epochs,
            batch_size=network.batch_size,
            iterator_train=_Batches,
            iterator_train__shuffle=True,
            iterator_valid=_Batches,
            iterator_valid__batch_size=_ROWS_AT_ONCE,
            train_split=None if watched is None else lambda rows: (rows, validation),
            callbacks=[
                GradientNormClipping(_LARGEST_GRADIENT),
                LRScheduler("CosineAnnealingLR", T_max=network.epochs, event_name=None),
                *([] if watched is None else [stopper]),
            ],
            callbacks__print_log=None,
            device=device,
            verbose=0,
        ).fit(_Rows(fitted, inputs, target, weights))
    curves = _curves(net, None if watched is None else stopper)
    return {k: v.cpu().numpy() for k, v in net.module_.state_dict().items()}, curves


def _curves(net: NeuralNet, stopper: EarlyStopping | None) -> dict[str, Any]:
    stopped = stopper is not None and stopper.misses_ == stopper.patience
    if not stopped and (len(net.history) < net.max_epochs or "train_loss" not in net.history[-1]):
        raise KeyboardInterrupt  # skorch takes Ctrl-C for the end of training
    kept = net.max_epochs if stopper is None else stopper.best_epoch_
    if not kept or not np.isfinite(net.history[kept - 1, "train_loss"]):
        raise ConfigError(
            "the loss is not a finite number.", "Try a lower model.learning_rate, or a scaler."
        )
    return {
        "training": net.history[:, "train_loss"],
        "validation": [] if stopper is None else net.history[:, "valid_loss"],
        "kept": kept,
        "device": net.device.type,
    }


def apply(network: Any, inputs: Inputs, rows: int) -> np.ndarray:
    """In double precision, so that a row's answer doesn't depend on the rows that come with it."""
    device = _device(network.device if torch.cuda.is_available() else "cpu")
    with _repeatable(0, device), torch.no_grad():
        module = network.module()
        module.load_state_dict({k: torch.tensor(v) for k, v in network.weights_.items()})
        module.to(device, torch.float64).eval()
        parts = np.array_split(np.arange(rows), -(-rows // _ROWS_AT_ONCE))
        answers = [module(torch.as_tensor(inputs(part), device=device)) for part in parts]
    return torch.cat(answers).cpu().numpy()
