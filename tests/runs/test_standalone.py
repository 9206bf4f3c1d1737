"""profile, diagnose and hypothesis as a user runs them."""

import json
import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import runner
from runner.cli.main import main

ODD = "<b>$x$ & \\y"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "step": np.arange(60) + 1,
            "x": rng.normal(size=60),
            "arm": np.tile(["a", "b", "=c"], 20),
            "person": np.repeat(np.arange(20), 3),
            "Sale Price": rng.lognormal(size=60),
            "fate": rng.choice(["churn", "stay"], 60, p=[0.3, 0.7]),
        }
    )
    frame.to_csv("t.csv", index=False)
    return frame


def command(line, capsys):
    status = main(shlex.split(line))
    printed = capsys.readouterr()
    assert status == 0, printed.err
    assert max(map(len, printed.out.splitlines())) <= 80
    return printed.out


def figures(folder):
    """The text in each figure of a page that loads nothing and holds no user's markup."""
    html = (folder / "report.html").read_text("utf-8")
    assert "<b>" not in html
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', html))
    return {
        path.stem: [node.text for node in ElementTree.parse(path).findall(".//{*}text")]
        for path in (folder / "figures").glob("*.svg")
    }


def test_diagnose_writes_its_files_and_its_config_runs_again(table, tmp_path, capsys):
    formula = "'formula=`Sale Price` ~ step + x*arm' reference=arm:b report=false"
    out = command(f"diagnose dataset.path=t.csv {formula} output_dir=one", capsys)
    oracle = smf.ols("Q('Sale Price') ~ step + x * C(arm, Treatment('b'))", table).fit()
    found = pd.read_csv("one/coefficients.csv")
    assert list(found) == ["term", "estimate", "se", "statistic", "p", "ci_low", "ci_high", "note"]
    assert sorted(found.estimate) == pytest.approx(sorted(oracle.params))
    assert list(pd.read_csv("one/vif.csv")) == ["term", "gvif", "df", "gvif_adjusted"]
    assert json.loads((tmp_path / "one/fit.json").read_text())["r2"] == pytest.approx(
        oracle.rsquared
    )
    assert "Try `log(Sale Price)` as the response" in " ".join(out.split())
    command("diagnose --config-name one/config.yaml output_dir=two", capsys)
    assert pd.read_csv("two/coefficients.csv").equals(found)


def test_formulas_side_by_side(table, capsys):
    line = "diagnose dataset.path=t.csv 'formula=[Sale Price ~ x, log(Sale Price) ~ bs(x, df=3)]'"
    assert "AIC" in command(f"{line} report=false output_dir=out", capsys)
    assert list(pd.read_csv("out/coefficients.csv").model) == [1, 1, 2, 2, 2, 2]
    assert command(f"{line} report=false --format latex", capsys).startswith(r"\begin{tabular}")


@pytest.mark.parametrize(
    ("keys", "event"),
    [({}, "churn"), ({"dataset__positive": "stay"}, "stay"), ({"target": "fate"}, "churn")],
)
def test_the_event_is_the_positive_class_of_a_sweep(table, keys, event):
    done = runner.diagnose(table, formula="fate ~ x", report=False, **keys)
    oracle = smf.logit(f"I(1 * (fate == '{event}')) ~ x", table).fit(disp=0)
    assert done.fit["response"] == f"fate = {event}"
    assert list(done.coefficients.odds_ratio) == pytest.approx(list(np.exp(oracle.params)))


def test_rows_keep_their_numbers_and_all_dropped_ones_are_counted(table):
    table.loc[[0, 1], "Sale Price"], table.loc[2, "x"] = np.nan, np.nan
    table.loc[30, "Sale Price"] = 1000
    done = runner.diagnose(table, target="Sale Price", formula="x", report=False)
    assert (done.fit["n"], done.fit["rows_dropped"]) == (57, 3)
    assert done.influence.set_index("row").cooks_distance.idxmax() == 30


