import shutil
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import runner
from runner.errors import ConfigError
from runner.predicting.reasons import exact
from runner.predicting.reasons.effects import ColumnEffects
from tests.sweeps import ROOT

NATIVE = "encoder=native imputer=none"
FEW = "model.n_estimators=8"
MIXED = "features=derive features.expressions={both:a*colour_x}"


def planted(kind, rows=240):
    """Only `colour` and, less, `a` matter. The labels are neither sorted nor met in order."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "colour_x"])
    frame["colour"] = random.choice(["red", "green", "blue", "grey"], rows)
    value = 6 * frame.colour.isin(["green", "red"]) + frame.a / 2 + random.normal(size=rows) / 4
    frame.loc[::9, "colour_x"] = np.nan
    targets = {
        "number": np.exp(value / 4),
        "two": np.where(value > 3, "churn", "stay"),
        "three": np.select([value < 3, value < 6], ["z", "a"], "m"),
    }
    return frame.assign(y=targets[kind])


def explained(run, rows, count=9, **asked):
    """The table, its effects by column, and the notice of how they were found."""
    table = runner.predict(run, rows, reasons=count, progress=False, **asked)
    names, effects = table.filter(regex=r"^reason_\d+$"), table.filter(regex="_effect$")
    by_column = [
        dict(zip(*row, strict=True)) for row in zip(names.values, effects.values, strict=True)
    ]
    how = next(note for note in table.attrs["notes"] if note.startswith("The reasons"))
    return table, pd.DataFrame(by_column, table.index), how


def check_sum(table):
    total = table.filter(regex="_effect$|other_effects|base_value").sum(axis=1)
    for at, said in table["effect_scale"].items():
        scale, _, label = said.partition(" of ")
        column = f"{scale.replace('log-odds', 'probability')}_{label}" if label else scale
        found = expit(total[at]) if scale == "log-odds" else total[at]
        assert found == pytest.approx(table.loc[at, column], abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "words", "way"),
    [
        ("number", "model=lasso features=splines imputer.add_indicator=true", "exact."),
        ("number", "model=linear target_transform=log features=bin", "exact on"),
        ("number", f"model=lightgbm {FEW} {NATIVE} model.objective=poisson", "exact on"),
        ("number", "model=ridge reducer=pca", "sampled, as the step reducer"),
        ("two", "model=logistic resampling=smote threshold=tuned dataset.positive=stay", "exact."),
        ("two", "model=linear_svm calibration=isotonic", "exact on"),
        ("two", f"model=random_forest {FEW} imputer=none", "exact."),
        ("two", f"model=xgboost {FEW} {NATIVE}", "exact."),
        ("two", f"model=catboost {FEW} {NATIVE}", "exact."),
        # CatBoost's own effects are wrong for such trees with categories, so either way will do.
        ("three", f"model=catboost {FEW} {NATIVE} model.grow_policy=Depthwise", ""),
        ("two", f"model=lightgbm {FEW} {MIXED}", "exact, but"),
        ("three", f"model=logistic {MIXED}", "exact, but"),
        ("number", f"model=ridge target_transform=log {MIXED}", "exact on"),
        ("two", "model=svm", "sampled"),
        ("three", f"model=gradient_boosting model.max_iter=8 {NATIVE}", "exact."),
        ("three", "model=tree encoder=target", "exact."),
        ("three", "model=logistic calibration=sigmoid", "sampled, as the calibration"),
        ("three", "model=glm model.alpha=1", "sampled, as the exact effects did not add up"),
    ],
)
def test_a_planted_cause_comes_first_and_the_effects_add_up(saved, kind, words, way):
    frame = planted(kind)
    rows = frame[frame.y == "z"] if kind == "three" else frame
    table, _, how = explained(saved(frame, *words.split()), rows.head(12), count=2)
    assert how.startswith(f"The reasons are {way}")
    assert (table["reason_1"] == "colour").all()
    assert table["reason_1_value"].equals(rows["colour"].head(12))
    check_sum(table)


def test_a_linear_effect_is_the_slope_times_the_distance_from_the_mean(saved):
    frame = planted("number").drop(columns="colour_x")
    frame["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(240) * 7 % 500, "D")
    words = "model=linear", "features=dates", "features.parts=[month,weekday]"
    _, effects, _ = explained(saved(frame, *words), frame)
    design = pd.get_dummies(frame[["a", "colour"]], dtype=float)
    design = design.assign(when_1=frame.when.dt.month, when_2=frame.when.dt.day_of_week)
    terms = (design - design.mean()) * LinearRegression().fit(design, frame.y).coef_
    for name in ("a", "colour", "when"):
        np.testing.assert_allclose(effects[name], terms.filter(regex=f"^{name}").sum(axis=1))


@pytest.mark.parametrize("label", ["churn", "stay"])
def test_log_odds_are_those_of_the_class_meant(saved, table, label):
    frame = table().replace({"y": {"yes": "churn", "no": "stay"}})
    found, effects, _ = explained(saved(frame, "model=logistic", "scaler=none"), frame, label=label)
    X = frame[["a", "b", "c"]]
    slopes = LogisticRegression().fit(X, frame.y == label).coef_
    np.testing.assert_allclose(effects[list(X)], (X - X.mean()) * slopes, atol=1e-6)
    assert set(found["effect_scale"]) == {f"log-odds of {label}"}


def test_a_word_is_put_down_to_its_text_column(saved):
    random = np.random.default_rng(0)
    texts = [[" ".join(random.choice(["aa", "bb", "cc"], 3)) for _ in range(60)] for _ in "12"]
    frame = pd.DataFrame({"note": texts[0], "note_aa": texts[1]})
    frame.loc[::2, "note"] += " aa_refund"
    frame["y"] = frame["note"].str.contains("refund") * 5 + random.normal(size=60) / 9
    types = "dataset.types=[{column:note,type:text},{column:note_aa,type:text}]"
    table, _, how = explained(saved(frame, "model=ridge", types), frame[::2])
    assert "exact" in how and (table["reason_1"] == "note").all()


def test_trees_agree_with_shap_on_the_model_fitted_by_hand(saved, table):
    import shap

    frame = table("regression")
    run = saved(frame, "model=gradient_boosting", "model.max_iter=8", "scaler=none")
    X = frame[["a", "b", "c"]].to_numpy()
    booster = HistGradientBoostingRegressor(max_iter=8).fit(X, frame.y)
    _, effects, _ = explained(run, frame)
    np.testing.assert_allclose(effects[["a", "b", "c"]], shap.TreeExplainer(booster)(X).values)


def test_sampled_effects_are_near_the_shapley_values(saved, table):
    frame = table("regression", rows=60)
    frame["y"] += 3 * frame.a * frame.b
    run, X = saved(frame, "model=linear", "features=interactions"), frame[["a", "b", "c"]]
    _, effects, _ = explained(run, frame.head(6))
    # The model is linear in each column, so the means stand for independent columns' values.
    expected = pd.DataFrame(0.0, range(6), list(X))
    for order in permutations(X):
        rows = pd.DataFrame([X.mean()] * 6)
        for name in order:
            before, rows[name] = run.model.predict(rows), X[name].head(6)
            expected[name] += (run.model.predict(rows) - before) / 6
    np.testing.assert_allclose(effects[list(X)], expected, atol=0.25)
    assert expected.abs().max(axis=None) > 1.5
    np.testing.assert_allclose(explained(run, frame[4:5])[1][list(X)], effects[4:5][list(X)])


def test_columns_share_the_effect_of_those_derived_from_them(saved, table):
    frame = table("regression").assign(d=lambda rows: np.cos(50 * rows.a))
    frame["y"] = 2 * (frame.a - 3 * frame.b) + (frame.b + frame.c) + 4 * frame.d
    derive = "features=derive", "features.expressions={apart: a - 3 * b, both: b + c}"
    found, effects, _ = explained(
        saved(frame, "model=linear", "dataset.drop=[a,b,c]", *derive), frame
    )
    X = frame[["a", "b", "c", "d"]]
    expected = (X - X.mean()) * [2, -5, 1, 4]
    np.testing.assert_allclose(effects[list(X)], expected, atol=0.1)
    np.testing.assert_allclose(effects["d"], expected["d"])
    check_sum(found)


def test_a_late_failure_of_the_check_samples_every_row(saved, table, monkeypatch):
    frame, terms_of = table(), exact.terms_of

    def wrong_later(*arguments):
        terms, width = terms_of(*arguments)
        return lambda X: (terms(X)[0] + (len(X) > 8) / 100, terms(X)[1]), width

    monkeypatch.setattr(exact, "terms_of", wrong_later)
    found, _, how = explained(saved(frame, "model=logistic"), frame.head(20))
    assert "did not add up" in how and set(found["effect_scale"]) == {"probability of yes"}
    check_sum(found)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_blend_takes_each_member_in_its_own_way(saved, table, task):
    frame, linear = table(task, categories=True), "ridge" if task == "regression" else "logistic"
    noisy = frame.assign(a=np.sign(frame.a) * frame.a**2)
    run = saved(noisy, f"model={linear},lightgbm,knn", FEW, "blend=true")
    blend = run.results.set_index("model").loc["blend", "id"]
    found, effects, how = explained(run, noisy.head(5), candidate=blend, interval=0.8)
    members = [member.model.name for member in run.candidate(blend).members]
    assert len(members) > 1 and ("sampled for some" in how) == ("knn" in members)
    assert effects["c"].abs().mean() < effects["a"].abs().mean()
    check_sum(found)


def test_reasons_need_no_training_file_and_the_run_holds_no_row_of_it(saved, table, tmp_path):
    frame = table(categories=True)
    run = saved(frame, "model=logistic")
    before = explained(run, frame.head(3))[0]
    (run.folder / "data.parquet").unlink()
    assert explained(run, frame.head(3))[0].equals(before)
    with run.store() as store:
        assert (np.diff(store.array("typical_values"), axis=0) >= 0).all()


def test_a_run_of_format_1(tmp_path):
    folder = shutil.copytree(ROOT / "tests/runs/pinned/run-1", tmp_path / "old")
    check_sum(explained(folder, pd.read_parquet(folder / "data.parquet").head(3), interval=0.8)[0])


def test_trees_say_how_to_install_shap(saved, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ConfigError, match=r"\[shap\]"):
        explained(saved(table(), "model=tree"), table())


@pytest.mark.parametrize("seed", range(5))
def test_effects_keep_their_sum_and_signs_through_a_curve(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(50, 4)) * random.choice([0, 1, 5], (50, 4))
    found = ColumnEffects(values, random.normal(size=50), expit)
    carried = found.on_output_scale()
    total = expit(found.base + values.sum(axis=1))
    np.testing.assert_allclose(carried.base + carried.values.sum(axis=1), total, atol=1e-12)
    assert (np.sign(carried.values) == np.sign(values)).all() and np.abs(carried.values).max() <= 1
    np.testing.assert_allclose(logit(carried.base), found.base)
