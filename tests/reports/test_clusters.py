import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import runner
from runner.errors import DataError
from runner.runs.analysis.clusters import summarise_clusters
from runner.runs.stored_results import StoredResults
from runner.stats.clusters import components, profile

IRIS = load_iris(as_frame=True).data


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    models = ("model=gaussian_mixture,agglomerative", "model.n_clusters=1,2,3")
    return runner.run(IRIS, *models, progress=False, output_dir=tmp_path_factory.mktemp("swept"))


def ids(run, model):
    return run.results.query("model == @model")["id"].tolist()


def figures(run):
    return {file.stem for file in (run.folder / "figures").iterdir()}


def test_the_report_draws_any_candidate(swept):
    every = {"elbow", "silhouette_by_k", "dendrogram", "clusters", "cluster_profiles"}
    assert every <= figures(swept)
    other = ids(swept, "agglomerative")[1]
    assert "--explain model" in runner.report(swept, candidate=other).read_text()
    assert every <= figures(swept)
    page = runner.report(swept, candidate=other, explain="model", progress=False).read_text()
    assert every <= figures(swept) and "components of what the model saw" in page
    single = runner.report(swept, candidate=ids(swept, "gaussian_mixture")[-1]).read_text()
    assert "This is not the best candidate" in single and every <= figures(swept)


def test_another_candidate_is_described_without_its_steps(swept, monkeypatch):
    monkeypatch.setattr("runner.runs.analysis.clusters.reopen", None)
    other = ids(swept, "agglomerative")[1]
    with swept.store() as store:
        found = summarise_clusters(StoredResults(swept, store), other, trusted=False)
    labels = runner.export(swept, "predictions", candidate=other)["cluster"]
    assert found["profile"]["mean"] == pytest.approx(IRIS.groupby(labels).mean().T.stack().tolist())
    shares = PCA(2).fit(scale(IRIS)).explained_variance_ratio_
    assert found["map"]["shares"] == pytest.approx(shares)


def test_a_rerun_of_one_candidate_records_it(swept, tmp_path):
    other = ids(swept, "agglomerative")[1]
    keys = {"output_dir": tmp_path / "r", "report": False, "progress": False}
    again = runner.reproduce(swept, candidate=other[:6], **keys).run
    assert shlex.split(again.manifest["command"])[3:5] == ["--candidate", other]


def test_predict_places_new_rows_where_the_method_can(swept):
    mixture = ids(swept, "gaussian_mixture")[0]
    fitted = runner.export(swept, "predictions", candidate=mixture)
    placed = runner.predict(swept, IRIS[::7], candidate=mixture)
    assert placed.to_numpy() == pytest.approx(fitted[placed.columns][::7].to_numpy())
    with pytest.raises(DataError, match="can't place new rows"):
        runner.predict(swept, IRIS, candidate=ids(swept, "agglomerative")[0])


def test_compare_ranks_clusterings(swept):
    table = runner.compare(swept, metric="davies_bouldin").table
    assert table["davies_bouldin"].tolist() == sorted(swept.results["davies_bouldin"].dropna())


def test_profiles_give_means_and_shares():
    frame = pd.DataFrame({"n": [1, 3, 10, np.nan], "c": pd.Categorical(["a", "b", "a", None])})
    table = profile(frame, {"n": "numeric", "c": "categorical"}, np.array([0, 0, -1, -1]))
    assert table["cluster"].tolist() == [-1, 0] * 3
    assert table["mean"].tolist() == [10, 2, 1, 0.5, 0, 0.5]


def test_the_map_takes_any_number_of_columns():
    assert components(IRIS.to_numpy())["shares"] == pytest.approx(
        PCA().fit(IRIS).explained_variance_ratio_[:2]
    )
    assert components(np.array([[1.0], [3.0]]))["y"] == [0, 0]
