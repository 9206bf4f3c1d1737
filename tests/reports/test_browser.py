"""The pages as a reader meets them: on a desktop, on a phone and on paper."""

import base64
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

import runner
from tests.reports.browser import PROGRAMS, Browser
from tests.reports.pages import MARKUP
from tests.sweeps import ENVIRONMENT, mixed_table

KINDS = ("sweep", "study", "profile", "diagnosis", "hypothesis")
BOARD = ".explorer table"


@pytest.fixture(scope="module", params=PROGRAMS)
def started(request):
    if not all(PROGRAMS[request.param]):
        pytest.skip(f"{request.param} or its driver is not installed")
    browser = Browser(request.param)
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(started):
    yield started
    assert started.troubles() == []


@pytest.fixture(scope="module")
def thousand(tmp_path_factory):
    frame = mixed_table("regression", 60).dropna()[["size", "share", "count", "y"]]
    keys = {"target": "y", "progress": False, "executor__workers": 1, "refit": False}
    sweep = ["model=ridge", "model.alpha=range(1,501)", "scaler=standard,minmax", "metrics=[mae]"]
    folder = tmp_path_factory.mktemp("thousand") / "run"
    return runner.run(frame, sweep, "validation.folds=3", output_dir=folder, **keys)


@pytest.fixture(scope="module")
def page_of(marked_up_run, tmp_path_factory):
    """Each kind of page is made once, when a test first asks for it."""
    folder, made = tmp_path_factory.mktemp("pages"), {"sweep": marked_up_run.folder / "report.html"}
    frame = mixed_table("binary", 80).rename(columns={"share": MARKUP}).dropna()
    frame = frame[["size", MARKUP, "colour", "y"]]

    def study(**keys):
        sweep = ["dataset=iris,wine", "model=lda,naive_bayes", "seed=range(6)", "refit=false"]
        quick = {"validation__folds": 2, "executor__workers": 1, "progress": False}
        return runner.report(runner.run(sweep, report=False, note=MARKUP, **quick, **keys))

    test = {"test": "welch", "test__value": MARKUP, "test__by": "y"}
    makers = {
        "study": study,
        "profile": lambda **keys: runner.profile(frame, target="y", plots=2, **keys).report,
        "diagnosis": lambda **keys: runner.diagnose(frame, target="size", **keys).report,
        "hypothesis": lambda **keys: runner.hypothesis(frame, **test, **keys).report,
    }

    def page(kind):
        if kind not in made:
            made[kind] = makers[kind](output_dir=folder / kind)
        return made[kind]

    return page


def column(rows, name):
    return [row[rows[0].index(name)] for row in rows[1:]]


