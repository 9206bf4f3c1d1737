"""Each operation on a table small enough to work out by hand, and `columns` as users write it."""

import numpy as np
import pandas as pd
import pytest
import yaml

from runner.errors import ConfigError
from runner.steps.pipeline.columns import removals
from tests.examples import every_kind
from tests.pipelines import prepared, preprocessed

CARS = pd.DataFrame(
    {
        "Year Built": [1990, 2000, 2005, 2010, np.nan, 2020],
        "km": [0.0, 0, 0, 0, 10, 40],
        "make": ["VW", "VW", "Kia", "Kia", "VW", "Audi"],
        "engine": ["1.6 diesel", "2.0 petrol", "1.6 petrol", None, "2.0 diesel", "1.6 diesel"],
        "y": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5],
    }
)
RAW = {"imputer": "none", "encoder": "native", "model": "gradient_boosting"}
NA = "gap"


def made(steps, new=None, frame=CARS, **keys):
    """Columns as lists, after these steps written as in an experiment file."""
    types = "dataset.types=[{column:engine,type:categorical}]" if "engine" in frame else []
    tables = preprocessed(
        frame, types, new=new, features=tuple(yaml.safe_load(steps)), **RAW | keys
    )
    return tables[1].astype(object).fillna(NA).to_dict("list")


@pytest.mark.parametrize(
    ("step", "name", "expected"),
    [
        (
            "bin, columns: [Year Built], edges: [2000, 2010]",
            "Year Built",
            ["<2000", "[2000, 2010)", "[2000, 2010)", ">=2010", NA, ">=2010"],
        ),
        (
            "bin, columns: [Year Built], edges: [2000], right: true, labels: [a, b], keep: true",
            "Year Built_bin",
            ["a", "a", "b", "b", NA, "b"],
        ),
        ("bin, columns: [km], bins: 2, strategy: width", "km", ["<20"] * 5 + [">=20"]),
        ("bin, columns: [km], bins: 2", "km", ["<10"] * 4 + [">=10"] * 2),
        (
            "map, columns: [make], groups: {German: [VW, Audi]}",
            "make",
            ["German", "German", "Kia", "Kia", "German", "German"],
        ),
        ("map, columns: [km], groups: {new: [0]}, other: used", "km", ["new"] * 4 + ["used"] * 2),
        (
            "lump, min_frequency: 3, columns: [make]",
            "make",
            ["VW", "VW", "other", "other", "VW", "other"],
        ),
        ("split, columns: [engine], number: true", "engine", [1.6, 2, 1.6, NA, 2, 1.6]),
        (
            "split, columns: [engine], part: -1, keep: true",
            "engine_part",
            ["diesel", "petrol", "petrol", NA, "diesel", "diesel"],
        ),
        (
            "join, columns: [make, km], separator: /, where: '`Year Built` >= 2010'",
            "make_km",
            ["VW", "VW", "Kia", "Kia/0", "VW", "Audi/40"],
        ),
        ("integer, columns: [make]", "make", [3, 3, 2, 2, 3, 1]),
        ("integer, columns: [km]", "km", [1, 1, 1, 1, 2, 3]),
        ("aggregate, by: make, stats: [sum]", "km_sum_by_make", [10, 10, 0, 0, 10, 40]),
        ("aggregate, by: [make, km], stats: [count]", "make_km_count", [2, 2, 2, 2, 1, 1]),
        ("polynomial", "Year Built*km", [0, 0, 0, 0, NA, 80800]),
        ("polynomial", "km^2", [0, 0, 0, 0, 100, 1600]),
        ("formula, formula: '~ make*km'", "make[T.VW]:km", [0, 0, 0, 0, 10, 0]),
        (
            "formula, formula: 'y ~ I(Year Built - 2000)'",
            "I(Year Built - 2000)",
            [-10, 0, 5, 10, NA, 20],
        ),
    ],
)
def test_operation(step, name, expected):
    assert made(f"[{{use: {step}}}]")[name] == expected


def test_new_rows_get_what_was_learnt_from_the_training_rows():
    new = CARS.head(2).assign(make=["VW", "Tesla"], km=[999, 10])
    found = made("[{use: aggregate, by: make, columns: [km], stats: [mean, count]}]", new)
    assert found["km_mean_by_make"] == pytest.approx([10 / 3, 50 / 6])
    assert found["make_count"] == [3, 0]
    assert made("[{use: integer, columns: [km]}]", new)["km"] == [0, 2]
    joined = made("[{use: join, columns: [make, km], where: \"make != 'Kia'\"}]", CARS.head(1))
    assert joined["make_km"] == ["VW 0"]


def test_a_formula_takes_unseen_levels_and_values_beyond_the_training_range():
    new = CARS.head(2).assign(make="Tesla", km=[-5, 999], **{"Year Built": [1800, 2100]})
    found = made("[{use: formula, formula: '~ make + bs(km, df=3) + ns(Year Built, df=2)'}]", new)
    assert found["make[T.Kia]"] == found["make[T.VW]"] == [0, 0]
    assert not any(NA in values for values in found.values())


@pytest.mark.parametrize(
    ("rest", "names"),
    [
        ("'~ km'", ["km"]),
        ("'~ . - engine - make'", ["Year Built", "km"]),
        ("'~ sqrt(km)', keep: true", ["Year Built", "km", "sqrt(km)", "make", "engine"]),
    ],
)
def test_a_formula_says_which_columns_there_are(rest, names):
    assert list(made(f"[{{use: formula, formula: {rest}}}]")) == names


