import math

import numpy as np
from kmtree import CentreTree
from scipy.spatial.distance import cdist

from assignments.search.trees import build_centre_tree
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import vocabulary_tree

RecallCurve = tuple[np.ndarray, np.ndarray]
KmeansSearchResult = tuple[int, int]

search_tradeoff_problem = problem(
    "search_tradeoff",
    vocabulary_tree.search_tradeoff,
    points=4,
    hint=[
        "For recall, compare distances and not indices: several points may be equally near.",
        "The search is `bbf_search` with other keys. Each pop leads to exactly one leaf.",
        "Each inner node that you pass costs K evaluations, and each point of a leaf costs one.",
    ],
    judge=Items({"work": Value(), "recall": Value()}),
    weights={"searching the k-means tree": 2},
)
kmeans_search_target = search_tradeoff_problem.also(
    vocabulary_tree.kmeans_search, judge=Items({"index": Value(), "evaluations": Value()})
)


@search_tradeoff_problem.cases
def _(rng: np.random.Generator) -> Cases:
    # With coordinates up to 100,000, the first part has practically no equal distances.
    for part, coordinate_limit in (("recall and work", 100_000), ("equally near points", 4)):
        for n, query_count, setting_count in ((4, 3, 2), (30, 25, 4), (12, 6, 1)):
            points, queries = (
                rng.integers(0, coordinate_limit, (size, 2)).astype(float) for size in (n, query_count)
            )
            ranks = rng.integers(0, 3, (setting_count, query_count))
            result_indices = cdist(queries, points).argsort(axis=1)[np.arange(query_count), ranks]
            yield case(part, points, queries, result_indices, rng.integers(1, 200, result_indices.shape))


@search_tradeoff_problem.mistake(
    "You count a point that ties with the nearest as a miss. Compare distances, not indices."
)
def count_ties_as_misses(
    points: np.ndarray, queries: np.ndarray, found: np.ndarray, evaluations: np.ndarray
) -> RecallCurve:
    return evaluations.mean(axis=1), np.mean(found == cdist(queries, points).argmin(axis=1), axis=1)


@search_tradeoff_problem.mistake("Your work is the total over all queries. Return the mean for one query.")
def sum_work_over_queries(
    points: np.ndarray, queries: np.ndarray, found: np.ndarray, evaluations: np.ndarray
) -> RecallCurve:
    work, recall = vocabulary_tree.search_tradeoff(points, queries, found, evaluations)
    return work * len(queries), recall


@search_tradeoff_problem.mistake("Your recall is in per cent. Return a share from 0 to 1.")
def return_recall_as_percentage(
    points: np.ndarray, queries: np.ndarray, found: np.ndarray, evaluations: np.ndarray
) -> RecallCurve:
    work, recall = vocabulary_tree.search_tradeoff(points, queries, found, evaluations)
    return work, 100 * recall


@search_tradeoff_problem.alternative
def compute_with_loops(
    points: np.ndarray, queries: np.ndarray, found: np.ndarray, evaluations: np.ndarray
) -> tuple[list[float], list[float]]:
    min_distances = [min(math.dist(query, point) for point in points) for query in queries]
    hit_counts = [
        sum(math.dist(queries[j], points[i]) <= min_distances[j] + 1e-9 for j, i in enumerate(row))
        for row in found
    ]
    return [sum(row) / len(queries) for row in evaluations], [
        hit_count / len(queries) for hit_count in hit_counts
    ]


@search_tradeoff_problem.alternative
def compute_with_squared_distances(
    points: np.ndarray, queries: np.ndarray, found: np.ndarray, evaluations: np.ndarray
) -> RecallCurve:
    min_squared_distances = cdist(queries, points, "sqeuclidean").min(axis=1)
    return np.average(evaluations, axis=1), np.mean(
        np.sum((points[found] - queries) ** 2, axis=2) == min_squared_distances, 1
    )


