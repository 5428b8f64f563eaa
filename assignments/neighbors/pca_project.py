import numpy as np

from assignments import samples
from grader import Cases, case, problem
from grader.judges import Value
from solutions import reduction

pca = problem(
    "pca_project",
    reduction.PCA,
    points=2,
    hint=[
        "A coordinate on a unit vector is a dot product with it. Nothing needs to be fitted here.",
        "Keep the first k rows of U. Which matrix product has shape (m, k)?",
    ],
    judge=Value(floor=1e-6),
)


@pca.cases
def _(rng: np.random.Generator) -> Cases:
    rotation = np.linalg.qr(rng.standard_normal((3, 3))).Q
    yield case("coordinates", rng.integers(-9, 10, (4, 3)).astype(float), rotation, 2)
    images = samples.sample_digits(rng, 220, 4)[:, 1:6, 1:6].reshape(220, 25)
    images -= images[:200].mean(axis=0)
    components = np.linalg.svd(images[:200], full_matrices=False).Vh
    for m, component_count, k in ((6, 25, 9), (12, 10, 4), (5, 25, 1), (1, 25, 5), (3, 8, 8), (4, 25, 25)):
        yield case("coordinates", rng.choice(images[200:], m, replace=False), components[:component_count], k)


@pca.mistake("You project on the columns of U. The components are its rows.")
def project_on_columns(X: np.ndarray, U: np.ndarray, k: int) -> np.ndarray:
    return X @ U[:, :k]


@pca.mistake("You project on the last k rows of U. The first ones carry the most variance.")
def project_on_last_rows(X: np.ndarray, U: np.ndarray, k: int) -> np.ndarray:
    return X @ U[-k:].T


@pca.mistake(
    "You subtract the mean of X. The caller has already subtracted the training mean, the right one."
)
def subtract_input_mean(X: np.ndarray, U: np.ndarray, k: int) -> np.ndarray:
    return reduction.PCA(X - X.mean(axis=0), U, k)


@pca.mistake(
    "You divide each coordinate by its standard deviation. Whitening changes distances: leave it out."
)
def whiten_coordinates(X: np.ndarray, U: np.ndarray, k: int) -> np.ndarray:
    coordinates = reduction.PCA(X, U, k)
    return coordinates / coordinates.std(axis=0)


@pca.alternative
def project_with_loops(X: np.ndarray, U: np.ndarray, k: int) -> list[list[float]]:
    return [[np.dot(x, u) for u in U[:k]] for x in X]


@pca.alternative
def solve_least_squares(X: np.ndarray, U: np.ndarray, k: int) -> np.ndarray:
    return np.linalg.lstsq(U[:k].T, X.T)[0].T
