import math

import numpy as np

from grader import Cases, case, problem
from grader.judges import Value
from solutions import geometry, line_fitting

distance = problem(
    "point_line_distance",
    line_fitting.point_line_distance,
    points=2,
    hint=[
        "Move b to the origin. Then split each point into a part along a and a part perpendicular to it.",
        "The part of v along a is (v @ a) * a. For 1-D arrays `a @ a.T` is a number; `np.outer` is a matrix.",
    ],
    judge=Value(atol=1e-5),
    weights={"any line": 2},
)


@distance.cases
def _(rng: np.random.Generator) -> Cases:
    for n, d in ((2, 2), (7, 2), (3, 3), (1, 4), (10, 8)):
        a, points = geometry.sample_sphere(1, d, rng)[0], rng.normal(0, 4, (n, d)).round(1)
        yield case("lines through the origin", points, a, np.zeros(d))
        yield case("any line", points, a, rng.uniform(-6, 6, d).round(1))
    for d in (2, 5):
        a, b = geometry.sample_sphere(1, d, rng)[0], rng.uniform(-6, 6, d)
        a *= 1 + 2.0**-51  # this error makes the difference of squares negative on the line
        collinear_points = b + np.outer(rng.uniform(-9, 9, 40), a)
        yield case("points on the line", np.vstack([collinear_points, b, rng.normal(0, 4, (3, d))]), a, b)


@distance.mistake("You do not subtract b, so you measure from the parallel line through the origin.")
def ignore_offset(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return line_fitting.point_line_distance(points, a, 0 * b)


@distance.mistake("You return the squared distance. Take its root.")
def omit_square_root(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return line_fitting.point_line_distance(points, a, b) ** 2


@distance.mistake("You return the length along the line. The distance is the length of what is left over.")
def return_parallel_component(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs((points - b) @ a)


@distance.mistake("For a 1-D array, `a @ a.T` is the number 1. The matrix that you want is `np.outer(a, a)`.")
def use_inner_product_for_outer(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.linalg.norm((points - b) @ (np.eye(len(a)) - a @ a.T), axis=1)


def compute_squared_distances(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sum((points - b) ** 2, axis=1) - ((points - b) @ a) ** 2


@distance.mistake("On the line, rounding leaves your difference of squares just below 0. Clip it at 0.")
def omit_clipping(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(compute_squared_distances(points, a, b))


@distance.alternative
def clip_squared_distances(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(compute_squared_distances(points, a, b).clip(0))


@distance.alternative
def project_each_point(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> list[float]:
    return [math.dist(x, b + sum(a * (x - b)) * a) for x in points]