@kmeans_search_target.cases
def _(rng: np.random.Generator) -> Cases:
    for n, d, k, depth, budgets in ((5, 2, 2, 2, [1, 2, 99]), (60, 6, 3, 3, [1, 4, 7, 12, 20, 30] * 3)):
        points = rng.random((n, d))
        tree = build_centre_tree(rng, points, k, depth)
        for budget in budgets:
            yield case("searching the k-means tree", tree, points, rng.random(d), budget)


def list_leaves_in_search_order(
    tree: CentreTree, query: np.ndarray, use_stack: bool = False
) -> list[tuple[np.ndarray, int]]:
    """Return each leaf's rows and the number of centres evaluated to reach it, with no budget."""
    queue, leaves = [(0.0, 0)], []
    while queue:
        if not use_stack:
            queue.sort(reverse=True)
        node, centre_count = queue.pop()[1], 0
        while tree.children[node][0] >= 0:
            queue += sorted(
                ((math.dist(query, tree.centres[i]), i) for i in tree.children[node]), reverse=True
            )
            node, centre_count = queue.pop()[1], centre_count + tree.children.shape[1]
        leaves.append((np.flatnonzero(tree.leaf == node), centre_count))
    return leaves


def scan_leaves(
    leaves: list[tuple[np.ndarray, int]], points: np.ndarray, query: np.ndarray, budget: int
) -> KmeansSearchResult:
    rows: list[int] = []
    total_centre_count = 0
    for leaf_rows, centre_count in leaves:
        if len(rows) < budget:
            rows, total_centre_count = [*rows, *leaf_rows], total_centre_count + centre_count
    return min(rows, key=lambda row: math.dist(points[row], query)), total_centre_count + len(rows)


@kmeans_search_target.mistake("You count only the points. The distance to a centre costs just as much.")
def omit_centre_evaluations(
    tree: CentreTree, points: np.ndarray, query: np.ndarray, max_points: int
) -> KmeansSearchResult:
    return scan_leaves(
        [(rows, 0) for rows, _ in list_leaves_in_search_order(tree, query)], points, query, max_points
    )


@kmeans_search_target.mistake(
    "You resume from the newest branch. Resume from the one whose centre is nearest."
)
def pop_newest_branch(
    tree: CentreTree, points: np.ndarray, query: np.ndarray, max_points: int
) -> KmeansSearchResult:
    return scan_leaves(list_leaves_in_search_order(tree, query, use_stack=True), points, query, max_points)


@kmeans_search_target.mistake("You count leaves against the budget. It counts points.")
def count_budget_in_leaves(
    tree: CentreTree, points: np.ndarray, query: np.ndarray, max_points: int
) -> KmeansSearchResult:
    return scan_leaves(list_leaves_in_search_order(tree, query)[:max_points], points, query, len(points))


@kmeans_search_target.alternative
def search_with_precomputed_order(
    tree: CentreTree, points: np.ndarray, query: np.ndarray, max_points: int
) -> KmeansSearchResult:
    return scan_leaves(list_leaves_in_search_order(tree, query), points, query, max_points)


@kmeans_search_target.alternative
def search_with_squared_keys(
    tree: CentreTree, points: np.ndarray, query: np.ndarray, max_points: int
) -> KmeansSearchResult:
    keys, is_visited, centre_count = {0: 0.0}, np.zeros(len(points), bool), 0
    while keys and is_visited.sum() < max_points:
        del keys[node := min(keys, key=lambda i: keys[i])]
        while (children := tree.children[node]).min() >= 0:
            keys |= {child: np.sum((tree.centres[child] - query) ** 2) for child in children}
            del keys[node := min(children, key=lambda i: keys[i])]
            centre_count += len(children)
        is_visited |= tree.leaf == node
    return np.flatnonzero(is_visited)[
        np.sum((points[is_visited] - query) ** 2, axis=1).argmin()
    ], centre_count + int(is_visited.sum())
