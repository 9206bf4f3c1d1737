from xml.etree import ElementTree

import pytest

from runner.reports.figures import Chart, render


@pytest.mark.parametrize("reach", [1.01e-4, 2e-5, 9.9e6, 3e9])
def test_tick_labels_are_whole_numbers_without_a_common_power_of_ten(reach):
    def draw(figure):
        figure.subplots().set(xlim=(0, reach), yticks=[])
        figure.axes[0].locator_params(axis="x", nbins=3)

    svg = ElementTree.fromstring(render(Chart("a", "", draw))["svg"])
    shown = [float(node.text.replace(",", "")) for node in svg.findall(".//{*}text")]
    assert reach / 2 < max(shown) <= reach
