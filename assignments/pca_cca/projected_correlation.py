import numpy as np

from assignments.pca_cca.input_generators import sample_digit_views
from grader import Cases, case, problem
from grader.judges import Array, Items, Value
from solutions import cca

CovarianceBlocks = tuple[Array, Array, Array]

correlation = problem(
    "projected_correlation",
    cca.projected_correlation,
    points=10,
    hint=[
        "Write the covariance of u = X1 a1 and w = X2 a2 as a product of matrices, and look for S12 in it.",
        "The variance of u is the covariance of u with itself, so the same step gives both variances.",
        "Test your formula: doubling a1 must not change the result, and negating it must flip the sign.",
    ],
    weights={
        "positive correlations": 2.5,
        "negative correlations": 2,
        "directions of any length": 2.5,
        "covariances within a view": 1.5,
        "the covariance between the views": 1.5,
    },
)


@correlation.cases
def _(rng: np.random.Generator) -> Cases:
    for index, (n, widths) in enumerate(
        ((8, (2, 2)), (12, (1, 3)), (30, (5, 3)), (40, (4, 4)), (25, (6, 1)))
    ):
        blocks = cca.view_covariances(*sample_digit_views(rng, n, widths))
        for part, sign in (("positive correlations", 1), ("negative correlations", -1)):
            a1, a2 = (a / np.linalg.norm(a) for a in (rng.normal(size=width) for width in widths))
            yield case(part, *blocks, a1, a2 * sign * np.sign(a1 @ blocks[1] @ a2))
        a2 = a2 * (-1) ** index * np.sign(a1 @ blocks[1] @ a2)  # the correlation's sign alternates
        yield case("directions of any length", *blocks, a1 * rng.uniform(5, 100), a2 * rng.uniform(0.1, 0.5))
    # The second view is a linear function of the first, so the correlation of the projections can be 1.
    (X,), mixing_matrix, a = sample_digit_views(rng, 20, (4,)), rng.normal(size=(4, 3)), rng.normal(size=3)
    yield case("positive correlations", *cca.view_covariances(X, X @ mixing_matrix), mixing_matrix @ a, a)


@correlation.mistake("You divide by the product of the two variances. Divide by its square root.")
def omit_square_root(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return np.dot(a1, S12 @ a2) / np.dot(a1, S11 @ a1) / np.dot(a2, S22 @ a2)


@correlation.mistake("You return the absolute value. A correlation keeps its sign.")
def return_absolute_value(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return abs(cca.projected_correlation(S11, S12, S22, a1, a2))


@correlation.mistake("You return the square of the correlation.")
def square_correlation(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return cca.projected_correlation(S11, S12, S22, a1, a2) ** 2


@correlation.mistake("You return the covariance of the projections. Divide it by their standard deviations.")
def return_covariance(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return np.dot(a1, S12 @ a2)


@correlation.mistake(
    "You divide by the lengths of a1 and a2. The spread of a projection depends on S11 or S22 too."
)
def divide_by_direction_norms(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return cca.projected_correlation(np.eye(len(a1)), S12, np.eye(len(a2)), a1, a2)


@correlation.mistake(
    "You use only the diagonals of S11 and S22. The features of one view are correlated too."
)
def use_only_diagonals(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return cca.projected_correlation(S11 * np.eye(len(a1)), S12, S22 * np.eye(len(a2)), a1, a2)


@correlation.mistake("You have a1 and a2 on the wrong sides of S12. Its rows belong to view 1.")
def transpose_cross_covariance(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return cca.projected_correlation(S11, S12.T, S22, a1, a2)


def evaluate_bilinear_form(left: Array, matrix: Array, right: Array) -> float:
    return sum(left[i] * matrix[i, j] * right[j] for i in range(len(left)) for j in range(len(right)))


@correlation.alternative
def compute_with_loops(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    return (
        evaluate_bilinear_form(a1, S12, a2)
        / evaluate_bilinear_form(a1, S11, a1) ** 0.5
        / evaluate_bilinear_form(a2, S22, a2) ** 0.5
    )


@correlation.alternative
def compute_as_cosine(S11: Array, S12: Array, S22: Array, a1: Array, a2: Array) -> float:
    eigenvalues, eigenvectors = np.linalg.eigh(np.block([[S11, S12], [S12.T, S22]]))
    covariance_factor = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
    u, w = a1 @ covariance_factor[: len(a1)], a2 @ covariance_factor[len(a1) :]
    return u @ w / np.linalg.norm(u) / np.linalg.norm(w)


covariances = correlation.also(cca.view_covariances)


@covariances.cases
def _(rng: np.random.Generator) -> Cases:
    within_view_judge, between_view_judge = (
        Items({"S11": Value(), "S12": None, "S22": Value()}),
        Items({"S11": None, "S12": Value(), "S22": None}),
    )
    for n, widths in ((6, (2, 2)), (10, (1, 3)), (30, (5, 3)), (40, (4, 4))):
        views = sample_digit_views(rng, n, widths)
        yield case("covariances within a view", *views, judge=within_view_judge)
        yield case("the covariance between the views", *views, judge=between_view_judge)


@covariances.mistake("You divide by n. Divide by n - 1.")
def divide_by_n(X1: Array, X2: Array) -> list[Array]:
    return [S * (1 - 1 / len(X1)) for S in cca.view_covariances(X1, X2)]


@covariances.mistake(
    "S11 and S22 divide by n - 1, but your S12 divides by n. That would shrink every correlation."
)
def divide_cross_covariance_by_n(X1: Array, X2: Array) -> CovarianceBlocks:
    S11, S12, S22 = cca.view_covariances(X1, X2)
    return S11, S12 * (1 - 1 / len(X1)), S22


@covariances.mistake("You return sums of products. Divide them by n - 1.")
def omit_division(X1: Array, X2: Array) -> list[Array]:
    return [S * (len(X1) - 1) for S in cca.view_covariances(X1, X2)]


@covariances.mistake("You return S21, the transpose of S12. The rows of S12 belong to view 1.")
def return_transposed_block(X1: Array, X2: Array) -> CovarianceBlocks:
    return cca.view_covariances(X2, X1)[::-1]


@covariances.mistake("You return correlations of the features. Do not divide by their standard deviations.")
def standardize_features(X1: Array, X2: Array) -> CovarianceBlocks:
    return cca.view_covariances(X1 / X1.std(axis=0, ddof=1), X2 / X2.std(axis=0, ddof=1))


@covariances.alternative
def slice_joint_covariance(X1: Array, X2: Array) -> CovarianceBlocks:
    joint_covariance, split_index = np.cov(X1, X2, rowvar=False), X1.shape[1]
    return (
        joint_covariance[:split_index, :split_index],
        joint_covariance[:split_index, split_index:],
        joint_covariance[split_index:, split_index:],
    )


@covariances.alternative
def sum_outer_products(X1: Array, X2: Array) -> list[Array]:
    return [
        sum(map(np.outer, P, Q, strict=True), np.zeros(1)) / (len(P) - 1)
        for P, Q in ((X1, X1), (X1, X2), (X2, X2))
    ]
