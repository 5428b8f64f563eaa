from functools import partial

import numpy as np
import scipy.linalg

from assignments.exposure import CandidateCase, sample_exposing_case
from assignments.pca_cca.input_generators import MatrixList, sample_digit_views
from assignments.pca_cca.judges import CanonicalDirections
from grader import Cases, problem
from solutions import cca

mvcca = problem(
    "mvcca",
    cca.mvcca,
    points=9,
    hint=[
        "`scipy.linalg.eigh(A, B)` solves A v = mu B v. Read what it says about order and scale.",
        "The ridge goes on B alone. With a ridge, A and B must be the exact matrices, not multiples.",
        "`np.cumsum` of the widths says where to cut the stacked vectors.",
    ],
    weights={"two views": 2, "more views": 2, "a ridge": 2, "the scale": 2},
)


def make_judge(
    views: MatrixList, d: int, reg: float = 0.0, *, check_scale: bool = False
) -> CanonicalDirections:
    A, B = cca.mvcca_matrices(views)
    metric = B + reg * np.eye(len(B))
    return CanonicalDirections(A, metric, scipy.linalg.eigvalsh(A, metric)[::-1][:d], check_scale)


@mvcca.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_unregularized_candidate(n: int, widths: tuple[int, ...], d: int) -> CandidateCase:
        views = sample_digit_views(rng, n, widths)
        return (views, d), make_judge(views, d)

    def generate_singular_candidate(widths: tuple[int, ...]) -> CandidateCase:
        views, reg = sample_digit_views(rng, 30, widths), round(rng.uniform(0.3, 1.5), 2)
        views[0][:, 0] = views[0][:, -1] * (len(views) == 2)  # a duplicate or zero column: B is singular
        return (views, 2, reg), make_judge(views, 2, reg)

    def generate_scale_candidate(widths: tuple[int, ...], reg: float) -> CandidateCase:
        views = sample_digit_views(rng, 40, widths)
        return (views, 2, reg), make_judge(views, 2, reg, check_scale=True)

    # Random inputs can give the correct order and signs, so one case per part must expose these mistakes.
    order_mistakes = omit_eigenvalue_sort, flip_signs_independently, sort_by_magnitude
    for part, generate_candidate, mistakes in (
        ("two views", partial(generate_unregularized_candidate, 8, (2, 2), 1), ()),
        ("two views", partial(generate_unregularized_candidate, 60, (6, 4), 3), order_mistakes),
        ("more views", partial(generate_unregularized_candidate, 50, (4, 4, 4), 3), order_mistakes),
        ("more views", partial(generate_unregularized_candidate, 80, (3, 6, 4, 5), 3), ()),
        (
            "more directions than a view has",
            partial(generate_unregularized_candidate, 60, (2, 5, 4), 6),
            order_mistakes,
        ),
        (
            "more directions than a view has",
            partial(generate_unregularized_candidate, 60, (3, 2, 3, 4), 5),
            (),
        ),
        ("a ridge", partial(generate_singular_candidate, (4, 5)), order_mistakes),
        ("a ridge", partial(generate_singular_candidate, (5, 3, 4)), ()),
        ("the scale", partial(generate_scale_candidate, (3, 4), 0.0), order_mistakes),
        ("the scale", partial(generate_scale_candidate, (4, 2, 3), 0.0), ()),
        ("the scale", partial(generate_scale_candidate, (3, 3, 2, 4), 0.5), ()),
    ):
        yield from sample_exposing_case(part, generate_candidate, cca.mvcca, mistakes)


def solve_with_eigh(views: MatrixList, reg: float) -> tuple[np.ndarray, np.ndarray]:
    """Return all eigenvalues in ascending order, and eigenvectors scaled to v'(B + reg I)v = len(views)."""
    A, B = cca.mvcca_matrices(views)
    eigenvalues, eigenvectors = scipy.linalg.eigh(A, B + reg * np.eye(len(B)))
    return eigenvalues, eigenvectors * np.sqrt(len(views))


def solve_with_eig(views: MatrixList, reg: float) -> tuple[np.ndarray, np.ndarray]:
    A, B = cca.mvcca_matrices(views)
    B = B + reg * np.eye(len(B))
    eigenvalues, eigenvectors = np.linalg.eig(np.linalg.solve(B, A))
    return eigenvalues, eigenvectors * np.sqrt(len(views) / np.sum(eigenvectors * (B @ eigenvectors), axis=0))


