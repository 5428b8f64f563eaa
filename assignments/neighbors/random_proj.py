import numpy as np
from scipy import special

from assignments import samples
from assignments.neighbors.judges import RandomDirections
from assignments.neighbors.linear_algebra import compute_sphere_judge_fields, normalize_rows
from grader import Cases, Seed, case, problem
from grader.judges import Value, quantile_table
from solutions import reduction

projection = problem(
    "random_proj",
    reduction.RandomProj,
    points=4,
    hint=[
        "Samples and directions are both rows. `np.linalg.norm` takes `axis` and `keepdims`.",
        "All the dot products together are one matrix product. Write down the shapes of its factors.",
    ],
    judge=Value(floor=1e-6),
)
basis = projection.also(reduction.random_basis)


@projection.cases
def _(rng: np.random.Generator) -> Cases:
    yield case(
        "the projection", rng.integers(1, 9, (4, 3)).astype(float), rng.normal(0, 2, (3, 3)).round(1), 2
    )
    for m, row_count, s in ((6, 20, 9), (1, 12, 5), (5, 4, 1), (8, 10, 10)):
        yield case(
            "the projection",
            samples.sample_digits(rng, m, 4).reshape(m, 49),
            reduction.random_basis(row_count, 49, rng),
            s,
        )


@projection.mistake(
    "You multiply the projection by sqrt(n / s). It is X times the rows of R, with no rescaling."
)
def rescale_to_preserve_norm(X: np.ndarray, R: np.ndarray, s: int) -> np.ndarray:
    return reduction.RandomProj(X, R, s) * np.sqrt(X.shape[1] / s)


@projection.mistake("You divide the projection by sqrt(s). It is X times the rows of R, with no rescaling.")
def divide_by_sqrt_s(X: np.ndarray, R: np.ndarray, s: int) -> np.ndarray:
    return reduction.RandomProj(X, R, s) / np.sqrt(s)


@projection.mistake(
    "You draw new directions. Use the R that is passed in, so that all data share one projection."
)
def resample_basis(X: np.ndarray, R: np.ndarray, s: int) -> np.ndarray:
    return X @ reduction.random_basis(s, X.shape[1], np.random.default_rng()).T


@projection.mistake("You scale the rows of R to length 1. Use them as they are.")
def normalize_basis(X: np.ndarray, R: np.ndarray, s: int) -> np.ndarray:
    return reduction.RandomProj(X, normalize_rows(R), s)


@projection.mistake("You project on all rows of R. Use only the first s.")
def project_on_all_rows(X: np.ndarray, R: np.ndarray, s: int) -> np.ndarray:
    return X @ R.T


@projection.alternative
def project_with_loops(X: np.ndarray, R: np.ndarray, s: int) -> list[list[float]]:
    return [[sum(x * R[row]) for row in range(s)] for x in X]


@projection.alternative
def slice_full_projection(X: np.ndarray, R: np.ndarray, s: int) -> np.ndarray:
    return np.einsum("mn,rn->mr", X, R)[:, :s]


@basis.cases
def _(rng: np.random.Generator) -> Cases:
    for s, n in ((2, 3), (2, 3), (9, 784), (120, 150)):
        radii = np.sqrt(rng.chisquare(n, s))
        judge = RandomDirections(*compute_sphere_judge_fields(n), radii, quantile_table(special.ndtri))
        yield case("the random directions", s, n, Seed.drawn_from(rng), judge=judge)


@basis.mistake("Your columns have unit length. It is the rows that should.")
def normalize_columns(s: int, n: int, rng: np.random.Generator) -> np.ndarray:
    return normalize_rows(rng.standard_normal((n, s))).T


@basis.mistake("Uniform entries favour the corners of the cube. Start from normal ones.")
def sample_uniform_entries(s: int, n: int, rng: np.random.Generator) -> np.ndarray:
    return normalize_rows(rng.uniform(-1, 1, (s, n)))


@basis.mistake("Your rows have unit length only on average. Divide each by its own length.")
def divide_by_expected_norm(s: int, n: int, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal((s, n)) / np.sqrt(n)


@basis.mistake("You set a seed of your own, so every call gives the same directions.")
def use_fixed_seed(s: int, n: int, rng: np.random.Generator) -> np.ndarray:
    return reduction.random_basis(s, n, np.random.default_rng(0))


@basis.alternative
def sample_with_loops(s: int, n: int, rng: np.random.Generator) -> list[np.ndarray]:
    rows = [np.array([rng.normal(0, 3) for _ in range(n)]) for _ in range(s)]
    return [row / np.sqrt(row @ row) for row in rows]


@basis.alternative
def sample_with_box_muller(s: int, n: int, rng: np.random.Generator) -> np.ndarray:
    return normalize_rows(np.sqrt(rng.exponential(2, (s, n))) * np.cos(2 * np.pi * rng.random((s, n))))
