import math
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
from read_checks import check_reads
from scipy.cluster import hierarchy

from assignments.search.judges import RangeReplay
from assignments.search.trees import (
    LIBRARY_TREE_CLASSES,
    add_read_checks,
    generate_uniform_points,
    sample_descriptors,
)
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import ball_trees

BoundingBalls = tuple[np.ndarray, np.ndarray]
RangeSearchResult = tuple[list[int], list[int]]

ball_tree_problem = problem(
    "ball_tree",
    ball_trees.ball_tree,
    points=9,
    hint=[
        "Children come before their parent, so one pass over `merges` can list each node's points.",
        "Draw a node's ball and the query's ball. They miss each other when the centres are how far apart?",
        "A leaf is a ball of radius 0, so the test that skips a node also decides whether a point is found.",
    ],
    judge=Items({"centres": Value(), "radii": Value(atol=1e-6)}),
    weights={"centres and radii": 3, "range search": 4, "points on the boundary": 2},
    forbid=LIBRARY_TREE_CLASSES,
)
ball_search_target = ball_tree_problem.also(ball_trees.ball_search)


def compute_merges(points: np.ndarray) -> np.ndarray:
    return hierarchy.linkage(points, "average")[:, :2].astype(int)


@ball_tree_problem.cases
def _(rng: np.random.Generator) -> Cases:
    point_sets = [generate_uniform_points(rng, n, d) for n, d in ((3, 2), (2, 1), (12, 2), (25, 4))]
    for points in [*point_sets, rng.integers(0, 3, (12, 2)).astype(float), sample_descriptors(rng, 10, 32)]:
        yield case("centres and radii", points, compute_merges(points))


def get_member_rows(merges: np.ndarray, node: int) -> list[int]:
    if node <= len(merges):
        return [node]
    return [row for child in merges[node - len(merges) - 1] for row in get_member_rows(merges, child)]


def compute_bounding_balls(points: np.ndarray, merges: np.ndarray, centres: np.ndarray) -> BoundingBalls:
    radii = [
        max(math.dist(points[row], centre) for row in get_member_rows(merges, node))
        for node, centre in enumerate(centres)
    ]
    return centres, np.array(radii)


@ball_tree_problem.mistake(
    "You put a centre midway between those of the children. The larger child must count for more."
)
def average_child_centres(points: np.ndarray, merges: np.ndarray) -> BoundingBalls:
    centres = list(points)
    for first_child, second_child in merges:
        centres.append((centres[first_child] + centres[second_child]) / 2)
    return compute_bounding_balls(points, merges, np.array(centres))


@ball_tree_problem.mistake("Your radii are squared. Take their roots.")
def return_squared_radii(points: np.ndarray, merges: np.ndarray) -> BoundingBalls:
    centres, radii = ball_trees.ball_tree(points, merges)
    return centres, radii**2


@ball_tree_problem.mistake(
    "Your ball encloses the balls of the children. It need only reach the farthest point."
)
def enclose_child_balls(points: np.ndarray, merges: np.ndarray) -> BoundingBalls:
    centres, radii = ball_trees.ball_tree(points, merges)
    for node, children in enumerate(merges, len(points)):
        radii[node] = max(math.dist(centres[node], centres[child]) + radii[child] for child in children)
    return centres, radii


@ball_tree_problem.alternative
def solve_with_running_sums(points: np.ndarray, merges: np.ndarray) -> BoundingBalls:
    node_sums = [np.append(point, 1) for point in points]
    for first_child, second_child in merges:
        node_sums.append(node_sums[first_child] + node_sums[second_child])
    return compute_bounding_balls(
        points, merges, np.array([node_sum[:-1] / node_sum[-1] for node_sum in node_sums])
    )


@ball_tree_problem.alternative
def solve_with_expanded_squares(points: np.ndarray, merges: np.ndarray) -> BoundingBalls:
    membership = np.array(
        [np.isin(range(len(points)), get_member_rows(merges, i)) for i in range(2 * len(points) - 1)]
    )
    centres = membership @ points / membership.sum(axis=1, keepdims=True)
    squared_distances = (
        np.sum(centres**2, axis=1)[:, None] - 2 * centres @ points.T + np.sum(points**2, axis=1)
    )
    return centres, np.sqrt((squared_distances * membership).max(axis=1).clip(0))


def generate_search_cases(part: str, points: np.ndarray, ranges: list[tuple[np.ndarray, float]]) -> Cases:
    n, merges = len(points), compute_merges(points)
    centres, radii = ball_trees.ball_tree(points, merges)
    parents = n + np.argsort(merges.ravel()) // 2
    for query, eps in ranges:
        distances = np.linalg.norm(centres - query, axis=1)
        # If an inner ball is tangent to the query ball, the result would depend on rounding.
        if np.abs(distances - radii - eps)[n:].min() > 1e-6:
            intersects_range, is_inside_range = distances <= radii + eps, distances + radii <= eps + 1e-6
            judge = RangeReplay(
                distances[:n] <= eps,
                parents,
                intersects_range[parents],
                (intersects_range & ~is_inside_range)[parents],
            )
            yield case(part, merges, centres, radii, query, eps, judge=judge)