@mvcca.mistake("You take the first d solutions as `eig` returns them. It does not sort them.")
def omit_eigenvalue_sort(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    return cca._cut(solve_with_eig(views, reg)[1][:, :d], views)


@mvcca.mistake("You take the d smallest eigenvalues: `eigh` returns them in rising order.")
def select_smallest_eigenvalues(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    return cca._cut(solve_with_eigh(views, reg)[1][:, :d], views)


@mvcca.mistake("You have the right d solutions in rising order. Put the largest eigenvalue first.")
def sort_ascending(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    return cca._cut(solve_with_eigh(views, reg)[1][:, -d:], views)


@mvcca.mistake(
    "You sort by the size of the eigenvalues. A negative one means that the views disagree: sort by value."
)
def sort_by_magnitude(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    eigenvalues, eigenvectors = solve_with_eigh(views, reg)
    return cca._cut(eigenvectors[:, np.argsort(-np.abs(eigenvalues))[:d]], views)


@mvcca.mistake(
    "You scale each view's directions to unit variance. The constraint binds the sum over the views."
)
def scale_views_independently(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    blocks = zip(views, cca.mvcca(views, d, reg), strict=True)
    return [W / np.sqrt(np.var(X @ W, axis=0, ddof=1) + reg * np.sum(W**2, axis=0)) for X, W in blocks]


@mvcca.mistake(
    "You fix the sign of each view's directions alone. Only a whole stacked column may be flipped."
)
def flip_signs_independently(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    return [W * np.sign(W[0]) for W in cca.mvcca(views, d, reg)]


@mvcca.mistake(
    "You give inv(B) @ A to a solver for symmetric matrices, but it is not symmetric. Use `eigh(A, B)`."
)
def apply_eigh_to_asymmetric_matrix(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    A, B = cca.mvcca_matrices(views)
    B = B + reg * np.eye(len(B))
    eigenvectors = np.linalg.eigh(np.linalg.solve(B, A)).eigenvectors[:, ::-1][:, :d]
    return cca._cut(
        eigenvectors * np.sqrt(len(views) / np.sum(eigenvectors * (B @ eigenvectors), axis=0)), views
    )


@mvcca.mistake("You cut view i at i times its width. The views differ in width: add up the widths before it.")
def assume_equal_widths(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    stacked_directions = np.vstack(cca.mvcca(views, d, reg))
    return [stacked_directions[i * X.shape[1] : (i + 1) * X.shape[1]] for i, X in enumerate(views)]


@mvcca.mistake("Your columns have v'(B + reg I)v = 1, as `eigh` returns them. Multiply by sqrt(K).")
def omit_sqrt_k_factor(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    return [W / np.sqrt(len(views)) for W in cca.mvcca(views, d, reg)]


@mvcca.mistake("Your covariances divide by n. Divide by n - 1, which matters for the ridge and the scale.")
def divide_by_n(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    return cca.mvcca([X * np.sqrt(1 - 1 / len(X)) for X in views], d, reg)


@mvcca.mistake(
    "You solve with A + B in place of A. With a ridge that changes the directions: leave the blocks S_ii out."
)
def include_diagonal_blocks(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    A, B = cca.mvcca_matrices(views)
    eigenvectors = scipy.linalg.eigh(A + B, B + reg * np.eye(len(B)))[1]
    return cca._cut(np.sqrt(len(views)) * np.fliplr(eigenvectors)[:, :d], views)


@mvcca.alternative
def use_general_eigensolver(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    eigenvalues, eigenvectors = solve_with_eig(views, reg)
    return cca._cut(-eigenvectors[:, np.argsort(-eigenvalues.real)[:d]], views)


@mvcca.alternative
def whiten_each_view(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    cholesky_factors = [np.linalg.cholesky(np.cov(X.T) + reg * np.eye(X.shape[1])) for X in views]
    whitening_matrices = [np.linalg.inv(factor).T for factor in cholesky_factors]
    whitened_views = [X @ W for X, W in zip(views, whitening_matrices, strict=True)]
    cross_covariance = np.block([[X.T @ Y * (X is not Y) for Y in whitened_views] for X in whitened_views])
    eigenvectors = np.linalg.eigh(cross_covariance).eigenvectors[:, ::-1][:, :d] * np.sqrt(len(views))
    return [W @ block for W, block in zip(whitening_matrices, cca._cut(eigenvectors, views), strict=True)]


@mvcca.alternative
def add_negligible_ridge(views: MatrixList, d: int, reg: float = 0.0) -> MatrixList:
    return cca.mvcca(views, d, reg + 1e-8)
