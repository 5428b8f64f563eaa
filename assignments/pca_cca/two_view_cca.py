import numpy as np
import scipy.linalg

from assignments.pca_cca.input_generators import MatrixList, sample_digit_views
from assignments.pca_cca.judges import CanonicalPairs, only
from grader import Cases, case, problem
from grader.judges import Array, Value
from solutions import cca

CcaSolution = tuple[Array, Array, Array]

two_views = problem(
    "two_view_cca",
    cca.two_view_cca,
    points=3,
    hint=[
        "Centre first. Then either use your `mvcca`, or solve the eigenproblem of the written question.",
        "That eigenproblem gives squared correlations, in no order, and its matrix is not symmetric.",
        "Compute each a2 from its a1. Solved for separately, the two may come with opposite signs.",
    ],
)


def sample_views_with_distinct_correlations(
    rng: np.random.Generator, n: int, widths: tuple[int, int], has_shared_column: bool
) -> MatrixList:
    while True:
        X1, X2 = sample_digit_views(rng, n, widths)
        if has_shared_column:  # the first correlation is then 1
            X2[:, 0] = X1[:, -1]
        correlations, W1, W2 = cca.two_view_cca(X1, X2)
        # `W1[0]` and `W2[-1]` must differ in sign in some column, to expose signs chosen independently.
        if np.all(-np.diff(correlations, append=0) > 0.02) and np.any(W1[0] * W2[-1] < 0):
            return [X1, X2]


@two_views.cases
def _(rng: np.random.Generator) -> Cases:
    correlation_judge = only("correlations", Value(atol=1e-4), ("correlations", "W1", "W2"))
    for n, widths in ((8, (2, 2)), (20, (1, 3)), (30, (3, 3)), (40, (5, 3)), (50, (4, 6)), (25, (3, 2))):
        views = sample_views_with_distinct_correlations(rng, n, widths, has_shared_column=n == 25)
        yield case("the correlations", *views, judge=correlation_judge)
        yield case("the directions", *views, judge=CanonicalPairs())
        if n in (30, 40):
            shifted_views = [X + rng.uniform(1, 4, X.shape[1]) for X in views]
            for judge in (correlation_judge, CanonicalPairs()):
                yield case("views that are not centred", *shifted_views, judge=judge)


def center_views(*views: Array) -> MatrixList:
    return [X - X.mean(axis=0) for X in views]


def solve_stacked_eigenproblem(views: MatrixList, count: int) -> CcaSolution:
    """Return the leading `count` solutions of A v = mu B v."""
    eigenvalues = scipy.linalg.eigvalsh(*cca.mvcca_matrices(views))[::-1]
    W1, W2 = cca.mvcca(views, count)
    return eigenvalues[:count], W1, W2


@two_views.mistake("You return the eigenvalues, which are the squared correlations. Take their roots.")
def omit_square_root(X1: Array, X2: Array) -> CcaSolution:
    correlations, W1, W2 = cca.two_view_cca(X1, X2)
    return correlations**2, W1, W2


@two_views.mistake("You return twice the correlations: v'Av counts the pair of views twice.")
def double_correlations(X1: Array, X2: Array) -> CcaSolution:
    correlations, W1, W2 = cca.two_view_cca(X1, X2)
    return 2 * correlations, W1, W2


@two_views.mistake("Your correlations are 1 too large: they are the eigenvalues of A + B, not of A.")
def add_one_to_correlations(X1: Array, X2: Array) -> CcaSolution:
    correlations, W1, W2 = cca.two_view_cca(X1, X2)
    return correlations + 1, W1, W2


@two_views.mistake(
    "You return all D1 + D2 solutions. Each correlation has a negative partner: keep the min(D1, D2) largest."
)
def include_negative_eigenvalues(X1: Array, X2: Array) -> CcaSolution:
    return solve_stacked_eigenproblem(center_views(X1, X2), X1.shape[1] + X2.shape[1])


@two_views.mistake("You do not centre the views. Subtract each column's mean first.")
def omit_centering(X1: Array, X2: Array) -> CcaSolution:
    return solve_stacked_eigenproblem([X1, X2], min(X1.shape[1], X2.shape[1]))


