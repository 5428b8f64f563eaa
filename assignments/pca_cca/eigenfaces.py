import numpy as np
from scipy.sparse.linalg import svds

from assignments.pca_cca.input_generators import sample_faces_with_eigengaps
from assignments.pca_cca.judges import Variances, only
from grader import Cases, case, problem
from grader.judges import Subspace, Value
from solutions import faces

EigenfaceModel = tuple[np.ndarray, np.ndarray, np.ndarray]
ITEM_NAMES = ("mean", "components", "variances")

eigenfaces = problem(
    "eigenfaces",
    faces.eigenfaces,
    points=10,
    hint=[
        "Centre first. `np.linalg.eigh` returns rising eigenvalues, and its eigenvectors are columns.",
        "In the SVD of the centred images, the right singular vectors are the components.",
        "A singular value is the root of a sum of squares. How does that give a variance?",
    ],
    weights={"the components": 6, "the variances": 3},
)


@eigenfaces.cases
def _(rng: np.random.Generator) -> Cases:
    for n, block_size, k in ((4, 18, 2), (7, 5, 6), (12, 5, 1), (30, 4, 5)):
        X = sample_faces_with_eigengaps(rng, n, block_size, k)
        subspace_judge = Subspace(matrix=np.cov(X.T), eigenvalues=faces.eigenfaces(X, k)[2], ordered=True)
        yield case("the mean", X, k, judge=only("mean", Value(rtol=1e-4, floor=1e-6), ITEM_NAMES))
        yield case("the components", X, k, judge=only("components", subspace_judge, ITEM_NAMES))
        yield case("the variances", X, k, judge=only("variances", Variances(), ITEM_NAMES))


@eigenfaces.mistake(
    "You decompose the images without subtracting their mean, so your first component is the mean."
)
def omit_centering(X: np.ndarray, k: int) -> EigenfaceModel:
    _, singular_values, rows = np.linalg.svd(X, full_matrices=False)
    return X.mean(axis=0), rows[:k], singular_values[:k] ** 2 / (len(X) - 1)


@eigenfaces.mistake("Your components are in rising order of variance. Put the largest first.")
def sort_ascending(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components[::-1], variances[::-1]


@eigenfaces.mistake(
    "You return left singular vectors, with one entry per image. A component has one per pixel."
)
def return_left_singular_vectors(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, _, variances = faces.eigenfaces(X, k)
    return mean, np.linalg.svd(X - mean, full_matrices=False).U.T[:k], variances


@eigenfaces.mistake(
    "Mapped back from the small Gram matrix, your vectors are too long. Scale each to length 1."
)
def omit_gram_vector_normalization(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components * np.sqrt(variances * (len(X) - 1))[:, None], variances


@eigenfaces.mistake("You return singular values as variances. Square them, and divide by n - 1.")
def return_singular_values(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components, np.sqrt(variances * (len(X) - 1))


@eigenfaces.mistake("You divide the singular values without squaring them. A variance is s**2 / (n - 1).")
def divide_unsquared_singular_values(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components, np.sqrt(variances / (len(X) - 1))


@eigenfaces.mistake("You return shares of the total variance. Return the eigenvalues themselves.")
def divide_by_total_variance(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components, variances / X.var(axis=0, ddof=1).sum()


@eigenfaces.mistake("You scale the k variances so that they add up to 1. Return the eigenvalues themselves.")
def divide_by_retained_variance(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components, variances / variances.sum()


@eigenfaces.mistake("Your variances are sums of squares. Divide them by n - 1.")
def return_sums_of_squares(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components, variances * (len(X) - 1)


@eigenfaces.mistake("Your components are columns. Return them as rows, with shape (k, p).")
def transpose_components(X: np.ndarray, k: int) -> EigenfaceModel:
    mean, components, variances = faces.eigenfaces(X, k)
    return mean, components.T, variances


@eigenfaces.alternative
def decompose_gram_matrix_with_divisor_n(X: np.ndarray, k: int) -> EigenfaceModel:
    centered_images = X - X.mean(axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(centered_images @ centered_images.T / len(X))
    rows = -eigenvectors.T[::-1][:k] @ centered_images
    return X.mean(axis=0), rows / np.linalg.norm(rows, axis=1, keepdims=True), eigenvalues[::-1][:k]


@eigenfaces.alternative
def decompose_covariance_with_eig(X: np.ndarray, k: int) -> EigenfaceModel:
    eigenvalues, eigenvectors = np.linalg.eig(np.cov(X.T))
    top_indices = np.argsort(-eigenvalues.real)[:k]
    return X.mean(axis=0), eigenvectors[:, top_indices].T, eigenvalues[top_indices]


@eigenfaces.alternative
def solve_by_power_iteration(X: np.ndarray, k: int) -> tuple[np.ndarray, list[np.ndarray], list[float]]:
    residuals, components, variances = X - X.mean(axis=0), [], []
    for _ in range(k):
        v = np.random.default_rng().standard_normal(X.shape[1:])
        for _ in range(300):
            v = residuals.T @ (residuals @ v)
            v /= np.linalg.norm(v)
        components.append(v)
        variances.append(np.var(residuals @ v, ddof=1))
        residuals = residuals - np.outer(residuals @ v, v)
    return X.mean(axis=0), components, variances


@eigenfaces.alternative
def compute_truncated_svd_in_float32(X: np.ndarray, k: int) -> EigenfaceModel:
    _, singular_values, rows = svds(X - X.mean(axis=0), k, v0=np.arange(1.0, len(X) + 1))
    order = np.argsort(-singular_values)
    return X.mean(axis=0), rows[order].astype(np.float32), singular_values[order] ** 2 / len(X)
