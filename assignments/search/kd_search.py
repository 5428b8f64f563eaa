import math
from collections.abc import Callable
from typing import Any

import numpy as np
from kdtree import Tree
from read_checks import check_reads

from assignments.exposure import CandidateCase, sample_exposing_case
from assignments.search.trees import (
    LIBRARY_TREE_CLASSES,
    SCAN_MESSAGE,
    KdSearchResult,
    SplittingPlanes,
    add_read_checks,
    build_tree,
    generate_uniform_points,
    sample_descriptors,
)
from grader import Cases, case, problem
from grader.judges import TieAware
from solutions import tree_search

kd_search_problem = problem(
    "kd_search",
    tree_search.kd_search,
    points=9,
    hint=[
        "At an inner node, name the children `near` and `far` first. The rest is the same for both sides.",
        "Test the far side after the near side has been searched, with the best distance as it is by then.",
        "Compare like with like: |q[k] - m| with the best distance, or the squares of both.",
    ],
    weights={"exact search": 3},
    forbid=LIBRARY_TREE_CLASSES,
)
kd_descend_target = kd_search_problem.also(tree_search.kd_descend)


def generate_grid_inputs(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    points = rng.integers(0, 5, (30, 3)).astype(float)
    return points, np.vstack([rng.integers(-1, 11, (7, 3)) / 2, points[:1]])


@kd_search_problem.scenario
def check_kd_search_reads(code: Any, tree: Tree, query: np.ndarray) -> bool:
    return check_reads(code.kd_search, (tree, query), tree.points, query)


@kd_search_problem.cases
def _(rng: np.random.Generator) -> Cases:
    return add_read_checks(generate_plain_cases(rng), check_kd_search_reads, tree_search.kd_search)


def generate_plain_cases(rng: np.random.Generator) -> Cases:
    # Squaring decreases the distances of the third set, and increases those of the fourth.
    input_sets = [
        (
            "exact search",
            generate_uniform_points(rng, n, d) * scale,
            (generate_uniform_points(rng, query_count, d) * 1.2 - 1) * scale,
        )
        for n, d, query_count, scale in ((4, 2, 2, 1), (1, 2, 1, 1), (40, 2, 8, 0.01), (50, 3, 8, 10))
    ]
    input_sets.append(
        ("exact search", sample_descriptors(rng, 30, 16), sample_descriptors(rng, 2, 16, "queries"))
    )
    for part, points, queries in [*input_sets, ("ties and repeated points", *generate_grid_inputs(rng))]:
        planes = SplittingPlanes(build_tree(points))
        yield from (
            case(part, planes.tree, query, judge=planes.make_depth_first_judge(query)) for query in queries
        )

    def generate_grid_candidate() -> CandidateCase:
        points, queries = generate_grid_inputs(rng)
        planes = SplittingPlanes(build_tree(points))
        return (planes.tree, queries[0]), planes.make_depth_first_judge(queries[0])

    # Distances on the grid are near 1, where squaring changes the result of few queries.
    for mistakes in (
        (square_distance_only, square_distance_only_with_right_ties),
        (square_gap_only, square_gap_only_with_right_ties),
    ):
        yield from sample_exposing_case(
            "ties and repeated points", generate_grid_candidate, tree_search.kd_search, mistakes
        )


def search_depth_first(
    tree: Tree,
    query: np.ndarray,
    should_visit: Callable[[float, float], bool] = lambda gap, best_distance: abs(gap) < best_distance,
    is_left_near: Callable[[float], bool] = lambda gap: gap <= 0,
    prune_before_descent: bool = False,
) -> KdSearchResult:
    """Run the statement's search. Each optional parameter injects an error into one step."""
    visited: list[int] = []
    best_match, stack = (math.inf, -1), [(0, 0.0)]
    while stack:
        node, gap = stack.pop()
        if visited and not prune_before_descent and not should_visit(gap, best_match[0]):
            continue
        while tree.point[node] < 0:
            gap = query[tree.axis[node]] - tree.split[node]
            node, far_child = (tree.left[node], tree.right[node])[:: 1 if is_left_near(gap) else -1]
            if not prune_before_descent or should_visit(gap, best_match[0]):
                stack.append((far_child, gap))
        visited.append(tree.point[node])
        best_match = min(best_match, (math.dist(tree.points[visited[-1]], query), visited[-1]))
    return best_match[1], best_match[0], visited


@kd_search_problem.mistake(
    "You compare the signed gap, so far sides on the right are never skipped. Use |q[k] - m|."
)
def compare_signed_gap(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, lambda gap, best_distance: gap <= best_distance)


# A mistake is matched by its outputs, which depend on its tie-breaking rule. Each of these messages therefore
# has one implementation that sends ties left and one that sends them right.
EARLY_PRUNING_MESSAGE = (
    "You test the far side before the near side is searched, when the best distance is still large."
)
SQUARED_DISTANCE_MESSAGE = "You compare the plain gap with the squared distance. Square both, or neither."
SQUARED_GAP_MESSAGE = "You compare the squared gap with the plain distance. Square both, or neither."


@kd_search_problem.mistake(SQUARED_DISTANCE_MESSAGE)
def square_distance_only(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, lambda gap, best_distance: abs(gap) <= best_distance**2)


@kd_search_problem.mistake(SQUARED_DISTANCE_MESSAGE)
def square_distance_only_with_right_ties(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(
        tree, query, lambda gap, best_distance: abs(gap) <= best_distance**2, lambda gap: gap < 0
    )


@kd_search_problem.mistake(SQUARED_GAP_MESSAGE)
def square_gap_only_with_right_ties(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(
        tree, query, lambda gap, best_distance: gap**2 <= best_distance, lambda gap: gap < 0
    )


@kd_search_problem.mistake(SQUARED_GAP_MESSAGE)
def square_gap_only(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, lambda gap, best_distance: gap**2 <= best_distance)


@kd_search_problem.mistake(
    "You stop at the first leaf. A nearer point may lie just across a plane, so go back up."
)
def omit_backtracking(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, lambda gap, best_distance: False)


@kd_search_problem.mistake("You never skip a far side, so you examine every point.")
def omit_pruning(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, lambda gap, best_distance: True)


@kd_search_problem.mistake(EARLY_PRUNING_MESSAGE)
def prune_too_early_with_right_ties(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(
        tree,
        query,
        lambda gap, best_distance: abs(gap) <= best_distance,
        lambda gap: gap < 0,
        prune_before_descent=True,
    )


@kd_search_problem.mistake(EARLY_PRUNING_MESSAGE)
def prune_too_early(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, prune_before_descent=True)


@kd_search_problem.mistake(
    "You always search the left child first. Start with the side that the query is on."
)
def visit_left_child_first(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, is_left_near=lambda gap: True)


@kd_search_problem.mistake(
    "You scan all points in their order. Follow the tree, and examine only the leaves that it needs."
)
def scan_all_points(tree: Tree, query: np.ndarray) -> KdSearchResult:
    distances = np.linalg.norm(tree.points - query, axis=1)
    return int(distances.argmin()), distances.min(), list(range(len(distances)))


@kd_search_problem.mistake(SCAN_MESSAGE)
def scan_and_replay_trace(tree: Tree, query: np.ndarray) -> KdSearchResult:
    distances = np.linalg.norm(np.asarray(tree.points, dtype=float) - query, axis=1)
    return int(distances.argmin()), distances.min(), search_depth_first(tree, query)[2]


@kd_search_problem.mistake("You return the squared distance. Take its root.")
def return_squared_distance(tree: Tree, query: np.ndarray) -> KdSearchResult:
    index, distance, visited = tree_search.kd_search(tree, query)
    return index, distance * distance, visited


@kd_search_problem.alternative
def search_with_stack_and_right_ties(tree: Tree, query: np.ndarray) -> KdSearchResult:
    return search_depth_first(tree, query, is_left_near=lambda gap: gap < 0)


@kd_search_problem.alternative
def search_converted_points(tree: Tree, query: np.ndarray) -> KdSearchResult:
    points = np.asarray(tree.points, dtype=float).tolist()
    return search_depth_first(tree._replace(points=points), query)


@kd_search_problem.alternative
def search_with_cell_distances(tree: Tree, query: np.ndarray) -> KdSearchResult:
    squared_distances: dict[int, float] = {}

    def visit_node(node: int, closest_point: np.ndarray) -> None:
        if np.sum((closest_point - query) ** 2) > min(squared_distances.values(), default=np.inf):
            return
        if tree.point[node] >= 0:
            squared_distances[tree.point[node]] = np.sum((tree.points[tree.point[node]] - query) ** 2)
            return
        k, far_closest_point = tree.axis[node], closest_point.copy()
        far_closest_point[k] = tree.split[node]
        near_child, far_child = (tree.left[node], tree.right[node])[
            :: 1 if query[k] < far_closest_point[k] else -1
        ]
        visit_node(near_child, closest_point)
        visit_node(far_child, far_closest_point)

    visit_node(0, query)
    index = min(reversed(squared_distances), key=lambda row: squared_distances[row])
    return index, squared_distances[index] ** 0.5, list(squared_distances)


@kd_descend_target.cases
def _(rng: np.random.Generator) -> Cases:
    input_sets = [
        (generate_uniform_points(rng, n, d), generate_uniform_points(rng, query_count, d))
        for n, d, query_count in ((4, 2, 4), (1, 1, 1), (45, 5, 12))
    ]
    for points, queries in [*input_sets, generate_grid_inputs(rng)]:
        planes = SplittingPlanes(build_tree(points))
        for query in [*queries, points[0]]:
            yield case("one descent", planes.tree, query, judge=TieAware(planes.compute_max_gaps(query)))


def find_leaf(
    tree: Tree, query: np.ndarray, is_left_near: Callable[[float, float], bool], node: int = 0
) -> int:
    if tree.left[node] < 0:
        return node
    children = tree.left if is_left_near(query[tree.axis[node]], tree.split[node]) else tree.right
    return find_leaf(tree, query, is_left_near, children[node])


NODE_INDEX_MESSAGE = "You return the number of the leaf. Return the row of its point, `tree.point[node]`."


@kd_descend_target.mistake(NODE_INDEX_MESSAGE)
def return_node_index_with_right_ties(tree: Tree, query: np.ndarray) -> int:
    return find_leaf(tree, query, lambda x, split: x < split)


@kd_descend_target.mistake(NODE_INDEX_MESSAGE)
def return_node_index(tree: Tree, query: np.ndarray) -> int:
    return find_leaf(tree, query, lambda x, split: x <= split)


@kd_descend_target.mistake("You go to the wrong side. The left child holds the smaller coordinates.")
def descend_to_far_child(tree: Tree, query: np.ndarray) -> int:
    return tree.point[find_leaf(tree, query, lambda x, split: x > split)]


@kd_descend_target.mistake(
    "You return the true nearest point. One descent returns the point of the query's own cell."
)
def return_exact_nearest(tree: Tree, query: np.ndarray) -> int:
    return tree_search.kd_search(tree, query)[0]


@kd_descend_target.alternative
def descend_with_right_ties(tree: Tree, query: np.ndarray) -> int:
    return tree.point[find_leaf(tree, query, lambda x, split: x < split)]


@kd_descend_target.alternative
def descend_with_bbf_search(tree: Tree, query: np.ndarray) -> float:
    return float(tree_search.bbf_search(tree, query, 1)[0])
