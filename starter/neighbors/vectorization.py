"""The same table of distances with two loops, with one, and with none."""

import numpy as np


def distances_two_loops(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The Euclidean distance from each query to each training row, one pair at a time.

    train has shape (n, d) and queries has shape (w, d). They are float64 or uint8. Returns shape (w, n).
    """
    raise NotImplementedError


def distances_one_loop(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The same distances, of shape (w, n), with no loop inside another."""
    raise NotImplementedError


def distances_no_loops(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The same distances, of shape (w, n), with no loop at all."""
    raise NotImplementedError
