import math
from collections.abc import Callable, Iterable
from itertools import combinations, permutations
from typing import Any

import numpy as np

from assignments.search.judges import SameRecords
from grader import Cases, case, problem
from grader.judges import Value
from solutions import hashing

BasisEntry = tuple[int, int, int, int]
GeometricHashTable = dict[tuple[int, int], list[BasisEntry]]
BasisIndices = tuple[int, int, int]
VoteCounts = dict[BasisEntry, int]

geometric_hash_problem = problem(
    "geometric_hash",
    hashing.geometric_hash,
    points=6,
    hint=[
        "x - o = c1 (p - o) + c2 (q - o) is a system of two linear equations. Which vectors are its columns?",
        "`itertools.permutations` lists ordered triples. `int` rounds towards 0, and `floor` rounds down.",
        "For each scene point, gather the entries of its cells in a set, and then give each one vote.",
    ],
    judge=SameRecords(counts=False),
    weights={"affine coordinates": 2, "the table": 3, "votes in one cell": 2},
)
affine_coordinates_target = geometric_hash_problem.also(hashing.affine_coordinates, judge=Value(atol=1e-9))
hash_votes_target = geometric_hash_problem.also(hashing.hash_votes, judge=SameRecords(counts=True))


def generate_model(rng: np.random.Generator, n: int) -> np.ndarray:
    """Return `n` points, no three nearly collinear. They are unrounded, so none lies on a cell boundary."""
    while True:
        points = rng.uniform(-5, 5, (n, 2))
        triples = points[list(combinations(range(n), 3))]
        if np.abs(np.linalg.det(triples[:, 1:] - triples[:, :1])).min() > 1:
            return points


@affine_coordinates_target.cases
def _(rng: np.random.Generator) -> Cases:
    for n in (1, 2, 3, 12):
        yield case("affine coordinates", rng.uniform(-9, 9, (n, 2)).round(1), generate_model(rng, 3).round(1))


