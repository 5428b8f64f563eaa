"""Unit vectors and positive definite matrices for the cases of several problems."""

from functools import cache

import numpy as np
from scipy import stats

from grader.judges import quantile_table


def normalize_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def sample_positive_definite_matrix(rng: np.random.Generator, d: int) -> np.ndarray:
    """Return a symmetric (d, d) matrix with eigenvalues from 0.5 to 4 and a large off-diagonal entry."""
    while True:
        eigenvectors = np.linalg.qr(rng.standard_normal((d, d))).Q
        S = (eigenvectors * np.geomspace(0.5, 4, d) @ eigenvectors.T).round(2)
        if np.abs(np.triu(S, 1)).max() > 0.3:
            return (S + S.T) / 2


@cache
def compute_sphere_judge_fields(d: int) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
    """Return the fields of the judge `UniformOnSphere` in `d` dimensions."""
    cosine_quantiles = quantile_table(stats.beta((d - 1) / 2, (d - 1) / 2, loc=-1, scale=2).ppf)
    probe_directions = normalize_rows(np.vstack([np.ones(d), (-1) ** np.arange(d), np.eye(d)[[0, -1]]]))
    fourth_power_mean = 3 / (d + 2)
    fourth_power_variance = (9 * d + 96) / ((d + 2) * (d + 4) * (d + 6)) - fourth_power_mean**2
    return cosine_quantiles, probe_directions, (fourth_power_mean, fourth_power_variance)
