import numpy as np
import scipy.linalg

from assignments.pca_cca.input_generators import MatrixList, sample_digit_views
from assignments.pca_cca.judges import ProportionalAfterShift, only
from grader import Cases, case, problem
from grader.judges import Proportional
from solutions import cca

MatrixPair = tuple[np.ndarray, np.ndarray]
ITEM_NAMES = ("A", "B")

matrices = problem(
    "mvcca_matrices",
    cca.mvcca_matrices,
    points=5,
    hint=[
        "Cut a matrix M into blocks by view, and multiply out v' M v. Which term does block (i, j) give?",
        "Which pairs (i, j) appear in the objective, and which in the constraint? All other blocks are zero.",
        "`np.block` builds a matrix from a list of lists of blocks.",
    ],
    weights={"the matrix A": 3, "the matrix B": 2},
)


@matrices.cases
def _(rng: np.random.Generator) -> Cases:
    for n, widths in ((8, (2, 1)), (20, (3, 3)), (30, (3, 3, 3)), (40, (2, 5, 1, 4)), (30, (1, 2, 1, 3, 2))):
        views = sample_digit_views(rng, n, widths)
        objective_judge = ProportionalAfterShift(shift=cca.mvcca_matrices(views)[1])
        yield case("the matrix A", views, judge=only("A", objective_judge, ITEM_NAMES))
        yield case("the matrix B", views, judge=only("B", Proportional(), ITEM_NAMES))


@matrices.mistake("You fill only the blocks above the diagonal of A. It must be symmetric: fill (j, i) too.")
def fill_only_upper_triangle(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    return np.triu(A), B


@matrices.mistake("You fill only the blocks below the diagonal of A. It must be symmetric: fill (j, i) too.")
def fill_only_lower_triangle(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    return np.tril(A), B


@matrices.mistake("Your B is the identity, which fixes the length of v. The constraint fixes the variances.")
def use_identity_constraint(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    return A, np.eye(len(B))


@matrices.mistake("You return (B, A). The matrix of the objective comes first.")
def swap_matrices(views: MatrixList) -> MatrixPair:
    return cca.mvcca_matrices(views)[::-1]


@matrices.mistake("Your B holds the blocks between views too. No term of the constraint joins two views.")
def use_full_covariance_constraint(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    return A, A + B


@matrices.mistake("Your B is diagonal. It needs the whole covariance of each view, not just its variances.")
def use_diagonal_constraint(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    return A, np.diag(np.diag(B))


@matrices.mistake(
    "You clear only the diagonal of A. No term joins a view to itself: clear each block (i, i)."
)
def zero_only_main_diagonal(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    return A + B - np.diag(np.diag(B)), B


@matrices.mistake("Your A joins only neighbouring views. The objective has a term for every pair.")
def pair_only_adjacent_views(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    view_indices = np.concatenate([[i] * X.shape[1] for i, X in enumerate(views)])
    return A * (np.abs(view_indices[:, None] - view_indices) == 1), B


@matrices.mistake("You copy block (i, j) of A to (j, i) as it is. It must be transposed.")
def omit_block_transpose(views: MatrixList) -> MatrixPair:
    K = len(views)
    blocks = [[views[min(i, j)].T @ views[max(i, j)] * (i != j) for j in range(K)] for i in range(K)]
    return np.block(blocks) / (len(views[0]) - 1), cca.mvcca_matrices(views)[1]


@matrices.alternative
def build_unnormalized_blocks(views: MatrixList) -> MatrixPair:
    A = np.block([[X.T @ Y * (i != j) for j, Y in enumerate(views)] for i, X in enumerate(views)])
    return A, scipy.linalg.block_diag(*(X.T @ X for X in views))


@matrices.alternative
def use_full_covariance_objective(views: MatrixList) -> MatrixPair:
    return np.cov(np.hstack(views).T), scipy.linalg.block_diag(*(np.cov(X.T) for X in views))


@matrices.alternative
def build_doubled_objective_with_loops(views: MatrixList) -> list[list[list[float]]]:
    columns = [(i, column) for i, X in enumerate(views) for column in X.T]
    return [
        [[factor * np.mean(x * y) * ((i == j) == is_within_view) for j, y in columns] for i, x in columns]
        for factor, is_within_view in ((2, False), (1, True))
    ]


@matrices.alternative
def use_squared_difference_objective(views: MatrixList) -> MatrixPair:
    A, B = cca.mvcca_matrices(views)
    return A - (len(views) - 1) * B, B / len(views)
