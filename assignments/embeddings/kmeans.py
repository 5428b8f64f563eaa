import math
from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from assignments import samples
from assignments.embeddings.input_generators import generate_blobs
from assignments.embeddings.judges import OnePass, Settled
from grader import Cases, case, problem
from grader.judges import Items, Judge, Value
from solutions import lloyd

KmeansInput = tuple[np.ndarray, np.ndarray]  # X, centres
KmeansResult = tuple[np.ndarray, np.ndarray]  # labels, centres
KmeansPass = Callable[[np.ndarray, np.ndarray], KmeansResult]

kmeans_pass_problem = problem(
    "kmeans",
    lloyd.kmeans_pass,
    points=12,
    hint=[
        "Label all the points before you move any centre. What is the mean of no points?",
        "`old = centres` makes no copy, and a copy of an integer array holds integers. "
        "Use `centres.astype(float)`.",
        "For the order, count the two halves of a pass apart, and keep the larger.",
    ],
    weights={"one pass": 3, "until stable": 3, "the order": 2},
    forbid=["scipy.cluster.vq.kmeans", "scipy.cluster.vq.kmeans2"],
)
kmeans_target = kmeans_pass_problem.also(lloyd.kmeans)
kmeans_cost_target = kmeans_pass_problem.also(lloyd.kmeans_cost, sealed=True)


def generate_blob_inputs(rng: np.random.Generator) -> list[KmeansInput]:
    point_sets = [
        (generate_blobs(rng, N, d, 3), k) for N, d, k in ((5, 1, 2), (8, 3, 1), (30, 2, 4), (40, 5, 3))
    ]
    # Each initial centre is near a point, so that no cluster is empty in the first pass.
    return [(X, (X[:k] + rng.normal(0, 0.0001, X[:k].shape))) for X, k in point_sets]


def generate_lattice_input(rng: np.random.Generator) -> KmeansInput:
    """Return a lattice in which some points are equidistant from two centres."""
    X = rng.permutation(np.argwhere(np.ones((5, 4)))) + rng.integers(-9, 9, 2).astype(float)
    return X, X.min(axis=0) + np.array([[0, 0], [2, 0], [2, 2]])


def generate_empty_cluster_inputs(rng: np.random.Generator) -> list[KmeansInput]:
    inputs = []
    for N, d, outlier_index in ((6, 2, 0), (25, 3, 1), (20, 2, 3)):
        X = generate_blobs(rng, N, d, 3)
        inputs.append(
            (X, np.insert(X[:3] + rng.normal(0, 0.1, (3, d)), outlier_index, rng.uniform(30, 40, d), axis=0))
        )
    return inputs


def sample_pixel_inputs(rng: np.random.Generator) -> list[KmeansInput]:
    inputs = []
    for patch_size, k in ((3, 2), (5, 3), (6, 4)):
        X = samples.sample_colour_patch(rng, patch_size, patch_size).reshape(-1, 3).astype(np.int64)
        inputs.append((X, rng.permutation(np.unique(X, axis=0))[:k]))
    return inputs


def generate_boundary_input(rng: np.random.Generator) -> KmeansInput:
    """Point 0 has label 0, but label 1 by city-block distance or after the centres have moved."""
    X = np.array([[0, 0], [20, 120], [20, 140], [30, -10], [34, -6]])
    X[1:] += rng.integers(-2, 3, (4, 2))
    offset = rng.integers(20, 100, 2)
    return X + offset, np.array([[20, 20], [33, 0]]) + offset


@kmeans_pass_problem.cases
def _(rng: np.random.Generator) -> Cases:
    X, centres = generate_boundary_input(rng)
    inputs_by_part = {
        "one pass": [*generate_blob_inputs(rng), generate_lattice_input(rng), (X / 10, centres / 10)],
        "empty clusters, one pass": [
            *generate_empty_cluster_inputs(rng),
            (X / 10, np.vstack([centres / 10, [90, 90]])),
        ],
        "integer pixels, one pass": [*sample_pixel_inputs(rng), (X, centres)],
    }
    for part, inputs in inputs_by_part.items():
        for X, centres in inputs:
            yield case(part, X, centres, judge=OnePass(cdist(X, centres, "sqeuclidean")))


def count_passes(X: np.ndarray, centres: np.ndarray) -> int:
    """Return the number of passes that move a centre."""
    new_centres = lloyd.kmeans_pass(X, centres)[1]
    return 0 if np.array_equal(new_centres, centres) else 1 + count_passes(X, new_centres)


def generate_fast_converging_inputs(
    rng: np.random.Generator, generate_inputs: Callable[[np.random.Generator], list[KmeansInput]]
) -> list[KmeansInput]:
    """The slowest input needs 4 to 8 passes, so a limit of 3 always fails and a limit of 10 never does."""
    while True:
        inputs = generate_inputs(rng)
        if 4 <= max(count_passes(X, centres) for X, centres in inputs) <= 8:
            return inputs


