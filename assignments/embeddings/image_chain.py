import math

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, depth_first_order, minimum_spanning_tree
from scipy.spatial.distance import cdist

from assignments.embeddings.input_generators import generate_blobs
from assignments.embeddings.judges import NearestNext, ShortPath
from grader import Cases, case, problem
from solutions import image_layout
from solutions.neighbour_embedding import sne_probabilities

image_chain_problem = problem(
    "image_chain",
    image_layout.image_chain,
    points=8,
    hint=[
        "Keep two things up to date: where you are now, and which points you have visited, "
        "the start among them.",
        "Give visited points an infinite distance. "
        "If you remove them from the array, the indices of the others shift.",
        "For short_chain, print the length of your path beside that of "
        "scipy.sparse.csgraph.minimum_spanning_tree.",
        "For a method that always works, walk round the tree, down each branch and back. How long is "
        "that walk? What happens to its length if you skip the points that you have seen?",
    ],
    weights={"scattered points": 2},
)
short_chain_target = image_chain_problem.also(image_layout.short_chain)


@image_chain_problem.cases
def _(rng: np.random.Generator) -> Cases:
    inputs = [
        ("scattered points", generate_blobs(rng, N, s, 4) / 2)
        for N, s in ((4, 2), (2, 1), (12, 1), (25, 3), (40, 2))
    ]
    for shape in ((2, 3), (4, 5)):
        lattice = np.argwhere(np.ones(shape)) + rng.integers(-3, 0, 2).astype(float)
        inputs.append(("ties and duplicates", rng.permutation(np.vstack([lattice, lattice[::3]]))))
    for part, Y in inputs:
        yield case(part, Y, int(rng.integers(1, len(Y))), judge=NearestNext(cdist(Y, Y)))
    Y = rng.uniform(-3, 3, (9, 2)).round(2)
    yield case("scattered points", Y, 0, judge=NearestNext(cdist(Y, Y)))
    # From point 1, the duplicates are nearest in Euclidean distance, and point 2 in city-block distance.
    Y = np.array([[2.0, 2], [0, 0], [3, 0], [2, 2]]) + rng.integers(-3, 0, 2)
    for part, points in (("scattered points", Y[:3]), ("ties and duplicates", Y)):
        yield case(part, points, 1, judge=NearestNext(cdist(points, points)))


def build_greedy_path(costs: np.ndarray, start: int) -> list[int]:
    path = [start]
    for _ in costs[1:]:
        costs[:, path[-1]] = np.inf
        path.append(int(costs[path[-1]].argmin()))
    return path


def compute_q(Y: np.ndarray) -> np.ndarray:
    return sne_probabilities(Y, np.full(len(Y), np.sqrt(0.5)))


@image_chain_problem.mistake(
    "Your chain returns to points that it has visited. Rule out all of them, not just the present one."
)
def revisit_points(Y: np.ndarray, start: int) -> list[int]:
    path, most_probable_successors = [start], compute_q(Y).argmax(axis=1)
    for _ in Y[1:]:
        path.append(most_probable_successors[path[-1]])
    return path


@image_chain_problem.mistake("You read a column of q. The chances of moving on from point i are in row i.")
def read_q_by_column(Y: np.ndarray, start: int) -> list[int]:
    return build_greedy_path(-compute_q(Y).T, start)


@image_chain_problem.mistake(
    "You sort the points by their distance from the start. Measure each step from the latest point."
)
def sort_by_distance_from_start(Y: np.ndarray, start: int) -> np.ndarray:
    return np.argsort(cdist(Y, Y)[start] - (np.arange(len(Y)) == start), kind="stable")


@image_chain_problem.mistake("You always begin at point 0. Begin at `start`.")
def ignore_start(Y: np.ndarray, start: int) -> list[int]:
    return build_greedy_path(cdist(Y, Y), 0)


@image_chain_problem.mistake("You add up the coordinates' differences. Use the Euclidean distance.")
def use_manhattan_distance(Y: np.ndarray, start: int) -> list[int]:
    return build_greedy_path(cdist(Y, Y, "cityblock"), start)


