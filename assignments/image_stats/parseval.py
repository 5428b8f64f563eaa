import numpy as np
from scipy import linalg

from assignments.image_stats.image_utils import INVERSE_TRANSFORMS, generate_images_by_shape, sample_image
from grader import Cases, case, problem
from solutions import fourier_rules

full_spectrum = problem(
    "parseval",
    fourier_rules.parseval,
    points=0.3,
    hint=[
        "Try a constant image. What is its energy, and what is in its spectrum?",
        "The squared modulus of a complex z is `abs(z) ** 2`, which is not `z ** 2`.",
        "In the half spectrum, which columns stand for a missing column too? It depends on the parity of n.",
    ],
    weights={"the whole spectrum": 2},
    forbid=INVERSE_TRANSFORMS,
)
half_spectrum = full_spectrum.also(fourier_rules.parseval_half)

UNITARY_SCALING_MESSAGE = (
    "You treat the transform as unitary. NumPy's default is larger by a factor that you must undo."
)


@full_spectrum.cases
def _(rng: np.random.Generator) -> Cases:
    for _, image in generate_images_by_shape(rng):
        yield case("the whole spectrum", np.fft.fft2(image))
    for shape in ((1, 4), (5, 1), (1, 1)):
        yield case("the whole spectrum", np.fft.fft2(sample_image(rng, *shape)))


@full_spectrum.mistake("You square the complex coefficients. Square their moduli.")
def square_complex_coefficients(spectrum: np.ndarray) -> float:
    return np.sum(spectrum**2).real / spectrum.size


@full_spectrum.mistake("You use only the real parts. The imaginary parts hold energy too.")
def drop_imaginary_parts(spectrum: np.ndarray) -> float:
    return fourier_rules.parseval(spectrum.real)


@full_spectrum.mistake(UNITARY_SCALING_MESSAGE)
def omit_scaling(spectrum: np.ndarray) -> float:
    return fourier_rules.parseval(spectrum) * spectrum.size


@full_spectrum.mistake(
    "You divide by the number of pixels twice, which gives the mean square and not the sum."
)
def divide_by_size_twice(spectrum: np.ndarray) -> float:
    return fourier_rules.parseval(spectrum) / spectrum.size


@full_spectrum.mistake(
    "You divide by the root of the number of pixels. That scales a coefficient, not its square."
)
def divide_by_sqrt_size(spectrum: np.ndarray) -> float:
    return fourier_rules.parseval(spectrum) * np.sqrt(spectrum.size)


@full_spectrum.mistake("You scale by the number of rows alone. The transform runs along both axes.")
def divide_by_row_count(spectrum: np.ndarray) -> float:
    return fourier_rules.parseval(spectrum) * spectrum.shape[1]


@full_spectrum.mistake("You take the image to be square. Its number of pixels is its rows times its columns.")
def assume_square_image(spectrum: np.ndarray) -> float:
    return fourier_rules.parseval(spectrum) * spectrum.shape[1] / len(spectrum)


@full_spectrum.mistake("You sum only half of the spectrum. The negative frequencies hold energy too.")
def omit_negative_frequencies(spectrum: np.ndarray) -> float:
    return np.sum(np.abs(spectrum[:, : spectrum.shape[1] // 2 + 1]) ** 2) / spectrum.size


@full_spectrum.alternative
def sum_with_loops(spectrum: np.ndarray) -> complex:
    return sum(z * z.conjugate() for row in spectrum for z in row) / len(spectrum) / len(spectrum[0])


@full_spectrum.alternative
def square_frobenius_norm(spectrum: np.ndarray) -> float:
    return linalg.norm(spectrum / np.sqrt(spectrum.size)) ** 2


@half_spectrum.cases
def _(rng: np.random.Generator) -> Cases:
    for m, n in ((1, 3), (1, 4), (3, 1), (3, 2), (6, 7), (7, 6), (10, 10), (9, 15)):
        part = f"half a spectrum, of {'odd' if n % 2 else 'even'} width"
        yield case(part, np.fft.rfft2(sample_image(rng, m, n)), n)


def compute_column_energies(coefficients: np.ndarray, n: int) -> np.ndarray:
    return np.sum(np.abs(coefficients) ** 2, axis=0) / (len(coefficients) * n)


@half_spectrum.mistake("You count each column once. Most of them also stand for a column that was left out.")
def count_all_columns_once(half: np.ndarray, n: int) -> float:
    return compute_column_energies(half, n).sum()


@half_spectrum.mistake("You count each column twice. Those that are their own opposites count once.")
def count_all_columns_twice(half: np.ndarray, n: int) -> float:
    return 2 * compute_column_energies(half, n).sum()


@half_spectrum.mistake("For an even n, the last column is its own opposite. Count it once.")
def count_last_column_twice(half: np.ndarray, n: int) -> float:
    energies = compute_column_energies(half, n)
    return energies.sum() + energies[1:].sum()


@half_spectrum.mistake("For an odd n, the last column has an opposite that was left out. Count it twice.")
def count_last_column_once(half: np.ndarray, n: int) -> float:
    energies = compute_column_energies(half, n)
    return energies.sum() + energies[1:-1].sum()


@half_spectrum.mistake(
    "Of column 0 you count only the constant mode once. That whole column is its own opposite."
)
def count_first_column_twice(half: np.ndarray, n: int) -> float:
    return fourier_rules.parseval_half(half, n) + np.sum(np.abs(half[1:, 0]) ** 2) / (len(half) * n)


@half_spectrum.mistake("You scale by the size of the half spectrum. Use the number of pixels of the image.")
def divide_by_half_spectrum_size(half: np.ndarray, n: int) -> float:
    return fourier_rules.parseval_half(half, n) * n / half.shape[1]


@half_spectrum.mistake(UNITARY_SCALING_MESSAGE)
def omit_half_spectrum_scaling(half: np.ndarray, n: int) -> float:
    return fourier_rules.parseval_half(half, n) * n * len(half)


@half_spectrum.alternative
def reconstruct_full_spectrum(half: np.ndarray, n: int) -> float:
    rows = [
        [half[k, j] if 2 * j <= n else half[-k, n - j].conjugate() for j in range(n)]
        for k in range(len(half))
    ]
    return fourier_rules.parseval(np.array(rows))


@half_spectrum.alternative
def add_interior_columns_twice(half: np.ndarray, n: int) -> complex:
    interior_columns = half[:, 1 : (n + 1) // 2]
    return (np.vdot(half, half) + np.vdot(interior_columns, interior_columns)) / n / len(half)
