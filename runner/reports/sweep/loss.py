"""A network's loss curves."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from runner.reports.figures import MUTED, Chart


def loss_chart(loss: Mapping[str, Any]) -> Chart:
    """`loss` is what the network recorded as it was fitted."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        epochs = range(1, len(loss["training"]) + 1)
        axes.plot(epochs, loss["training"], ".-", label="training rows")
        if loss["validation"]:
            axes.plot(epochs, loss["validation"], ".-", label="rows watched for early stopping")
            axes.axvline(loss["kept"], color=MUTED, linestyle="--", label="the weights kept")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="epoch", ylabel="loss", yscale="log")
        axes.legend()

    caption = (
        "The loss in each epoch of the final fit: cross-entropy, or the squared error of the "
        "standardised target."
    )
    return Chart("loss", caption, draw)