@image_chain_problem.mistake("Your chain leaves out the start. It is the first entry.")
def omit_start(Y: np.ndarray, start: int) -> list[int]:
    return build_greedy_path(cdist(Y, Y), start)[1:]


@image_chain_problem.mistake(
    "You rule out every point at distance zero. A duplicate is the nearest point of all."
)
def exclude_zero_distances(Y: np.ndarray, start: int) -> list[int]:
    distances = cdist(Y, Y)
    return build_greedy_path(np.where(distances > 0, distances, 1e300), start)


@image_chain_problem.mistake("You measure distances in the first two coordinates alone. Y may have three.")
def use_first_two_coordinates(Y: np.ndarray, start: int) -> list[int]:
    return build_greedy_path(cdist(Y[:, :2], Y[:, :2]), start)


@image_chain_problem.alternative
def solve_with_largest_q(Y: np.ndarray, start: int) -> np.ndarray:
    return np.array(build_greedy_path(-compute_q(Y), start))


@image_chain_problem.alternative
def solve_with_reversed_ties(Y: np.ndarray, start: int) -> list[int]:
    path = [start]
    while unvisited_indices := [j for j in reversed(range(len(Y))) if j not in path]:
        path.append(min(unvisited_indices, key=lambda j: math.dist(Y[path[-1]], Y[j])))
    return path


def compute_max_greedy_length(distances: np.ndarray) -> float:
    """Return the maximum length of a greedy path over all start points, vectorized over the starts."""
    current_indices = start_indices = np.arange(len(distances))
    visited_penalties, path_lengths = np.zeros(distances.shape), np.zeros(len(distances))
    for _ in start_indices[1:]:
        visited_penalties[start_indices, current_indices] = np.inf
        step_costs = distances[current_indices] + visited_penalties
        current_indices, path_lengths = step_costs.argmin(axis=1), path_lengths + step_costs.min(axis=1)
    return path_lengths.max()


@short_chain_target.cases
def _(rng: np.random.Generator) -> Cases:
    for N, s in ((5, 2), (40, 3), (60, 2), (80, 2)):
        while True:
            Y = rng.uniform(-4, 4, (N, s))
            spanning_tree_length = float(minimum_spanning_tree(cdist(Y, Y)).sum())
            if compute_max_greedy_length(cdist(Y, Y)) < 2 * spanning_tree_length:
                break
        yield case("a short chain of your own", Y, judge=ShortPath(spanning_tree_length))


@short_chain_target.mistake("You sort the points on one axis, so the path zigzags along the others.")
def sort_on_first_axis(Y: np.ndarray) -> np.ndarray:
    return np.argsort(Y[:, 0])


@short_chain_target.mistake(
    "You walk the tree breadth first, and jump between its branches. Finish one branch at a time."
)
def traverse_breadth_first(Y: np.ndarray) -> np.ndarray:
    return breadth_first_order(minimum_spanning_tree(cdist(Y, Y)), 0, directed=False)[0]


@short_chain_target.mistake(
    "Your walk misses points, as SciPy stores each edge of the tree one way. Pass directed=False."
)
def traverse_directed_edges(Y: np.ndarray) -> np.ndarray:
    return depth_first_order(minimum_spanning_tree(cdist(Y, Y)), 0)[0]


@short_chain_target.alternative
def solve_greedily_from_last_point(Y: np.ndarray) -> list[int]:
    return build_greedy_path(cdist(Y, Y), len(Y) - 1)


@short_chain_target.alternative
def solve_with_nearest_insertion(Y: np.ndarray) -> list[int]:
    """Select points as Prim's algorithm does, and insert each after its nearest point in the path."""
    distances, path = cdist(Y, Y), [0]
    while len(path) < len(Y):
        distances[:, path] = np.inf
        path_index, point_index = divmod(int(distances[path].argmin()), len(Y))
        path.insert(path_index + 1, point_index)
    return path
