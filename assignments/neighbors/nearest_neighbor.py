import math

import numpy as np
from scipy.spatial.distance import cdist

from assignments import samples
from grader import Cases, case, problem
from grader.judges import Items, TieAware, Value
from solutions import neighbor_rules

IndicesAndDistances = tuple[np.ndarray, np.ndarray]

search = problem(
    "nearest_neighbor",
    neighbor_rules.nearest_neighbor,
    points=3,
    hint=[
        "Take one query at a time: find its n distances, and then the least of them.",
        "In uint8, 3 - 5 is 254. Convert with `.astype(float)` before you subtract or multiply.",
        "If you expand |x - q|², rounding can leave it just below 0. Clip it before you take the root.",
    ],
    weights={"float points": 2, "the cost": 2},
    forbid=["scipy.spatial.cKDTree", "scipy.spatial.KDTree", "scipy.cluster.vq.vq"],
)
cost = search.also(neighbor_rules.nearest_neighbor_cost, sealed=True)


@search.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_case(part: str, train: np.ndarray, queries: np.ndarray) -> Cases:
        tolerance = 1e-6 * np.linalg.norm(train, axis=1).max()
        judge = Items({"indices": TieAware(cdist(queries, train)), "distances": Value(atol=tolerance)})
        yield case(part, train, queries, judge=judge)

    for n, w, d in ((3, 2, 2), (12, 12, 3), (40, 15, 10), (1, 3, 4), (9, 1, 5), (8, 5, 1)):
        yield from generate_case("float points", *np.split(rng.normal(0, 3, (n + w, d)).round(3), [n]))
    # On a grid, most queries have several nearest rows.
    yield from generate_case(
        "float points", rng.integers(0, 4, (20, 2)) * 2.0, rng.integers(0, 7, (10, 2)) * 1.0
    )
    for n, w, block_size in ((4, 2, 7), (20, 6, 2)):
        images = samples.sample_digits(rng, n + w, block_size).reshape(n + w, -1).astype(np.uint8)
        yield from generate_case("uint8 images", images[:n], images[n:])
    for d in (7, 30):
        train = rng.normal(5, 2, (40, d))
        queries = np.vstack([rng.permutation(train)[:30], rng.normal(5, 2, (3, d))])
        yield from generate_case("queries that are training rows", train, queries)


def find_row_minima(distances: np.ndarray) -> IndicesAndDistances:
    return distances.argmin(axis=1), distances.min(axis=1)


def expand_squared_distances(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    x, q = train.astype(float), queries.astype(float)
    return np.sum(q**2, axis=1)[:, None] + np.sum(x**2, axis=1) - 2 * q @ x.T


@search.mistake("You return the squared distance. It picks the same row, but you must take its root.")
def omit_square_root(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(cdist(queries, train) ** 2)


@search.mistake("Your differences wrap around in uint8, where 3 - 5 is 254. Convert to float first.")
def subtract_queries_in_uint8(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(np.linalg.norm(train - queries[:, None], axis=2))


@search.mistake("Your differences wrap around in uint8, where 3 - 5 is 254. Convert to float first.")
def subtract_train_in_uint8(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(np.linalg.norm(queries[:, None] - train, axis=2))


@search.mistake("Your squares overflow in uint8, which holds nothing above 255. Convert to float first.")
def square_in_uint8(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(np.sqrt(np.sum((train - queries[:, None]) ** 2, axis=2).astype(float)))


@search.mistake("Rounding leaves your expanded square just below 0, and its root is NaN. Clip it at 0.")
def omit_clipping(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(np.sqrt(expand_squared_distances(train, queries)))


@search.mistake("You take the minimum along the wrong axis, and find a query for each training row.")
def minimize_over_wrong_axis(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(cdist(train, queries))


@search.mistake("You add the absolute differences. The Euclidean distance is the root of their squares' sum.")
def use_l1_distance(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(cdist(queries, train, "cityblock"))


@search.alternative
def break_ties_by_last_index(train: np.ndarray, queries: np.ndarray) -> tuple[list[float], list[float]]:
    minima = [min((math.dist(x, q), -i) for i, x in enumerate(train.tolist())) for q in queries.tolist()]
    return [-float(index) for _, index in minima], [distance for distance, _ in minima]


@search.alternative
def search_with_expanded_squares(train: np.ndarray, queries: np.ndarray) -> IndicesAndDistances:
    return find_row_minima(np.sqrt(expand_squared_distances(train, queries).clip(0)))


@cost.cases
def _(rng: np.random.Generator) -> Cases:
    yield case("the cost")


@cost.mistake("You count distances, but not the time that each of them takes.")
def omit_dimension_factor() -> tuple[int, int, int]:
    return 1, 1, 0


@cost.mistake("You give the cost of a single query. There are w of them.")
def omit_query_count_factor() -> tuple[int, int, int]:
    return 1, 0, 1


@cost.mistake("Training rows are compared with the queries, and never with each other.")
def count_training_pairs() -> tuple[int, int, int]:
    return 2, 1, 1


@cost.alternative
def return_list() -> list[int]:
    return [1] * len("nwd")


@cost.alternative
def return_float_array() -> np.ndarray:
    return np.ones(3)
