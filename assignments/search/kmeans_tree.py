import math
from collections.abc import Callable

import numpy as np
from kmtree import CentreTree
from scipy import special
from scipy.cluster import vq
from scipy.spatial.distance import cdist

from assignments.search.judges import KmeansInvariants
from assignments.search.trees import build_centre_tree, generate_uniform_points, sample_descriptors
from grader import Cases, Seed, case, problem
from grader.judges import TieAware
from solutions import vocabulary_tree

kmeans_tree_problem = problem(
    "kmeans_tree",
    vocabulary_tree.kmeans_tree,
    points=10,
    hint=[
        "Write k-means for one set of points first. Then call it from a recursive helper on row numbers.",
        "Start from k distinct points, and go on until no label changes. If a cluster empties, start again.",
        "Append each node to shared lists. Its number is their length just before, so none is used twice.",
    ],
    judge=KmeansInvariants(),
    weights={"building the tree": 4, "small and empty clusters": 2, "descending": 3},
)
kmeans_descend_target = kmeans_tree_problem.also(vocabulary_tree.kmeans_descend)


@kmeans_tree_problem.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_lattice(*shape: int) -> np.ndarray:
        """Return a jittered lattice, on which k-means needs under ten passes and has no tiny cluster."""
        lattice = rng.permutation(np.argwhere(np.ones(shape))) + rng.integers(0, 6, len(shape))
        return (lattice + rng.uniform(-0.2, 0.2, lattice.shape)).round(3)

    part = "building the tree"
    yield case(part, generate_uniform_points(rng, 5, 1), 2, 1, Seed.drawn_from(rng))
    for shape, k, depth in [((6, 4), 2, 2), ((3, 3, 3), 4, 1), ((6, 5), 3, 2)] * 2:
        yield case(part, generate_lattice(*shape), k, depth, Seed.drawn_from(rng))
    yield case(part, sample_descriptors(rng, 16, 16), 3, 1, Seed.drawn_from(rng))
    part = "small and empty clusters"
    for n, repeat_count, k, depth in (
        (2, 1, 3, 2),
        (3, 1, 3, 2),
        (4, 1, 2, 2),
        (9, 1, 2, 9),
        (2, 4, 3, 1),
        (7, 4, 3, 3),
    ):
        yield case(
            part,
            np.tile(generate_uniform_points(rng, n, 2), (repeat_count, 1)),
            k,
            depth,
            Seed.drawn_from(rng),
        )
    # One random initialisation in six produces an empty cluster here. With 40 cases, the score does not
    # depend on the seed.
    line_points = np.array([0, 0.1, 0.2, 0.3, 9.9, 10.5, 10.5, 10.5, 10.5, 20])[:, None]
    for _ in range(40):
        yield case(part, rng.permutation(line_points) + rng.integers(50), 3, 1, Seed.drawn_from(rng))
    # Two initial centres are likely to be copies of one point here, which leaves one cluster empty.
    for _ in range(12):
        duplicate_points = rng.permutation([0.0] * 8 + [10, 11])[:, None] + rng.integers(50)
        yield case(part, duplicate_points, 3, 1, Seed.drawn_from(rng))
    # Most initialisations need more than two passes here, so one of these cases exposes a limit of two.
    for _ in range(8):
        yield case(part, generate_lattice(18), 3, 1, Seed.drawn_from(rng))
    # Convergence is slow on Gaussian quantiles: even with k-means++, about half of all runs take over ten
    # passes.
    for _ in range(20):
        gaussian_points = special.ndtri((rng.permutation(100) + rng.uniform(0.3, 0.7, 100)) / 100)
        yield case("slow convergence", gaussian_points[:, None], 5, 1, Seed.drawn_from(rng))


def run_lloyd(points: np.ndarray, centres: np.ndarray, max_passes: int = 1000) -> np.ndarray:
    """Return the labels after at most `max_passes` passes. An empty cluster keeps its centre."""
    labels = np.full(len(points), -1)
    for _ in range(max_passes):
        previous_labels, labels = labels, vq.vq(points, centres, check_finite=False)[0]
        if np.array_equal(previous_labels, labels):
            break
        for label in set(labels):
            centres[label] = points[labels == label].mean(axis=0)
    return labels


def run_lloyd_with_restarts(
    points: np.ndarray, k: int, rng: np.random.Generator, max_passes: int = 1000
) -> np.ndarray:
    while True:
        labels = run_lloyd(points, rng.choice(np.unique(points, axis=0), k, replace=False), max_passes)
        if len(set(labels)) == k:
            return labels


