from itertools import combinations

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

from runner.errors import DataError
from runner.steps.clustering.density import Dbscan
from runner.steps.clustering.divisive import Divisive
from runner.steps.clustering.fuzzy import FuzzyCMeans
from runner.steps.clustering.medoids import Clara, Pam
from runner.steps.clustering.trees import top_of_tree

IRIS = load_iris().data


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_no_swap_improves_on_pam(metric):
    points = np.random.default_rng(0).normal(size=(30, 3))
    between = cdist(points, points, metric)
    medoids = Pam(3, metric).fit(points).medoid_indices_
    swaps = [[*kept, row] for kept in combinations(medoids, 2) for row in range(30)]
    costs = [between[:, chosen].min(axis=1).sum() for chosen in [medoids, *swaps]]
    assert costs[0] == pytest.approx(min(costs))


def test_clara_finds_blobs_from_small_samples():
    points, truth = make_blobs(5000, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    assert adjusted_rand_score(truth, Clara(3, sample_size=40).fit(points).labels_) == 1


def slow_diana(between, count):
    """Straight from the definition."""
    parts, heights = [list(range(len(between)))], []
    while len(parts) < count:
        parts.sort(key=lambda part: between[np.ix_(part, part)].max())
        rest, leavers = parts.pop(), []
        heights.append(between[np.ix_(rest, rest)].max())
        while len(rest) > 1:
            gains = between[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1)
            gains -= between[np.ix_(rest, leavers)].mean(axis=1) if leavers else 0
            if gains.max() <= 0:
                break
            leavers.append(rest.pop(gains.argmax()))
        parts += [rest, leavers]
    return {frozenset(part) for part in parts}, heights


@pytest.mark.parametrize("seed", range(8))
def test_divisive_follows_the_definition(seed):
    points, count = np.random.default_rng(seed).normal(size=(45, 2)), 2 + 5 * seed
    fitted = Divisive(count, "manhattan").fit(points)
    parts, heights = slow_diana(cdist(points, points, "cityblock"), count)
    assert {frozenset(np.flatnonzero(fitted.labels_ == n)) for n in range(count)} == parts
    drawn = [merge[2] for merge in reversed(fitted.tree_["merges"])]
    assert drawn[: count - 1] == pytest.approx(heights[:29])


def test_fuzzy_centres_are_a_fixed_point_of_bezdeks_equations():
    fitted = FuzzyCMeans(3, tol=1e-9, random_state=0).fit(IRIS)
    nearness = 1 / cdist(IRIS, fitted.cluster_centers_, "sqeuclidean")
    memberships = nearness / nearness.sum(axis=1, keepdims=True)
    assert fitted.predict_proba(IRIS) == pytest.approx(memberships)
    pull = memberships.T**2
    assert fitted.cluster_centers_ == pytest.approx(pull @ IRIS / pull.sum(axis=1)[:, None])


@pytest.mark.parametrize("rows", [5, 30, 200])
def test_the_top_of_a_tree_is_scipys(rows):
    points = np.random.default_rng(0).normal(size=(rows, 2))
    tree = top_of_tree(AgglomerativeClustering(2, compute_distances=True).fit(points))
    whole = hierarchy.ward(points)
    assert [merge[2] for merge in tree["merges"]] == pytest.approx(whole[-29:, 2])
    leaves = hierarchy.cut_tree(whole, min(rows, 30)).ravel()
    assert sorted(tree["sizes"]) == sorted(np.bincount(leaves))


def test_an_undefined_distance_is_refused():
    with pytest.raises(DataError, match="cosine distance is undefined"):
        Pam(2, "cosine").fit(np.array([[0.0, 0], [1, 2], [2, 1]]))


def test_dbscan_refuses_a_radius_that_holds_every_pair():
    with pytest.raises(DataError, match="model=hdbscan"):
        Dbscan(eps=5).fit(np.random.default_rng(0).uniform(size=(50_000, 2)))
