import math
from collections.abc import Sequence

import numpy as np

from assignments import samples
from grader import Cases, case, problem
from grader.judges import Value
from solutions import vectorization

HIDDEN_LOOPS = ["map", "numpy.vectorize", "numpy.frompyfunc", "numpy.apply_along_axis"]
ALL_LOOPS = ["for", "while", *HIDDEN_LOOPS]
WRAPAROUND_MESSAGE = "Your differences wrap around in uint8, where 3 - 5 is 254. Convert to float first."

two_loops = problem(
    "pairwise_distances",
    vectorization.distances_two_loops,
    points=4,
    hint=[
        "`train - query` subtracts one query from every training row at once.",
        "|x - q|² = |x|² + |q|² - 2 x·q, and `queries @ train.T` holds every x·q.",
        "Convert to float first, and clip the expanded square at 0 before you take its root.",
    ],
    forbid=["scipy.spatial.distance.cdist", "scipy.spatial.distance.pdist", "scipy.spatial.distance_matrix"],
)
one_loop = two_loops.also(vectorization.distances_one_loop)
no_loops = two_loops.also(vectorization.distances_no_loops)


def make_judge(train: np.ndarray) -> Value:
    return Value(atol=1e-6 * np.linalg.norm(train, axis=1).max())


def generate_small_cases(rng: np.random.Generator, part: str, forbid: Sequence[str]) -> Cases:
    inputs = [
        np.split(rng.normal(0, 3, (n + w, d)).round(3), [n])
        for n, w, d in ((3, 2, 2), (6, 6, 3), (1, 3, 4), (9, 1, 5), (8, 5, 1))
    ]
    inputs.append(np.split(samples.sample_digits(rng, 6, 7).reshape(6, -1).astype(np.uint8), [4]))
    rows = rng.normal(5, 2, (40, 30))
    inputs.append([rows, rng.permutation(rows)[:35]])
    for train, queries in inputs:
        yield case(part, train, queries, judge=make_judge(train), forbid=forbid)


@two_loops.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_small_cases(rng, "two loops", [])


@one_loop.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_small_cases(rng, "one loop", ["nested for"])


@no_loops.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_small_cases(rng, "no loops", ALL_LOOPS)
    # All differences would take 648 MB as float64.
    train, queries = rng.integers(0, 256, (2, 200, 2025), np.uint8)
    yield case("speed", train, queries, judge=make_judge(train), forbid=ALL_LOOPS, cpu_seconds=0.25)


@two_loops.mistake("Your table is transposed. It needs one row for each query.")
def transpose_table(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return vectorization.distances_two_loops(train, queries).T


@two_loops.mistake(WRAPAROUND_MESSAGE)
def subtract_pairs_in_uint8(train: np.ndarray, queries: np.ndarray) -> list[list[float]]:
    return [[float(np.linalg.norm(row - query)) for row in train] for query in queries]


@two_loops.alternative
def use_math_dist(train: np.ndarray, queries: np.ndarray) -> list[list[float]]:
    return [[math.dist(row, query) for row in train.tolist()] for query in queries.tolist()]


@two_loops.alternative
def fill_table(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    distances = np.empty((len(queries), len(train)))
    for i, j in np.ndindex(distances.shape):
        distances[i, j] = math.hypot(*(queries[i].astype(float) - train[j]))
    return distances


@one_loop.mistake("You return the squared distances. Take their roots.")
def omit_square_root(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return vectorization.distances_one_loop(train, queries) ** 2


@one_loop.mistake(WRAPAROUND_MESSAGE)
def subtract_rows_in_uint8(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    distances = np.empty((len(queries), len(train)))
    for row, query in enumerate(queries):
        distances[row] = np.linalg.norm(train - query, axis=1)
    return distances


@one_loop.mistake("You call the version with two loops.")
def reuse_two_loops(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return vectorization.distances_two_loops(train, queries)


@one_loop.alternative
def loop_over_training_rows(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return np.column_stack([np.linalg.norm(queries - row, axis=1) for row in train.astype(float)])


@one_loop.alternative
def loop_over_coordinates(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    squared_distances = np.zeros((len(queries), len(train)))
    for query_column, train_column in zip(queries.T.astype(float), train.T, strict=True):
        squared_distances += np.subtract.outer(query_column, train_column) ** 2
    return np.sqrt(squared_distances)


def expand_squared_distances(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    train_norms, query_norms = np.einsum("ij,ij->i", train, train), np.einsum("ij,ij->i", queries, queries)
    return np.add.outer(query_norms, train_norms) - 2 * np.inner(queries, train)


@no_loops.mistake("Rounding leaves your expanded square just below 0, and its root is NaN. Clip it at 0.")
def omit_clipping(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return np.sqrt(expand_squared_distances(train.astype(float), queries.astype(float)))


@no_loops.mistake("Your expanded square lacks the factor 2 of its middle term, -2 x·q.")
def omit_factor_two(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    x, q = train.astype(float), queries.astype(float)
    return np.sqrt(expand_squared_distances(x, q) + q @ x.T)


@no_loops.mistake("You build the array of all differences.")
def broadcast_differences(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return np.linalg.norm(queries.astype(float)[:, None] - train, axis=2)


@no_loops.mistake("You hide the loop in `np.apply_along_axis`.")
def apply_to_each_query(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return np.apply_along_axis(lambda query: np.linalg.norm(train - query, axis=1), 1, queries.astype(float))


@no_loops.alternative
def take_absolute_value(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return np.abs(expand_squared_distances(train.astype(float), queries.astype(float))) ** 0.5


@no_loops.alternative
def center_points_first(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    mean = train.mean(axis=0)
    return np.sqrt(expand_squared_distances(train - mean, queries - mean).clip(0))
