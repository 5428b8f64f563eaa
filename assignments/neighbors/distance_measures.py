import math

import numpy as np
from scipy.spatial import distance

from assignments.neighbors.linear_algebra import sample_positive_definite_matrix
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import distance_cells

DistanceTriple = tuple[float, float, float]
PART_TITLES = {
    "euclidean": "the Euclidean distance",
    "cosine": "the cosine distance",
    "quadratic": "the quadratic form",
}

measures = problem(
    "distance_measures",
    distance_cells.distance_measures,
    points=3,
    hint=[
        "All three are 0 for x = y. The cosine distance is 1 at a right angle, and 2 for opposite vectors.",
        "In NumPy `*` multiplies entry by entry. Dot products and matrix products are written `@`.",
    ],
)


@measures.cases
def _(rng: np.random.Generator) -> Cases:
    pairs = [rng.normal(0, 3, (2, d)).round(2) + 0.005 for d in (2, 3, 5, 12)]
    x = pairs[1][0]
    pairs += [np.array([x, factor * x]) for factor in (1, 2.5, -0.5)]
    for x, y in pairs:
        S = sample_positive_definite_matrix(rng, len(x))
        for item, part in PART_TITLES.items():
            judge = Items(dict.fromkeys(PART_TITLES) | {item: Value(rtol=5e-6, atol=1e-6)})
            yield case(part, x, y, S, judge=judge)


@measures.mistake("Your Euclidean distance is squared. Take its root.")
def omit_square_root(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    euclidean_distance, cosine_distance, quadratic_form = distance_cells.distance_measures(x, y, S)
    return euclidean_distance**2, cosine_distance, quadratic_form


@measures.mistake("You return the cosine itself, which is a similarity. The distance is 1 minus that.")
def return_cosine_similarity(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    euclidean_distance, cosine_distance, quadratic_form = distance_cells.distance_measures(x, y, S)
    return euclidean_distance, 1 - cosine_distance, quadratic_form


@measures.mistake("You multiply by |y| where you should divide. Put brackets around the two lengths.")
def multiply_by_second_norm(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    euclidean_distance, cosine_distance, quadratic_form = distance_cells.distance_measures(x, y, S)
    return euclidean_distance, 1 - (1 - cosine_distance) * (y @ y), quadratic_form


@measures.mistake("You invert S. This quadratic form uses S as it is given.")
def invert_matrix(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    return distance_cells.distance_measures(x, y, np.linalg.inv(S))


@measures.mistake("You take the root of the quadratic form. This definition has none.")
def take_root_of_quadratic_form(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    euclidean_distance, cosine_distance, quadratic_form = distance_cells.distance_measures(x, y, S)
    return euclidean_distance, cosine_distance, math.sqrt(quadratic_form)


@measures.mistake(
    "You multiply by S entry by entry, with `*`. The quadratic form needs matrix products, `@`."
)
def multiply_elementwise(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    return *distance_cells.distance_measures(x, y, S)[:2], np.sum((x - y) * S * (x - y))


@measures.mistake("You use only the diagonal of S. The other entries weigh products of two differences.")
def use_only_diagonal(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    return distance_cells.distance_measures(x, y, S * np.eye(len(S)))


@measures.mistake("You drop the cosine's sign. Opposite vectors have the cosine -1, and the distance 2.")
def use_absolute_cosine(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> DistanceTriple:
    euclidean_distance, cosine_distance, quadratic_form = distance_cells.distance_measures(x, y, S)
    return euclidean_distance, 1 - abs(1 - cosine_distance), quadratic_form


@measures.alternative
def compute_from_dot_products(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> list[float]:
    xx, xy, yy = (math.fsum(u * v) for u, v in ((x, x), (x, y), (y, y)))
    quadratic_form = sum(S[i, j] * (x[i] - y[i]) * (x[j] - y[j]) for i, j in np.ndindex(S.shape))
    return [math.sqrt(max(0, xx - 2 * xy + yy)), 1 - xy / (math.sqrt(xx * yy) + 1e-12), quadratic_form]


@measures.alternative
def compute_with_scipy(x: np.ndarray, y: np.ndarray, S: np.ndarray) -> np.ndarray:
    return np.array([distance.euclidean(x, y), distance.cosine(x, y), distance.mahalanobis(x, y, S) ** 2])
