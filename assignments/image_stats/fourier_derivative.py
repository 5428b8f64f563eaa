import numpy as np
from scipy import linalg

from assignments.image_stats.judges import Derivative
from grader import Cases, case, problem
from solutions import fourier_rules

derivative = problem(
    "fourier_derivative",
    fourier_rules.fourier_derivative,
    points=0.3,
    hint=[
        "Which frequency, in cycles per unit of x, does each entry of the transform stand for?",
        "The second half of the transform holds the negative frequencies. See `np.fft.fftfreq`.",
        "For an image, transform along the one axis, and shape the frequencies to run along that axis too.",
    ],
    judge=Derivative(),
    forbid=["scipy.fftpack.diff"],
)


def sample_band_limited_signal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Return Gaussian noise of mean 2, with the Nyquist component along each axis removed."""
    g = rng.normal(2, 1, shape)
    for axis, n in enumerate(shape):
        if n % 2 == 0:
            signs = (-1.0) ** np.indices(shape)[axis]
            g = g - signs * np.mean(signs * g, axis=axis, keepdims=True)
    return g


@derivative.cases
def _(rng: np.random.Generator) -> Cases:
    yield case("signals", rng.choice(20, 3, replace=False).astype(float), 1.0, 0)
    for n, low, high in ((4, 0.1, 0.2), (9, 1.5, 4), (40, 0.03, 0.09), (25, 0.3, 0.8)):
        yield case("signals", sample_band_limited_signal(rng, (n,)), round(rng.uniform(low, high), 3), 0)
    for shape in ((3, 4), (8, 8), (12, 7)):
        for axis in (0, 1):
            yield case(
                "images", sample_band_limited_signal(rng, shape), round(rng.uniform(0.4, 0.9), 3), axis
            )


def apply_fourier_multiplier(g: np.ndarray, multiplier: np.ndarray, axis: int) -> np.ndarray:
    spectra: np.ndarray = np.fft.fft(np.moveaxis(g, axis, -1))
    filtered_signal: np.ndarray = np.fft.ifft(multiplier * spectra)
    return np.moveaxis(filtered_signal, -1, axis)


@derivative.mistake("The factor 2π is missing: the frequencies count cycles, not radians.")
def omit_two_pi(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return fourier_rules.fourier_derivative(g, spacing, axis) / (2 * np.pi)


@derivative.mistake("The factor i is missing, so your result is imaginary. In Python, i is `1j`.")
def omit_imaginary_unit(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return -1j * fourier_rules.fourier_derivative(g, spacing, axis)


@derivative.mistake(
    "Your result is 0 but for rounding. Either the factor i is missing, or your frequencies have lost "
    "their signs: both leave nothing in the real part."
)
def take_real_part_without_imaginary_unit(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return apply_fourier_multiplier(g, 2 * np.pi * np.fft.fftfreq(g.shape[axis], spacing), axis).real


@derivative.mistake("Your frequencies run from 0 to n - 1. Those beyond n/2 stand for negative ones.")
def use_unsigned_frequencies(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    n = g.shape[axis]
    return apply_fourier_multiplier(g, 2j * np.pi * np.arange(n) / (n * spacing), axis).real


@derivative.mistake("For an odd n, the entry n // 2 is the highest positive frequency. You make it negative.")
def make_highest_frequency_negative(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    n = g.shape[axis]
    frequency_indices = np.roll(np.arange(n // 2 - n, n // 2), n // 2)
    return apply_fourier_multiplier(g, 2j * np.pi * frequency_indices / (n * spacing), axis).real


@derivative.mistake("You ignore the spacing, and so differentiate by the index rather than by x.")
def ignore_spacing(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return fourier_rules.fourier_derivative(g, 1, axis)


@derivative.mistake("You take the period to be 1. It is n times the spacing.")
def assume_unit_period(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return fourier_rules.fourier_derivative(g, 1 / g.shape[axis], axis)


@derivative.mistake("You differentiate an image along the other axis. Axis 0 runs down the columns.")
def use_other_axis(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return fourier_rules.fourier_derivative(g, spacing, g.ndim - 1 - axis)


@derivative.mistake("You ignore `axis`, and always differentiate along the last one.")
def use_last_axis(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return fourier_rules.fourier_derivative(g, spacing, g.ndim - 1)


@derivative.mistake("The sign is wrong. The minus belongs to the kernel, and not to the multiplier.")
def negate_derivative(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return -fourier_rules.fourier_derivative(g, spacing, axis)


@derivative.mistake("You take central differences, which are too small for fast waves. Use the multiplier.")
def use_central_differences(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    return (np.roll(g, -1, axis) - np.roll(g, 1, axis)) / (2 * spacing)


@derivative.alternative
def return_complex_array(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    frequencies = np.meshgrid(*(np.fft.fftfreq(n) for n in g.shape), indexing="ij")[axis]
    return np.fft.ifftn(np.fft.fftn(g) * frequencies * 2j * np.pi / spacing)


@derivative.alternative
def multiply_by_circulant_matrix(g: np.ndarray, spacing: float, axis: int) -> np.ndarray:
    n = g.shape[axis]
    k = np.arange(1, n)
    column = np.append(0, (-1.0) ** k / (np.sin if n % 2 else np.tan)(np.pi * k / n))
    matrix = linalg.circulant(column) * np.pi / (n * spacing)
    return np.moveaxis(np.tensordot(matrix, g, (1, axis)), 0, axis)


@derivative.alternative
def sum_modes_with_loops(g: np.ndarray, spacing: float, axis: int) -> list[float]:
    signals, n = np.moveaxis(g, axis, 0), g.shape[axis]
    total = np.zeros(signals.shape)
    for k in range(1, (n + 1) // 2):
        for output_index in range(n):
            for input_index in range(n):
                total[output_index] += (
                    signals[input_index] * k * np.sin(2 * np.pi * k * (input_index - output_index) / n)
                )
    return np.moveaxis(total * 4 * np.pi / (n * n * spacing), 0, axis).tolist()