@affine_coordinates_target.mistake(
    "You leave the origin in. Subtract o from the points too, not only from p and q."
)
def omit_origin_subtraction(points: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return hashing.affine_coordinates(points + basis[0], basis)


@affine_coordinates_target.mistake(
    "You project onto each axis, which works only if they are perpendicular. Solve the system."
)
def project_onto_axes(points: np.ndarray, basis: np.ndarray) -> np.ndarray:
    axes = basis[1:] - basis[0]
    return (points - basis[0]) @ axes.T / np.sum(axes**2, axis=1)


@affine_coordinates_target.mistake(
    "You take dot products with the axes, which are not orthonormal. Solve the system."
)
def return_dot_products(points: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return (points - basis[0]) @ (basis[1:] - basis[0]).T


@affine_coordinates_target.mistake("Your matrix has p - o and q - o as its rows. They are its columns.")
def transpose_basis_matrix(points: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return np.linalg.solve(basis[1:] - basis[0], (points - basis[0]).T).T


def apply_cramers_rule(points: np.ndarray, basis: np.ndarray) -> list[tuple[float, float]]:
    (a, b), (c, d) = (basis[1:] - basis[0]).tolist()
    determinant = a * d - b * c
    return [
        ((x * d - y * c) / determinant, (a * y - b * x) / determinant)
        for x, y in (points - basis[0]).tolist()
    ]


@affine_coordinates_target.alternative
def solve_with_cramers_rule(points: np.ndarray, basis: np.ndarray) -> list[tuple[float, float]]:
    return apply_cramers_rule(points, basis)


@affine_coordinates_target.alternative
def solve_with_barycentric_coordinates(points: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return (np.insert(points, 2, 1, axis=1) @ np.linalg.inv(np.insert(basis, 2, 1, axis=1)))[:, 1:]


@geometric_hash_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for model_sizes, cell in (([4], 0.5), ([5, 4], 0.3), ([4, 4], 2.0)):
        yield case("the table", [generate_model(rng, n) for n in model_sizes], cell)


def compute_cell_keys(
    points: np.ndarray,
    basis: Iterable[int],
    cell: float,
    round_to_integer: Callable[[float], int] = math.floor,
) -> list[tuple[int, int]]:
    basis_rows = list(basis)
    indexed_coordinates = enumerate(apply_cramers_rule(points, points[basis_rows]))
    return [
        (round_to_integer(c1 / cell), round_to_integer(c2 / cell))
        for row, (c1, c2) in indexed_coordinates
        if row not in basis_rows
    ]


def build_table(
    models: list[np.ndarray],
    cell: float,
    round_to_integer: Callable[[float], int] = math.floor,
    enumerate_bases: Callable[[range, int], Iterable[Any]] = permutations,
) -> GeometricHashTable:
    table: GeometricHashTable = {}
    for model_index, model in enumerate(models):
        for o, p, q in enumerate_bases(range(len(model)), 3):
            for key in compute_cell_keys(model, (o, p, q), cell, round_to_integer):
                table.setdefault(key, []).append((model_index, o, p, q))
    return table


@geometric_hash_problem.mistake(
    "You round towards 0, so the cells on both sides of an axis merge. Round down, with `floor`."
)
def truncate_cell_indices(models: list[np.ndarray], cell: float) -> GeometricHashTable:
    return build_table(models, cell, int)


@geometric_hash_problem.mistake("You round to the nearest whole number. Round down, with `floor`.")
def round_cell_indices(models: list[np.ndarray], cell: float) -> GeometricHashTable:
    return build_table(models, cell, round)


@geometric_hash_problem.mistake("You take each triple in one order only. All six orders are different bases.")
def use_unordered_bases(models: list[np.ndarray], cell: float) -> GeometricHashTable:
    return build_table(models, cell, enumerate_bases=combinations)


@geometric_hash_problem.mistake(
    "Each entry replaces those that were in its cell. Append it to the cell's list."
)
def overwrite_cell_entries(models: list[np.ndarray], cell: float) -> GeometricHashTable:
    return {key: entries[-1:] for key, entries in build_table(models, cell).items()}


@geometric_hash_problem.alternative
def build_with_loops(models: list[np.ndarray], cell: float) -> GeometricHashTable:
    return build_table(models, cell)


@geometric_hash_problem.alternative
def build_with_sets_and_float_keys(
    models: list[np.ndarray], cell: float
) -> dict[tuple[float, float], set[BasisEntry]]:
    return {(float(i), float(j)): set(entries) for (i, j), entries in build_table(models, cell).items()}


@hash_votes_target.cases
def _(rng: np.random.Generator) -> Cases:
    for model_sizes, cell, clutter_count in (([4], 0.5, 0), ([4, 5], 0.4, 4), ([5], 1.5, 5)):
        models = [generate_model(rng, n) for n in model_sizes]
        table = hashing.geometric_hash(models, cell)
        unwarped_points = np.vstack([models[-1], rng.uniform(-5, 5, (clutter_count, 2))])
        warp = generate_model(rng, 3)
        permutation = rng.permutation(len(unwarped_points))
        scene = (unwarped_points @ (warp[1:] - warp[0]) + warp[0])[permutation]
        for part, reach in (("votes in one cell", 0), ("votes in nearby cells", 1 + (clutter_count == 4))):
            for _ in range(2):
                basis = np.argsort(permutation)[rng.permutation(model_sizes[-1])[:3]]
                yield case(part, table, scene, tuple(basis.tolist()), cell, reach)
    # The last two points share a cell, so the table lists the entry of the basis twice in that cell.
    model = generate_model(rng, 3)
    coordinates = rng.integers(2, 5, 2) + np.array([[0.3, 0.4], [0.6, 0.7]])
    model = np.vstack([model, model[0] + 0.7 * coordinates @ (model[1:] - model[0])])
    yield case("votes in one cell", hashing.geometric_hash([model], 0.7), model, (0, 1, 2), 0.7, 0)


def count_votes(
    table: GeometricHashTable,
    cells: list[tuple[int, int]],
    is_near: Callable[[int, int], bool],
    collect_entries: Callable[[Iterable[BasisEntry]], Iterable[BasisEntry]] = set,
) -> VoteCounts:
    votes: VoteCounts = {}
    for i, j in cells:
        for entry in collect_entries(
            cell_entry
            for (a, b), entries in table.items()
            if is_near(abs(a - i), abs(b - j))
            for cell_entry in entries
        ):
            votes[entry] = votes.get(entry, 0) + 1
    return votes


@hash_votes_target.mistake(
    "One scene point can give an entry several votes. It should give each at most one."
)
def count_duplicate_votes(
    table: GeometricHashTable, scene: np.ndarray, basis: BasisIndices, cell: float, reach: int
) -> VoteCounts:
    return count_votes(table, compute_cell_keys(scene, basis, cell), lambda a, b: max(a, b) <= reach, list)


@hash_votes_target.mistake("You leave out the diagonal neighbours. Both indices may differ by up to `reach`.")
def omit_diagonal_neighbours(
    table: GeometricHashTable, scene: np.ndarray, basis: BasisIndices, cell: float, reach: int
) -> VoteCounts:
    return count_votes(table, compute_cell_keys(scene, basis, cell), lambda a, b: a + b <= reach)


@hash_votes_target.mistake("You ignore `reach`, and look only in the point's own cell.")
def ignore_reach(
    table: GeometricHashTable, scene: np.ndarray, basis: BasisIndices, cell: float, reach: int
) -> VoteCounts:
    return hashing.hash_votes(table, scene, basis, cell, 0)


@hash_votes_target.mistake(
    "You round towards 0, but the table's cells were found by rounding down. Use `floor`."
)
def truncate_scene_cell_indices(
    table: GeometricHashTable, scene: np.ndarray, basis: BasisIndices, cell: float, reach: int
) -> VoteCounts:
    return count_votes(table, compute_cell_keys(scene, basis, cell, int), lambda a, b: max(a, b) <= reach)


@hash_votes_target.alternative
def vote_by_scanning_cells(
    table: GeometricHashTable, scene: np.ndarray, basis: BasisIndices, cell: float, reach: int
) -> VoteCounts:
    return count_votes(table, compute_cell_keys(scene, basis, cell), lambda a, b: max(a, b) <= reach)


@hash_votes_target.alternative
def include_zero_votes(
    table: GeometricHashTable, scene: np.ndarray, basis: BasisIndices, cell: float, reach: int
) -> VoteCounts:
    zero_votes = {entry: 0 for entries in table.values() for entry in entries}
    return zero_votes | hashing.hash_votes(table, scene, basis, cell, reach)
