import numpy as np

from assignments.image_stats.image_utils import generate_images_by_shape, make_periodic_laplacian
from grader import Cases, case, problem
from solutions import heat_flow

limit = problem(
    "heat_limit",
    heat_flow.heat_limit,
    points=0.3,
    hint=[
        "Which images does a step leave as they are?",
        "Is there a quantity that no step can change? Follow what one pixel gives to its neighbours.",
    ],
    sealed=True,
)


@limit.cases
def _(rng: np.random.Generator) -> Cases:
    for _, image in generate_images_by_shape(rng):
        # The offset moves the mean away from zero, with either sign.
        yield case("the limit", image + rng.choice([-30, 10]))


@limit.mistake("Your limit is 0. No heat leaves an image that wraps around, so its total stays the same.")
def return_zeros(image: np.ndarray) -> np.ndarray:
    return np.zeros(image.shape)


@limit.mistake("You take the median. Diffusion keeps the sum of the pixels, so it keeps their mean.")
def fill_with_median(image: np.ndarray) -> np.ndarray:
    return np.full(image.shape, np.median(image))


@limit.mistake("You return one number. The limit is an image, with that number in every pixel.")
def return_scalar_mean(image: np.ndarray) -> float:
    return image.mean()


@limit.mistake("You average each column on its own. Heat flows along both axes.")
def average_each_column(image: np.ndarray) -> np.ndarray:
    return np.zeros(image.shape) + image.mean(axis=0)


@limit.mistake("You return what diffusion removes. The limit is what is left: the mean.")
def subtract_mean(image: np.ndarray) -> np.ndarray:
    return image - image.mean()


@limit.alternative
def fill_with_mean(image: np.ndarray) -> list[list[float]]:
    mean = sum(pixel for row in image for pixel in row) / image.size
    return [[mean for _ in row] for row in image]


@limit.alternative
def compute_with_matrix_powers(image: np.ndarray) -> np.ndarray:
    row_operator, column_operator = (
        np.linalg.matrix_power(np.eye(n) + make_periodic_laplacian(n) / 5, 4096) for n in image.shape
    )
    return row_operator @ image @ column_operator
