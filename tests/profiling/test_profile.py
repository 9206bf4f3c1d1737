import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from runner.config.arguments import Arguments
from runner.profiling import numbers, relations
from runner.profiling.columns import as_groups
from runner.profiling.findings import with_findings
from runner.profiling.table import ProfileSource, profile_table


def profiled(frame, target=None, **settings):
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    kinds = {n: "categorical" if t == "category" else "numeric" for n, t in frame.dtypes.items()}
    predictors = [name for name in frame if name != target]
    source = ProfileSource(frame, kinds, predictors, target, **settings)
    return with_findings(profile_table(source), Arguments(()))


def incomplete(seed, n=300):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=(n, 3)) @ rng.normal(size=(3, 3)) + [0, 1e6, 0]
    return pd.DataFrame(values, columns=list("abc")).mask(rng.random((n, 3)) < 0.1)


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_summaries_equal_pandas(seed):
    frame = incomplete(seed)
    profile = profiled(frame)
    found = profile.columns.set_index("column").rename(columns={"sd": "std", "variance": "var"})
    expected = frame.agg(
        ["count", "mean", "median", "std", "var", "min", "max", "skew", "kurtosis"]
    )
    assert found[expected.index].to_numpy(float) == pytest.approx(expected.T.to_numpy(), rel=1e-6)
    assert profile.correlations.to_numpy() == pytest.approx(frame.corr().to_numpy())
    assert profile.covariance.to_numpy() == pytest.approx(frame.cov().to_numpy())
    interval = stats.ttest_1samp(frame.a.dropna(), 0).confidence_interval()
    assert (found.mean_ci_low["a"], found.mean_ci_high["a"]) == pytest.approx(tuple(interval))


def test_outliers_are_mild_or_extreme_and_a_fence_is_inside():
    values = np.array([-21, -5, 10, 10, 10, 12, 15, 15, 15, 18, 20, 20, 20, 35, 36, 50, 51.0])
    values = np.sort(np.r_[values, 10, 10, 15, 15])
    found = numbers.summarise(values)
    assert (found["fence_low"], found["fence_high"]) == (-5, 35)
    assert (found["mild_outliers"], found["extreme_outliers"]) == (2, 2)


@given(st.lists(st.floats(-1e18, 1e18).map(lambda x: round(x, 9)), min_size=1, max_size=40))
def test_a_shape_holds_every_row_whatever_the_values(values):
    shape = numbers.Shape.of(np.sort(values))
    assert shape.edges[0] <= min(values) and max(values) < shape.edges[-1]
    assert shape.heights @ np.diff(shape.edges) == pytest.approx(1)


def test_frequency_tables():
    frame = pd.DataFrame({"x": np.arange(100.0) % 50, "f": ["b"] * 60 + ["a"] * 20 + [None] * 20})
    table = profiled(frame).frequencies.set_index(["column", "level"])
    assert table.loc["f"].to_numpy().tolist() == [[60, 0.75, 60, 0.75], [20, 0.25, 80, 1]]
    assert table.loc["x"]["count"].to_dict() == {f"{i} to {i + 4}": 10 for i in range(0, 50, 5)}


@pytest.mark.parametrize("standardise", [True, False])
def test_components_equal_the_pipelines(standardise):
    frame = incomplete(0)
    steps = SimpleImputer(strategy="median"), StandardScaler(with_std=standardise), PCA()
    scores = make_pipeline(*steps).fit_transform(frame)
    found = profiled(frame.assign(flat=1.0), standardise=standardise)
    assert list(found.pca.eigenvalue) == pytest.approx(steps[2].explained_variance_)
    assert found.loadings.to_numpy() == pytest.approx(steps[2].components_.T)
    assert found.scores.sort_index().to_numpy() == pytest.approx(scores[:, :2])


def test_the_eigenvalues_of_iris(shared):
    variances = profiled(pd.read_csv(shared / "iris.csv"), "Species").pca
    expected = [2.93808505, 0.9201649, 0.14774182, 0.02085386]
    assert list(variances.eigenvalue) == pytest.approx(expected, abs=1e-8)
    assert f"{variances.share[0]:.2%}" == "72.96%"


def test_the_prices_of_cars(shared):
    row = profiled(pd.read_csv(shared / "cars.csv.gz", usecols=["price_usd"])).columns.iloc[0]
    found = list(row[["mean", "median", "sd", "fence_low", "fence_high"]])
    assert found == pytest.approx([6639.971, 4800, 6428.152, -8235, 19325], abs=5e-4)


def test_groups_keep_missing_values_and_cut_quantities_into_quartiles():
    frame = incomplete(1)
    groups = as_groups(frame.a, classes=False)
    assert len(groups.cat.categories) == 5 and (groups == "(missing)").equals(frame.a.isna())
    table = profiled(frame, by="a").groups.query("column == 'c'")
    assert list(table["mean"]) == pytest.approx(list(frame.c.groupby(groups).mean()))
    many = as_groups(pd.Series(np.arange(200) % 80).astype(str), classes=True)
    assert many.nunique() == 51 and many.notna().all()


def test_association_is_not_earned_by_having_many_levels():
    rng = np.random.default_rng(0)
    y = pd.Series(rng.normal(size=3000))
    noise, sign = (
        pd.Series(rng.integers(0, 1000, 3000), dtype="category"),
        (y > 0).astype("category"),
    )
    assert relations.association(noise, y) < 0.2 and relations.association(noise, sign) < 0.2
    assert relations.association(y, sign) == pytest.approx(abs(y.corr(y > 0)), abs=1e-3)
    assert relations.association(sign, sign) == pytest.approx(1)


def test_findings_become_overrides():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    assert profiled(pd.DataFrame({"x": x, "y": rng.normal(size=400)}), "y").overrides == ()
    frame = pd.DataFrame({"x": x, "twin": x * 2, "flat": 1.0, "y": rng.lognormal(size=400)})
    assert list(profiled(frame, "y").overrides) == [
        "target_transform=none,log",
        "filter=[nzv,correlation]",
    ]
    rare = np.where(np.arange(400) < 10, "yes", "no")
    found = profiled(pd.DataFrame({"x": x, "copy": rare, "y": rare}), "y")
    assert found.verdicts[0].title == "Possible leak"
    assert "resampling=none,class_weight" in found.overrides


def test_missing_values_and_repeats_are_counted():
    frame = pd.concat([incomplete(2, 50).dropna(how="all")] * 2, ignore_index=True)
    profile = profiled(frame)
    assert profile.repeated_rows == frame.duplicated().sum()
    assert profile.missing_map.sum().to_dict() == frame.isna().sum().to_dict()
