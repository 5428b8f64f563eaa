import heapq
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from kdtree import Tree
from read_checks import check_reads

from assignments.exposure import CandidateCase, GradedFunction, sample_exposing_case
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
from solutions import tree_search

bbf_search_problem = problem(
    "bbf_search",
    tree_search.bbf_search,
    points=10,
    hint=[
        "Keep pairs (key, node) in a `heapq`. Each pop leads to exactly one leaf.",
        "Start the queue with the root at key 0. Then the first descent is like any other.",
        "Test the smallest key before each descent: the best distance may have shrunk since it was queued.",
    ],
    weights={"budget to spare": 3, "a tight budget": 3, "SIFT descriptors": 2},
    forbid=LIBRARY_TREE_CLASSES,
)


@bbf_search_problem.scenario
def check_bbf_search_reads(code: Any, tree: Tree, query: np.ndarray, max_leaves: int) -> bool:
    return check_reads(code.bbf_search, (tree, query, max_leaves), tree.points, query)


@bbf_search_problem.cases
def _(rng: np.random.Generator) -> Cases:
    return add_read_checks(generate_plain_cases(rng), check_bbf_search_reads, tree_search.bbf_search)


def generate_plain_cases(rng: np.random.Generator) -> Cases:
    def generate_search_cases(
        part: str, tree: Tree, queries: np.ndarray, budgets: list[int], recall_margin: float = 1.0
    ) -> Cases:
        planes = SplittingPlanes(tree)
        for query in queries:
            judge = planes.make_best_first_judge(query, recall_margin)
            yield from (case(part, tree, query, budget, judge=judge) for budget in budgets)

    def sample_search_case(
        part: str,
        generate_inputs: Callable[[], tuple[np.ndarray, np.ndarray]],
        budget: int,
        *mistakes: GradedFunction,
        recall_margin: float = 1.0,
    ) -> Cases:
        """Most queries do not expose a wrong key. `generate_inputs` returns points and queries to try."""

        def generate_candidates() -> Iterator[CandidateCase]:
            while True:
                points, queries = generate_inputs()
                planes = SplittingPlanes(build_tree(points))
                for query in queries:
                    yield (planes.tree, query, budget), planes.make_best_first_judge(query, recall_margin)

        return sample_exposing_case(
            part, partial(next, generate_candidates()), tree_search.bbf_search, mistakes
        )

    def generate_unrounded_points(point_count: int, d: int) -> np.ndarray:
        """Return unrounded coordinates, so that equal keys occur only in the part that tests them."""
        return rng.uniform(0, 10, (point_count, d))

    def generate_uniform_inputs(point_count: int, d: int) -> tuple[np.ndarray, np.ndarray]:
        return generate_unrounded_points(point_count, d), generate_unrounded_points(50, d)

    def generate_grid_inputs() -> tuple[np.ndarray, np.ndarray]:
        return rng.integers(0, 5, (40, 3)).astype(float), rng.integers(-1, 11, (20, 3)) / 2

    def generate_sift_inputs() -> tuple[np.ndarray, np.ndarray]:
        sift_descriptors = sample_descriptors(rng, 150, 128)
        principal_axes = (
            np.linalg.svd(sift_descriptors - sift_descriptors.mean(axis=0), full_matrices=False).Vh[:10].T
        )
        return sift_descriptors @ principal_axes, sample_descriptors(rng, 39, 128, "queries") @ principal_axes

    small_tree = build_tree(generate_uniform_points(rng, 6, 2))
    tree_2d, tree_4d = (
        build_tree(generate_unrounded_points(50, 2)),
        build_tree(generate_unrounded_points(90, 4)),
    )
    yield from generate_search_cases("one descent", small_tree, generate_unrounded_points(2, 2), [1])
    yield from generate_search_cases("one descent", tree_4d, generate_unrounded_points(4, 4), [1])

    part = "budget to spare"
    # A budget of 12 exceeds the node count of `small_tree`.
    yield from generate_search_cases(part, small_tree, generate_unrounded_points(3, 2), [12])
    yield from generate_search_cases(part, tree_2d, generate_unrounded_points(6, 2), [1000])
    yield from generate_search_cases(part, tree_4d, generate_unrounded_points(6, 4), [1000])
    # This tree has the most points, so a report prints its large coordinates only if no other case fails.
    large_scale_tree = build_tree(generate_unrounded_points(100, 4) * 1e7)
    yield from generate_search_cases(part, large_scale_tree, generate_unrounded_points(2, 4) * 1e7, [1000])
    yield from generate_search_cases(
        part, build_tree(generate_uniform_points(rng, 1, 2)), generate_uniform_points(rng, 1, 2), [3]
    )
    for _ in range(2):
        yield from sample_search_case(
            part, partial(generate_uniform_inputs, 50, 2), 1000, accumulate_gaps_on_same_axis
        )

    part = "a tight budget"
    yield from generate_search_cases(part, tree_4d, generate_unrounded_points(5, 4), [2, 7])
    # For a query close to a point, the search must terminate before it exhausts the budget.
    yield from generate_search_cases(part, tree_4d, rng.normal(tree_4d.points[:1], 1e-4), [7])
    yield from sample_search_case(
        part,
        partial(generate_uniform_inputs, 90, 4),
        7,
        accumulate_gaps_on_same_axis,
        sum_keys,
        use_signed_key,
        pop_newest_branch,
    )

    part = "equal keys and repeated points"
    points, queries = generate_grid_inputs()
    tree = build_tree(points)
    # Two queries lie inside the grid, one on each side of the root's plane.
    queries[:2] = queries[:2].clip(0, 4)
    queries[:2, tree.axis[0]] = tree.split[0] + np.array([-0.5, 0.5])
    yield from generate_search_cases(part, tree, np.vstack([queries[:5], points[:1]]), [100])
    yield from sample_search_case(part, generate_grid_inputs, 100, use_signed_key, pop_newest_branch)
    yield from sample_search_case(
        part, generate_grid_inputs, 100, accumulate_gaps_on_same_axis, sum_keys, sum_keys_with_right_ties
    )

    part = "SIFT descriptors"
    points, queries = generate_sift_inputs()
    tree = build_tree(points)
    queries[:2, tree.axis[0]] = tree.split[0] + np.array([-0.01, 0.01])
    queries[2] = rng.normal(points[0], 1e-4)
    yield from generate_search_cases(part, tree, queries, [12], recall_margin=0.2)
    yield from sample_search_case(
        part, generate_sift_inputs, 12, accumulate_gaps_on_same_axis, recall_margin=0.2
    )


