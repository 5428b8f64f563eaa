"""Generators of faces and views for this assignment's cases. Faces always come from the ORL data set."""

import numpy as np

from assignments import samples
from solutions import faces

MatrixList = list[np.ndarray]


def sample_face_rows(rng: np.random.Generator, n: int, block_size: int) -> np.ndarray:
    return samples.sample_faces(rng, n, block_size).reshape(n, -1)


def apply_side_lighting(rng: np.random.Generator, images: np.ndarray) -> np.ndarray:
    """Darken all `images` (n, h, w) towards the same side, and return them flattened to rows."""
    gain_ramp = np.linspace(1, rng.uniform(0.2, 0.4), images.shape[2])[:: rng.choice([1, -1])]
    return (images * gain_ramp).reshape(len(images), -1)


def sample_faces_with_eigengaps(rng: np.random.Generator, n: int, block_size: int, k: int) -> np.ndarray:
    """Return `n` face rows whose top `k + 1` variances differ enough for iterative solvers to converge."""
    while True:
        X = sample_face_rows(rng, n, block_size)
        if n % 2:  # masked and rescaled, as preprocessed images often are
            X = X / 255 * (np.arange(X.shape[1]) > 2)
        variances = faces.eigenfaces(X, k + 1)[2]
        if np.all(variances[1:] < 0.9 * variances[:-1]):
            return X


def sample_digit_views(rng: np.random.Generator, n: int, widths: tuple[int, ...]) -> MatrixList:
    """Return one centered (n, width) view per entry of `widths`, from disjoint regions of the same digits."""
    while True:
        regions = samples.sample_digits(rng, n, 3)[:, 2:7, 2:7].reshape(n, 25) / 50
        features = regions[:, rng.permutation(25)[: sum(widths)]]
        centered_features = features - features.mean(axis=0)
        if np.linalg.cond(centered_features) < 100 and centered_features.std(axis=0).min() > 0.05:
            return np.split(centered_features, np.cumsum(widths[:-1]), axis=1)