def test_a_thousand_candidates_are_filtered_and_a_copied_command_runs(browser, thousand, tmp_path):
    page, results = thousand.folder / "report.html", thousand.results
    assert len(results) == 1000 and page.stat().st_size < 3_000_000
    browser.open(page)
    Select(browser.find("select[name=scaler]")).select_by_value("minmax")
    browser.find("[aria-label='model.alpha from']").send_keys("95")
    browser.find("[aria-label='model.alpha to']").send_keys("110")
    wanted = results[(results["scaler"] == "minmax") & results["model.alpha"].between(95, 110)]
    assert column(browser.rows(BOARD), "id") == list(wanted["id"]) and len(wanted) == 16

    chosen, search = wanted.iloc[7], browser.find(".explorer input[type=search]")
    search.send_keys(chosen["id"][:7])
    assert column(browser.rows(BOARD), "id") == [chosen["id"]]
    browser.find(f"{BOARD} tbody td:nth-child(3)").click()
    folds = thousand.scores.query("id == @chosen.id")["rmse"]
    shown = column(browser.rows("dialog .numbers"), chosen["id"])
    assert list(map(float, shown)) == pytest.approx(list(folds), abs=6e-4)
    steps = " ".join(column(browser.rows("dialog table"), chosen["id"]))
    assert re.search(f"median.*minmax.*onehot.*ridge alpha={chosen['model.alpha']}", steps)

    browser.find("dialog .copy").click()
    browser.wait_until(lambda: browser.texts("dialog .copy") == ["Copied"])
    browser.find("dialog .tools button").click()
    search.clear()
    search.send_keys(Keys.COMMAND if sys.platform == "darwin" else Keys.CONTROL, "v")
    browser.wait_until(lambda: search.get_property("value"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = f"{search.get_property('value')} report=false executor.workers=1"
    subprocess.run(command, shell=True, cwd=tmp_path, env=ENVIRONMENT | {"PATH": path}, check=True)
    (again,) = runner.load(next(tmp_path.glob("outputs/*/*"))).results.itertuples()
    assert (again.id, again.rmse) == (chosen["id"], pytest.approx(chosen["rmse"], rel=1e-8))


def test_tables_sort_with_blanks_last_and_columns_can_be_hidden(browser, marked_up_run):
    browser.open(marked_up_run.folder / "report.html")
    scores = sorted(f"{score:.4f}" for score in marked_up_run.results["roc_auc"].dropna())
    for way, order in {"ascending": scores, "descending": scores[::-1]}.items():
        browser.find(f"{BOARD} th:nth-child(3)").click()
        browser.wait_until(partial(browser.texts, f"{BOARD} th[aria-sort={way}]"))
        assert column(browser.rows(BOARD), "roc_auc") == [*order, "", ""]
    plain = ".explorer + .table"
    for sign in (1, -1):
        browser.find(f"{plain} th:nth-child(2) button").click()
        first, second = map(float, column(browser.rows(f"{plain} table"), "roc_auc"))
        assert sign * first < sign * second
    browser.find(".columns summary").click()
    browser.find(".columns label:nth-child(2) input").click()
    assert browser.rows(BOARD)[0][:4] == ["rank", "id", "roc_auc", "p_adjusted"]
    Select(browser.find("select[name='dataset.drop']")).select_by_value(f"[{MARKUP}]")
    assert column(browser.rows(BOARD), "dataset.drop") == [f"[{MARKUP}]"] * 4


def test_two_candidates_side_by_side_by_keyboard_and_markup_stays_text(browser, marked_up_run):
    results = marked_up_run.results
    dropped = results[results["dataset.drop"] == f"[{MARKUP}]"]
    ids = [results.query("model == 'blend'")["id"].item(), dropped["id"].iloc[-1]]
    browser.open(marked_up_run.folder / "report.html")
    for name in ids:
        browser.find(f"input[value={name}]").send_keys(Keys.SPACE)
    assert browser.rows("dialog table")[0] == ["Step", *ids]
    (text,) = browser.texts("dialog")
    assert f"drop=[{MARKUP}]" in text and dropped["note"].iloc[-1] in text and "Member" in text
    assert [command.split()[-1] for command in browser.texts("dialog pre")] == ids
    assert browser.texts("u") == [] and MARKUP in browser.driver.title
    ActionChains(browser.driver).send_keys(Keys.ESCAPE).perform()
    assert not browser.find("dialog").is_displayed()


def test_a_chart_shows_values_and_opens_the_candidate_under_the_pointer(browser, marked_up_run):
    browser.open(marked_up_run.folder / "report.html")
    image, best = browser.find("img[data-name=leaderboard]"), marked_up_run.results.iloc[0]
    svg = ElementTree.parse(marked_up_run.folder / "figures/leaderboard.svg").getroot()
    dot = svg.find(".//{*}g[@id='PathCollection_1']//{*}use")
    scale = image.size["width"] / float(svg.get("viewBox").split()[2])
    x, y = (float(dot.get(end)) * scale for end in "xy")
    offset = round(x - image.size["width"] / 2), round(y - image.size["height"] / 2)
    ActionChains(browser.driver, 0).move_to_element_with_offset(image, *offset).perform()
    browser.wait_until(lambda: browser.texts(".tip:not([hidden])"))
    (tip,) = browser.texts(".tip")
    assert best["id"] in tip and f"{best['roc_auc']:.4f}" in tip
    ActionChains(browser.driver, 0).click().perform()
    assert browser.rows("dialog table")[0] == ["Step", best["id"]]
    ActionChains(browser.driver).send_keys(Keys.ESCAPE).perform()

    browser.find(".plot:has([data-name=confusion])").send_keys(Keys.RIGHT)
    assert "</script><u>" in browser.texts(".tip")[0] and browser.texts("u") == []


def test_cards_are_searched(browser, page_of):
    browser.open(page_of("profile"))
    browser.find(".cards input").send_keys("<U>")
    assert browser.texts(".card:not([hidden]) h3") == [MARKUP] and browser.texts("u") == []


@pytest.mark.parametrize("kind", KINDS)
def test_paper_has_every_cell_of_every_table(browser, page_of, kind):
    browser.open(page_of(kind))
    cells = set(browser.texts(".table th, .table td"))
    assert len(cells) > 8
    printed = "".join("".join(browser.printed_pages()).split())
    assert [cell for cell in cells if "".join(cell.split()) not in printed] == []
    assert browser.texts(".paper, details[open]") == []


def test_paper_has_all_matching_rows_under_repeated_headings(browser, thousand):
    browser.open(thousand.folder / "report.html")
    browser.find("[aria-label='model.alpha to']").send_keys("60")
    ids = thousand.results.query("`model.alpha` <= 60")["id"]
    pages = [page for page in browser.printed_pages() if sum(name in page for name in ids) > 3]
    assert len(pages) > 1 and all("rmse_std" in page for page in pages)
    assert all(name in "".join(pages) for name in ids) and len(browser.rows(BOARD)) == 26


_SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("body *")]
  .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
  .map((e) => parseFloat(getComputedStyle(e).fontSize)))"""
_FIRST_COLUMNS = """[...document.querySelectorAll(".scroll")].map((box) => {
  box.scrollLeft = 1e4;
  const rows = box.querySelector("table").rows;
  const left = (row) => row.cells[0].getBoundingClientRect().x;
  return [left(rows[0]), left(rows[rows.length - 1]), box.getBoundingClientRect().x];
})"""


@pytest.mark.parametrize("kind", KINDS)
def test_a_phone_has_no_text_under_nine_pixels(browser, page_of, kind):
    browser.open(page_of(kind), 390, 844)
    browser.value("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    assert browser.value("[innerWidth, document.documentElement.scrollWidth <= 390]") == [390, True]
    images = browser.value("[...document.images].map((i) => [i.src, i.width, i.naturalWidth])")
    assert images and all(drawn for _, _, drawn in images)
    for source, width, _ in images:
        svg = ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))
        styles = [text.get("style") for text in svg.findall(".//{*}text")]
        smallest = min(float(re.search(r"([\d.]+)px", style)[1]) for style in styles)
        assert smallest * width / float(svg.get("viewBox").split()[2]) >= 9
    for heading, cell, box in browser.value(_FIRST_COLUMNS):
        assert heading == cell == pytest.approx(box, abs=2)
    if kind == "sweep":
        browser.find(f"{BOARD} .link").click()
    assert browser.value(_SMALLEST_TEXT) >= 9 and browser.texts("u") == []


def test_without_scripts_the_page_is_whole_and_fits_the_paper(browser, marked_up_run, tmp_path):
    source = (marked_up_run.folder / "report.html").read_text("utf-8")
    (tmp_path / "plain.html").write_text(re.sub("(?s)<script.*?</script>", "", source), "utf-8")
    browser.open(tmp_path / "plain.html")
    rows = browser.rows(BOARD)
    assert column(rows, "id") == list(marked_up_run.results["id"]) and len(rows[0]) > 15
    printed = "".join(browser.printed_pages())
    assert all(cell in printed for cell in [*rows[0], *rows[1]])