def search_best_first(
    tree: Tree,
    query: np.ndarray,
    budget: float,
    get_priority: Callable[[float], float] = abs,
    use_stack: bool = False,
    inner_node_cost: int = 0,
    should_prune: bool = True,
    combine_keys: Callable[[float, float], float] = lambda parent_key, gap: gap,
    is_left_near: Callable[[float], bool] = lambda gap: gap <= 0,
) -> KdSearchResult:
    """Run the statement's search. Each optional parameter injects an error into one step."""
    visited, distances, queue = [], [np.inf], [(0.0, 0)]
    while queue and budget > 0:
        if not use_stack:
            queue.sort(key=lambda entry: (get_priority(entry[0]), entry[1]), reverse=True)
        gap, node = queue.pop()
        if should_prune and abs(gap) >= min(distances):
            continue
        parent_key = gap
        while tree.point[node] < 0:
            gap = query[tree.axis[node]] - tree.split[node]
            node, far_child = (tree.left[node], tree.right[node])[:: 1 if is_left_near(gap) else -1]
            queue.append((combine_keys(parent_key, gap), far_child))
            budget -= inner_node_cost
        visited.append(tree.point[node])
        distances.append(np.sqrt(np.sum((tree.points[visited[-1]] - query) ** 2)))
        budget -= 1
    return visited[np.argmin(distances) - 1], min(distances), visited


@bbf_search_problem.mistake(
    "Your key is the signed gap, so far branches on one side come first. Use its absolute value."
)
def use_signed_key(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves, get_priority=float)


@bbf_search_problem.mistake("You resume from the largest key. The most promising branch has the smallest.")
def pop_largest_key(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves, get_priority=lambda gap: -abs(gap))


@bbf_search_problem.mistake(
    "You resume from the newest branch, which is depth-first search. Use a heap, not a stack."
)
def pop_newest_branch(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves, use_stack=True)