def build_kmeans_tree(
    points: np.ndarray,
    k: int,
    depth: int,
    cluster_rows: Callable[[np.ndarray], np.ndarray],
    min_distinct_points: int = 0,
) -> CentreTree:
    """Build the tree breadth-first, with `cluster_rows` to label the rows of each inner node.

    A node is split only if it has at least `max(k, min_distinct_points)` distinct points.
    """
    row_groups, children, leaf = [(np.arange(len(points)), 0)], [], np.zeros(len(points), int)
    for node, (rows, level) in enumerate(row_groups):
        leaf[rows] = node
        if level < depth and len(set(map(tuple, points[rows].tolist()))) >= max(k, min_distinct_points):
            labels = cluster_rows(rows)
            children.append(list(range(len(row_groups), len(row_groups) + k))[::-1])
            row_groups += [(rows[labels == label], level + 1) for label in range(k)]
        else:
            children.append([-1] * k)
    centres = [points[rows].sum(axis=0) / max(len(rows), 1) for rows, _ in row_groups]
    return CentreTree(np.array(centres), np.array(children), leaf)


@kmeans_tree_problem.mistake("You cluster all points again at every node. Cluster only those of the node.")
def cluster_all_points_at_each_node(
    points: np.ndarray, k: int, depth: int, rng: np.random.Generator
) -> CentreTree:
    return build_kmeans_tree(
        points, k, min(depth, 3), lambda rows: run_lloyd_with_restarts(points, k, rng)[rows]
    )


@kmeans_tree_problem.mistake(
    "You stop k-means while points are still changing cluster. Run it until none does."
)
def stop_after_two_passes(points: np.ndarray, k: int, depth: int, rng: np.random.Generator) -> CentreTree:
    return build_kmeans_tree(
        points, k, depth, lambda rows: run_lloyd_with_restarts(points[rows], k, rng, max_passes=2)
    )


@kmeans_tree_problem.mistake(
    "You stop k-means after ten passes. Some points need more: run it until none moves."
)
def stop_after_ten_passes(points: np.ndarray, k: int, depth: int, rng: np.random.Generator) -> CentreTree:
    return build_kmeans_tree(
        points, k, depth, lambda rows: run_lloyd_with_restarts(points[rows], k, rng, max_passes=10)
    )


@kmeans_tree_problem.mistake("A cluster can become empty, and you keep it. Start again, or give it a point.")
def keep_empty_clusters(points: np.ndarray, k: int, depth: int, rng: np.random.Generator) -> CentreTree:
    return build_kmeans_tree(
        points, k, depth, lambda rows: run_lloyd(points[rows], rng.permutation(points[rows])[:k])
    )


@kmeans_tree_problem.mistake("Your tree is one level too deep. The root is at depth 0.")
def add_extra_level(points: np.ndarray, k: int, depth: int, rng: np.random.Generator) -> CentreTree:
    return vocabulary_tree.kmeans_tree(points, k, depth + 1, rng)


@kmeans_tree_problem.mistake(
    "You do not split a node with exactly k distinct points. It has enough for k children."
)
def require_more_than_k_points(
    points: np.ndarray, k: int, depth: int, rng: np.random.Generator
) -> CentreTree:
    return build_kmeans_tree(
        points,
        k,
        depth,
        lambda rows: run_lloyd_with_restarts(points[rows], k, rng),
        min_distinct_points=k + 1,
    )


@kmeans_tree_problem.mistake(
    "`leaf` holds labels from 0 to k - 1, which every branch reuses. It needs node numbers."
)
def return_labels_as_leaves(points: np.ndarray, k: int, depth: int, rng: np.random.Generator) -> CentreTree:
    centres, children, leaf = vocabulary_tree.kmeans_tree(points, k, depth, rng)
    return CentreTree(centres, children, np.array([(children == node).any(axis=0).argmax() for node in leaf]))


@kmeans_tree_problem.alternative
def build_breadth_first(points: np.ndarray, k: int, depth: int, rng: np.random.Generator) -> CentreTree:
    return build_kmeans_tree(points, k, depth, lambda rows: run_lloyd_with_restarts(points[rows], k, rng))


