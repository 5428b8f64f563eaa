import math

import numpy as np

from grader import Cases, case, problem
from grader.judges import Value
from solutions import geometry

rate = problem(
    "rejection_rate",
    geometry.rejection_rate,
    points=2,
    hint=[
        "The chance is a ratio of two volumes. How long is a side of this cube?",
        "A float ends near 1e308. Add and subtract logarithms, with `math.lgamma`, and exponentiate last.",
    ],
    judge=Value(rtol=5e-6, floor=0),
    weights={"up to 60 dimensions": 3},
)


@rate.cases
def _(rng: np.random.Generator) -> Cases:
    for d in (1, 2, 3, 10, 20, *rng.integers(2, 30, 2) * 2, *rng.integers(2, 30, 2) * 2 + 1):
        yield case("up to 60 dimensions", int(d))
    for d in (rng.integers(64, 250), 2 * rng.integers(140, 160), 2 * rng.integers(140, 160) + 1, 320):
        yield case("hundreds of dimensions", int(d))


@rate.mistake("You return the volume of the ball. Divide it by that of the cube, whose side is 2.")
def return_ball_volume(d: int) -> float:
    return geometry.rejection_rate(d) * 2**d


@rate.mistake("You use Gamma(d/2). The ball's volume has Gamma(d/2 + 1), which is (d/2)! for even d.")
def omit_gamma_offset(d: int) -> float:
    return geometry.rejection_rate(d) * d / 2


@rate.mistake("You return the chance that a draw is thrown away. Return the chance that it is kept.")
def return_complement(d: int) -> float:
    return 1 - geometry.rejection_rate(d)


@rate.mistake("Your denominator overflows to infinity, which makes the result 0. Work with logarithms.")
def overflow_denominator(d: int) -> float:
    return math.pi ** (d / 2) / (2**d * math.gamma(d / 2 + 1))


@rate.mistake("You round d/2 down in the factorial, which is wrong for odd d. Use the gamma function.")
def use_integer_factorial(d: int) -> float:
    return math.pi ** (d / 2) / 2**d / math.factorial(d // 2)


@rate.alternative
def compute_by_recurrence(d: int) -> float:
    probability = 1.0
    for dimension in range(d, 1, -2):
        probability *= math.pi / (2 * dimension)
    return probability


@rate.alternative
def combine_powers(d: int) -> float:
    return (math.pi / 4) ** (d / 2) / math.gamma(d / 2 + 1)
