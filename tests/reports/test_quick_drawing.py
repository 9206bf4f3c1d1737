"""matplotlib's own axes and `savefig` are the oracle."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from runner.reports import figures
from runner.reports.figures import Chart, render
from runner.reports.marks import heat_map, level_axis, wrapped, wrapped_axis

LONG = [f"a long name, of which this is number {n}" for n in range(5)]


def scales(figure):
    left, right = figure.subplots(1, 2)
    left.plot([0.3, 1, 40], [-2e5, 3e5, 5e5])
    left.set(xscale="log", xlabel=" ".join(LONG), ylabel="score", title="Title")
    left.grid(axis="y")
    right.plot(pd.date_range("2020", periods=3, freq="YS"), [3e-5, 7e-5, 9.9e-5])
    right.invert_yaxis()
    right.tick_params(labelbottom=False)


def cells(figure):
    axes, table = figure.subplots(), pd.DataFrame(np.eye(5), LONG, LONG)
    figure.colorbar(heat_map(axes, table, None), label="share", extend="both")
    wrapped_axis(axes, wrapped(LONG))
    axes.set(xlabel="Predicted", ylabel="Actual")


def other_sides(figure):
    top, hidden = figure.subplots(2, sharex=True)
    top.barh(range(2), [1, 2])
    level_axis(top, ["a", "b"])
    top.xaxis.tick_top()
    top.xaxis.set_label_position("top")
    top.set_xlabel("above")
    hidden.set_axis_off()


def plain_svg(figure):
    figure.savefig(buffer := io.BytesIO(), format="svg")
    return buffer.getvalue()


def placed_texts(svg):
    found = []
    for node in ElementTree.fromstring(svg).findall(".//{*}text"):
        numbers = node.get("transform").replace("(", " ").replace(")", " ").split()
        found.append((node.text, [float(n) for n in numbers if not n.isalpha()]))
    return sorted(found)


@pytest.mark.parametrize("draw", [scales, cells, other_sides])
def test_a_figure_is_the_one_that_matplotlib_draws(draw, monkeypatch):
    quick = render(Chart("a", "", draw), ["svg", "png"])
    monkeypatch.setattr(figures, "quicken", lambda figure: None)
    monkeypatch.setattr(figures, "svg_of", plain_svg)
    plain = render(Chart("a", "", draw), ["svg", "png"])
    expected = [(text, pytest.approx(at, abs=0.01)) for text, at in placed_texts(plain["svg"])]
    assert placed_texts(quick["svg"]) == expected
    pixels = [imread(io.BytesIO(files["png"])) for files in (quick, plain)]
    np.testing.assert_allclose(*pixels, atol=0.05)


@pytest.mark.parametrize("reach", [1.01e-4, 2e-5, 9.9e6, 3e9])
def test_tick_labels_are_whole_numbers_without_a_common_power_of_ten(reach):
    def draw(figure):
        figure.subplots().set(xlim=(0, reach), yticks=[])
        figure.axes[0].locator_params(axis="x", nbins=3)

    shown = placed_texts(render(Chart("a", "", draw))["svg"])
    assert reach / 2 < max(float(text.replace(",", "")) for text, _ in shown) <= reach