def make_kmeans_judge(X: np.ndarray, initial_centres: np.ndarray) -> Judge:
    """Return a judge of exact values, or of convergence if a tie makes the result ambiguous."""
    centres, previous_centres = initial_centres, np.full(initial_centres.shape, np.nan)
    while not np.array_equal(centres, previous_centres):
        sorted_distances = np.sort(cdist(X, centres), axis=1)
        if np.any(sorted_distances[:, 1:2] <= sorted_distances[:, :1] * (1 + 1e-5)):
            return Settled(float(np.sum(cdist(X, initial_centres).min(axis=1) ** 2)))
        previous_centres, centres = centres, lloyd.kmeans_pass(X, centres)[1]
    return Items({"labels": Value(), "centres": Value()})


@kmeans_target.cases
def _(rng: np.random.Generator) -> Cases:
    inputs_by_part = {
        "until stable": [*generate_blob_inputs(rng), generate_lattice_input(rng)],
        "empty clusters, all passes": generate_fast_converging_inputs(rng, generate_empty_cluster_inputs),
        "integer pixels, all passes": generate_fast_converging_inputs(rng, sample_pixel_inputs),
    }
    for part, inputs in inputs_by_part.items():
        for X, centres in inputs:
            yield case(part, X, centres, judge=make_kmeans_judge(X, centres))
    # Centres initialised at one end of a line need dozens of passes to converge. A limit on the passes fails
    # at both scales, and a loose tolerance only at the small one.
    line_points = (np.arange(90) + rng.uniform(-0.2, 0.2, 90))[:, None]
    for X in (line_points, line_points / 4000):
        yield case("until stable", X, X[:5], judge=make_kmeans_judge(X, X[:5]))


