import math
from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from assignments.search.judges import Merges
from assignments.search.trees import generate_uniform_points, sample_descriptors
from grader import Cases, case, problem
from solutions import ball_trees

MergeHistory = tuple[np.ndarray, np.ndarray]
LinkageUpdate = Callable[[np.ndarray, np.ndarray, int, int], np.ndarray]

agglomerate_problem = problem(
    "agglomerate",
    ball_trees.agglomerate,
    points=7,
    hint=[
        "Compute the distances between all points once. A distance between clusters is the mean of a block.",
        "Keep a list of clusters, each a list of rows. Find the closest two, record them, and join them.",
        "If you update a matrix instead, a large cluster must count for more than a small one.",
    ],
    weights={"scattered points": 2},
    forbid=["scipy.cluster.hierarchy"],
)


@agglomerate_problem.cases
def _(rng: np.random.Generator) -> Cases:
    point_sets = [generate_uniform_points(rng, n, d) for n, d in ((4, 1), (2, 2), (9, 2), (20, 3))]
    for points in [*point_sets, sample_descriptors(rng, 12, 128)]:
        yield case("scattered points", points, judge=Merges(cdist(points, points)))
    for n, d in ((6, 1), (16, 2)):
        points = rng.integers(0, 4, (n, d)).astype(float)
        yield case("ties and repeated points", points, judge=Merges(cdist(points, points)))


def merge_with_update(distances: np.ndarray, update_distances: LinkageUpdate) -> MergeHistory:
    """`update_distances` maps the distance rows and sizes of two clusters to the row of their union."""
    n = len(distances)
    cluster_ids, sizes, pairs, heights = list(range(n)), [1] * n, [], []
    is_active = ~np.eye(n, dtype=bool)
    for step in range(n - 1):
        i, j = divmod(int(np.where(is_active, distances, np.inf).argmin()), n)
        pairs.append((cluster_ids[j], cluster_ids[i]))
        heights.append(distances[i, j])
        distances[i] = distances[:, i] = update_distances(distances[i], distances[j], sizes[i], sizes[j])
        is_active[j] = is_active[:, j] = False
        cluster_ids[i], sizes[i] = n + step, sizes[i] + sizes[j]
    return np.array(pairs), np.array(heights)


def average_by_size(
    first_distances: np.ndarray, second_distances: np.ndarray, first_size: int, second_size: int
) -> np.ndarray:
    return (first_size * first_distances + second_size * second_distances) / (first_size + second_size)


def merge_with_linkage(
    points: np.ndarray, compute_linkage: Callable[[list[int], list[int]], float]
) -> MergeHistory:
    clusters, pairs, heights = [[row] for row in range(len(points))], [], []
    while len(clusters) > 1:
        height, first_cluster, second_cluster = min(
            (compute_linkage(a, b), b, a) for a, b in combinations(clusters, 2)
        )
        clusters = [cluster for cluster in clusters if cluster not in (first_cluster, second_cluster)] + [
            first_cluster + second_cluster
        ]
        pairs.append((first_cluster[-1], second_cluster[-1]))
        heights.append(height)
    return np.array(pairs), np.array(heights)


@agglomerate_problem.mistake(
    "You use the closest two points of the clusters, which is single linkage. Use the mean."
)
def use_single_linkage(points: np.ndarray) -> MergeHistory:
    return merge_with_update(cdist(points, points), lambda a, b, m, n: np.minimum(a, b))


@agglomerate_problem.mistake(
    "You use the farthest two points of the clusters, which is complete linkage. Use the mean."
)
def use_complete_linkage(points: np.ndarray) -> MergeHistory:
    return merge_with_update(cdist(points, points), lambda a, b, m, n: np.maximum(a, b))


@agglomerate_problem.mistake(
    "You average the two old distances equally. Weigh each by the size of its cluster."
)
def ignore_cluster_sizes(points: np.ndarray) -> MergeHistory:
    return merge_with_update(cdist(points, points), lambda a, b, m, n: (a + b) / 2)


@agglomerate_problem.mistake(
    "A merged cluster keeps the distances of one of its halves. Update them after each merge."
)
def skip_distance_update(points: np.ndarray) -> MergeHistory:
    return merge_with_update(cdist(points, points), lambda a, b, m, n: a)


@agglomerate_problem.mistake("You average squared distances. Average the distances themselves.")
def average_squared_distances(points: np.ndarray) -> MergeHistory:
    return merge_with_update(cdist(points, points) ** 2, average_by_size)


@agglomerate_problem.mistake(
    "You use the distance between the clusters' means, not the mean of the distances."
)
def use_centroid_linkage(points: np.ndarray) -> MergeHistory:
    return merge_with_linkage(
        points, lambda a, b: math.dist(points[a].sum(0) / len(a), points[b].sum(0) / len(b))
    )


@agglomerate_problem.mistake("You stop one merge early. Go on until a single cluster is left.")
def omit_last_merge(points: np.ndarray) -> MergeHistory:
    pairs, heights = ball_trees.agglomerate(points)
    return pairs[:-1], heights[:-1]


@agglomerate_problem.alternative
def solve_with_matrix_updates(points: np.ndarray) -> MergeHistory:
    return merge_with_update(cdist(points, points), average_by_size)


@agglomerate_problem.alternative
def solve_with_pairwise_means(points: np.ndarray) -> MergeHistory:
    rows = points.tolist()
    return merge_with_linkage(
        points, lambda a, b: sum(math.dist(rows[i], rows[j]) for i in a for j in b) / (len(a) * len(b))
    )
