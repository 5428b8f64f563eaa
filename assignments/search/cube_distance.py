import math
from functools import cache

import numpy as np
from scipy import integrate, special
from scipy.spatial.distance import cdist

from assignments.search.judges import Estimate
from grader import Cases, Seed, case, problem
from solutions import search_geometry

cube_distance_problem = problem(
    "cube_distance",
    search_geometry.cube_distance,
    points=4,
    hint=[
        "Each pair needs two fresh points, and gives one distance.",
        "Draw two arrays of shape (pairs, d). Take the root for each pair first, and the mean last.",
    ],
)


@cache
def compute_exact_mean(d: int) -> float:
    """Return the mean distance between two uniform points of the unit cube in `d` dimensions.

    A square root is an integral of Gaussians, and a Gaussian of the distance is a product over the axes.
    """

    def evaluate_integrand(s: float) -> float:
        axis_factor = math.sqrt(math.pi) * special.erf(s) / s + math.expm1(-s * s) / s**2
        return (1 - axis_factor**d) / s**2

    return integrate.quad(evaluate_integrand, 0, np.inf)[0] / math.sqrt(math.pi)


@cube_distance_problem.cases
def _(rng: np.random.Generator) -> Cases:
    low_dimension_settings = [(d, 10_000) for d in (1, 2, 3, int(rng.integers(4, 8)))]
    high_dimension_settings = [
        (10, 10_000),
        (int(rng.integers(20, 60)), 1000),
        (128, 400),
        (int(rng.integers(300, 400)), 400),
    ]
    for part, settings in (
        ("few dimensions", low_dimension_settings),
        ("many dimensions", high_dimension_settings),
    ):
        for d, pair_count in settings:
            mean, margin = compute_exact_mean(d), 1.6 / math.sqrt(pair_count)
            judge, seed = Estimate(mean - margin, mean + margin), Seed.drawn_from(rng)
            # For small d the bias from self-pairs is below the margin, so only some seeds expose it.
            while (
                d == 3
                and abs(include_self_pairs(d, pair_count, np.random.default_rng(seed.value)) - mean) <= margin
            ):
                seed = Seed.drawn_from(rng)
            yield case(part, d, pair_count, seed, judge=judge)


@cube_distance_problem.mistake(
    "You take the root of the mean squared distance. Take each root first, and then the mean."
)
def return_root_mean_square(d: int, pairs: int, rng: np.random.Generator) -> float:
    return math.sqrt(d / 6)


@cube_distance_problem.mistake("You average squared distances. Take the root of each.")
def omit_square_root(d: int, pairs: int, rng: np.random.Generator) -> float:
    return np.sum((rng.random((pairs, d)) - rng.random((pairs, d))) ** 2) / pairs


@cube_distance_problem.mistake(
    "You pair each point with itself too, and those zeros lower the mean. Draw independent pairs."
)
def include_self_pairs(d: int, pairs: int, rng: np.random.Generator) -> float:
    points = rng.random((math.isqrt(pairs), d))
    return cdist(points, points).mean()


@cube_distance_problem.mistake("Your cube has side 2. Each coordinate runs from 0 to 1.")
def double_cube_side(d: int, pairs: int, rng: np.random.Generator) -> float:
    return 2 * search_geometry.cube_distance(d, pairs, rng)


@cube_distance_problem.mistake(
    "You measure from a corner of the cube. Both ends of a distance are random points."
)
def measure_from_corner(d: int, pairs: int, rng: np.random.Generator) -> float:
    return np.linalg.norm(rng.random((pairs, d)), axis=1).mean()


@cube_distance_problem.alternative
def estimate_with_loop(d: int, pairs: int, rng: np.random.Generator) -> float:
    return sum(math.dist(p, q) for p, q in rng.random((pairs, 2, d)).tolist()) / pairs


@cube_distance_problem.alternative
def compute_with_quadrature(d: int, pairs: int, rng: np.random.Generator) -> float:
    return compute_exact_mean(d)
