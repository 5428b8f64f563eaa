import math

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from assignments import samples
from assignments.embeddings.input_generators import generate_blobs
from grader import Cases, case, problem
from grader.judges import Value
from solutions import neighbour_embedding as sne

sne_probabilities_problem = problem(
    "sne_probabilities",
    sne.sne_probabilities,
    points=12,
    hint=[
        "Check that the diagonal is zero and that each row sums to 1. Along which axis does sigma broadcast?",
        "A row does not change if you add one number to all its exponents. "
        "Which number keeps exp from underflowing?",
        "Remove the diagonal before you look for a row's largest exponent, or that will always be 0.",
    ],
    judge=Value(atol=1e-8),
)


@sne_probabilities_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for N, d in ((3, 1), (2, 3), (6, 2), (20, 4)):
        X = generate_blobs(rng, N, d, 2)
        yield case("one width for all", X, np.full(N, rng.uniform(2.5, 4)).round(2))
        yield case("a width for each point", X, rng.uniform(2.5, 6, N).round(2))
    yield case("one width for all", rng.uniform(-1, 1, (8, 2)).round(2), np.full(8, np.sqrt(0.5)))
    yield case("a width for each point", X[[0, 1, 2, 0, 3]], rng.uniform(2.5, 6, 5))
    digits = samples.sample_digits(rng, 12, 4).reshape(12, -1)
    yield case("a width for each point", digits, rng.uniform(150, 300, 12))
    yield case("widely spaced points", digits, rng.uniform(3, 6, 12))
    # An outlier is almost equidistant from all points of the cluster, so its row is not one-hot.
    for N in (4, 9):
        X = np.vstack([rng.normal(0, 0.01, (N - 1, 2)), rng.uniform(60, 90, 2)])
        yield case("widely spaced points", rng.permutation(X).round(4), rng.uniform(0.8, 1.5, N))


def mask_diagonal(exponents: np.ndarray) -> np.ndarray:
    return np.where(np.eye(len(exponents)), -np.inf, exponents)


def compute_exponents(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return -((cdist(X, X) / sigma[:, None]) ** 2) / 2


@sne_probabilities_problem.mistake(
    "Each point counts itself as a neighbour. The diagonal is zero, and is not in the sum."
)
def keep_diagonal(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return softmax(compute_exponents(X, sigma), axis=1)


@sne_probabilities_problem.mistake(
    "You clear the diagonal after dividing, so the rows sum to less than 1. Clear it first."
)
def clear_diagonal_after_normalising(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return softmax(compute_exponents(X, sigma), axis=1) * (1 - np.eye(len(X)))


@sne_probabilities_problem.mistake("Your columns sum to 1. It is each row that is a distribution.")
def normalise_columns(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return softmax(mask_diagonal(compute_exponents(X, sigma)), axis=0)


@sne_probabilities_problem.mistake("You use the neighbour's width, sigma[j]. All of row i uses sigma[i].")
def use_neighbour_sigma(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return softmax(mask_diagonal(compute_exponents(X, sigma).T), axis=1)


@sne_probabilities_problem.mistake("Your exponent holds the distance. It should hold the squared distance.")
def use_unsquared_distance(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return softmax(mask_diagonal(-cdist(X, X) / (2 * sigma[:, None] ** 2)), axis=1)


@sne_probabilities_problem.mistake("The factor of 2 is missing from the denominator of your exponent.")
def omit_factor_of_two(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return sne.sne_probabilities(X, sigma / np.sqrt(2))


@sne_probabilities_problem.mistake("You divide by 2 sigma. It should be 2 sigma².")
def use_unsquared_sigma(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return sne.sne_probabilities(X, np.sqrt(sigma))


@sne_probabilities_problem.mistake(
    "Far from all others, a point's weights underflow to zero, and you get 0/0. "
    "Shift each row's exponents first."
)
def omit_exponent_shift(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    weights = np.exp(mask_diagonal(compute_exponents(X, sigma)))
    return weights / weights.sum(axis=1, keepdims=True)


@sne_probabilities_problem.mistake(
    "An epsilon hides the underflow, but leaves a row that does not sum to 1. "
    "Shift each row's exponents instead."
)
def add_epsilon_to_denominator(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    weights = np.exp(mask_diagonal(compute_exponents(X, sigma)))
    return weights / (weights.sum(axis=1, keepdims=True) + 1e-12)


@sne_probabilities_problem.mistake(
    "You clip the exponents, which makes all far points equally likely. Shift each row's exponents instead."
)
def clip_exponents(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return softmax(mask_diagonal(np.maximum(compute_exponents(X, sigma), -700)), axis=1)


@sne_probabilities_problem.mistake(
    "You leave out every point at distance zero. A duplicate is a neighbour: only j = i is not."
)
def exclude_duplicate_points(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    exponents = compute_exponents(X, sigma)
    return softmax(np.where(exponents == 0, -np.inf, exponents), axis=1)


@sne_probabilities_problem.alternative
def compute_with_loops(X: np.ndarray, sigma: np.ndarray) -> list[list[float]]:
    rows = []
    for i, x in enumerate(X):
        squared_distances = [
            math.inf if j == i else math.dist(x, neighbour) ** 2 for j, neighbour in enumerate(X)
        ]
        weights = [
            math.exp((min(squared_distances) - squared_distance) / 2 / sigma[i] ** 2)
            for squared_distance in squared_distances
        ]
        rows.append([weight / sum(weights) for weight in weights])
    return rows


@sne_probabilities_problem.alternative
def compute_with_logsumexp(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    logits = mask_diagonal((X @ X.T - np.sum(X**2, axis=1) / 2) / sigma[:, None] ** 2)
    return np.exp(logits - logsumexp(logits, axis=1, keepdims=True))


@sne_probabilities_problem.alternative
def clamp_to_minimum_probability(X: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    return np.maximum(sne.sne_probabilities(X, sigma), 1e-12)
