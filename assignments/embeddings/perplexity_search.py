import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr

from assignments import samples
from assignments.embeddings.input_generators import generate_blobs
from grader import Cases, case, problem
from grader.judges import Between
from solutions import neighbour_embedding as sne

perplexity_search_problem = problem(
    "perplexity_search",
    sne.perplexity_search,
    points=3,
    hint=[
        "Plot one row's perplexity against log(sigma). Does it ever fall?",
        "Bisect on log(sigma), for all rows at once. "
        "Where the perplexity is too high, the width is too large.",
    ],
)


def generate_perplexity_case(part: str, X: np.ndarray, perplexity: float) -> Cases:
    # The perplexity increases with sigma, so the accepted values of sigma form an interval.
    lower_bound, upper_bound = (
        sne.perplexity_search(X, perplexity * factor) for factor in (1 - 1.001e-3, 1 + 1.001e-3)
    )
    assert lower_bound.min() > 1.1e-4
    assert upper_bound.max() < 0.9e4
    yield case(part, X, perplexity, judge=Between(lower_bound, upper_bound, slack=0))


@perplexity_search_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for N, d, perplexity in ((4, 2, 2.0), (10, 3, 4.5), (14, 5, 11.0)):
        yield from generate_perplexity_case("ordinary scales", rng.normal(size=(N, d)), perplexity)
    yield from generate_perplexity_case(
        "very small and very large scales", generate_blobs(rng, 10, 3, 2) / 200, 6.0
    )
    yield from generate_perplexity_case(
        "very small and very large scales", samples.sample_digits(rng, 10, 2).reshape(10, -1), 7.0
    )
    # Sigma scales with the points, so these cases come close to both limits of the statement's range.
    X = rng.normal(size=(5, 2))
    sigmas = sne.perplexity_search(X, 2.5)
    for scale in (1.5e-4 / sigmas.min(), 8e3 / sigmas.max()):
        yield from generate_perplexity_case("very small and very large scales", X * scale, 2.5)


def bisect_log_sigma(
    X: np.ndarray, perplexity: float, lower_bound: float, upper_bound: float, sign: int = 1
) -> np.ndarray:
    log_sigma, step = (
        np.full(len(X), np.log(lower_bound * upper_bound) / 2),
        np.log(upper_bound / lower_bound) / 2,
    )
    for _ in range(30):
        step /= 2
        entropy = entr(sne.sne_probabilities(X, np.exp(log_sigma))).sum(axis=1)
        log_sigma += sign * step * np.sign(np.log(perplexity) - entropy)
    return np.exp(log_sigma)


ENTROPY_IN_BITS_MESSAGE = (
    "You take exp of an entropy in bits. Use natural logarithms, or raise 2 to that power."
)


@perplexity_search_problem.mistake(ENTROPY_IN_BITS_MESSAGE)
def use_bits_with_wider_bracket(X: np.ndarray, perplexity: float) -> np.ndarray:
    """Search from 1e-6, because the smallest sigma of this mistake is below 1e-4."""
    return bisect_log_sigma(X, perplexity ** np.log(2), 1e-6, 1e6)


@perplexity_search_problem.mistake(ENTROPY_IN_BITS_MESSAGE)
def use_entropy_in_bits(X: np.ndarray, perplexity: float) -> np.ndarray:
    return sne.perplexity_search(X, perplexity ** np.log(2))


@perplexity_search_problem.mistake(
    "Your search runs to an end of its range: it keeps the wrong half. Perplexity rises with sigma."
)
def keep_wrong_half(X: np.ndarray, perplexity: float) -> np.ndarray:
    return bisect_log_sigma(X, perplexity, 1e-4, 1e4, sign=-1)


@perplexity_search_problem.mistake("You return the precision, 1 / (2 sigma²). Convert it to sigma.")
def return_precision(X: np.ndarray, perplexity: float) -> np.ndarray:
    return 0.5 / sne.perplexity_search(X, perplexity) ** 2


@perplexity_search_problem.mistake("You return the variance, sigma². Take its root.")
def return_variance(X: np.ndarray, perplexity: float) -> np.ndarray:
    return sne.perplexity_search(X, perplexity) ** 2


NARROW_BRACKET_MESSAGE = "Some widths lie outside the range that you search. They may be from 1e-4 to 1e4."


@perplexity_search_problem.mistake(NARROW_BRACKET_MESSAGE)
def narrow_bracket_by_one_decade(X: np.ndarray, perplexity: float) -> np.ndarray:
    return bisect_log_sigma(X, perplexity, 1e-3, 1e3)


@perplexity_search_problem.mistake(NARROW_BRACKET_MESSAGE)
def narrow_bracket_by_two_decades(X: np.ndarray, perplexity: float) -> np.ndarray:
    return bisect_log_sigma(X, perplexity, 0.01, 100)


def compute_row_perplexity(squared_distances: list[float], precision: float) -> float:
    min_squared_distance = min(squared_distances)
    weights = [
        math.exp(precision * (min_squared_distance - squared_distance))
        for squared_distance in squared_distances
    ]
    weight_sum = sum(weights)
    return math.exp(-sum(w / weight_sum * math.log(w / weight_sum) for w in weights if w > 1e-300))


def compute_squared_distances(X: np.ndarray, i: int) -> list[float]:
    return [math.dist(X[i], x) ** 2 for j, x in enumerate(X) if j != i]


@perplexity_search_problem.alternative
def search_by_doubling_precision(X: np.ndarray, perplexity: float) -> list[float]:
    """Stop as soon as the perplexity is within the relative tolerance of 1e-3."""
    sigmas = []
    for i in range(len(X)):
        squared_distances, lower_bound, upper_bound, beta = (
            compute_squared_distances(X, i),
            0.0,
            math.inf,
            1.0,
        )
        while (
            abs((current_perplexity := compute_row_perplexity(squared_distances, beta)) - perplexity)
            > 1e-3 * perplexity
        ):
            lower_bound, upper_bound = (
                (beta, upper_bound) if current_perplexity > perplexity else (lower_bound, beta)
            )
            beta = min(2 * beta, (lower_bound + upper_bound) / 2)
        sigmas.append((2 * beta) ** -0.5)
    return sigmas


@perplexity_search_problem.alternative
def solve_with_brents_method(X: np.ndarray, perplexity: float) -> list[float]:
    def compute_perplexity_error(sigma: float, squared_distances: list[float]) -> float:
        return compute_row_perplexity(squared_distances, 0.5 / sigma**2) - perplexity

    return [
        brentq(compute_perplexity_error, 1e-4, 1e4, args=(compute_squared_distances(X, i),))
        for i in range(len(X))
    ]
