"""The top of a hierarchy of clusters, as plain values for a dendrogram."""

from typing import Any

import numpy as np
from scipy.cluster import hierarchy

LEAVES = 30


def top_of_tree(estimator: Any) -> dict[str, Any] | None:
    """Of a fitted hierarchical method; None for any other."""
    if hasattr(estimator, "tree_"):
        return estimator.tree_
    if not hasattr(estimator, "distances_"):
        return None
    return cut_down(estimator.children_, estimator.distances_, estimator.labels_)


def cut_down(children: np.ndarray, heights: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """The last merges, numbered as SciPy's are, with each leaf's size and commonest cluster."""
    rows = len(labels)
    first = max(rows - LEAVES, 0)
    owner = np.arange(rows + first)
    for merge in reversed(range(first)):
        owner[children[merge]] = owner[rows + merge]
    leaves, leaf_of_row = np.unique(owner[:rows], return_inverse=True)
    number = {int(node): index for index, node in enumerate(leaves)}
    number |= {rows + first + index: len(leaves) + index for index in range(len(leaves))}
    merges = [
        [number[int(left)], number[int(right)], float(height)]
        for (left, right), height in zip(children[first:], heights[first:], strict=True)
    ]
    return describe(merges, leaf_of_row, labels)


def describe(merges: list[Any], leaf_of_row: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    counts = [np.unique_counts(labels[leaf_of_row == leaf]) for leaf in range(len(merges) + 1)]
    return {
        "merges": merges,
        "sizes": np.bincount(leaf_of_row).tolist(),
        "clusters": [int(found.values[found.counts.argmax()]) for found in counts],
    }


def ward_tree(points: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """A hierarchy to set beside the clusters of a method that has none."""
    linkage = hierarchy.ward(points)
    return cut_down(linkage[:, :2].astype(int), linkage[:, 2], labels)
