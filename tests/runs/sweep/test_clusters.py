import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.preprocessing import scale

import runner
from runner.errors import ConfigError, DataError
from runner.runs.reopen import reopen

TAKE_K = ["kmeans", "pam", "clara", "agglomerative", "divisive", "gaussian_mixture", "fuzzy_cmeans"]
IRIS = load_iris()


def table(points, labels):
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "kind": labels})


BLOBS = table(*make_blobs(200, centers=[[0, 0], [12, 1], [1, 12], [13, 13]], random_state=0))


@pytest.fixture
def run(tmp_path):
    def start(*overrides, **keys):
        keys = {"report": False, "progress": False, "output_dir": tmp_path / "run", **keys}
        return runner.run(*overrides, **keys)

    return start


def test_each_family_finds_planted_blobs_and_their_number(run):
    results = run(BLOBS, "model.n_clusters=range(2,8)", model=TAKE_K, target="kind").results
    best = results.groupby("model").first()
    assert sorted(best.index) == sorted(TAKE_K)
    assert (best["model.n_clusters"] == 4).all()
    assert (best["adjusted_rand"] > 0.98).all()


def test_density_methods_separate_two_moons(run):
    moons = table(*make_moons(400, noise=0.05, random_state=0))
    results = run(moons, "model=dbscan,hdbscan,kmeans", "model.eps=0.3", target="kind").results
    agreement = results.set_index("model")["adjusted_rand"]
    assert min(agreement["dbscan"], agreement["hdbscan"]) > 0.99 > 0.6 > agreement["kmeans"]


def test_the_task_alone_runs_kmeans_and_scores_as_scikit_learn_does(run):
    found = run("dataset=iris", "dataset.task=clustering", "scaler=none")
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(IRIS.data)
    expected = {
        "silhouette": metrics.silhouette_score(IRIS.data, labels),
        "calinski_harabasz": metrics.calinski_harabasz_score(IRIS.data, labels),
        "davies_bouldin": metrics.davies_bouldin_score(IRIS.data, labels),
        "nmi": metrics.normalized_mutual_info_score(IRIS.target, labels),
    }
    top = found.results.iloc[0]
    assert top[list(expected)].to_dict() == pytest.approx(expected, rel=1e-8)
    assert top["adjusted_rand"] == pytest.approx(0.73, abs=0.005)
    assert pd.read_csv(found.folder / "clusters.csv")["cluster"].tolist() == labels.tolist()
    profiles = pd.read_csv(found.folder / "cluster_profiles.csv")
    means = pd.DataFrame(IRIS.data).groupby(labels).mean()
    assert profiles["mean"].tolist() == pytest.approx(means.to_numpy().T.ravel())
    assert runner.reproduce(found, progress=False, output_dir=found.folder.parent / "again").matches


def test_engine_clusters_are_the_plain_pipelines(run):
    frame = BLOBS.assign(kind=BLOBS["kind"].map("k{}".format), x=BLOBS["x"].mask(BLOBS.index < 9))
    found = run(frame, "scaler=standard,minmax", model=[*TAKE_K, "dbscan", "hdbscan"])
    opened = reopen(found)
    assert (found.results["status"] == "ok").all()
    with found.store() as store:
        for candidate in store.candidates():
            (stored,) = store.predictions(candidate.id, "cv").values()
            pipeline = opened.workspace.registry.pipeline(candidate)
            assert (pipeline.fit_predict(frame) == stored.values).all()
            if pipeline[-1].places_new_rows:
                assert (pipeline.predict(frame[::-1])[::-1] == stored.values).all()


def test_a_target_only_scores_even_where_it_has_gaps(run):
    partly = BLOBS.assign(kind=BLOBS["kind"].mask(BLOBS.index % 3 == 0))
    found = run(partly, "model=gaussian_mixture", "model.n_clusters=4", target="kind")
    rows = pd.read_csv(found.folder / "clusters.csv")
    assert metrics.adjusted_rand_score(BLOBS["kind"], rows["cluster"]) == 1
    assert found.results["adjusted_rand"].item() == 1
    assert (rows.filter(like="membership").to_numpy().argmax(axis=1) == rows["cluster"]).all()
    assert found.manifest["data"]["predictors"] == ["x", "y"]


def test_one_cluster_or_none_is_a_noted_result(run):
    found = run(BLOBS[["x", "y"]], "model=dbscan", "model.eps=0.0001,100")
    results = found.results
    assert results[["status", "clusters", "noise"]].to_numpy().tolist() == [
        ["ok", 0, 200],
        ["ok", 1, 0],
    ]
    assert "only noise" in results["note"][0] and "a single cluster" in results["note"][1]
    assert results["silhouette"].isna().all() and not found.failed


def test_stability_prefers_the_planted_number(run):
    results = run(BLOBS[["x", "y"]], "model=kmeans", "model.n_clusters=1,4,7", metric="stability")
    stability = results.results.set_index("model.n_clusters")["stability"]
    assert np.isnan(stability[1]) and stability[4] == 1 and stability[7] < 0.9


def test_the_common_silhouette_has_one_space_for_every_preprocessing(run):
    found = run("dataset=iris", "model=kmeans", "scaler=none,standard", metrics="common_silhouette")
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(IRIS.data)
    common = found.results.set_index("scaler")["common_silhouette"]
    assert common["none"] == pytest.approx(metrics.silhouette_score(scale(IRIS.data), labels))
    assert "metric=common_silhouette" in (found.folder / "run.log").read_text()


def test_rows_that_a_step_drops_are_noise(run):
    frame = BLOBS[["x", "y"]].copy()
    frame.loc[7, "x"] = 500
    found = run(frame, "model=fuzzy_cmeans", "outliers=zscore", "outliers.action=drop")
    clusters = pd.read_csv(found.folder / "clusters.csv")["cluster"]
    assert np.flatnonzero(clusters == -1).tolist() == [7]


@pytest.mark.parametrize(
    "step", ["encoder=target", "reducer=lda", "selector=f_test", "resampling=smote"]
)
def test_steps_that_need_a_target_are_skipped(step):
    with pytest.raises(ConfigError, match=f"{step} .*clustering"):
        runner.plan("dataset=iris", "model=kmeans", step)


def test_quadratic_methods_refuse_a_large_table():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20_001, 2)), columns=["x", "y"])
    plan = runner.plan(frame, model=TAKE_K).candidates.set_index("model")
    assert list(plan.index[plan["status"] == "skipped"]) == ["pam", "agglomerative", "divisive"]
    assert "model=clara" in plan["note"]["pam"]
    with pytest.raises(ConfigError, match="every pair"):
        runner.plan(frame, "model=hdbscan", "model.metric=cosine")


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("metric=adjusted_rand", "known labels"),
        ("model.n_clusters=201", "the 200 rows"),
        ("model.metric=manhattan", "model.linkage=average"),
        ("validation.outer=3", "metric=stability"),
    ],
)
def test_what_cannot_work_is_refused_before_fitting(override, words):
    with pytest.raises((ConfigError, DataError), match=words):
        runner.plan(BLOBS, "model=agglomerative", override)
