import numpy as np

from grader import Cases, case, problem
from solutions import neighbor_rules

rejection = problem(
    "coordinate_rejection",
    neighbor_rules.coordinate_rejection,
    points=2,
    hint=[
        "Only column j of the points matters. A point can be ruled out on either side of the query.",
        "The mean of a Boolean array is the share of its entries that are True.",
    ],
    weights={"uniform points": 3},
)


@rejection.cases
def _(rng: np.random.Generator) -> Cases:
    for n, d in ((6, 2), (200, 2), (150, 3), (300, 5), (250, 8), (40, 30)):
        points, query = rng.uniform(-1, 1, (n, d)), rng.uniform(0.2, 0.5, d) * rng.choice([-1, 1], d)
        radius = float(np.linalg.norm(points - query, axis=1).min())
        yield case("uniform points", points, query, int(rng.integers(d)), radius)
    # Integer coordinates, so that a difference in coordinate `j` can equal `radius` exactly.
    for d, j, radius in ((1, 0, 1), (2, 1, 2), (3, 0, 3), (2, 0, 0)):
        offsets = rng.integers(-6, 7, (rng.integers(20, 40), d))
        offsets = offsets[np.linalg.norm(offsets, axis=1) >= radius]
        offsets[0] = radius * np.eye(d)[j]
        query = rng.integers(2, 6, d) * rng.choice([-1.0, 1.0], d)
        offsets[1] = -2 * query  # the point -query is rejected only if signs are preserved
        yield case("gaps equal to the radius", query + rng.permutation(offsets), query, j, float(radius))


@rejection.mistake("You leave out the absolute value, and so rule out points on one side of the query only.")
def reject_only_above_query(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return np.mean(points[:, j] - query[j] > radius)


@rejection.mistake("You leave out the absolute value, and so rule out points on one side of the query only.")
def reject_only_below_query(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return np.mean(query[j] - points[:, j] > radius)


@rejection.mistake("You compare the gap with the squared distance. Square both of them, or neither.")
def compare_with_squared_radius(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return neighbor_rules.coordinate_rejection(points, query, j, radius**2)


@rejection.mistake("You compare the squared gap with the plain distance. Square both of them, or neither.")
def compare_squared_difference(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return np.mean((points[:, j] - query[j]) ** 2 > radius)


@rejection.mistake("Your inequality is reversed: you count the points that stay, not those ruled out.")
def return_complement(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return 1 - neighbor_rules.coordinate_rejection(points, query, j, radius)


@rejection.mistake("Your inequality is reversed: you count the points that stay, not those ruled out.")
def reverse_inequality(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return np.mean(abs(points[:, j] - query[j]) < radius)


@rejection.mistake("You rule out a point whose gap equals the radius, though it may be the neighbour itself.")
def reject_at_equality(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return np.mean(abs(points[:, j] - query[j]) >= radius)


@rejection.mistake("You return the number of points that are ruled out. Divide it by n.")
def return_rejected_count(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return len(points) * neighbor_rules.coordinate_rejection(points, query, j, radius)


@rejection.mistake(
    "You drop the coordinates' signs before you subtract, so -3 and 3 have no gap. Subtract first."
)
def subtract_absolute_values(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return neighbor_rules.coordinate_rejection(abs(points), abs(query), j, radius)


@rejection.alternative
def count_with_loop(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    return sum(1 for point in points if (point[j] - query[j]) ** 2 > radius**2) / len(points)


@rejection.alternative
def count_with_binary_search(points: np.ndarray, query: np.ndarray, j: int, radius: float) -> float:
    column = np.sort(points[:, j])
    start = np.searchsorted(column, query[j] - radius)
    stop = np.searchsorted(column, query[j] + radius, "right")
    return 1 - (stop - start) / len(column)
