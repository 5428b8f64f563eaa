import numpy as np

from assignments.image_stats.judges import GaussianImages
from grader import Cases, Seed, case, problem
from solutions import spectra

sampler = problem(
    "sample_mrf",
    spectra.sample_mrf,
    points=0.5,
    hint=[
        "Test yourself: average the squared moduli of your images' unitary transforms over many images.",
        "If you draw complex modes freely and keep the image's real part, how much of the power is left?",
        "What is the transform of an image of independent standard normal pixels? How far is it from yours?",
    ],
)


def sample_decaying_spectrum(rng: np.random.Generator, n: int) -> np.ndarray:
    """Return (n, n) mode variances that decay with frequency and are larger along one diagonal.

    They differ from those of the lattice model, which are the answer to another problem.
    """
    row_angles, column_angles = np.indices((n, n)) * np.pi / n
    symbol = (
        np.sin(row_angles) ** 2
        + rng.uniform(3, 4) * np.sin(column_angles) ** 2
        + np.sin(row_angles + column_angles) ** 2
    )
    symbol[0, 0] = np.inf
    variance = rng.uniform(10, 40) * symbol ** -rng.uniform(1.1, 1.4)
    return (variance + negate_frequencies(variance)) / 2  # exactly symmetric in floating point


def negate_frequencies(modes: np.ndarray) -> np.ndarray:
    return np.roll(modes[..., ::-1, ::-1], 1, axis=(-2, -1))


@sampler.cases
def _(rng: np.random.Generator) -> Cases:
    # With eight cases, the false-alarm probability is below 1e-6. The repeated cases expose a fixed seed.
    for part, sizes in (
        ("odd sizes", ((3, 1, 2), (5, 600, 1), (9, 200, 1))),
        ("even sizes", ((4, 1, 2), (4, 1000, 1), (10, 160, 1))),
    ):
        for n, count, repeat_count in sizes:
            variance = sample_decaying_spectrum(rng, n)
            for _ in range(repeat_count):
                judge = GaussianImages(rng.standard_normal(count))
                yield case(part, variance, count, Seed.drawn_from(rng), judge=judge)


def sample_independent_modes(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` complex Gaussian spectra with the given `variance` and no conjugate symmetry."""
    shape = (count, *variance.shape)
    return np.sqrt(variance / 2) * (rng.normal(size=shape) + 1j * rng.normal(size=shape))


@sampler.mistake("You have half the power. Dropping the imaginary part of the image loses the other half.")
def drop_imaginary_part(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.fft.ifft2(sample_independent_modes(variance, count, rng), norm="ortho").real


@sampler.mistake("You have twice the power. The variance is that of the real and imaginary parts together.")
def double_variance(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return spectra.sample_mrf(2 * variance, count, rng)


@sampler.mistake("You scale each mode by its variance. Its amplitude is the root of that.")
def use_variance_as_amplitude(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return spectra.sample_mrf(variance**2, count, rng)


@sampler.mistake("Your two transforms are scaled differently. The variances are those of the unitary one.")
def use_nonunitary_transform(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return spectra.sample_mrf(variance, count, rng) / len(variance)


@sampler.mistake("Only your phases are random. The amplitude of a Gaussian mode is random too.")
def randomize_only_phases(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    phases = np.angle(np.fft.fft2(rng.standard_normal((count, *variance.shape))))
    return np.fft.ifft2(np.sqrt(variance) * np.exp(1j * phases), norm="ortho").real


@sampler.mistake("Your modes are all real, so each image is symmetric. They need imaginary parts too.")
def sample_real_modes(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    modes = np.sqrt(2 * variance) * rng.standard_normal((count, *variance.shape))
    return np.fft.ifft2(modes, norm="ortho").real


@sampler.mistake("`irfft2` halves the power of free modes in the columns that are their own opposites.")
def sample_unconstrained_half_spectrum(
    variance: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    half_spectrum = sample_independent_modes(variance, count, rng)[..., : len(variance) // 2 + 1]
    return np.fft.irfft2(half_spectrum, variance.shape, norm="ortho")


@sampler.alternative
def sample_conjugate_pairs(variance: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    n, images = len(variance), []
    for _ in range(count):
        modes = np.zeros((n, n), complex)
        for k, j in np.ndindex(n, n):
            conjugate_index = (-k % n, -j % n)
            if conjugate_index == (k, j):
                modes[k, j] = rng.normal(0, variance[k, j] ** 0.5)
            elif conjugate_index > (k, j):
                modes[k, j] = complex(*rng.normal(0, (variance[k, j] / 2) ** 0.5, 2))
                modes[conjugate_index] = modes[k, j].conjugate()
        images.append(np.fft.ifft2(modes) * n)
    return images


@sampler.alternative
def use_real_and_imaginary_parts(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    fields = np.fft.ifft2(sample_independent_modes(2 * variance, (count + 1) // 2, rng), norm="ortho")
    return np.stack([fields.real, fields.imag], axis=1).reshape(-1, *variance.shape)[:count]


@sampler.alternative
def sample_from_pixel_covariance(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    n, autocovariance = len(variance), np.fft.ifft2(variance).real
    covariance = [np.roll(autocovariance, pixel, axis=(0, 1)).ravel() for pixel in np.ndindex(n, n)]
    return rng.multivariate_normal(np.zeros(n * n), covariance, count).reshape(count, n, n)


@sampler.alternative
def sample_with_hartley_transform(variance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample in float32, from one real number per mode."""
    noise = rng.standard_normal((count, *variance.shape), dtype=np.float32)
    spectrum = np.fft.fft2(np.sqrt(variance) * noise, norm="ortho")
    return (spectrum.real - spectrum.imag).astype(np.float32)
