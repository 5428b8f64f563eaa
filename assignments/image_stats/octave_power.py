import math

import numpy as np
from scipy import integrate, ndimage, special, stats

from assignments.image_stats.image_utils import sample_image
from grader import Cases, case, problem
from grader.judges import Value
from solutions import spectra

integral = problem(
    "octave_power",
    spectra.octave_power,
    points=0.7,
    hint=[
        "A ring lies in a plane: the further out it is, the more modes it holds.",
        "For the integral, change to polar coordinates. One exponent needs an antiderivative of its own.",
        "`np.fft.fftfreq(n) * n` gives the signed frequencies. Make one array of all the modes' radii.",
    ],
    judge=Value(floor=0),
    weights={"the inverse-square law": 2, "the radial spectrum": 2},
    sealed=True,
)
lattice_sum = integral.also(spectra.lattice_octave_power, sealed=False)
radial_profile = integral.also(spectra.radial_spectrum, sealed=False)
slope = integral.also(spectra.spectral_slope, sealed=False)

UNSIGNED_FREQUENCY_MESSAGE = (
    "You take the indices for the frequencies. An index beyond n/2 stands for a negative one."
)
CENTERED_SPECTRUM_MESSAGE = (
    "You measure radii from the middle of the array. In FFT order the constant mode is at [0, 0]."
)
SQUARED_POWER_MESSAGE = "You square the entries. They are powers already."


@integral.cases
def _(rng: np.random.Generator) -> Cases:
    def sample_parameter(low: float, high: float) -> float:
        return round(rng.uniform(low, high), 2)

    for low, high in ((1.5, 3), (0.1, 0.6), (10, 60)):
        yield case("the inverse-square law", sample_parameter(1.5, 9), sample_parameter(low, high), 2.0)
        for alpha in (sample_parameter(0.2, 1.85), sample_parameter(2.15, 3.9)):
            yield case("other exponents", sample_parameter(0.05, 0.9), sample_parameter(low, high), alpha)
    for alpha in (0.0, 1.0, 3.0):
        yield case("other exponents", sample_parameter(1.5, 9), sample_parameter(1.5, 9), alpha)


@integral.mistake("You give the mean over the ring. The question asks for the integral.")
def divide_by_ring_area(C: float, f: float, alpha: float) -> float:
    return spectra.octave_power(C, f, alpha) / (3 * np.pi * f**2)


@integral.mistake("You integrate along a line. In the plane, each radius ρ has a circle of length 2πρ.")
def integrate_in_1d(C: float, f: float, alpha: float) -> float:
    return spectra.octave_power(C, f, alpha + 1) / (2 * np.pi)


@integral.mistake("You lose the factor ρ of polar coordinates: an element of area is ρ dρ dθ.")
def omit_jacobian(C: float, f: float, alpha: float) -> float:
    return spectra.octave_power(C, f, alpha + 1)


@integral.mistake("You lose the factor 2π, from the integral over the angle.")
def omit_two_pi(C: float, f: float, alpha: float) -> float:
    return spectra.octave_power(C, f, alpha) / (2 * np.pi)


@integral.mistake("You take the logarithm to base 2. The integral of 1/ρ is the natural logarithm.")
def use_base_2_logarithm(C: float, f: float, alpha: float) -> float:
    return spectra.octave_power(C, f, alpha) / (np.log(2) if alpha == 2 else 1)


@integral.mistake("You ignore alpha. Your formula holds only where it is 2.")
def ignore_alpha(C: float, f: float, alpha: float) -> float:
    return spectra.octave_power(C, f, 2)


@integral.mistake("Your result is negative for alpha above 2. There the antiderivative is negative too.")
def negate_for_alpha_above_2(C: float, f: float, alpha: float) -> float:
    return spectra.octave_power(C, f, alpha) * (-1 if alpha > 2 else 1)


@integral.alternative
def integrate_numerically(C: float, f: float, alpha: float) -> float:
    return integrate.quad(lambda rho: math.tau * rho * C / rho**alpha, f, 2 * f)[0]


@integral.alternative
def compute_with_boxcox(C: float, f: float, alpha: float) -> float:
    return math.tau * C * f ** (2 - alpha) * special.boxcox(2, 2 - alpha)


def sample_power_spectrum(rng: np.random.Generator, n: int) -> np.ndarray:
    image = sample_image(rng, n, n) + rng.normal(0, 0.05, (n, n))
    return np.abs(np.fft.fft2(image - 0.8 * image.mean(), norm="ortho")) ** 2


