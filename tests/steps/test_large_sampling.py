import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC
from imblearn.under_sampling import TomekLinks
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from runner.steps import large_sampling, near_rows, sampling
from runner.steps.large_sampling import smote_with_categories, without_tomek_links
from runner.steps.near_rows import NearRows


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_near_rows_are_nearly_as_near_as_the_nearest(monkeypatch, form):
    monkeypatch.setattr(near_rows, "EXACT_ROWS", 100)
    monkeypatch.setattr(near_rows, "_PART_ROWS", 600)
    X = np.random.default_rng(0).normal(size=(3000, 8))
    X[:900] = X[0]  # more equal rows than a part holds
    distances, found = NearRows(4).fit(form(X)).kneighbors(form(X))
    exact = NearestNeighbors(n_neighbors=4).fit(X).kneighbors(X)[0]
    assert np.allclose(distances, np.linalg.norm(X[:, None] - X[found], axis=2), atol=1e-6)
    assert (found[900:, 0] == np.arange(900, 3000)).all()
    assert distances.mean() < 1.08 * exact.mean()


@pytest.mark.parametrize("width", [0, 2])
def test_smote_makes_rows_like_the_librarys(width):
    random = np.random.default_rng(0)
    y = (random.uniform(size=2500) < 0.2).astype(int)
    codes = np.minimum(random.poisson(1 + y[:, None], (2500, 3)), 4)
    numbers = random.normal(codes[:, :width], 0.5)
    library = SMOTENC([2, 3, 4], random_state=0) if width else SMOTEN(random_state=0)
    theirs = library.fit_resample(np.hstack([numbers, codes]), y)[0][len(y) :]
    *made, labels = smote_with_categories(SMOTE(random_state=0), numbers, codes, y)
    ours = np.hstack(made)
    assert ours.shape == theirs.shape and (labels == 1).all()
    assert np.allclose(ours.mean(axis=0), theirs.mean(axis=0), atol=0.15)
    assert np.allclose(np.cov(ours.T), np.cov(theirs.T), atol=0.25)


def test_tomek_links_are_the_librarys(table):
    frame, sampler = table(), TomekLinks()
    X, y = frame[list("abc")].to_numpy(), (frame.y == "yes").to_numpy(int)
    sampler.fit_resample(X, y)
    assert np.array_equal(without_tomek_links(TomekLinks(), X, y), sampler.sample_indices_)


@pytest.mark.parametrize("name", ["smote", "adasyn", "borderline_smote", "smote_enn", "near_miss"])
def test_each_sampler_counts_its_neighbours_as_the_library_does(fitted, table, monkeypatch, name):
    frame = table()
    small = fitted(frame, model="logistic", resampling=name)
    monkeypatch.setattr(large_sampling, "EXACT_ROWS", 10)
    large = fitted(frame, model="logistic", resampling=name)
    assert np.array_equal(large[-1].coef_, small[-1].coef_)


def test_a_large_table_with_categories_is_balanced(fitted, table, monkeypatch):
    monkeypatch.setattr(sampling, "FEW_ROWS", 10)
    for frame in (mixed := table(categories=True), mixed[["colour", "size", "y"]]):
        pipeline = fitted(
            frame, model="logistic", resampling="smote", dataset__task="classification"
        )
        assert pipeline["resampling"].facts_["rows_after"] == {"no": 180, "yes": 180}