@ball_search_target.scenario
def check_ball_search_reads(
    code: Any, merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> bool:
    return check_reads(code.ball_search, (merges, centres, radii, query, eps), centres, query)


@ball_search_target.cases
def _(rng: np.random.Generator) -> Cases:
    return add_read_checks(generate_plain_cases(rng), check_ball_search_reads, ball_trees.ball_search)


def generate_plain_cases(rng: np.random.Generator) -> Cases:
    for n, d, query_count, scale in ((4, 2, 2, 1), (40, 2, 6, 0.1), (40, 3, 4, 1)):
        points = generate_uniform_points(rng, n, d) * scale
        ranges = [
            (query * scale, rng.uniform(1, 3.5) * scale)
            for query in generate_uniform_points(rng, query_count, d)
        ]
        yield from generate_search_cases("range search", points, ranges)
    yield from generate_search_cases("range search", points, [(points[0] + 100, 1.0), (points[1], 100.0)])
    # Integer coordinates keep distances such as 5 exact.
    points = rng.permutation(np.argwhere(np.ones((9, 9))))[:35].astype(float)
    offsets = [(3, 4), (0, 2), (-1, 0)]
    ranges = [(point + offset, math.hypot(*offset)) for point in points for offset in offsets]
    yield from islice(generate_search_cases("points on the boundary", points, ranges), 15)


def traverse_tree(
    merges: np.ndarray,
    centres: np.ndarray,
    query: np.ndarray,
    should_expand: Callable[[int, float], bool],
    is_in_range: Callable[[float], bool],
    select_children: Callable[[np.ndarray], list[int]] = list,
) -> RangeSearchResult:
    """Traverse breadth-first. The predicates take the distance from `query` to a node's centre."""
    n, result_rows, visited = len(merges) + 1, [], [len(centres) - 1]
    for node in visited:
        distance = float(np.linalg.norm(centres[node] - query))
        if node < n and is_in_range(distance):
            result_rows.append(node)
        elif node >= n and should_expand(node, distance):
            visited += select_children(merges[node - n])
    return result_rows, visited


@ball_search_target.mistake(
    "You skip a node whenever the query is outside its ball. The range reaches eps further."
)
def prune_without_eps(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    return traverse_tree(
        merges,
        centres,
        query,
        lambda node, distance: distance <= radii[node],
        lambda distance: distance <= eps,
    )


@ball_search_target.mistake(
    "You skip a node whenever its centre is out of range. Its points lie up to its radius nearer."
)
def prune_without_radius(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    return traverse_tree(
        merges, centres, query, lambda node, distance: distance <= eps, lambda distance: distance <= eps
    )


@ball_search_target.mistake("You follow only the nearer child. The range may meet both balls.")
def visit_nearer_child_only(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    return traverse_tree(
        merges,
        centres,
        query,
        lambda node, distance: distance <= radii[node] + eps,
        lambda distance: distance <= eps,
        lambda children: [min(children, key=lambda child: math.dist(centres[child], query))],
    )


@ball_search_target.mistake("You compare squares term by term, but (r + eps)² is not r² + eps².")
def square_terms_separately(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    return traverse_tree(
        merges,
        centres,
        query,
        lambda node, distance: distance**2 <= radii[node] ** 2 + eps**2,
        lambda distance: distance <= eps,
    )


@ball_search_target.mistake("You compare a squared distance with r + eps, which is not squared.")
def compare_squared_distance(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    return traverse_tree(
        merges,
        centres,
        query,
        lambda node, distance: distance**2 <= radii[node] + eps,
        lambda distance: distance**2 <= eps,
    )


@ball_search_target.mistake("You leave out points at exactly eps. The range is closed.")
def exclude_boundary(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    return traverse_tree(
        merges,
        centres,
        query,
        lambda node, distance: distance < radii[node] + eps,
        lambda distance: distance < eps,
    )


@ball_search_target.mistake("You never skip a node, so you visit the whole tree.")
def omit_pruning(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    return traverse_tree(
        merges, centres, query, lambda node, distance: True, lambda distance: distance <= eps
    )


@ball_search_target.mistake(
    "`visited` lacks the nodes that you skipped. You measured their centres too, so list them."
)
def omit_pruned_nodes_from_trace(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    result_rows, visited = ball_trees.ball_search(merges, centres, radii, query, eps)
    return result_rows, [node for node in visited if math.dist(centres[node], query) <= radii[node] + eps]


@ball_search_target.mistake(
    "You compute with centres of nodes that are not in `visited`, as a scan of all centres does. "
    "Measure a centre only when the search reaches its node."
)
def scan_and_replay_trace(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    distances = np.linalg.norm(centres[: len(merges) + 1] - query, axis=1)
    _, visited = ball_trees.ball_search(merges, centres, radii, query, eps)
    return np.flatnonzero(distances <= eps).tolist(), visited


@ball_search_target.alternative
def search_breadth_first(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    n, result_rows, visited, level = len(merges) + 1, [], [], np.array([len(centres) - 1])
    while len(level):
        visited += level.tolist()
        level = level[np.sum((centres[level] - query) ** 2, axis=1) <= (radii[level] + eps) ** 2]
        result_rows += level[level < n].tolist()
        level = merges[level[level >= n] - n].ravel()
    return result_rows, visited


@ball_search_target.alternative
def collect_contained_subtrees(
    merges: np.ndarray, centres: np.ndarray, radii: np.ndarray, query: np.ndarray, eps: float
) -> RangeSearchResult:
    result_rows, visited, stack = [], [], [len(radii) - 1]
    while stack:
        visited.append(node := stack.pop())
        distance = math.dist(query, centres[node])
        if distance + radii[node] <= eps:
            result_rows += get_member_rows(merges, node)
        elif distance - radii[node] <= eps:
            stack += list(merges[node - len(merges) - 1])
    return sorted(result_rows), visited[::-1]