def test_the_page_of_a_mixed_model_and_a_logit(table, tmp_path):
    table = table.rename(columns={"x": ODD})
    formulas = [f"`Sale Price` ~ `{ODD}`*arm + (1 + `{ODD}` | person)", "fate ~ arm"]
    done = runner.diagnose(table, formula=formulas)
    drawn = figures(done.folder)
    assert ODD in drawn["model_1_partial_effects"] and ODD in drawn["model_1_random_effects"]
    assert {"model_1_qq", "model_1_scale_location", "model_2_binned_residuals"} <= set(drawn)
    assert list(done.random_effects.effect) == ["Intercept", ODD, "Residual"]


def test_profile(table, tmp_path, capsys):
    table.loc[:9, "x"] = np.nan
    table.assign(**{ODD: table.person, "when": pd.Timestamp("2024-03-01")}).to_csv(
        "t.csv", index=False
    )
    out = command(
        "profile dataset.path=t.csv 'dataset.target=Sale Price' by=arm output_dir=p", capsys
    )
    columns = pd.read_csv("p/columns.csv", index_col="column")
    assert columns.loc["x", ["missing", "mean"]].tolist() == pytest.approx([10, table.x.mean()])
    correlations = pd.read_csv("p/correlations.csv", index_col="column")
    assert correlations.loc["x", "person"] == pytest.approx(table.x.corr(table.person))
    assert "'=c" in set(pd.read_csv("p/frequencies.csv").level)
    suggested = shlex.split(out.split("Suggested overrides:")[1].replace("\\\n", ""))
    assert {"dataset.target=Sale Price", "target_transform=none,log"} <= set(suggested)
    drawn = figures(tmp_path / "p")
    assert {ODD, "=c"} <= set(drawn["histograms"])
    assert {"ecdf", "qq", "pairs", "joint", "missing", "transforms", "scree"} <= set(drawn)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1.5]},
        {"a": ["x", "y", "x"]},
        {"a": [np.nan] * 4, "b": [2.0] * 4, "c": [1e-9, 3e-9, np.nan, 0], "y": list("aabb")},
        {"a": [1.5, 2, np.nan, np.nan], "b": [np.nan, np.nan, 1, 5], "y": [0.1, 0.2, 0.4, 0.3]},
    ],
)
def test_profiles_of_degenerate_tables(table, columns):
    done = runner.profile(pd.DataFrame(columns), target="y" if "y" in columns else None)
    assert list(done.columns["count"]) == list(pd.DataFrame(columns).count())
    assert figures(done.folder)


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ("test.value=x", "t"),
        ("test.value=x test.by=fate", "welch"),
        ("test.value=x test.by=arm test.subject=person", "repeated_anova"),
        ("test.value=arm test.by=fate", "chi2"),
        ("test=wilcoxon 'test.columns=[x,Sale Price]' 'dataset.query=step < 20'", "wilcoxon"),
    ],
)
def test_hypothesis_picks_the_usual_test(table, tmp_path, capsys, keys, name):
    out = command(f"hypothesis dataset.path=t.csv {keys} output_dir=h", capsys)
    record = json.loads((tmp_path / "h/test.json").read_text())
    assert record["test"] == name and record["reading"] in " ".join(out.split())
    assert "null_distribution" in figures(tmp_path / "h")


