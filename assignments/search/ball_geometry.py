import math

import numpy as np
from scipy import special

from assignments.search.judges import WorkedExample
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import search_geometry

BallMeasures = tuple[float, float, float]

ball_geometry_problem = problem(
    "ball_geometry",
    search_geometry.ball_geometry,
    points=5,
    hint=[
        "Check your formulas on a disc and an ordinary ball, and your counts on a square and a cube.",
        "A thin shell has volume area × thickness, so the area is the derivative of the volume.",
        "A face fixes one coordinate at one of its ends. A neighbour moves each index by -1, 0 or 1.",
    ],
    judge=Items({"volume": Value(), "area": Value(), "ratio": Value()}),
)
grid_counts_target = ball_geometry_problem.also(search_geometry.grid_counts, sealed=True)


@ball_geometry_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for part, dimensions in (("balls in few dimensions", (2, 1, 3, 4)), ("balls in many", (7, 20, 51, 128))):
        for d in dimensions:
            yield case(part, d, round(rng.uniform(1.2, 3), 2))
            yield case(part, d, round(rng.uniform(0.3, 0.9), 2))


@ball_geometry_problem.mistake(
    "You round d/2 down. In an odd dimension it is not a whole number: use `math.gamma`."
)
def floor_half_dimension(d: int, r: float) -> BallMeasures:
    volume = math.pi ** (d // 2) * r**d / math.factorial(d // 2)
    return volume, d * volume / r, r / d


@ball_geometry_problem.mistake(
    "You round d/2 down inside Γ. Write `d / 2`, not `d // 2`: `math.gamma` takes halves too."
)
def floor_gamma_argument(d: int, r: float) -> BallMeasures:
    volume = math.pi ** (d / 2) * r**d / math.gamma(d // 2 + 1)
    return volume, d * volume / r, r / d


@ball_geometry_problem.mistake("Your ratio is area / volume. It should be volume / area.")
def invert_ratio(d: int, r: float) -> BallMeasures:
    volume, area, ratio = search_geometry.ball_geometry(d, r)
    return volume, area, 1 / ratio


@ball_geometry_problem.mistake(
    "Your area belongs to a ball of one more dimension. The surface has dimension d - 1, not d."
)
def use_area_of_next_dimension(d: int, r: float) -> BallMeasures:
    volume, area = search_geometry.ball_geometry(d, r)[0], search_geometry.ball_geometry(d + 1, r)[1]
    return volume, area, volume / area


@ball_geometry_problem.mistake("Your area is right only for r = 1. Differentiating lowers the power of r.")
def assume_unit_radius(d: int, r: float) -> BallMeasures:
    volume = search_geometry.ball_geometry(d, r)[0]
    return volume, d * volume, 1 / d


@ball_geometry_problem.alternative
def compute_with_recurrence(d: int, r: float) -> BallMeasures:
    volume = 2 * r if d % 2 else 1
    for dimension in range(2 + d % 2, d + 1, 2):
        volume *= 2 * math.pi * r * r / dimension
    return volume, volume * d / r, r / d


@ball_geometry_problem.alternative
def compute_from_area(d: int, r: float) -> np.ndarray:
    area = 2 * np.exp(d / 2 * np.log(np.pi) + (d - 1) * np.log(r) - special.gammaln(d / 2))
    return np.array([area * r / d, area, r / d])


@grid_counts_target.cases
def _(rng: np.random.Generator) -> Cases:
    yield case("the cells of a grid", 2, judge=WorkedExample(np.array([4, 8]), np.array([4, 8])))
    for d in (1, 3, *rng.integers(4, 21, 4).tolist()):
        yield case("the cells of a grid", d)


@grid_counts_target.mistake("You count the corners of a cell, not its faces.")
def count_corners(d: int) -> tuple[int, int]:
    return 2**d, 3**d - 1


@grid_counts_target.mistake("You count the cell itself among its neighbours.")
def count_cell_as_neighbour(d: int) -> tuple[int, int]:
    return 2 * d, 3**d


@grid_counts_target.mistake(
    "You count only the neighbours across a face. Those at an edge or a corner touch the cell too."
)
def count_face_neighbours_only(d: int) -> tuple[int, int]:
    return 2 * d, 2 * d


@grid_counts_target.alternative
def count_with_binomials(d: int) -> list[int]:
    neighbour_counts = [math.comb(d, axis_count) * 2**axis_count for axis_count in range(1, d + 1)]
    return [neighbour_counts[0], sum(neighbour_counts)]


@grid_counts_target.alternative
def count_with_floats(d: int) -> np.ndarray:
    return np.array([d + d, np.prod(np.full(d, 3.0)) - 1])
