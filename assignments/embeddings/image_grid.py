from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment, linprog
from scipy.sparse import eye, kron
from scipy.spatial.distance import cdist

from assignments.embeddings.input_generators import generate_blobs
from assignments.embeddings.judges import Seating
from assignments.exposure import CandidateCase, sample_exposing_case
from grader import Cases, problem
from solutions import image_layout

image_grid_problem = problem(
    "image_grid",
    image_layout.image_grid,
    points=3,
    hint=[
        "Build the matrix of what it costs to put each point in each cell. "
        "What is left is a classic problem.",
        "A point's best cell may be needed more by another, so decide for all at once: "
        "see linear_sum_assignment.",
    ],
)


def scale_to_unit_square(Y: np.ndarray) -> np.ndarray:
    return np.column_stack(
        [np.interp(coordinates, (coordinates.min(), coordinates.max()), (0, 1)) for coordinates in Y.T]
    )


def compute_cell_costs(points: np.ndarray, rows: int, columns: int) -> np.ndarray:
    row, column = np.divmod(np.arange(rows * columns), columns)
    return cdist(points, np.column_stack([column / (columns - 1), row / (rows - 1)])) ** 2


@image_grid_problem.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_candidate(N: int, rows: int, columns: int) -> CandidateCase:
        Y = (generate_blobs(rng, N, 2, 3) * rng.permutation([1, 12]) + rng.uniform(-40, 40, 2)).round(3)
        return (Y, rows, columns), Seating(compute_cell_costs(scale_to_unit_square(Y), rows, columns))

    for N, rows, columns in ((4, 2, 2), (20, 4, 5), (27, 9, 3), (3, 2, 3), (14, 5, 4), (25, 5, 8)):
        part = "full grids" if rows * columns == N else "spare cells"
        # These mistakes often leave the optimal assignment unchanged, especially on a full grid that is
        # nearly square.
        mistakes = (
            (
                divide_by_cell_count,
                minimise_unsquared_distances,
                omit_scaling,
                scale_by_global_range,
                double_x_range,
            )
            if N >= 25
            else ()
        )
        yield from sample_exposing_case(
            part, partial(generate_candidate, N, rows, columns), image_layout.image_grid, mistakes
        )


def double_x_range(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return linear_sum_assignment(compute_cell_costs(scale_to_unit_square(Y) * [2, 1], rows, columns))[1]


@image_grid_problem.mistake(
    "Each point takes its nearest cell, so some share one. A cell holds one point at most."
)
def assign_nearest_cells(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return compute_cell_costs(scale_to_unit_square(Y), rows, columns).argmin(axis=1)


@image_grid_problem.mistake(
    "Each point in turn takes the nearest free cell, which leaves the last ones far away. "
    "Decide for all at once."
)
def assign_greedily(Y: np.ndarray, rows: int, columns: int) -> list[int]:
    cells: list[int] = []
    for point_costs in compute_cell_costs(scale_to_unit_square(Y), rows, columns):
        point_costs[cells] = np.inf
        cells.append(point_costs.argmin())
    return cells


@image_grid_problem.mistake("You do not scale the points. Each axis must run from 0 to 1, as the grid does.")
def omit_scaling(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return linear_sum_assignment(compute_cell_costs(Y, rows, columns))[1]


@image_grid_problem.mistake("You scale both axes by one range. Each has its own minimum and maximum.")
def scale_by_global_range(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return linear_sum_assignment(compute_cell_costs((Y - Y.min()) / np.ptp(Y), rows, columns))[1]


@image_grid_problem.mistake(
    "Your cells stop short of 1. Divide by columns - 1 and rows - 1, not by columns and rows."
)
def divide_by_cell_count(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    cell_positions = np.argwhere(np.ones((rows, columns)))[:, ::-1] / [columns, rows]
    return linear_sum_assignment(cdist(scale_to_unit_square(Y), cell_positions, "sqeuclidean"))[1]


@image_grid_problem.mistake("You return the point of each cell. Return the cell of each point.")
def return_inverse_permutation(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return np.argsort(image_layout.image_grid(Y, rows, columns))


@image_grid_problem.mistake("You minimise the sum of the distances. It should be the sum of their squares.")
def minimise_unsquared_distances(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return linear_sum_assignment(np.sqrt(compute_cell_costs(scale_to_unit_square(Y), rows, columns)))[1]


@image_grid_problem.mistake("You have the axes the other way round. The first coordinate chooses the column.")
def swap_axes(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return image_layout.image_grid(Y[:, ::-1], rows, columns)


@image_grid_problem.alternative
def solve_with_linear_programme(Y: np.ndarray, rows: int, columns: int) -> np.ndarray:
    costs = compute_cell_costs(scale_to_unit_square(Y), rows, columns)
    N, cell_count = costs.shape
    cell_constraints, point_constraints = (
        kron(np.ones((1, N)), eye(cell_count)),
        kron(eye(N), np.ones((1, cell_count))),
    )
    assignment_matrix = linprog(
        1000 * costs.ravel(), cell_constraints, np.ones(cell_count), point_constraints, np.ones(N)
    ).x
    return assignment_matrix.reshape(costs.shape).argmax(axis=1)


@image_grid_problem.alternative
def solve_transposed_assignment(Y: np.ndarray, rows: int, columns: int) -> list[int]:
    """Assign the unused cells to dummy points, whose cost is 0 in every cell."""
    padded_costs = np.zeros((rows * columns, rows * columns))
    padded_costs[:, : len(Y)] = compute_cell_costs(scale_to_unit_square(Y), rows, columns).T
    return np.argsort(linear_sum_assignment(padded_costs)[1])[: len(Y)].tolist()
