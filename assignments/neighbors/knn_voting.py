"""Labeled digits, and the valid results of a K-nearest-neighbor vote."""

import math
from collections import Counter

import numpy as np
from scipy.spatial.distance import cdist

from assignments import samples


def sample_labeled_digits(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `count` center crops of digits, pooled to rows of 25 floats from 0 to 255, and their labels."""
    labels = samples.load_array("mnist", "train_labels")
    indices = rng.choice(len(labels), count, replace=False)
    crops = samples.load_array("mnist", "train_images")[indices, 4:24, 4:24]
    return crops.reshape(count, 5, 4, 5, 4).mean(axis=(2, 4)).reshape(count, 25), labels[indices].astype(int)


def classify_query(train: np.ndarray, labels: np.ndarray, query: np.ndarray, K: int) -> int:
    """Return the majority label of the `K` rows of `train` that are nearest to `query`.

    Distance ties resolve to the last row, and vote ties to the label of the nearest neighbor.
    """
    sorted_neighbors = sorted((math.dist(row, query.tolist()), -i) for i, row in enumerate(train.tolist()))
    return Counter(labels[-i] for _, i in sorted_neighbors[:K]).most_common(1)[0][0]


def compute_vote_costs(train: np.ndarray, labels: np.ndarray, queries: np.ndarray, K: int) -> np.ndarray:
    """Return `costs[query, label]`: 0 if the label wins under some tie-breaking order, and otherwise 1."""
    distances = cdist(queries, train)
    kth_distance = np.sort(distances, axis=1)[:, K - 1, None]
    is_tied = np.abs(distances - kth_distance) <= 1e-6 * kth_distance + 1e-9
    one_hot_labels = np.eye(labels.max() + 1)[labels]
    certain_votes = ((distances < kth_distance) & ~is_tied) @ one_hot_labels
    tied_votes = is_tied @ one_hot_labels
    # A label gets `max_votes` if its rows are selected first among those tied at `kth_distance`. It can win
    # if the other labels can then bring the total to `K` votes without any of them exceeding that count.
    max_votes = certain_votes + np.minimum(tied_votes, K - certain_votes.sum(axis=1, keepdims=True))
    max_total_votes = np.minimum((certain_votes + tied_votes)[:, None, :], max_votes[:, :, None]).sum(axis=2)
    return 1.0 - ((max_votes >= certain_votes.max(axis=1, keepdims=True)) & (max_total_votes >= K))