def compute_radii(frequencies: np.ndarray) -> np.ndarray:
    return np.hypot(frequencies[:, None], frequencies)


def compute_fft_radii(n: int) -> np.ndarray:
    return compute_radii(np.fft.fftfreq(n) * n)


@lattice_sum.cases
def _(rng: np.random.Generator) -> Cases:
    for n, f in ((4, 1.0), (16, 2.0), (16, 4.0), (32, 5.0), (7, 1.3), (13, 2.3), (20, 4.7)):
        yield case("octaves on the lattice", sample_power_spectrum(rng, n), f)


def sum_octave(power: np.ndarray, radii: np.ndarray, f: float) -> float:
    return power[radii // f == 1].sum()


@lattice_sum.mistake("You give the mean over the ring. The question asks for the sum.")
def divide_by_mode_count(power: np.ndarray, f: float) -> float:
    return spectra.lattice_octave_power(power, f) / spectra.lattice_octave_power(np.ones_like(power), f)


@lattice_sum.mistake("You include the modes of radius exactly 2f. They belong to the next octave.")
def include_outer_boundary(power: np.ndarray, f: float) -> float:
    return spectra.lattice_octave_power(power, f) + power[compute_fft_radii(len(power)) == 2 * f].sum()


@lattice_sum.mistake("You leave out the modes of radius exactly f. They belong to this octave.")
def exclude_inner_boundary(power: np.ndarray, f: float) -> float:
    return spectra.lattice_octave_power(power, f) - power[compute_fft_radii(len(power)) == f].sum()


@lattice_sum.mistake("You round the radii. Only the radial spectrum does that.")
def round_radii(power: np.ndarray, f: float) -> float:
    return sum_octave(power, compute_fft_radii(len(power)).round(), f)


@lattice_sum.mistake("You round f down. It need not be a whole number.")
def truncate_frequency(power: np.ndarray, f: float) -> float:
    return spectra.lattice_octave_power(power, int(f))


@lattice_sum.mistake(UNSIGNED_FREQUENCY_MESSAGE)
def sum_with_unsigned_frequencies(power: np.ndarray, f: float) -> float:
    return sum_octave(power, compute_radii(np.arange(len(power))), f)


@lattice_sum.mistake(CENTERED_SPECTRUM_MESSAGE)
def sum_around_array_center(power: np.ndarray, f: float) -> float:
    return spectra.lattice_octave_power(np.fft.ifftshift(power), f)


@lattice_sum.mistake(SQUARED_POWER_MESSAGE)
def sum_squared_power(power: np.ndarray, f: float) -> float:
    return spectra.lattice_octave_power(power**2, f)


@lattice_sum.alternative
def sum_over_signed_frequencies(power: np.ndarray, f: float) -> float:
    frequencies = range(-(len(power) // 2), (len(power) + 1) // 2)
    return sum(power[k, j] for k in frequencies for j in frequencies if f * f <= k * k + j * j < 4 * f * f)


@lattice_sum.alternative
def subtract_disk_sums(power: np.ndarray, f: float) -> float:
    radii = compute_fft_radii(len(power))
    return power[radii < 2 * f].sum() - power[radii < f].sum()


@radial_profile.cases
def _(rng: np.random.Generator) -> Cases:
    for n in (4, 5, 12, 19, 32):
        yield case("the radial spectrum", sample_power_spectrum(rng, n))


def compute_ring_means(power: np.ndarray, ring_indices: np.ndarray) -> np.ndarray:
    return ndimage.mean(power, ring_indices.astype(int), np.arange(len(power) // 2 + 1))


@radial_profile.mistake("You sum over each ring. Divide by the number of its modes.")
def sum_each_ring(power: np.ndarray) -> list[float]:
    ring_indices = compute_fft_radii(len(power)).round()
    return [power[ring_indices == r].sum() for r in range(len(power) // 2 + 1)]


@radial_profile.mistake(
    "You round the radii down, as `astype(int)` does. Round them to the nearest whole number."
)
def truncate_radii(power: np.ndarray) -> np.ndarray:
    return compute_ring_means(power, compute_fft_radii(len(power)) + 1e-9)


@radial_profile.mistake("You average the amplitudes. Average the powers, as they are given.")
def average_amplitudes(power: np.ndarray) -> np.ndarray:
    return spectra.radial_spectrum(np.sqrt(power))


@radial_profile.mistake(
    "Your last ring takes in the corners. Leave out the modes whose radius rounds above n // 2."
)
def clip_radii_to_last_ring(power: np.ndarray) -> np.ndarray:
    return compute_ring_means(power, np.minimum(compute_fft_radii(len(power)).round(), len(power) // 2))


@radial_profile.mistake(UNSIGNED_FREQUENCY_MESSAGE)
def average_with_unsigned_frequencies(power: np.ndarray) -> np.ndarray:
    return compute_ring_means(power, compute_radii(np.arange(len(power))).round())


@radial_profile.mistake(CENTERED_SPECTRUM_MESSAGE)
def average_around_array_center(power: np.ndarray) -> np.ndarray:
    return spectra.radial_spectrum(np.fft.ifftshift(power))


@radial_profile.mistake(SQUARED_POWER_MESSAGE)
def average_squared_power(power: np.ndarray) -> np.ndarray:
    return spectra.radial_spectrum(power**2)


@radial_profile.alternative
def group_by_radius_with_loop(power: np.ndarray) -> list[float]:
    center_index = len(power) // 2
    powers_by_radius: dict[int, list[float]] = {}
    for (k, j), value in np.ndenumerate(np.fft.fftshift(power)):
        powers_by_radius.setdefault(round(math.hypot(k - center_index, j - center_index)), []).append(value)
    return [sum(powers_by_radius[r]) / len(powers_by_radius[r]) for r in range(center_index + 1)]


@radial_profile.alternative
def average_with_ndimage(power: np.ndarray) -> np.ndarray:
    return compute_ring_means(power, compute_fft_radii(len(power)) + 0.5)


@slope.cases
def _(rng: np.random.Generator) -> Cases:
    for size, scale in ((2, 50), (3, 200), (12, 1e4), (40, 1e-2)):
        frequencies = np.sort(rng.choice(np.arange(1.0, 3 * size), size, replace=False))
        power = scale * frequencies ** -rng.uniform(1.3, 2.6) * rng.lognormal(0, 0.2, size)
        yield case("the slope", frequencies, power)
    yield case("the slope", rng.permutation(9) / 20 + 0.05, rng.uniform(1, 9, 9))


@slope.mistake("You have the slope of the amplitude, which is half that of the power.")
def return_amplitude_slope(frequencies: np.ndarray, power: np.ndarray) -> float:
    return spectra.spectral_slope(frequencies, power) / 2


@slope.mistake("You give the exponent alpha. The slope has the other sign: it is negative if power falls.")
def negate_slope(frequencies: np.ndarray, power: np.ndarray) -> float:
    return -spectra.spectral_slope(frequencies, power)


@slope.mistake("You take the logarithm of the power alone. Take that of the frequency too.")
def omit_frequency_logarithm(frequencies: np.ndarray, power: np.ndarray) -> float:
    return stats.linregress(frequencies, np.log(power)).slope


@slope.mistake("You fit the frequency as a function of the power. Swap the two.")
def swap_variables(frequencies: np.ndarray, power: np.ndarray) -> float:
    return spectra.spectral_slope(power, frequencies)


@slope.mistake("You fit the frequency to the power and invert the slope. Minimise the errors in ln P.")
def invert_swapped_slope(frequencies: np.ndarray, power: np.ndarray) -> float:
    return 1 / spectra.spectral_slope(power, frequencies)


@slope.mistake("You join the first point to the last. Fit all the points by least squares.")
def fit_only_endpoints(frequencies: np.ndarray, power: np.ndarray) -> float:
    return spectra.spectral_slope(frequencies[[0, -1]], power[[0, -1]])


@slope.mistake("You return the intercept. `np.polyfit` puts the slope first.")
def return_intercept(frequencies: np.ndarray, power: np.ndarray) -> float:
    return stats.linregress(np.log(frequencies), np.log(power)).intercept


@slope.alternative
def fit_with_log10(frequencies: np.ndarray, power: np.ndarray) -> float:
    return stats.linregress(np.log10(frequencies), np.log10(power)).slope


@slope.alternative
def fit_from_pairwise_differences(frequencies: np.ndarray, power: np.ndarray) -> float:
    points = list(zip(frequencies, power, strict=True))
    log_differences = [(math.log(f / g), math.log(p / q)) for f, p in points for g, q in points]
    return sum(dx * dy for dx, dy in log_differences) / sum(dx * dx for dx, _ in log_differences)
