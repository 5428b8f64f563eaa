import math

import numpy as np

from assignments import samples
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import sparsity

VectorNorms = tuple[float, float]

vector_norms_problem = problem(
    "vector_norms",
    sparsity.vector_norms,
    points=4,
    hint=[
        "Treat the image as one long vector. "
        "On a matrix, np.linalg.norm(x, 1) and (x, 2) mean something else.",
        "In uint8, 16 squared is 0. Convert to floats before any arithmetic.",
    ],
    judge=Items({"l1": Value(), "l2": Value()}),
    weights={"signed images": 3},
)


@vector_norms_problem.cases
def _(rng: np.random.Generator) -> Cases:
    yield case("signed images", rng.integers(1, 9, (2, 2)) * np.array([[1.0, -1], [1, 1]]))
    for shape in ((1, 5), (4, 1), (3, 6), (3, 4, 3)):
        yield case("signed images", rng.normal(0, 2, shape).round(2))
    yield case("signed images", np.diff(samples.sample_grey_patch(rng, 8, 10)))
    yield case("signed images", np.zeros((2, 3)))
    yield case("8-bit images", samples.sample_colour_patch(rng, 5, 6)[:, :, 1])
    yield case("8-bit images", samples.sample_colour_patch(rng, 6, 4))


@vector_norms_problem.mistake(
    "Your L1 norm lets negative entries cancel positive ones. Add up the absolute values."
)
def sum_signed_entries(image: np.ndarray) -> VectorNorms:
    return image.sum(), sparsity.vector_norms(image)[1]


@vector_norms_problem.mistake(
    "You take the absolute value of the sum. Take that of each entry, and then add."
)
def take_absolute_value_of_sum(image: np.ndarray) -> VectorNorms:
    return abs(image.sum()), sparsity.vector_norms(image)[1]


@vector_norms_problem.mistake("Your L2 norm is the sum of the squares. Take its root.")
def omit_square_root(image: np.ndarray) -> VectorNorms:
    l1, l2 = sparsity.vector_norms(image)
    return l1, l2**2


@vector_norms_problem.mistake("These are the norms of a matrix as an operator. Flatten the image first.")
def compute_operator_norms(image: np.ndarray) -> VectorNorms:
    return float(np.linalg.norm(image, 1)), float(np.linalg.norm(image, 2))


@vector_norms_problem.mistake(
    "The squares of uint8 pixels wrap around at 256. Convert the image to floats first."
)
def square_in_uint8(image: np.ndarray) -> VectorNorms:
    return np.abs(image).sum(), np.sqrt(np.sum(image**2))


@vector_norms_problem.alternative
def compute_with_builtins(image: np.ndarray) -> list[float]:
    entries = image.ravel().tolist()
    return [sum(map(abs, entries)), math.hypot(*entries)]


@vector_norms_problem.alternative
def compute_with_linalg_norm(image: np.ndarray) -> np.ndarray:
    return np.array([np.linalg.norm(image.ravel(), norm_order) for norm_order in (1, 2)])