def run_pass_and_fill_empty(fill_value: float, X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    labels, new_centres = lloyd.kmeans_pass(X, centres)
    new_centres[np.bincount(labels, minlength=len(centres)) == 0] = fill_value
    return labels, new_centres


def iterate_passes(
    run_pass: KmeansPass, X: np.ndarray, centres: np.ndarray, max_passes: int = 200, tolerance: float = 0
) -> KmeansResult:
    for _ in range(max_passes):
        previous_centres, (labels, centres) = centres, run_pass(X, centres)
        if np.abs(centres - previous_centres).max() <= tolerance:
            break
    return labels, centres


NAN_CENTRE_MESSAGE = "A centre with no points becomes NaN, the mean of nothing. Leave it where it was."
ZERO_CENTRE_MESSAGE = "A centre with no points jumps to the origin. Leave it where it was."
INTEGER_CENTRES_MESSAGE = (
    "You store the means in an array of integers, which cuts them short. Convert the centres to floats."
)


@kmeans_pass_problem.mistake(NAN_CENTRE_MESSAGE)
def set_empty_centres_to_nan(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return run_pass_and_fill_empty(np.nan, X, centres)


@kmeans_pass_problem.mistake(ZERO_CENTRE_MESSAGE)
def set_empty_centres_to_zero(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return run_pass_and_fill_empty(0, X, centres)


@kmeans_pass_problem.mistake(INTEGER_CENTRES_MESSAGE)
def truncate_centres(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    labels, new_centres = lloyd.kmeans_pass(X, centres)
    return labels, new_centres.astype(centres.dtype)


@kmeans_pass_problem.mistake(
    "You label the points by the moved centres. The labels belong to the given ones."
)
def label_after_update(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    new_centres = lloyd.kmeans_pass(X, centres)[1]
    return lloyd.kmeans_pass(X, new_centres)[0], new_centres


@kmeans_pass_problem.mistake(
    "You average all the coordinates of a cluster into one number. Take the mean along axis 0."
)
def average_over_all_axes(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    labels, new_centres = lloyd.kmeans_pass(X, centres)
    new_centres[labels] = new_centres[labels].mean(axis=1, keepdims=True)
    return labels, new_centres


@kmeans_pass_problem.mistake("You add up the coordinates' differences. Label by the Euclidean distance.")
def use_manhattan_distance(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    labels, new_centres = cdist(X, centres, "cityblock").argmin(axis=1), centres.astype(float)
    for label in set(labels):
        new_centres[label] = X[labels == label].mean(axis=0)
    return labels, new_centres


def run_pass_with_loops(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    """Run one pass, breaking ties in favour of the last centre."""
    labels = [min(reversed(range(len(centres))), key=lambda c: math.dist(x, centres[c])) for x in X]
    clusters = [[x for x, label in zip(X, labels, strict=True) if label == c] for c in range(len(centres))]
    new_centres = [
        sum(cluster) / len(cluster) if cluster else centre
        for cluster, centre in zip(clusters, centres, strict=True)
    ]
    return np.array(labels), np.array(new_centres, float)


@kmeans_pass_problem.alternative
def solve_with_reversed_ties(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return run_pass_with_loops(X, centres)


@kmeans_pass_problem.alternative
def solve_with_matrix_products(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    labels = np.argmax(2 * X @ centres.T - np.sum(centres**2, axis=1), axis=1)
    membership = np.eye(len(centres))[labels].T
    cluster_sizes = membership.sum(axis=1, keepdims=True)
    return labels.astype(float), np.where(
        cluster_sizes > 0, membership @ X / np.maximum(cluster_sizes, 1), centres
    )


@kmeans_target.mistake(
    "You stop after one pass. If you have a loop, the old and the new centres may be one array: make a copy."
)
def stop_after_one_pass(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return lloyd.kmeans_pass(X, centres)


@kmeans_target.mistake(
    "Your old and new centres are one array, so they always compare equal. "
    "`np.asarray` does not copy an array of floats: use `centres.astype(float)`."
)
def alias_centres_with_asarray(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    """Stop after one pass on floats, and after two on integers, which the first pass copies."""
    while True:
        new_centres = np.asarray(centres, dtype=float)
        labels = cdist(X, centres).argmin(axis=1)
        for label in set(labels):
            new_centres[label] = X[labels == label].mean(axis=0)
        if np.array_equal(new_centres, centres):
            return labels, new_centres
        centres = new_centres


@kmeans_target.mistake("You stop after ten passes, while the centres still move. Go on until none does.")
def stop_after_ten_passes(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return iterate_passes(lloyd.kmeans_pass, X, centres, max_passes=10)


@kmeans_target.mistake("You stop after twenty passes, while the centres still move. Go on until none does.")
def stop_after_twenty_passes(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return iterate_passes(lloyd.kmeans_pass, X, centres, max_passes=20)


@kmeans_target.mistake("You stop once the centres move little. Go on until they do not move at all.")
def stop_at_loose_tolerance(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return iterate_passes(lloyd.kmeans_pass, X, centres, tolerance=1e-3)


@kmeans_target.mistake(ZERO_CENTRE_MESSAGE)
def zero_empty_centres_in_every_pass(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return iterate_passes(
        lambda points, old_centres: run_pass_and_fill_empty(0, points, old_centres), X, centres
    )


@kmeans_target.mistake(INTEGER_CENTRES_MESSAGE)
def truncate_centres_in_every_pass(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    def run_truncating_pass(points: np.ndarray, old_centres: np.ndarray) -> KmeansResult:
        labels, new_centres = lloyd.kmeans_pass(points, old_centres)
        return labels, new_centres.astype(old_centres.dtype)

    return iterate_passes(run_truncating_pass, X, centres)


@kmeans_target.alternative
def iterate_with_reversed_ties(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    return iterate_passes(run_pass_with_loops, X, centres, tolerance=1e-9)


@kmeans_target.alternative
def iterate_until_labels_repeat(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    centres, labels = centres * 1.0, np.full(len(X), -1)
    while np.any(labels != (new_labels := KDTree(centres).query(X)[1])):
        labels = new_labels
        for c in set(labels):
            centres[c] = np.average(X, axis=0, weights=labels == c)
    return labels, centres


@kmeans_target.alternative
def iterate_until_allclose(X: np.ndarray, centres: np.ndarray) -> KmeansResult:
    while True:
        previous_centres, (labels, centres) = centres, lloyd.kmeans_pass(X, centres)
        if np.allclose(centres, previous_centres):
            return labels, centres


@kmeans_cost_target.cases
def _(rng: np.random.Generator) -> Cases:
    for _ in range(4):
        yield case(
            "the order",
            int(rng.integers(200, 5000)),
            *rng.choice(np.arange(3, 99), 2, replace=False).tolist(),
        )


@kmeans_cost_target.mistake("You charge d twice for the averaging. Each point is added to one sum, once.")
def overcount_averaging(N: int, k: int, d: int) -> int:
    return N * d * (k + d)


@kmeans_cost_target.mistake(
    "You keep the cost of the averaging, which is a lower term. The order is that of the labelling."
)
def keep_lower_order_term(N: int, k: int, d: int) -> int:
    return N * d * (k + 1)


@kmeans_cost_target.mistake(
    "You count a distance as one operation. Its cost grows with the number of coordinates."
)
def assume_constant_distance_cost(N: int, k: int, d: int) -> int:
    return N * k


@kmeans_cost_target.alternative
def sum_over_centres(N: int, k: int, d: int) -> int:
    return sum(N * d for _ in range(k))


@kmeans_cost_target.alternative
def compute_as_float(N: int, k: int, d: int) -> float:
    return np.prod([N, k, d], dtype=float)
