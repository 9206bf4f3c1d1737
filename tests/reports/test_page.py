import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.reports.cells import html_rows, lined_up
from runner.reports.figures import Chart, draw_chart, leading, render, shorten, shorten_apart
from runner.reports.marks import level_axis
from runner.reports.page import Code, Details, Facts, Page, Section, Table, write_page
from runner.verdict import Verdict

MARKUP = "<b>R&D</b> $5 to $\\x10"


def labelled(figure):
    axes = figure.subplots()
    axes.plot([1, 10, 1000], [2, 3, 5])
    axes.set(xscale="log", yscale="log", title=MARKUP, xlabel="東京\x01")


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_users_text_stays_text_in_every_block(tmp_path):
    blocks = [
        MARKUP,
        Verdict("ok", MARKUP, MARKUP, f"`{MARKUP}`"),
        Facts({MARKUP: MARKUP}),
        Table(pd.DataFrame({MARKUP: [MARKUP]}), MARKUP),
        Details(MARKUP, [Code(MARKUP), Chart("a", MARKUP, labelled)]),
    ]
    html = write_page(Page(MARKUP, MARKUP, [Section(MARKUP, blocks)]), tmp_path).read_text("utf-8")
    assert "<b>" not in html
    assert html.count("&lt;b&gt;R&amp;D") == 17
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', html))
    embedded = base64.b64decode(re.search(r"base64,([^\"]*)", html)[1])
    assert embedded == (tmp_path / "figures" / "a.svg").read_bytes()


def test_figure_text_is_literal_and_log_axes_are_plain():
    shown = texts(render(Chart("a", "", labelled))["svg"])
    assert {MARKUP, "東京 ", "1000", "3"} <= set(shown)
    assert not any("mathdefault" in text for text in shown)


def test_figure_files_stay_in_their_folder_and_never_collide(tmp_path):
    charts = [Chart(name, "", lambda figure: figure.subplots()) for name in ("../A b", "a/b")]
    write_page(Page("", "", [Section("", charts)]), tmp_path, ["pdf", "png"])
    names = sorted(path.name for path in (tmp_path / "figures").iterdir())
    assert names == ["a_b.pdf", "a_b.png", "a_b_2.pdf", "a_b_2.png"]


def test_empty_parts_are_left_out_and_long_tables_say_so(tmp_path):
    table = Table(pd.DataFrame({"x": [0.123456, np.nan, 3]}), max_rows=2)
    page = Page("", "", [Section("Gone", [None]), Section("Kept", [table, Facts({"No": None})])])
    html = write_page(page, tmp_path).read_text("utf-8")
    assert "Gone" not in html and "<dt>" not in html
    assert 'data-value="0.123456">0.1235<' in html
    assert "The first 2 of 3 rows" in html


def test_many_points_make_a_small_file():
    points = np.random.default_rng(0).normal(size=(2, 20_000))
    svg = render(Chart("a", "", lambda figure: figure.subplots().scatter(*points, s=2)))["svg"]
    assert len(svg) < 400_000


def test_a_long_label_keeps_both_ends():
    assert shorten("abcdefghijklmnopqrstuvwxyz", 10) == "abcdef…xyz"


@given(st.lists(st.text("ab_ 1", max_size=8), max_size=12), st.integers(12, 40))
def test_shortened_labels_stay_apart(middles, width):
    labels = list({" ".join(f"{'x' * 30}{middle}{'y' * 30}".split()) for middle in middles})
    short = shorten_apart(labels, width)
    assert len(set(short)) == len(labels) and all(len(text) <= width for text in short)


def test_shortened_labels_keep_what_differs_and_settings_stay_whole():
    labels = [f"customer_lifetime_value_{year}_adjusted_for_inflation" for year in (2019, 2020)]
    first, second = shorten_apart(labels)
    assert "2019" in first and "2020" in second
    assert leading(["alpha=0.125", "depth=1024"], 18) == "alpha=0.125 …"


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.65731, 0.65, 1.0, np.nan], ["0.6573", "0.6500", "1.0000", ""]),
        ([9999.2, 25000.0], ["9,999", "25,000"]),
        ([0.5, 0.25, 0.0, -0.0], ["0.50", "0.25", "0.00", "0.00"]),
        (
            [0.9123, 0.5, 0.41, 0.0001234, 1e-9],
            ["0.9123", "0.5000", "0.4100", "0.0001234", "1e-09"],
        ),
        ([2010, 7, None], ["2010", "7", ""]),
    ],
)
def test_a_column_has_one_number_of_decimals_where_it_can(values, texts):
    assert lined_up(values, 4) == texts


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=8))
def test_points_line_up_and_three_digits_are_right(values):
    rows = html_rows(pd.DataFrame({"x": values}), 4)
    cells = [
        re.fullmatch(r'<td(?: data-pad="(.*?)")?.*?>(.*)</td>', row).groups("") for row in rows
    ]
    assert len({len(text.lstrip("-0123456789,") + pad) for pad, text in cells}) == 1
    shown = [float(text.replace(",", "")) for _, text in cells]
    assert shown == pytest.approx(values, rel=6e-3, abs=1e-300)


def test_marks_say_what_was_drawn_and_where():
    def draw(figure):
        figure.set_layout_engine("none")
        bars, curve = figure.add_axes((0, 0, 0.5, 1)), figure.add_axes((0.5, 0, 0.5, 1))
        bars.barh([0, 1], [3, 8], left=[1, 0])
        level_axis(bars, ["north", "south"])
        bars.set(xlim=(0, 10), ylim=(1.5, -0.5), xlabel="sales")
        curve.plot([10, 5000], [0.25, 0.5], label="mean")
        curve.axhline(0.3)
        curve.set(xscale="log", xlim=(1, 100), ylim=(0, 1), xlabel="C", ylabel="score")

    assert draw_chart(Chart("a", "", draw), ["svg"]).marks == [
        (125, 250, "north\nsales: 3"),
        (200, 750, "south\nsales: 8"),
        (750, 750, "mean\nC: 10\nscore: 0.25"),
    ]


def test_only_the_pages_own_scripts_may_run(tmp_path):
    table = Table(pd.DataFrame({"x": [1, 2]}), filters=["x"])
    html = write_page(Page("", "", [Section("", [table])]), tmp_path).read_text("utf-8")
    policy = re.search('Policy" content="(.*?)"', html)[1]
    assert policy.startswith("default-src 'none'") and "DataTables 2" in html
    assert re.fullmatch(r"( 'sha256-[\w+/=]+'){2}", policy.partition("script-src")[2])
