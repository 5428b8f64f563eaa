import math

import numpy as np

from assignments.neighbors.judges import BestLines
from grader import Cases, case, problem
from solutions import line_fitting

LinePair = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

line_fit = problem(
    "fit_lines",
    line_fitting.fit_lines,
    points=3,
    hint=[
        "First hold the direction fixed. Through which point should the line pass?",
        "For centred points X, the cost is a constant minus a @ X.T @ X @ a. Which unit vector is best?",
        "`np.linalg.eigh` returns eigenvectors as columns, with the smallest eigenvalue first.",
    ],
)


@line_fit.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_case(part: str, points: np.ndarray) -> Cases:
        min_costs = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[::-1] ** 2
        yield case(part, points, judge=BestLines(min_costs))

    for n, degrees in ((4, 30), (12, 65), (25, 115), (40, 155)):
        angle = np.radians(degrees + rng.uniform(-12, 12))
        rotation = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        point_cloud = (rng.standard_normal((n, 2)) * [4, 1.5] @ rotation).round(1)
        yield from generate_case("centred clouds", point_cloud - point_cloud.mean(axis=0))
        yield from generate_case(
            "clouds anywhere", point_cloud + rng.integers(5, 20, 2) * rng.choice([-1, 1], 2)
        )
    line_positions = rng.permutation(9)[:5] * 1.0
    cross_points = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    for pattern in (
        np.outer(line_positions, [0, 1]),
        np.outer(line_positions, [1, 0]),
        np.outer(line_positions[:2], [2, -3]),
        cross_points * [1, 3],
        cross_points,  # all directions have the same cost
    ):
        yield from generate_case("vertical, exact and tied fits", pattern + rng.integers(1, 30, 2))


def make_perpendicular_lines(direction: np.ndarray, point: np.ndarray) -> LinePair:
    a = direction / np.hypot(*direction)
    return a, point, np.array([-a[1], a[0]]), point


@line_fit.mistake("You regress y on x, which minimises vertical distances. The cost has perpendicular ones.")
def regress_y_on_x(points: np.ndarray) -> LinePair:
    covariance = np.cov(points.T)
    return make_perpendicular_lines(np.array([1, covariance[0, 1] / covariance[0, 0]]), points.mean(axis=0))


@line_fit.mistake("You find the direction from points that are not centred. Subtract their mean first.")
def omit_centering(points: np.ndarray) -> LinePair:
    return make_perpendicular_lines(np.linalg.svd(points).Vh[0], points.mean(axis=0))


@line_fit.mistake(
    "Your lines pass through the origin. They have the right directions, but not the best position."
)
def place_lines_at_origin(points: np.ndarray) -> LinePair:
    return make_perpendicular_lines(line_fitting.fit_lines(points)[0], np.zeros(2))


@line_fit.mistake(
    "Your first line follows the smallest eigenvalue, and so runs across the cloud. Swap the two."
)
def swap_lines(points: np.ndarray) -> LinePair:
    a1, b1, a2, b2 = line_fitting.fit_lines(points)
    return a2, b2, a1, b1


@line_fit.mistake("You read an eigenvector from a row of the matrix. NumPy returns them as columns.")
def read_eigenvector_from_row(points: np.ndarray) -> LinePair:
    eigenvalues, eigenvectors = np.linalg.eig(np.cov(points.T))
    return make_perpendicular_lines(eigenvectors[eigenvalues.argmax()].real, points.mean(axis=0))


@line_fit.mistake(
    "You take the first eigenvector of `np.linalg.eig`, which does not sort them by eigenvalue."
)
def omit_eigenvalue_sort(points: np.ndarray) -> LinePair:
    return make_perpendicular_lines(
        np.linalg.eig(np.cov(points.T)).eigenvectors[:, 0].real, points.mean(axis=0)
    )


@line_fit.alternative
def fit_with_complex_moment(points: np.ndarray) -> list[list[float]]:
    mean = sum(complex(x, y) for x, y in points) / len(points)
    moment = sum((complex(x, y) - mean) ** 2 for x, y in points)
    angle = math.atan2(moment.imag, moment.real) / 2
    c, s = math.cos(angle), math.sin(angle)
    return [[c, s], [mean.real, mean.imag], [s, -c], [mean.real, mean.imag]]


@line_fit.alternative
def translate_points_along_lines(points: np.ndarray) -> np.ndarray:
    mean = points.mean(axis=0)
    minor_axis, major_axis = np.linalg.eigh(np.cov(points.T)).eigenvectors.T
    return np.array([-major_axis, mean + 7 * major_axis, minor_axis, mean - 30 * minor_axis])
