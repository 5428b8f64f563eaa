"""Ranks without loops."""

import numpy as np


def count_smaller(scores: np.ndarray) -> np.ndarray:
    """For each element of the 1-D array `scores`, the number of elements that are strictly smaller."""
    return np.sum(scores[:, None] > scores, axis=1)
