"""Point sets and trees for the cases, and the data that a judge needs to replay a tree search."""

from collections.abc import Callable
from typing import Any

import numpy as np
from kdtree import Tree
from kmtree import CentreTree

from assignments import samples
from assignments.search.judges import DepthFirst, Replay
from grader import Cases, case
from grader.judges import Value
from solutions import tree_search, vocabulary_tree

KdSearchResult = tuple[int, float, list[int]]
LIBRARY_TREE_CLASSES = ["scipy.spatial.cKDTree", "scipy.spatial.KDTree"]
SCAN_MESSAGE = (
    "You compute with points that are not in `visited`, as a scan of all points does. "
    "Measure a point only when the search reaches its leaf."
)
_READ_CHECKS_PER_PART = 3


def add_read_checks(cases: Cases, scenario: Callable[..., bool], reference: Callable[..., Any]) -> Cases:
    """Yield `cases`, and then some of each part again under `scenario`, which calls `check_reads`.

    Those are cases in which `reference` skips enough rows that a scan fails the part on every seed.
    """
    candidates_by_part: dict[str, list[tuple[Any, ...]]] = {}
    for plain_case in cases:
        yield plain_case
        first_argument, second_argument, *_ = plain_case.args
        points = first_argument.points if isinstance(first_argument, Tree) else second_argument
        candidates = candidates_by_part.setdefault(plain_case.part, [])
        if len(reference(*plain_case.args)[-1]) <= 0.7 * len(points):
            candidates.append(plain_case.args)
    for part, candidates in candidates_by_part.items():
        for index in np.linspace(0, len(candidates) - 1, _READ_CHECKS_PER_PART, dtype=int):
            yield case(part, *candidates[index], scenario=scenario, judge=Value())


def generate_uniform_points(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    return rng.uniform(0, 10, (n, d)).round(3)


def sample_descriptors(
    rng: np.random.Generator, n: int, d: int, array_name: str = "descriptors"
) -> np.ndarray:
    """Return the first `d` components of `n` random SIFT descriptors."""
    return rng.choice(samples.load_array("sift", array_name), n, replace=False)[:, :d].astype(float)


def build_tree(points: np.ndarray) -> Tree:
    """Build a kd-tree with reversed node numbers, so that no search can assume left child = parent + 1."""
    _, point, axis, split, left, right = tree_search.kd_build(points)
    renumbering = -np.arange(len(point)) % len(point)
    left, right = (np.where(children < 0, -1, renumbering[children]) for children in (left, right))
    return Tree(
        points,
        point[renumbering],
        axis[renumbering],
        split[renumbering],
        left[renumbering],
        right[renumbering],
    )


def build_centre_tree(rng: np.random.Generator, points: np.ndarray, k: int, depth: int) -> CentreTree:
    """Build a k-means tree in which all nodes except the root are numbered at random."""
    centres, children, leaf = vocabulary_tree.kmeans_tree(points, k, depth, rng)
    new_indices = np.append(0, 1 + rng.permutation(len(centres) - 1))
    old_indices = np.argsort(new_indices)
    return CentreTree(
        centres[old_indices],
        np.where(children < 0, -1, new_indices[children])[old_indices],
        new_indices[leaf],
    )


class SplittingPlanes:
    """The splitting planes on the path from the root to each point of a kd-tree."""

    def __init__(self, tree: Tree) -> None:
        paths = [[0]]
        for path in paths:  # breadth-first: the loop appends to paths
            if tree.point[path[-1]] < 0:
                paths += [[*path, children[path[-1]]] for children in (tree.left, tree.right)]
        padded_paths = {
            tree.point[path[-1]]: path + path[-1:] * (len(paths[-1]) - len(path)) for path in paths
        }
        path_matrix = np.array([padded_paths[row] for row in range(len(tree.points))])
        self.tree, self.parents, self.children = tree, path_matrix[:, :-1], path_matrix[:, 1:]

    def compute_signed_gaps(self, query: np.ndarray) -> np.ndarray:
        """Return, by `[point, level]`, the distance of `query` to the plane: negative on the point's side."""
        gaps = query[self.tree.axis[self.parents]] - self.tree.split[self.parents]
        signed_gaps = np.where(self.children == self.tree.left[self.parents], gaps, -gaps)
        return np.where(self.parents == self.children, -np.inf, signed_gaps)

    def _compute_bounds(self, query: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the distances from `query` to each point, to its last separating plane and to its cell."""
        points = self.tree.points
        rows, last_gap = np.arange(len(points)), np.zeros(len(points))
        cell_offsets = np.tile(
            np.abs(query - query.clip(points.min(axis=0), points.max(axis=0))), (len(points), 1)
        )
        for axes, gaps in zip(self.tree.axis[self.parents].T, self.compute_signed_gaps(query).T, strict=True):
            cell_offsets[rows, axes] = np.maximum(cell_offsets[rows, axes], gaps)
            last_gap = np.where(gaps >= 0, gaps, last_gap)
        return np.linalg.norm(points - query, axis=1), last_gap, np.linalg.norm(cell_offsets, axis=1)

    def compute_max_gaps(self, query: np.ndarray) -> np.ndarray:
        return self.compute_signed_gaps(query).max(axis=1, initial=0)

    def make_best_first_judge(self, query: np.ndarray, recall_margin: float = 1.0) -> Replay:
        return Replay(*self._compute_bounds(query), self.compute_max_gaps(query), recall_margin)

    def make_depth_first_judge(self, query: np.ndarray) -> DepthFirst:
        return DepthFirst(
            *self._compute_bounds(query), self.children.astype(np.int16), self.compute_signed_gaps(query) > 0
        )
