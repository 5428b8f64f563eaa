import numpy as np

from assignments.image_stats.image_utils import (
    INVERSE_TRANSFORMS,
    generate_images_by_shape,
    make_periodic_laplacian,
)
from grader import Cases, case, problem
from solutions import spectra

pixel_energy = problem(
    "mrf_energy",
    spectra.mrf_energy,
    points=0.4,
    hint=[
        "Your two functions must agree on every image. Try one that is not square.",
        "`np.roll` gives each pixel its next neighbour, across the border too. `np.diff` stops short.",
        "Λ is a column for the rows' index k plus a row for the columns' index l. Each has its own size.",
    ],
    forbid=INVERSE_TRANSFORMS,
)
spectral_energy = pixel_energy.also(spectra.mrf_spectral_energy)

MISSING_BETA_MESSAGE = "You leave out the factor beta."


@pixel_energy.cases
def _(rng: np.random.Generator) -> Cases:
    for part, image in generate_images_by_shape(rng):
        yield case(f"pixels of {part}", image, round(rng.uniform(0.1, 6), 2))


@pixel_energy.mistake("You leave out the pairs that wrap around, from the last row or column to the first.")
def omit_wraparound_pairs(image: np.ndarray, beta: float) -> float:
    return beta * (np.sum(np.diff(image, axis=0) ** 2) + np.sum(np.diff(image, axis=1) ** 2))


@pixel_energy.mistake("You count each pair twice. A pixel takes only its next neighbours, not all four.")
def count_pairs_twice(image: np.ndarray, beta: float) -> float:
    return 2 * spectra.mrf_energy(image, beta)


@pixel_energy.mistake("You have half the energy: this definition has no factor of 1/2.")
def halve_energy(image: np.ndarray, beta: float) -> float:
    return spectra.mrf_energy(image, beta) / 2


@pixel_energy.mistake("You take central differences, which skip the pixel itself. Take forward differences.")
def use_central_differences(image: np.ndarray, beta: float) -> float:
    return beta * sum(np.sum((np.roll(image, 1, a) - np.roll(image, -1, a)) ** 2) / 4 for a in (0, 1))


@pixel_energy.mistake("`np.gradient` takes central differences, and does not wrap around. Take forward ones.")
def use_numpy_gradient(image: np.ndarray, beta: float) -> float:
    return beta * np.sum(np.square(np.gradient(image)))


@pixel_energy.mistake(
    "Without `axis`, `np.roll` flattens the image, so a row wraps into the next. Give the axis."
)
def omit_roll_axis(image: np.ndarray, beta: float) -> float:
    return beta * np.sum((np.roll(image, -1, axis=0) - image) ** 2 + (np.roll(image, -1) - image) ** 2)


@pixel_energy.mistake(
    "Along a side of length 2 you count each pair once. The sum has it twice, once each way."
)
def count_pairs_once_on_length_2_axes(image: np.ndarray, beta: float) -> float:
    duplicate_pair_energy = sum(np.sum(np.diff(image, axis=a) ** 2) for a in (0, 1) if image.shape[a] == 2)
    return spectra.mrf_energy(image, beta) - beta * duplicate_pair_energy


@pixel_energy.mistake(MISSING_BETA_MESSAGE)
def omit_beta(image: np.ndarray, beta: float) -> float:
    return spectra.mrf_energy(image, 1)


@pixel_energy.alternative
def sum_pairs_with_loops(image: np.ndarray, beta: float) -> float:
    total = 0.0
    for i, j in np.ndindex(image.shape):
        for neighbor in (image[i - 1, j], image[i, j - 1]):
            total += beta * (image[i, j] - neighbor) ** 2
    return total


@pixel_energy.alternative
def evaluate_quadratic_form(image: np.ndarray, beta: float) -> float:
    m, n = image.shape
    return -beta * np.vdot(image, make_periodic_laplacian(m) @ image + image @ make_periodic_laplacian(n))


@spectral_energy.cases
def _(rng: np.random.Generator) -> Cases:
    for part, image in generate_images_by_shape(rng):
        yield case(f"spectra of {part}", np.fft.fft2(image, norm="ortho"), round(rng.uniform(0.1, 6), 2))


def sum_weighted_power(spectrum: np.ndarray, row_factors: np.ndarray, column_factors: np.ndarray) -> float:
    """Return the sum of |spectrum[k, l]|², weighted by row_factors[k]² + column_factors[l]²."""
    return np.sum((row_factors[:, None] ** 2 + column_factors**2) * np.abs(spectrum) ** 2)


@spectral_energy.mistake(
    "You weigh by the squared frequency, as in the continuous model. On the lattice, use Λ."
)
def use_continuous_symbol(spectrum: np.ndarray, beta: float) -> float:
    return beta * sum_weighted_power(spectrum, *(2 * np.pi * np.fft.fftfreq(n) for n in spectrum.shape))


@spectral_energy.mistake("The angle in your sines is twice too large: it is π k / m.")
def double_sine_angle(spectrum: np.ndarray, beta: float) -> float:
    return beta * sum_weighted_power(
        spectrum, *(2 * np.sin(2 * np.pi * np.arange(n) / n) for n in spectrum.shape)
    )


@spectral_energy.mistake("You divide both k and l by the number of rows. Divide l by the number of columns.")
def assume_square_spectrum(spectrum: np.ndarray, beta: float) -> float:
    return beta * sum_weighted_power(
        spectrum, *(2 * np.sin(np.pi * np.arange(n) / len(spectrum)) for n in spectrum.shape)
    )


@spectral_energy.mistake(
    "You divide by the number of pixels. This spectrum is unitary, and needs no scaling."
)
def divide_by_pixel_count(spectrum: np.ndarray, beta: float) -> float:
    return spectra.mrf_spectral_energy(spectrum, beta) / spectrum.size


@spectral_energy.mistake("You take the constant mode to be in the middle. In FFT order it is at [0, 0].")
def assume_centered_spectrum(spectrum: np.ndarray, beta: float) -> float:
    return spectra.mrf_spectral_energy(np.fft.ifftshift(spectrum), beta)


@spectral_energy.mistake("You square the complex coefficients. Square their moduli.")
def square_complex_coefficients(spectrum: np.ndarray, beta: float) -> float:
    return spectra.mrf_spectral_energy(spectrum.real, beta) - spectra.mrf_spectral_energy(spectrum.imag, beta)


@spectral_energy.mistake(MISSING_BETA_MESSAGE)
def omit_spectral_beta(spectrum: np.ndarray, beta: float) -> float:
    return spectra.mrf_spectral_energy(spectrum, 1)


@spectral_energy.alternative
def sum_modes_with_loop(spectrum: np.ndarray, beta: float) -> complex:
    m, n = spectrum.shape
    return beta * sum(
        (4 - 2 * np.cos(2 * np.pi * k / m) - 2 * np.cos(2 * np.pi * j / n)) * z * z.conjugate()
        for (k, j), z in np.ndenumerate(spectrum)
    )


@spectral_energy.alternative
def apply_shift_theorem(spectrum: np.ndarray, beta: float) -> float:
    factors = (np.abs(np.exp(2j * np.pi * np.fft.fftfreq(n)) - 1) for n in spectrum.shape)
    return beta * sum_weighted_power(spectrum, *factors)
