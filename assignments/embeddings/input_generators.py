"""Input generators and types that several problems share."""

import numpy as np

OperandPairs = list[tuple[float, float]]


def generate_operands(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Return nonzero multiples of 0.25 of both signs, which print as short decimals."""
    return rng.integers(1, 40, shape) * rng.choice([-0.25, 0.25], shape)


def generate_blobs(
    rng: np.random.Generator, point_count: int, dimension_count: int, cluster_count: int
) -> np.ndarray:
    """Return points from overlapping Gaussian clusters of unit variance."""
    centres = rng.normal(0, 2, (cluster_count, dimension_count))
    return (
        centres[rng.integers(cluster_count, size=point_count)]
        + rng.normal(size=(point_count, dimension_count))
    ).round(3)


def generate_diagonal_edge(rng: np.random.Generator, shape: tuple[int, int], dark_value: float) -> np.ndarray:
    """Return an image of a diagonal edge, where the gradient's L2 norm differs most from |dx| + |dy|."""
    y, x = np.indices(shape)
    return np.where(x + rng.uniform(0.7, 1.3) * y < shape[1] - 1, dark_value, 1 - dark_value)