@kmeans_tree_problem.alternative
def build_with_farthest_point_seeding(
    points: np.ndarray, k: int, depth: int, rng: np.random.Generator
) -> CentreTree:
    def cluster_rows(rows: np.ndarray) -> np.ndarray:
        node_points, labels = points[rows].tolist(), list[int]()
        centres = node_points[:1]
        while True:
            while len(centres) < k:
                centres.append(
                    max(node_points, key=lambda p: min(math.dist(p, centre) for centre in centres))
                )
            previous_labels = labels
            labels = [-min((math.dist(p, centres[i]), -i) for i in range(k))[1] for p in node_points]
            if labels == previous_labels and len(set(labels)) == k:
                return np.array(labels)
            centres = [points[rows][np.equal(labels, i)].mean(axis=0).tolist() for i in sorted(set(labels))]

    return build_kmeans_tree(points, k, depth, cluster_rows)


def compute_leaf_costs(tree: CentreTree, queries: np.ndarray) -> np.ndarray:
    """Return, by `[query, node]`, 0 for a leaf that some tie-breaking rule reaches, and 1 otherwise."""
    distances, costs = cdist(queries, tree.centres), np.ones((len(queries), len(tree.centres)))
    queue = [(0, np.ones(len(queries), bool))]
    for node, is_reachable in queue:  # breadth-first: the loop appends to queue
        if tree.children[node, 0] < 0:
            costs[is_reachable, node] = 0
        else:
            max_tied_distance = distances[:, tree.children[node]].min(axis=1) + 1e-6
            queue += [
                (child, is_reachable & (distances[:, child] <= max_tied_distance))
                for child in tree.children[node]
            ]
    return costs


@kmeans_descend_target.cases
def _(rng: np.random.Generator) -> Cases:
    input_sets = [
        (generate_uniform_points(rng, n, d), generate_uniform_points(rng, query_count, d), k, depth)
        for n, d, query_count, k, depth in (
            (4, 1, 3, 2, 1),
            (2, 2, 2, 3, 1),
            (20, 2, 40, 2, 5),
            (50, 5, 40, 3, 2),
        )
    ]
    grid_inputs = (rng.integers(0, 4, (12, 2)).astype(float), rng.integers(0, 7, (20, 2)) / 2, 2, 4)
    for points, queries, k, depth in [*input_sets, grid_inputs]:
        tree = build_centre_tree(rng, points, k, depth)
        yield case("descending", tree, queries, judge=TieAware(compute_leaf_costs(tree, queries)))


@kmeans_descend_target.mistake(
    "You take the closest of all leaves. Compare only the children of the node that you are at."
)
def search_all_leaves(tree: CentreTree, queries: np.ndarray) -> np.ndarray:
    leaves = np.unique(tree.leaf)
    return leaves[cdist(queries, tree.centres[leaves]).argmin(axis=1)]


@kmeans_descend_target.mistake("You return the leaf's place among its siblings. Return its node number.")
def return_sibling_index(tree: CentreTree, queries: np.ndarray) -> list[int]:
    leaves = vocabulary_tree.kmeans_descend(tree, queries)
    return [(tree.children == node).any(axis=0).argmax() for node in leaves]


@kmeans_descend_target.mistake("You add up absolute differences. Compare the centres by Euclidean distance.")
def use_manhattan_distance(tree: CentreTree, queries: np.ndarray) -> np.ndarray:
    distances, nodes = cdist(queries, tree.centres, "cityblock"), np.zeros(len(queries), int)
    for row in range(len(queries)):
        while (children := tree.children[nodes[row]])[0] >= 0:
            nodes[row] = children[distances[row, children].argmin()]
    return nodes


@kmeans_descend_target.alternative
def descend_vectorized(tree: CentreTree, queries: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(queries), int)
    while (is_inner_node := tree.children[nodes, 0] >= 0).any():
        children = tree.children[nodes[is_inner_node]]
        squared_distances = np.sum((tree.centres[children] - queries[is_inner_node, None]) ** 2, axis=2)
        nodes[is_inner_node] = children[np.arange(len(children)), squared_distances.argmin(axis=1)]
    return nodes


@kmeans_descend_target.alternative
def descend_with_reversed_ties(tree: CentreTree, queries: np.ndarray) -> list[int]:
    leaves = []
    for query in queries:
        node = 0
        while tree.children[node][0] != -1:
            node = -min((math.dist(query, tree.centres[child]), -child) for child in tree.children[node])[1]
        leaves.append(node)
    return leaves
