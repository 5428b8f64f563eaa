import numpy as np
from scipy import ndimage

from assignments.image_stats.image_utils import compute_padded_laplacian, generate_images_by_shape
from assignments.image_stats.judges import MatchesSlopes
from grader import Cases, case, problem
from solutions import heat_flow, spectra

gradient = problem(
    "heat_gradient",
    heat_flow.heat_gradient,
    points=0.4,
    hint=[
        "Fix one pixel. In which of the squares of H does it appear?",
        "A pixel appears in its own two squares, and in those of the pixels above it and to its left.",
    ],
    sealed=True,
)


def compute_directional_derivative(image: np.ndarray, direction: np.ndarray, step: float = 1.0) -> float:
    """Return the derivative of H along `direction`.

    H is quadratic, so a central difference is exact for any `step`.
    """
    forward_energy, backward_energy = (
        spectra.mrf_energy(image + sign * step * direction, 1) for sign in (1, -1)
    )
    return (forward_energy - backward_energy) / (2 * step)


def make_judge(image: np.ndarray, rng: np.random.Generator) -> MatchesSlopes:
    directions = rng.normal(size=(4, *image.shape))
    directions[0, [0, -1], :] = directions[0, :, [0, -1]] = 0
    slopes = np.array([compute_directional_derivative(image, direction) for direction in directions])
    # The tolerances admit an error in every pixel of 1e-6 times the largest gradient magnitude.
    tolerances = 2e-6 * np.abs(heat_flow.heat_gradient(image)).max() * np.abs(directions).sum(axis=(1, 2))
    return MatchesSlopes(directions, slopes, tolerances)


@gradient.cases
def _(rng: np.random.Generator) -> Cases:
    for part, image in generate_images_by_shape(rng):
        yield case(part, image, judge=make_judge(image, rng))


@gradient.mistake("You have half the gradient: the derivative of a square brings a factor of 2.")
def omit_factor_of_two(image: np.ndarray) -> np.ndarray:
    return heat_flow.heat_gradient(image) / 2


@gradient.mistake("You return the direction of descent. The gradient points the other way, uphill.")
def negate_gradient(image: np.ndarray) -> np.ndarray:
    return -heat_flow.heat_gradient(image)


@gradient.mistake("You return the Laplacian itself. The gradient has the other sign, and a factor of 2.")
def return_laplacian(image: np.ndarray) -> np.ndarray:
    return -heat_flow.heat_gradient(image) / 2


@gradient.mistake("You pad the image with zeros. Its borders wrap around.")
def pad_with_zeros(image: np.ndarray) -> np.ndarray:
    return -2 * compute_padded_laplacian(image, zero_padding=True)


@gradient.mistake("You leave out the neighbours across the border. The image wraps around.")
def pad_with_edge_pixels(image: np.ndarray) -> np.ndarray:
    return -2 * compute_padded_laplacian(image, zero_padding=False)


@gradient.mistake("You differentiate only a pixel's own two squares. It appears in two more.")
def differentiate_only_forward_terms(image: np.ndarray) -> np.ndarray:
    return 2 * (2 * image - np.roll(image, -1, 0) - np.roll(image, -1, 1))


@gradient.alternative
def accumulate_per_term(image: np.ndarray) -> list[list[float]]:
    total = np.zeros_like(image)
    for i, j in np.ndindex(image.shape):
        for neighbor_index in ((i - 1, j), (i, j - 1)):
            total[i, j] += 2 * (image[i, j] - image[neighbor_index])
            total[neighbor_index] -= 2 * (image[i, j] - image[neighbor_index])
    return total.tolist()


@gradient.alternative
def compute_finite_differences(image: np.ndarray) -> np.ndarray:
    basis_images = np.eye(image.size).reshape(-1, *image.shape)
    return np.reshape(
        [compute_directional_derivative(image, basis_image, 1e-5) for basis_image in basis_images],
        image.shape,
    )


@gradient.alternative
def compute_with_ndimage(image: np.ndarray) -> np.ndarray:
    return -2 * ndimage.laplace(image, mode="wrap")
