"""Each piece of advice is followed: its overrides are added to the command that gave it."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import runner
from runner.diagnosis.collinearity import vif_table
from runner.diagnosis.page import diagnosis_page
from tests.sweeps import sweep

N, ODD = 120, "a-b, <i>"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = np.random.default_rng(0)
    x, z, e, lat, lon, w = rng.normal(size=(6, N))
    g, level = np.arange(N) % 12, np.array(["a", "b,1", "c"])[np.arange(N) // 3 % 3]
    columns = {
        "x": x, "z": z, "lat": lat, "lon": lon, ODD: w, "level": level, "g": g, "four": g % 4,
        "t": np.arange(N) // 2 * 2.0, "day": np.arange(N) + 0.5, "uneven": rng.random(N),
        "row": rng.normal(size=N), "twin": x + 0.05 * z, "double": 2 * x,
        "holes": np.where(np.arange(N) % 3, w, np.nan),
        "steps": np.round(x).clip(-1, 1), "y": x + e,
        "curved": 3 * w**2 + 3 * x**2 + 0.3 * e, "stepped": 3 * np.round(x).clip(-1, 1) ** 2 + e,
        "crossed": 3 * (g % 2) * (g // 6) + 0.1 * e, "odd": g % 2, "late": g // 6,
        "skewed": np.exp(x + 0.5 * e), "yes": 1 + (2 * x + e > 1),
        "counts": rng.poisson(np.exp(1 + e)), "even": rng.binomial(6, 0.5, N),
        "spiked": np.where(np.arange(N) == np.argmax(x), -40, x + e),
        "smooth": pd.Series(e).ewm(alpha=0.3).mean(), "placed": 3 * np.sin(2 * lat) + 0.3 * e,
        "certain": np.where(level == "a", 0, e > 0), "grouped": 3 * (g % 4) + x + e,
        "same": x + e - pd.Series(e).groupby(g).transform("mean"),
    }  # fmt: skip
    path = tmp_path_factory.mktemp("advice") / "table.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def diagnosed(table, words, folder):
    keys = dict(word.split("=", 1) for word in words)  # a later key replaces an earlier one
    lines = [f"{key}={value}" for key, value in keys.items()]
    source = [table] if table.is_dir() else [f"dataset.path={table}"]
    return runner.diagnose(*source, *lines, report=False, output_dir=folder)


def advised(verdict):
    """The overrides in each piece of code, with a column in place of COLUMN."""
    spans = ["".join(found) for found in re.findall(r"`` (.+?) ``|`([^`]+)`", verdict.next_step)]
    return [shlex.split(span.replace("COLUMN", "g")) for span in spans if re.search("=.", span)]


def titled(done, title):
    return next((verdict for verdict in done.models[0].verdicts if verdict.title == title), None)


def case(title, formula, keys="", cured=True, ways=1):
    return pytest.param(title, [f"formula={formula}", *shlex.split(keys)], cured, ways)


@pytest.mark.parametrize(
    ("title", "words", "cured", "ways"),
    [
        case("Influence", "spiked ~ x"),
        case("Influence", "spiked ~ x + row", "\"dataset.query=level != 'b,1' or x > 0\""),
        case("Linearity", f"'curved ~ x + `{ODD}`'"),
        case("Linearity", f"'curved ~ x*z + `{ODD}` + (1 | g)'"),
        case("Linearity", "curved ~ .", f"\"dataset.columns=[x,'{ODD}']\" dataset.target=curved"),
        case("Linearity", "stepped ~ steps"),
        case("Linearity", "crossed ~ odd + late"),
        case("Normality", "skewed ~ x"),
        case("Normality", "yes ~ z", "family=gaussian"),
        case("Normality", "yes ~ z + (1 | g)", "family=gaussian"),
        case("Equal variance", "skewed ~ x", ways=2),
        case("Equal variance", "skewed ~ x", "mixed.group=g mixed.slopes=[z]", ways=2),
        case("Autocorrelation", "smooth ~ x", "dataset.time=day errors=hc1", False, ways=3),
        case("Autocorrelation", "smooth ~ s(x)", "dataset.group=g errors=classical", False),
        case("Autocorrelation", "smooth ~ x", "errors=hac lags=1"),
        case("HAC errors", "y ~ x", "dataset.time=t errors=hac lags=1"),
        case("Spatial pattern", "placed ~ lat", "dataset.coordinates=[lat,lon]", False, ways=2),
        case("Spatial pattern", "placed ~ (1 | g)", "dataset.coordinates=[lat,lon]", False, 2),
        case("Overdispersion", "counts ~ x", "family=poisson", ways=2),
        case("Overdispersion", "even ~ x", "family=negative_binomial"),
        case("Collinearity", "y ~ x + twin + level"),
        case("Aliased terms", "y ~ x + z + double"),
        case("Separation", "certain ~ x + level", cured=False, ways=2),
        case("Clusters", "grouped ~ x", "cluster=g errors=robust"),
        case("Clusters", "grouped ~ x", "dataset.group=g"),
        case("Random effects", "same ~ x + (1 | g)"),
        case("Random effects", "same ~ x + (1 + x | g)", cured=False),
        case("Random effects", "same ~ x", "mixed.group=g mixed.slopes=[x]", False),
        case("Random effects", "grouped ~ .", "mixed.group=four dataset.columns=[x,four]"),
        case("Dropped rows", "y ~ x*holes"),
    ],
)
def test_advice_can_be_followed(table, tmp_path, title, words, cured, ways):
    verdict = titled(diagnosed(table, words, tmp_path / "first"), title)
    assert verdict.status != "ok" and len(advised(verdict)) == ways, verdict
    for number, overrides in enumerate(advised(verdict)):
        after = diagnosed(table, [*words, *overrides], tmp_path / str(number))
        again = titled(after, title)
        assert after.fit["converged"] and not after.fit["aliased"], overrides
        assert not cured or again is None or again.status in ("ok", "note"), (overrides, again)


def test_a_response_of_two_values_is_never_transformed(table, tmp_path):
    for number, family in enumerate(["binomial", "gaussian"]):
        words = ["formula=yes ~ x + odd + late", f"family={family}"]
        steps = " ".join(diagnosed(table, words, tmp_path / str(number)).checks["next_step"])
        assert not re.search("transform|log", steps)


def test_an_influential_row_of_a_run_can_be_left_out(table, tmp_path):
    keys = "dataset.target=spiked dataset.columns=[x] dataset.query=z>-1.5 holdout=0 model=linear"
    run = sweep(tmp_path / "run", keys.split(), data=table, executor__workers=1)
    done = diagnosed(run.folder, [], tmp_path / "first")
    row = pd.read_csv(table)["spiked"].idxmin()
    (overrides,) = advised(titled(done, "Influence"))
    after = diagnosed(run.folder, overrides, tmp_path / "second")
    assert set(done.influence["row"]) - set(after.influence["row"]) == {row}
    assert runner.reproduce(after.folder, output_dir=tmp_path / "third").fit == after.fit


def test_a_verdict_and_its_table_agree_and_failing_rows_are_marked(table, tmp_path):
    done = diagnosed(table, ["formula=spiked ~ poly(x, 2) + twin + level"], tmp_path / "first")
    shown, finding = vif_table(done.vif), titled(done, "Collinearity").finding
    marked = shown.frame.iloc[shown.highlight]
    assert list(marked["term"]) == ["twin", "poly(x, 2)"]
    assert all(f"{term} ({vif})" in finding for term, vif in marked[["term", "vif"]].to_numpy())
    rows = next(s for s in diagnosis_page(done).sections if "influence" in s.title).blocks[-1]
    strong = done.influence.query("cooks_distance > 0.5")["row"]
    assert set(rows.frame["row"].iloc[list(rows.highlight)]) == set(strong) != set()