def test_text_is_cleaned_and_then_weighted():
    notes = ["<p>The CAR &amp; a tyre</p>", "an auto", "the Auto!", "a < b", "car", None]
    frame = CARS[["y"]].assign(note=notes)
    steps = "[{use: clean, stop_words: english, replace: {auto: car}, punctuation: true}]"
    found = made(steps, frame=frame, dataset__types=({"column": "note", "type": "text"},))
    assert list(found) == ["note_car", "note_tyre"]
    assert found["note_car"][1:] == [1, 1, 0, 1, 0]


def test_date_parts():
    days = pd.to_datetime(
        ["2024-03-02", "2024-12-30", None, "2023-01-01", "2022-06-06", "2021-01-05"]
    )
    frame = CARS[["y", "km"]].assign(sold=days)
    found = made("[{use: dates, parts: [weekend, week, weekday]}]", frame=frame)
    assert found["sold_weekend"] == [1, 0, NA, 1, 0, 0]
    assert found["sold_week"] == [9, 1, NA, 52, 23, 1]
    assert found["sold_weekday"] == [5, 0, NA, 6, 0, 1]
    waves = made("[{use: dates, parts: [month], cyclic: true}]", frame=frame)
    assert (waves["sold_month_sin"][0], waves["sold_month_cos"][1]) == pytest.approx((1, 1))


def test_a_step_can_name_what_earlier_steps_made():
    steps = """[{use: split, columns: [engine], part: 1, keep: true},
                {use: join, columns: [make, engine_part], name: kind, keep: false},
                {use: polynomial, columns: [km]}]"""
    found = made(steps, transform="sqrt", transform__columns=["km^2"])
    assert found["km^2"] == found["km"] and found["kind"][0] == "VW diesel"
    assert "make" not in found


def test_steps_changes_the_order():
    frame, order = CARS[["km", "make", "y"]], "steps=[imputer,encoder,scaler,reducer,model]"
    after, _ = preprocessed(frame, order, scaler="standard")
    np.testing.assert_allclose(after.std(ddof=0), 1)
    reduced, _ = preprocessed(frame, order, "reducer=pca", "reducer.columns=[make]")
    assert list(reduced) == ["km", "pca0", "pca1"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["features=[{use:bin,columns:[km]},{use:bin,columns:[Year Bult]}]"], 'mean "Year Built"'),
        (["features=[{use:bin,columns:[km]},{use:polynomial,columns:[km]}]"], "categorical here"),
        (["features=bin", "features.keep=true", "encoder.columns=[km_bim]"], 'mean "km_bin"'),
        (["reducer=pca", "selector=f_test", "selector.columns=[km]"], "earlier step has replaced"),
        (["selector=f_test", "selector.columns=[mak]"], 'mean "make"'),
        (["transform=log", "transform.columns=[make]"], "categorical here"),
        (["scaler.columns={matches:^Garage}"], "no predictor matches"),
        (["features=aggregate", "features.by=mke"], 'mean "make"'),
        (["features=aggregate", "features.by=make", "features.columns=[y]"], "not a predictor"),
        (["features=formula", "features.formula=~ log(kms)"], 'mean "km"'),
        (["features=formula", "features.formula=log(y) ~ km"], "target_transform"),
        (["features=join", "features.columns=[make]"], "two columns"),
        (["features=join", "features.where=km > km.mean()"], "each row alone"),
        (["features=bin", "features.edges=[3,1]"], "rising numbers"),
        (["features=bin", "features.edges=[1,3]", "features.labels=[a,b]"], "3 different names"),
        (["features=map"], "groups must be"),
        (["outliers=clip"], "outliers.lower"),
        (["outliers=iqr", "outliers.action=dorp"], 'mean "drop"'),
    ],
)
def test_a_mistake_is_named_before_any_fit(settings, message):
    with pytest.raises(ConfigError, match=message):
        prepared(CARS, settings, target="y")


@pytest.mark.parametrize(
    "settings", [["features=tfidf"], ["features=clean", "features.columns=remark"]]
)
def test_text_that_the_reader_left_out_is_pointed_to(settings):
    with pytest.raises(ConfigError, match=r"dataset.types=\[{column:remark,type:text}"):
        prepared(every_kind("binary"), settings, target="y")


def test_a_key_that_a_filter_removed_is_named():
    settings = ["filter=zero_variance", "features=aggregate", "features.by=make"]
    frame = CARS.assign(make=["VW"] * 6)
    with pytest.raises(ConfigError, match='needs "make", which an earlier step has removed'):
        preprocessed(frame, settings)


def test_a_formula_takes_names_with_a_hyphen():
    frame = CARS[["km", "y"]].assign(**{"a-b": [1.5, 0, 3, 2, 2, 7]})
    assert list(made("[{use: formula, formula: '~ . - `a-b`'}]", frame=frame)) == ["km"]


def test_removals_are_recorded_by_group():
    frame = every_kind("regression").assign(rare=[1.5] + [0] * 149, twin=lambda f: f["share"] * 2)
    setup = prepared(
        frame,
        "filter=[nzv,correlation]",
        "outliers=clip",
        "outliers.action=drop",
        "outliers.columns=[share]",
        "outliers.upper=0.9",
        "model=ridge",
        target="y",
    )
    pipeline = setup.workspace.registry.pipeline(setup.candidates.grid[0]).fit(frame, frame["y"])
    assert removals(pipeline.steps) == {
        "removed": {"filter": ["rare", "twin"]},
        "dropped_rows": {"outliers": (frame["share"] > 0.9).sum()},
    }
