import numpy as np
from scipy import special

from grader import Cases, case, problem
from solutions import geometry

shell = problem(
    "cube_shell",
    geometry.cube_shell,
    points=3,
    hint=[
        "The points that are not in the shell form a smaller cube. How long is its side?",
        "A point is in the inner cube only if each of its d coordinates is in the inner interval.",
        "What is left of the inner interval when eps is above 1/2?",
    ],
    weights={"thin shells": 2},
)


@shell.cases
def _(rng: np.random.Generator) -> Cases:
    for d in (2, 1, 3, 10, 101, 784):
        yield case("thin shells", d, round(rng.uniform(0.05, 0.45) / d, 6))
    yield case("thin shells", 3000, round(rng.uniform(1e-4, 3e-4), 7))
    yield case("thin shells", 4, rng.uniform(1e-7, 2e-7))
    for d, low, high in (
        (2, 0.6, 0.9),
        (3, 0.6, 0.9),
        (4, 1.1, 2),
        (1, 0.51, 0.55),
        (2, 0.3, 0.45),
        (5, 0.2, 0.3),
    ):
        yield case("shells of any thickness", d, round(rng.uniform(low, high), 3))
    yield case("shells of any thickness", 3, 0.5)
    yield case("shells of any thickness", 7, 0.0)
    yield case("shells of any thickness", 784, 10.0)


@shell.mistake("You take eps off one side only. The inner cube loses eps at both ends of every axis.")
def subtract_eps_once(d: int, eps: float) -> float:
    return 1 - max(0.0, 1 - eps) ** d


@shell.mistake("You take eps off one side only. The inner cube loses eps at both ends of every axis.")
def subtract_eps_once_without_clamp(d: int, eps: float) -> float:
    return 1 - (1 - eps) ** d


@shell.mistake("You return the volume of the inner cube. The shell is the rest.")
def return_inner_volume(d: int, eps: float) -> float:
    return max(0.0, 1 - 2 * eps) ** d


@shell.mistake("Above eps = 1/2 your inner cube has a negative side. There the shell is the whole cube.")
def omit_clamp(d: int, eps: float) -> float:
    return 1 - (1 - 2 * eps) ** d


@shell.mistake("Above eps = 1/2 your inner cube has a negative side. There the shell is the whole cube.")
def clamp_result(d: int, eps: float) -> float:
    return min(1.0, max(0.0, 1 - (1 - 2 * eps) ** d))


@shell.mistake("Above eps = 1/2 your inner cube has a negative side. There the shell is the whole cube.")
def cap_result_at_one(d: int, eps: float) -> float:
    return min(1.0, 1 - (1 - 2 * eps) ** d)


@shell.alternative
def sum_over_axes(d: int, eps: float) -> float:
    boundary_probability = min(1.0, 2 * eps)
    return sum(boundary_probability * (1 - boundary_probability) ** axis for axis in range(d))


@shell.alternative
def compute_with_logarithms(d: int, eps: float) -> float:
    return 1 if eps >= 0.5 else -np.expm1(d * np.log1p(-2 * eps))


@shell.alternative
def compute_binomial_tail(d: int, eps: float) -> float:
    return special.bdtrc(0, d, min(1, 2 * eps))
