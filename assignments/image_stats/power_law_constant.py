import numpy as np
from scipy.integrate import quad

from grader import Cases, case, problem
from solutions import spectra

constant = problem(
    "power_law_constant",
    spectra.power_law_constant,
    points=0.5,
    hint=[
        "The image is real, so the modes at opposite frequencies are not independent. Count each pair once.",
        "Start from H as a sum over modes. Then exp(-H) is a product, with one factor for each free mode.",
        "If the density of a complex z is proportional to exp(-a |z|²), the mean of |z|² is 1 / a.",
    ],
    sealed=True,
)
lattice = constant.also(spectra.lattice_variance)

DOUBLE_VARIANCE_MESSAGE = (
    "You have twice the variance. Opposite frequencies are conjugate, so H holds each mode twice."
)
HALF_VARIANCE_MESSAGE = (
    "You have half the variance: that of the real part alone. The imaginary part adds as much again."
)
AMPLITUDE_MESSAGE = "You give the amplitude, which is the root of the variance."
INVERTED_BETA_MESSAGE = (
    "Your variance grows with beta. A larger beta makes images smoother, so it belongs in the denominator."
)


@constant.cases
def _(rng: np.random.Generator) -> Cases:
    for low, high in ((1.5, 3), (0.01, 0.1), (0.2, 0.8), (10, 200)):
        yield case("the constant", round(rng.uniform(low, high), 3))


@constant.mistake(DOUBLE_VARIANCE_MESSAGE)
def treat_modes_as_independent(beta: float) -> float:
    return 2 * spectra.power_law_constant(beta)


@constant.mistake(HALF_VARIANCE_MESSAGE)
def omit_imaginary_variance(beta: float) -> float:
    return spectra.power_law_constant(beta) / 2


@constant.mistake(AMPLITUDE_MESSAGE)
def return_amplitude(beta: float) -> float:
    return np.sqrt(spectra.power_law_constant(beta))


@constant.mistake(INVERTED_BETA_MESSAGE)
def invert_beta(beta: float) -> float:
    return spectra.power_law_constant(1 / beta)


@constant.mistake("Your frequencies count radians. Here they count cycles, which changes the derivative.")
def use_angular_frequency(beta: float) -> float:
    return spectra.power_law_constant(beta) * (2 * np.pi) ** 2


@constant.alternative
def integrate_numerically(beta: float) -> float:
    precision = 2 * beta * (2 * np.pi) ** 2
    upper_limit = 10 / np.sqrt(precision)
    normalizer = quad(lambda r: r * np.exp(-precision * r**2), 0, upper_limit)[0]
    return quad(lambda r: r**3 * np.exp(-precision * r**2), 0, upper_limit)[0] / normalizer


@constant.alternative
def take_lattice_limit(beta: float) -> float:
    frequency = 1e-5
    return frequency**2 / (2 * beta * 4 * np.sin(np.pi * frequency) ** 2)


@lattice.cases
def _(rng: np.random.Generator) -> Cases:
    for n, low, high in ((4, 1.5, 3), (5, 0.01, 0.1), (12, 3, 20), (17, 0.1, 0.8), (2, 4, 9)):
        yield case("the lattice", n, round(rng.uniform(low, high), 3))


@lattice.mistake(DOUBLE_VARIANCE_MESSAGE)
def treat_lattice_modes_as_independent(n: int, beta: float) -> np.ndarray:
    return 2 * spectra.lattice_variance(n, beta)


@lattice.mistake(HALF_VARIANCE_MESSAGE)
def omit_lattice_imaginary_variance(n: int, beta: float) -> np.ndarray:
    return spectra.lattice_variance(n, beta) / 2


@lattice.mistake(AMPLITUDE_MESSAGE)
def return_lattice_amplitudes(n: int, beta: float) -> np.ndarray:
    return np.sqrt(spectra.lattice_variance(n, beta))


@lattice.mistake(INVERTED_BETA_MESSAGE)
def invert_lattice_beta(n: int, beta: float) -> np.ndarray:
    return spectra.lattice_variance(n, 1 / beta)


@lattice.mistake("You use the continuous law. On the lattice it holds only at low frequencies: use Λ.")
def use_continuous_power_law(n: int, beta: float) -> np.ndarray:
    squared_frequencies = np.add.outer(np.fft.fftfreq(n) ** 2, np.fft.fftfreq(n) ** 2)
    squared_frequencies[0, 0] = np.inf
    return spectra.power_law_constant(beta) / squared_frequencies


@lattice.mistake("Your constant mode is in the middle. Keep the order of `np.fft.fft2`, with it at [0, 0].")
def return_centered_spectrum(n: int, beta: float) -> np.ndarray:
    return np.fft.fftshift(spectra.lattice_variance(n, beta))


@lattice.mistake("You divide by zero at the constant mode. Its variance is 0, since the mean is fixed.")
def divide_by_zero_at_constant_mode(n: int, beta: float) -> np.ndarray:
    variances = spectra.lattice_variance(n, beta)
    variances[0, 0] = np.inf
    return variances


@lattice.mistake("You double the modes that are their own opposites. H holds them once, but they are real.")
def double_self_conjugate_modes(n: int, beta: float) -> np.ndarray:
    is_self_conjugate = 2 * np.arange(n) % n == 0
    return spectra.lattice_variance(n, beta) * (1 + np.outer(is_self_conjugate, is_self_conjugate))


@lattice.alternative
def compute_from_covariance(n: int, beta: float) -> np.ndarray:
    difference_matrix = np.roll(np.eye(n), 1, axis=1) - np.eye(n)
    laplacian_1d = difference_matrix.T @ difference_matrix
    precision = 2 * beta * (np.kron(laplacian_1d, np.eye(n)) + np.kron(np.eye(n), laplacian_1d))
    return np.fft.fft2(np.linalg.pinv(precision, 1e-10, hermitian=True)[0].reshape(n, n))


@lattice.alternative
def compute_with_loops(n: int, beta: float) -> list[list[float]]:
    cosines = np.cos(2 * np.pi * np.arange(n) / n)
    return [
        [1 / (4 * beta * (2 - cosines[k] - cosines[m])) if k or m else 0 for m in range(n)] for k in range(n)
    ]
