import math

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import rel_entr

from assignments.embeddings.gradient_checks import (
    CostAndGradient,
    differentiate_numerically,
    generate_gradient_cases,
    sum_weighted_differences,
)
from grader import Cases, problem
from solutions import neighbour_embedding as sne

sne_gradient_problem = problem(
    "sne_gradient",
    sne.sne_gradient,
    points=3,
    hint=[
        "Get the cost right first. "
        "Then move one coordinate by 1e-6, and compare the change with your gradient.",
        "Point i appears in its own row of q, and also in the row of every other point.",
    ],
)


@sne_gradient_problem.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_gradient_cases(rng, max_coordinate=1)


def compute_q(Y: np.ndarray, sigma: float = 0.5**0.5) -> np.ndarray:
    return sne.sne_probabilities(Y, np.full(len(Y), sigma))


@sne_gradient_problem.mistake(
    "Your gradient has M[i, j] alone. Point i is also a neighbour of j, which adds M[j, i]."
)
def omit_transposed_term(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return sne.sne_gradient(p, Y)[0], 2 * sum_weighted_differences(p - compute_q(Y), Y)


@sne_gradient_problem.mistake("You double M[i, j] in place of adding M[j, i]. Neither p nor q is symmetric.")
def assume_symmetry(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return sne.sne_gradient(p, Y)[0], 4 * sum_weighted_differences(p - compute_q(Y), Y)


@sne_gradient_problem.mistake("Your cost is KL(q, p). The weights in front of the logarithm are those of p.")
def reverse_kl_divergence(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return rel_entr(compute_q(Y), p).sum(), sne.sne_gradient(p, Y)[1]


@sne_gradient_problem.mistake("Your gradient has the wrong sign: it is the direction of descent.")
def negate_gradient(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    cost, gradient = sne.sne_gradient(p, Y)
    return cost, -gradient


@sne_gradient_problem.mistake(
    "Your cost is NaN, from 0 log 0. Leave out the terms in which p is zero, such as the diagonal."
)
def evaluate_zero_log_zero(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return np.sum(p * np.log(p / compute_q(Y))), sne.sne_gradient(p, Y)[1]


@sne_gradient_problem.mistake(
    "Your q has sigma = 1. Here 2 sigma² = 1, so the exponent is minus the squared distance."
)
def use_unit_sigma(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    mismatch = p - compute_q(Y, 1)
    return rel_entr(p, compute_q(Y, 1)).sum(), 2 * sum_weighted_differences(mismatch + mismatch.T, Y)


@sne_gradient_problem.alternative
def compute_with_loops(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    cost, gradient = 0.0, np.zeros(Y.shape)
    for i, y in enumerate(Y):
        weights = {j: math.exp(-(math.dist(y, Y[j]) ** 2)) for j in range(len(Y)) if j != i}
        for j, weight in weights.items():
            q = weight / sum(weights.values())
            cost += p[i, j] * math.log((p[i, j] + 1e-12) / (q + 1e-12))
            gradient[i] += 2 * (p[i, j] - q) * (y - Y[j])
            gradient[j] -= 2 * (p[i, j] - q) * (y - Y[j])
    return cost, gradient


@sne_gradient_problem.alternative
def compute_with_central_differences(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    def compute_cost(points: np.ndarray) -> float:
        squared_distances = cdist(points, points) ** 2
        return (
            np.sum(rel_entr(p, 1) + p * squared_distances)
            + np.log(np.exp(-squared_distances).sum(axis=1) - 1).sum()
        )

    return differentiate_numerically(compute_cost, Y)
