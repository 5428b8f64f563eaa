import numpy as np

from assignments.neighbors.judges import UniformOnSphere
from assignments.neighbors.linear_algebra import compute_sphere_judge_fields, normalize_rows
from grader import Cases, Seed, case, problem
from solutions import geometry

sphere = problem(
    "sample_sphere",
    geometry.sample_sphere,
    points=2,
    hint=[
        "Scaling a point to length 1 is right if its density depends on its length alone. A cube's does not.",
        "Rejection never ends at d = 50. For which density f is f(x1) f(x2) … f(xd) a function of |x|?",
        "Products of exponentials add their exponents, and |x|² is a sum.",
    ],
)


@sphere.cases
def _(rng: np.random.Generator) -> Cases:
    # Two calls with the same `n` and `d` expose a sampler that uses a fixed seed.
    for n, d in ((2, 3), (2, 3), (5000, 2), (20_000, 3), (2, 8), (2, 8), (2000, 7), (1000, 50)):
        part = "two and three dimensions" if d <= 3 else "more dimensions"
        yield case(part, n, d, Seed.drawn_from(rng), judge=UniformOnSphere(*compute_sphere_judge_fields(d)))


@sphere.mistake("You scale points of the cube to length 1, so directions towards its corners are too likely.")
def normalize_cube_samples(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    return normalize_rows(rng.uniform(-1, 1, (n, d)))


@sphere.mistake("Your coordinates are never negative, so you cover only one corner of the sphere.")
def sample_positive_orthant(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    return normalize_rows(rng.random((n, d)))


@sphere.mistake("Uniform angles crowd the points at the poles, where the circles of latitude are short.")
def sample_uniform_angles(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    angles = rng.uniform(0, 2 * np.pi, (n, d - 1))
    return np.cumprod(np.c_[np.ones(n), np.sin(angles)], axis=1) * np.c_[np.cos(angles), np.ones(n)]


@sphere.mistake("You draw n points and reject some, which leaves too few. In high dimensions it leaves none.")
def reject_without_resampling(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    points = rng.uniform(-1, 1, (n, d))
    return normalize_rows(points[np.sum(points**2, axis=1) <= 1])


@sphere.mistake("You set a seed of your own, so every call gives the same points.")
def use_fixed_seed(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    return geometry.sample_sphere(n, d, np.random.default_rng(0))


@sphere.alternative
def sample_with_loop(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    points = np.empty((n, d), np.float32)
    for row in range(n):
        point = rng.normal(0, 5, d)
        points[row] = point / (point @ point) ** 0.5
    return points


@sphere.alternative
def sample_with_dirichlet(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    return np.sqrt(rng.dirichlet(np.full(d, 0.5), n)) * rng.choice([-1, 1], (n, d))
