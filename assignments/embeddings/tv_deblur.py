from collections.abc import Callable

import numpy as np
from scipy import ndimage

from assignments import samples
from assignments.embeddings.input_generators import generate_diagonal_edge
from assignments.embeddings.objective_bounds import make_restoration_judge
from grader import Cases, case, problem
from solutions import total_variation as tv

ImageOperator = Callable[[np.ndarray], np.ndarray]

tv_deblur_problem = problem(
    "tv_deblur",
    tv.tv_deblur,
    points=4,
    hint=[
        "With the kernel [[1]] you should get the result of tv_denoise.",
        "Test the adjoint with a lopsided kernel: sum(blur(u) * v) must equal sum(u * adjoint(v)).",
        "Blur an image with one bright pixel. The kernel should appear around it, centred and unflipped.",
    ],
)


@tv_deblur_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for part, sharp_image, kernel_size, lam in (
        ("symmetric blurs", generate_diagonal_edge(rng, (4, 5), -0.1), 3, 0.02),
        ("symmetric blurs", samples.sample_grey_patch(rng, 7, 6), 3, 0.01),
        ("lopsided blurs", generate_diagonal_edge(rng, (6, 8), 0.1), 3, 0.03),
        ("lopsided blurs", samples.sample_grey_patch(rng, 7, 7), 5, 0.01),
    ):
        kernel = rng.random((kernel_size, kernel_size)) ** 2
        kernel[kernel_size // 2, kernel_size // 2 :] += 1
        if part == "symmetric blurs":
            kernel = kernel + np.flip(kernel)
        kernel /= kernel.sum()
        f = ndimage.convolve(sharp_image, kernel, mode="wrap") + rng.normal(0, 0.03, sharp_image.shape)
        yield case(part, f, kernel, lam, judge=make_restoration_judge(f, kernel, lam))


def run_condat_vu(
    f: np.ndarray, apply_blur: ImageOperator, apply_adjoint: ImageOperator, lam: float, step_count: int = 300
) -> np.ndarray:
    u, dual_field = f, np.zeros((2, *f.shape))
    for _ in range(step_count):
        previous_u, u = u, u - apply_adjoint(apply_blur(u) - f) + tv.tv_divergence(dual_field)
        dual_field += tv.tv_gradient(2 * u - previous_u) / 16
        dual_field /= np.maximum(1, np.hypot(*dual_field) / lam)
    return u


def make_blur_operator(kernel: np.ndarray, mode: str = "wrap") -> ImageOperator:
    return lambda u: ndimage.convolve(u, kernel, mode=mode)


def compute_frequency_response(kernel: np.ndarray, shape: tuple[int, ...], shift: int) -> np.ndarray:
    padded_kernel = np.zeros(shape)
    padded_kernel[: len(kernel), : len(kernel)] = kernel
    return np.fft.fft2(np.roll(padded_kernel, -shift, (0, 1)))


def run_chambolle_pock(
    f: np.ndarray, frequency_response: np.ndarray, lam: float, step_count: int
) -> np.ndarray:
    """Run Chambolle and Pock's method, which solves for the data term exactly in the frequency domain."""
    u, dual_field, data_term = f, np.zeros((2, *f.shape)), 2 * frequency_response.conj() * np.fft.fft2(f)
    for _ in range(step_count):
        spectrum = np.fft.fft2(u + 2 * tv.tv_divergence(dual_field)) + data_term
        previous_u, u = u, np.fft.ifft2(spectrum / (1 + 2 * np.abs(frequency_response) ** 2)).real
        dual_field += tv.tv_gradient(2 * u - previous_u) / 16
        dual_field /= np.maximum(1, np.hypot(*dual_field) / lam)
    return u


@tv_deblur_problem.mistake(
    "You use one filter for both the blur and its adjoint. The adjoint has the flipped kernel."
)
def omit_adjoint_flip(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    """Use the statement's method, because the result with a wrong adjoint depends on the method."""
    u, dual_field, apply_blur = f, np.zeros((2, *f.shape)), make_blur_operator(kernel)
    for _ in range(300):
        v = u - apply_blur(apply_blur(u) - f)
        dual_field += tv.tv_gradient(v + lam * tv.tv_divergence(dual_field)) / (8 * lam)
        dual_field /= np.maximum(1, np.hypot(*dual_field))
        u = v + lam * tv.tv_divergence(dual_field)
    return u


@tv_deblur_problem.mistake(
    "You undo a correlation. The blur is a convolution, and its adjoint is the correlation."
)
def invert_correlation(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    return tv.tv_deblur(f, np.flip(kernel), lam)


@tv_deblur_problem.mistake(
    "Your result is shifted. Before an FFT, roll the kernel so that its centre is at [0, 0]."
)
def omit_kernel_centring(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    return run_chambolle_pock(f, compute_frequency_response(kernel, f.shape, 0), lam, 300)


@tv_deblur_problem.mistake("You only denoise. The data term compares f with the blurred u, not with u.")
def ignore_blur(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    return tv.tv_denoise(f, lam)


@tv_deblur_problem.mistake("Your blur pads the image with zeros. It should wrap around the border.")
def pad_with_zeros(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    return run_condat_vu(
        f, make_blur_operator(kernel, "constant"), make_blur_operator(np.flip(kernel), "constant"), lam
    )


@tv_deblur_problem.mistake(
    "Your blur reflects the image at the border, as scipy.ndimage does by default. It should wrap around."
)
def reflect_border(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    return run_condat_vu(
        f, make_blur_operator(kernel, "reflect"), make_blur_operator(np.flip(kernel), "reflect"), lam
    )


@tv_deblur_problem.alternative
def solve_with_condat_vu(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    return run_condat_vu(
        f, make_blur_operator(kernel), make_blur_operator(np.flip(kernel)), lam, step_count=1000
    )


@tv_deblur_problem.alternative
def solve_in_frequency_domain(f: np.ndarray, kernel: np.ndarray, lam: float) -> np.ndarray:
    return run_chambolle_pock(f, compute_frequency_response(kernel, f.shape, len(kernel) // 2), lam, 400)
