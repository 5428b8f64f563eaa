import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from kdtree import Tree

from assignments.search.judges import KdInvariants
from assignments.search.trees import LIBRARY_TREE_CLASSES, generate_uniform_points, sample_descriptors
from grader import Cases, case, problem
from solutions import tree_search

AxisSplit = tuple[np.ndarray, np.ndarray, float]

kd_build_problem = problem(
    "kd_build",
    tree_search.kd_build,
    points=9,
    hint=[
        "Write a recursive helper that takes the rows of a node's points and returns the node's number.",
        "Give a node its number before you build its children, so that the root is node 0.",
        "Sort the rows along the axis and cut that list in the middle. A test such as x <= median cannot "
        "separate equal points.",
    ],
    judge=KdInvariants(),
    weights={"distinct coordinates": 2},
    forbid=LIBRARY_TREE_CLASSES,
)


@kd_build_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for n, d in ((3, 2), (1, 3), (2, 2), (7, 1), (16, 2), (37, 4)):
        yield case("distinct coordinates", rng.normal(0, 1, (n, d)) * rng.uniform(1, 2, d))
    yield case("distinct coordinates", rng.exponential(1e-3, (21, 3)))
    yield case("ties and repeated points", rng.integers(0, 3, (30, 3)).astype(float))
    yield case("ties and repeated points", np.tile(generate_uniform_points(rng, 1, 2), (5, 1)))
    yield case("ties and repeated points", sample_descriptors(rng, 40, 128))


def split_by_rank(values: np.ndarray) -> AxisSplit:
    left_indices, right_indices = np.split(np.argsort(values, kind="stable"), [len(values) // 2])
    return left_indices, right_indices, (values[left_indices[-1]] + values[right_indices[0]]) / 2


def build_kd_tree(
    points: np.ndarray,
    choose_axis: Callable[[np.ndarray, int], Any] = lambda node_points, depth: node_points.var(
        axis=0
    ).argmax(),
    split_values: Callable[[np.ndarray], AxisSplit] = split_by_rank,
) -> Tree:
    """Build the statement's tree. `choose_axis` and `split_values` each inject an error into one step."""
    nodes: list[tuple[int, int, float, int, int]] = []

    def add_node(rows: np.ndarray, depth: int) -> int:
        node = len(nodes)
        nodes.append((rows[0], -1, 0.0, -1, -1))
        if depth > len(points):
            raise RecursionError
        if len(rows) > 1:
            axis = choose_axis(points[rows], depth)
            left_indices, right_indices, split = split_values(points[rows, axis])
            children = [
                add_node(rows[indices], depth + 1) if len(indices) else -1
                for indices in (left_indices, right_indices)
            ]
            nodes[node] = (-1, axis, split, children[0], children[1])
        return node

    add_node(np.arange(len(points)), 0)
    return Tree(points, *map(np.array, zip(*nodes, strict=True)))


def split_by_value(values: np.ndarray, split: float) -> AxisSplit:
    return np.flatnonzero(values <= split), np.flatnonzero(values > split), split


@kd_build_problem.mistake(
    "You take the axes in turn. Each node splits the axis along which its own points vary most."
)
def cycle_axes(points: np.ndarray) -> Tree:
    return build_kd_tree(points, lambda node_points, depth: depth % points.shape[1])


@kd_build_problem.mistake("You choose the axis from the variance of all points. Use only those of the node.")
def use_global_variance(points: np.ndarray) -> Tree:
    return build_kd_tree(points, lambda node_points, depth: points.var(axis=0).argmax())


@kd_build_problem.mistake("You choose the axis of widest range. Choose that of largest variance.")
def choose_widest_range(points: np.ndarray) -> Tree:
    return build_kd_tree(points, lambda node_points, depth: np.ptp(node_points, axis=0).argmax())


@kd_build_problem.mistake("You split at the mean, which leaves the sides unequal. Split at the median.")
def split_at_mean(points: np.ndarray) -> Tree:
    return build_kd_tree(points, split_values=lambda values: split_by_value(values, values.mean()))


@kd_build_problem.mistake(
    "You send every point that equals the median to one side, so equal points are never separated. "
    "Halve the points by rank."
)
def send_ties_left(points: np.ndarray) -> Tree:
    return build_kd_tree(points, split_values=lambda values: split_by_value(values, np.median(values)))


@kd_build_problem.mistake(
    "The median point goes to neither child. Inner nodes hold no point, so pass it down too."
)
def drop_median_point(points: np.ndarray) -> Tree:
    def split_without_median(values: np.ndarray) -> AxisSplit:
        left_indices, right_indices, _ = split_by_rank(values)
        return left_indices, right_indices[1:], values[right_indices[0]]

    return build_kd_tree(points, split_values=split_without_median)


@kd_build_problem.alternative
def build_with_midpoint_split(points: np.ndarray) -> Tree:
    return build_kd_tree(points)


@kd_build_problem.alternative
def build_with_argpartition(points: np.ndarray) -> Tree:
    def split_values(values: np.ndarray) -> AxisSplit:
        left_indices, right_indices = np.split(np.argpartition(values, len(values) // 2), [len(values) // 2])
        return left_indices, right_indices, values[right_indices[0]]

    return build_kd_tree(
        points, lambda node_points, depth: node_points.std(axis=0, ddof=1).argmax(), split_values
    )


@kd_build_problem.alternative
def build_breadth_first(points: np.ndarray) -> list[Any]:
    """Break ties in favour of the last axis and the last row."""
    row_groups, nodes = [list(range(len(points)))], []
    for rows in row_groups:
        if len(rows) == 1:
            nodes.append((rows[0], -1, 0, -1, -1))
            continue
        columns = points[rows].T.tolist()
        means = map(statistics.fmean, columns)
        _, axis = max((sum((x - mean) ** 2 for x in columns[k]), k) for k, mean in enumerate(means))
        sorted_rows = [-int(row) for _, row in sorted(zip(columns[axis], -np.array(rows), strict=True))]
        left_count = (len(rows) + 1) // 2
        nodes.append(
            (-1, axis, points[sorted_rows[left_count - 1], axis], len(row_groups) + 1, len(row_groups))
        )
        row_groups += [sorted_rows[left_count:], sorted_rows[:left_count]]
    return [points, *zip(*nodes, strict=True)]
