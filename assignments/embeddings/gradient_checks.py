"""Cases and helpers for the checks of `sne_gradient` and `tsne_gradient`."""

from collections.abc import Callable

import numpy as np

from assignments.embeddings.input_generators import generate_blobs
from grader import Cases, case
from grader.judges import Items, Value
from solutions.neighbour_embedding import sne_probabilities

CostAndGradient = tuple[float, np.ndarray]


def generate_gradient_cases(rng: np.random.Generator, max_coordinate: float) -> Cases:
    """Yield cases with |Y| <= `max_coordinate`. The last p also has zeros off its diagonal."""
    for case_index, (point_count, dimension_count) in enumerate(((3, 1), (5, 2), (9, 3), (12, 2))):
        p = sne_probabilities(generate_blobs(rng, point_count, 3, 2), rng.uniform(1.5, 4, point_count))
        if case_index == 3:
            p[p < np.median(p, axis=1, keepdims=True)] = 0
            p /= p.sum(axis=1, keepdims=True)
        Y = rng.uniform(-max_coordinate, max_coordinate, (point_count, dimension_count)).round(3)
        yield case("the cost", p, Y, judge=Items({"cost": Value(atol=1e-7), "gradient": None}))
        yield case("the gradient", p, Y, judge=Items({"cost": None, "gradient": Value(atol=1e-7)}))


def sum_weighted_differences(weights: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return np.sum(weights[:, :, None] * (Y[:, None] - Y), axis=1)


def differentiate_numerically(compute_cost: Callable[[np.ndarray], float], Y: np.ndarray) -> CostAndGradient:
    """Return the cost at `Y` and its gradient by central differences."""
    perturbations = 1e-5 * np.eye(Y.size).reshape(-1, *Y.shape)
    differences = [compute_cost(Y + delta) - compute_cost(Y - delta) for delta in perturbations]
    return compute_cost(Y), np.reshape(differences, Y.shape) / 2e-5
