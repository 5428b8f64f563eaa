"""The same table of distances with two loops, with one, and with none."""

import numpy as np


def distances_two_loops(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The Euclidean distance from each query to each training row, one pair at a time.

    train has shape (n, d) and queries has shape (w, d). They are float64 or uint8. Returns shape (w, n).
    """
    return np.array([[np.linalg.norm(row - query) for row in train] for query in queries.astype(float)])


def distances_one_loop(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The same distances, of shape (w, n), with no loop inside another."""
    return np.array([np.sqrt(np.sum((train - query) ** 2, axis=1)) for query in queries.astype(float)])


def distances_no_loops(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The same distances, of shape (w, n), with no loop at all."""
    x, q = train.astype(float), queries.astype(float)
    squared_distances = np.sum(q**2, axis=1)[:, None] + np.sum(x**2, axis=1) - 2 * q @ x.T
    return np.sqrt(np.maximum(squared_distances, 0))
