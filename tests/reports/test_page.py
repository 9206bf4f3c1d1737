import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from runner.reports.figures import Chart, render, shorten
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