def test_hypothesis_from_python_keeps_its_table_for_a_rerun(table):
    keys = {"test__value": "x", "test__by": "arm", "test__levels": ["b", "a"], "report": False}
    done = runner.hypothesis(table, test="student", **keys)
    oracle = stats.ttest_ind(table.x[table.arm == "b"], table.x[table.arm == "a"])
    assert done.table.statistic[0] == pytest.approx(oracle.statistic)
    assert runner.hypothesis(config_name=done.folder / "config.yaml").test == done.test


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("diagnose dataset.path=t.csv", "dataset.target"),
        ("diagnose dataset.path=t.csv formula=x~arm mixed.group=persn", 'mean "person"'),
        ("diagnose famly=poisson", 'mean "family"'),
        ("profile dataset.path=t.csv by=arms", 'mean "arm"'),
        ("profile plots=0", "whole number"),
        ("profile pca.standardise=2", "pca.standardise must be true or false"),
        ("diagnose errors=clustered", "set cluster=COLUMN"),
        ("diagnose level=high", "level must be a number"),
        ("profile figures=gif", "svg, pdf or png"),
        ("hypothesis test=welsh", 'mean "welch"'),
        ("hypothesis test=anova test.mu=1", "test.mu"),
        ("hypothesis -cn nowhere.yaml", "no config file"),
    ],
)
def test_a_mistake_is_one_message_and_leaves_nothing(table, tmp_path, capsys, line, words):
    assert main(shlex.split(line)) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "outputs").exists()


SWEEP = {"model": "linear", "holdout": 0.25, "report": False, "executor__workers": 1}


@pytest.mark.parametrize("encoder", ["onehot", "dummy"])
def test_diagnose_of_a_run_agrees_with_its_row_and_with_the_raw_rows(table, encoder):
    keys = {"target": "Sale Price", "encoder": encoder, "diagnostics": "regression"}
    run = runner.run(table, **SWEEP, **keys)
    done, row = runner.diagnose(run, report=False), run.results.iloc[0]
    for name in ("aic", "adj_r2", "max_vif", "condition_number", "breusch_pagan_p", "shapiro_p"):
        assert done.fit[name] == pytest.approx(row[name]), name
    training = table.iloc[done.influence.row]
    oracle = smf.ols("Q('Sale Price') ~ x + person + arm + fate", training).fit()
    found = done.coefficients.set_index("term").p.drop("Intercept")
    assert len(training) == 45
    assert found.to_dict() == pytest.approx(oracle.pvalues.drop("Intercept").to_dict())
    again = runner.diagnose(config_name=done.folder / "config.yaml")
    assert again.coefficients.equals(done.coefficients)


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("selector=vif", "note"),
        ("reducer=pca", "note"),
        ("selector=f_test", "warning"),
        ("encoder=target", "warning"),
    ],
)
def test_diagnose_of_a_run_warns_only_of_steps_that_saw_the_target(table, step, status):
    run = runner.run(table, step, **SWEEP, target="Sale Price", refit=False)
    checks = runner.diagnose(run, report=False).checks.set_index("title")
    assert checks.status["Design"] == status


def test_diagnose_of_a_run_uses_no_resampled_rows(table):
    run = runner.run(table, **SWEEP | {"model": "logistic"}, target="fate", resampling="oversample")
    fit = runner.diagnose(str(run.folder), report=False).fit
    assert (fit["n"], fit["response"]) == (45, "fate = churn")
    with pytest.raises(runner.RunnerError, match="its own data set"):
        runner.diagnose(run, "dataset=iris")


def test_a_transformed_target_keeps_a_comparable_aic_and_dropped_rows_their_numbers(table):
    table.loc[7, "x"] = 50
    keys = {"target_transform": "log", "outliers": "zscore", "outliers__action": "drop"}
    run = runner.run(
        table, **SWEEP | {"holdout": 0}, target="Sale Price", diagnostics="regression", **keys
    )
    done = runner.diagnose(run, report=False)
    raw = runner.diagnose(
        table.drop(7), formula="log(Sale Price) ~ x + person + arm + fate", report=False
    )
    assert list(done.influence.row) == list(table.index.drop(7))
    assert [done.fit["aic"], run.results.aic[0]] == pytest.approx([raw.fit["aic"]] * 2)


def test_a_test_says_when_its_rows_are_not_independent(table):
    done = runner.hypothesis(table, dataset__group="person", test__value="x", report=False)
    assert done.verdicts[0].title == "Independence"
