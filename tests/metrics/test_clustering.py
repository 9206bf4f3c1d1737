import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from runner.metrics import clustering
from runner.spec import Prediction

POINTS, TRUTH = make_blobs(300, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)


def grouping(labels, points=POINTS, truth=TRUTH):
    return clustering.Grouping(
        truth,
        Prediction(labels),
        np.ones((1, len(labels))),
        points=points,
        seed=0,
        common_points=None,
        refit=None,
        units=None,
    )


@pytest.mark.parametrize("share", [0.05, 0.1, 0.5, 0.9])
@pytest.mark.parametrize(
    ("name", "sign"),
    [
        ("silhouette", 1),
        ("calinski_harabasz", 1),
        ("davies_bouldin", -1),
        ("adjusted_rand", 1),
        ("nmi", 1),
    ],
)
def test_calling_the_awkward_rows_noise_does_not_pay(name, sign, share):
    labels = metrics.pairwise_distances_argmin(POINTS, [[0, 0], [4, 0], [0, 4]])
    widths = metrics.silhouette_samples(POINTS, labels)
    trimmed = np.where(widths < np.quantile(widths, share), -1, labels)
    metric = getattr(clustering, name)
    nearest = KNeighborsClassifier(1).fit(POINTS[trimmed >= 0], trimmed[trimmed >= 0])
    assert sign * metric(grouping(trimmed)) <= sign * metric(grouping(nearest.predict(POINTS)))
    assert sign * metric(grouping(trimmed)) < sign * metric(grouping(labels))


def test_a_sampled_silhouette_is_near_the_exact_one():
    points, labels = make_blobs(3000, random_state=0)
    sampled = clustering.silhouette(grouping(labels, points), sample=1000)
    assert sampled == pytest.approx(metrics.silhouette_score(points, labels), abs=0.02)


def test_clusters_without_spread_have_no_variance_ratio():
    labels = np.arange(30) % 3
    assert np.isnan(clustering.calinski_harabasz(grouping(labels, np.eye(3)[labels] / 3)))