@two_views.mistake("You subtract one mean from a whole view. Each column has its own: use `axis=0`.")
def subtract_scalar_mean(X1: Array, X2: Array) -> CcaSolution:
    return solve_stacked_eigenproblem([X1 - X1.mean(), X2 - X2.mean()], min(X1.shape[1], X2.shape[1]))


@two_views.mistake("Your correlations rise. Put the largest first.")
def sort_ascending(X1: Array, X2: Array) -> list[Array]:
    return [item[..., ::-1] for item in cca.two_view_cca(X1, X2)]


@two_views.mistake("The correlation within each of your pairs is negative. Negate W1 or W2, but not both.")
def negate_second_view(X1: Array, X2: Array) -> CcaSolution:
    correlations, W1, W2 = cca.two_view_cca(X1, X2)
    return correlations, W1, -W2


@two_views.mistake(
    "Some pairs correlate negatively, since you chose their two signs apart. Flip one direction of each."
)
def flip_signs_independently(X1: Array, X2: Array) -> CcaSolution:
    correlations, W1, W2 = cca.two_view_cca(X1, X2)
    return correlations, W1 * np.sign(W1[0]), W2 * np.sign(W2[-1])


@two_views.mistake(
    "You decompose S12 alone, which maximises covariance. Correlation also involves S11 and S22."
)
def maximize_covariance(X1: Array, X2: Array) -> CcaSolution:
    U, singular_values, Vh = np.linalg.svd(
        cca.view_covariances(*center_views(X1, X2))[1], full_matrices=False
    )
    return singular_values, U, Vh.T


@two_views.mistake(
    "Your directions belong to the whitened views. Map them back, so that they apply to X1 and X2."
)
def return_whitened_directions(X1: Array, X2: Array) -> CcaSolution:
    S11, _, S22 = cca.view_covariances(*center_views(X1, X2))
    correlations, W1, W2 = cca.two_view_cca(X1, X2)
    return correlations, scipy.linalg.sqrtm(S11) @ W1, scipy.linalg.sqrtm(S22) @ W2


@two_views.alternative
def solve_with_mvcca(X1: Array, X2: Array) -> CcaSolution:
    return solve_stacked_eigenproblem(center_views(X2, X1)[::-1], min(len(X1.T), len(X2.T)))


@two_views.alternative
def solve_reduced_eigenproblem(X1: Array, X2: Array) -> CcaSolution:
    S11, S12, S22 = cca.view_covariances(*center_views(X1, X2))
    regression_matrix = np.linalg.inv(S22) @ S12.T
    eigenvalues, eigenvectors = np.linalg.eig(np.linalg.inv(S11) @ S12 @ regression_matrix)
    top_indices = np.argsort(-eigenvalues.real)[: min(S12.shape)]
    return (
        np.sqrt(eigenvalues[top_indices]),
        -eigenvectors[:, top_indices],
        -regression_matrix @ eigenvectors[:, top_indices],
    )


@two_views.alternative
def whiten_with_negligible_ridge(X1: Array, X2: Array) -> CcaSolution:
    S11, S12, S22 = cca.view_covariances(*center_views(X1, X2))
    whitening_matrix_1, whitening_matrix_2 = (
        np.linalg.inv(np.linalg.cholesky(S + 1e-9 * np.eye(len(S)))) for S in (S11, S22)
    )
    U, singular_values, Vh = np.linalg.svd(whitening_matrix_1 @ S12 @ whitening_matrix_2.T)
    return (
        singular_values,
        1000 * whitening_matrix_1.T @ U[:, : len(singular_values)],
        (Vh[: len(singular_values)] @ whitening_matrix_2).T,
    )


@two_views.alternative
def round_to_four_decimals(X1: Array, X2: Array) -> CcaSolution:
    correlations, W1, W2 = cca.two_view_cca(X1, X2)
    return correlations.round(4), -1e4 * W1, -1e-4 * W2 * np.arange(1, len(correlations) + 1)