@bbf_search_problem.mistake(
    "Your key adds up gaps along the same axis, so it can exceed the true distance. Keep one per axis."
)
def accumulate_gaps_on_same_axis(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves, combine_keys=np.hypot)


SUMMED_KEYS_MESSAGE = (
    "You add each gap to the key that you resumed from, which can exceed the distance. Use |q[k] - m|."
)


@bbf_search_problem.mistake(SUMMED_KEYS_MESSAGE)
def sum_keys(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(
        tree, query, max_leaves, combine_keys=lambda parent_key, gap: parent_key + abs(gap)
    )


@bbf_search_problem.mistake(SUMMED_KEYS_MESSAGE)
def sum_keys_with_right_ties(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(
        tree,
        query,
        max_leaves,
        combine_keys=lambda parent_key, gap: parent_key + abs(gap),
        is_left_near=lambda gap: gap < 0,
    )


@bbf_search_problem.mistake("You ignore `max_leaves`. Stop once that many points have been examined.")
def ignore_budget(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, np.inf)


@bbf_search_problem.mistake("You examine one point more than `max_leaves` allows.")
def exceed_budget_by_one(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves + 1)


@bbf_search_problem.mistake("You count inner nodes against the budget. Only leaves count.")
def count_inner_nodes(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves, inner_node_cost=1)


@bbf_search_problem.mistake(
    "You go on until the budget is spent. Stop once the smallest key is at least the best distance."
)
def omit_early_termination(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves, should_prune=False)


@bbf_search_problem.mistake(SCAN_MESSAGE)
def scan_and_replay_trace(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    distances = [np.linalg.norm(point - query) for point in tree.points]
    index, _, visited = search_best_first(tree, query, max_leaves)
    return index, float(distances[index]), visited


@bbf_search_problem.mistake("You return the squared distance. Take its root.")
def return_squared_distance(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    index, distance, visited = search_best_first(tree, query, max_leaves)
    return index, distance**2, visited


@bbf_search_problem.mistake(
    "When two keys are equal, the heap compares what comes next in your entries. Put a number there."
)
def push_incomparable_entries(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    best_match = (np.inf, -1)
    visited: list[int] = []
    queue: list[tuple[float, Any]] = [(0.0, {"node": 0})]
    while queue and queue[0][0] < best_match[0] and len(visited) < max_leaves:
        node = heapq.heappop(queue)[1]["node"]
        while tree.point[node] < 0:
            gap = query[tree.axis[node]] - tree.split[node]
            node, far_child = (tree.left[node], tree.right[node])[:: 1 if gap <= 0 else -1]
            heapq.heappush(queue, (abs(gap), {"node": far_child}))
        visited.append(tree.point[node])
        best_match = min(best_match, (float(np.linalg.norm(tree.points[visited[-1]] - query)), visited[-1]))
    return best_match[1], best_match[0], visited


@bbf_search_problem.alternative
def search_with_sorted_list(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    return search_best_first(tree, query, max_leaves)


@bbf_search_problem.alternative
def search_with_cell_distances(tree: Tree, query: np.ndarray, max_leaves: int) -> KdSearchResult:
    """Queue both children by the squared distance to their cells, which is the tightest key."""
    squared_distances: dict[int, float] = {}
    queue = [(0.0, 0, query)]
    while (
        queue
        and len(squared_distances) < max_leaves
        and queue[0][0] <= min(squared_distances.values(), default=np.inf)
    ):
        _, node, closest_point = heapq.heappop(queue)
        if tree.point[node] >= 0:
            squared_distances[tree.point[node]] = np.sum((tree.points[tree.point[node]] - query) ** 2)
            continue
        for child, clamp in ((tree.right[node], max), (tree.left[node], min)):
            child_closest_point = closest_point.copy()
            child_closest_point[tree.axis[node]] = clamp(closest_point[tree.axis[node]], tree.split[node])
            heapq.heappush(queue, (np.sum((child_closest_point - query) ** 2), child, child_closest_point))
    index = min(squared_distances, key=lambda row: squared_distances[row])
    return index, np.sqrt(squared_distances[index]), list(squared_distances)
