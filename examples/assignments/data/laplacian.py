import numpy as np
from scipy import sparse

from grader import case, problem
from grader.judges import Typed
from solutions import stencils

laplacian = problem(
    "laplacian",
    stencils.laplacian,
    points=3,
    hint="The matrix has three constant diagonals.",
    judge=Typed("sparse"),
)


@laplacian.cases
def _(rng):
    for n in (3, int(rng.integers(5, 50))):
        yield case("small grids", n, rng.uniform(0.1, 0.9))
    yield case("a large grid", 100_000, rng.uniform(1e-5, 1e-4))


@laplacian.mistake("You divide by h. A second difference is divided by its square.")
def _(n, h):
    return sparse.diags_array([1.0, -2.0, 1.0], offsets=[-1, 0, 1], shape=(n, n)) / h


@laplacian.mistake("Your grid wraps around. Here u is zero beyond both ends.")
def _(n, h):
    return (
        sparse.diags_array([1.0, 1.0, -2.0, 1.0, 1.0], offsets=[1 - n, -1, 0, 1, n - 1], shape=(n, n)) / h**2
    )


@laplacian.alternative
def _(n, h):
    differences = sparse.eye_array(n + 1, n) - sparse.eye_array(n + 1, n, k=-1)
    return -(differences.T @ differences) / np.square(h)
