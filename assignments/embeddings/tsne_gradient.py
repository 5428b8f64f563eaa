import math
from itertools import permutations

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import rel_entr
from scipy.stats import entropy

from assignments.embeddings.gradient_checks import (
    CostAndGradient,
    differentiate_numerically,
    generate_gradient_cases,
    sum_weighted_differences,
)
from grader import Cases, problem
from solutions import neighbour_embedding as sne

tsne_gradient_problem = problem(
    "tsne_gradient",
    sne.tsne_gradient,
    points=3,
    hint=[
        "P and Q are both symmetric, both have a zero diagonal, and each sums to 1 over the whole matrix.",
        "Move one coordinate by 1e-6, and compare the change in your cost with your gradient.",
    ],
)


@tsne_gradient_problem.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_gradient_cases(rng, max_coordinate=5)


def compute_joint_probabilities(p: np.ndarray) -> np.ndarray:
    return (p + p.T) / 2 / len(p)


def compute_kernel(Y: np.ndarray) -> np.ndarray:
    return squareform(1 / (1 + pdist(Y) ** 2))


def compute_cost_and_gradient(P: np.ndarray, Q: np.ndarray, w: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return rel_entr(P, Q).sum(), 4 * sum_weighted_differences((P - Q) * w, Y)


@tsne_gradient_problem.mistake(
    "You normalise Q row by row, as SNE does. In t-SNE the whole matrix sums to 1."
)
def normalise_q_by_row(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    w = compute_kernel(Y)
    return compute_cost_and_gradient(compute_joint_probabilities(p), w / w.sum(axis=1, keepdims=True), w, Y)


@tsne_gradient_problem.mistake("The factor w[i, j] is missing from your gradient.")
def omit_kernel_factor(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return compute_cost_and_gradient(
        compute_joint_probabilities(p), compute_kernel(Y) / compute_kernel(Y).sum(), np.ones(p.shape), Y
    )


@tsne_gradient_problem.mistake("The factor of 4 is missing from your gradient.")
def omit_factor_of_four(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    cost, gradient = sne.tsne_gradient(p, Y)
    return cost, gradient / 4


@tsne_gradient_problem.mistake(
    "Your w is 1 on the diagonal, which spoils the sum that Q is divided by. Set it to 0."
)
def keep_diagonal(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    w = 1 / (1 + cdist(Y, Y) ** 2)
    return compute_cost_and_gradient(compute_joint_probabilities(p), w / w.sum(), w, Y)


@tsne_gradient_problem.mistake("Your P is not symmetric. Average p with its transpose.")
def omit_symmetrisation(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return compute_cost_and_gradient(
        p / len(p), compute_kernel(Y) / compute_kernel(Y).sum(), compute_kernel(Y), Y
    )


@tsne_gradient_problem.mistake("Your P sums to N. Divide p + pᵀ by 2N, not by 2.")
def omit_division_by_n(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    return sne.tsne_gradient(p * len(p), Y)


@tsne_gradient_problem.alternative
def compute_with_loops(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    w = {(i, j): 1 / (1 + math.dist(Y[i], Y[j]) ** 2) for i, j in permutations(range(len(Y)), 2)}
    weight_sum, cost, gradient = sum(w.values()), 0.0, np.zeros(Y.shape)
    for (i, j), weight in w.items():
        P, Q = max((p[i, j] + p[j, i]) / (2 * len(Y)), 1e-12), weight / weight_sum
        cost += P * math.log(P / Q)
        gradient[i] += 4 * (P - Q) * weight * (Y[i] - Y[j])
    return cost, gradient


@tsne_gradient_problem.alternative
def compute_with_central_differences(p: np.ndarray, Y: np.ndarray) -> CostAndGradient:
    affinities = squareform(p + p.T)
    return differentiate_numerically(lambda points: entropy(affinities, 1 / (1 + pdist(points) ** 2)), Y)
