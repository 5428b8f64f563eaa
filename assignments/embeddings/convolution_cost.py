from itertools import product
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assignments.embeddings.input_generators import OperandPairs, generate_operands
from assignments.embeddings.judges import SamePairs
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import operation_counts

ConvolutionResult = tuple[np.ndarray, OperandPairs | np.ndarray]

convolution_problem = problem(
    "convolution_cost",
    operation_counts.direct_convolution,
    points=12,
    hint=[
        "Convolve an image that is 1 at its centre and 0 elsewhere. "
        "You should see the kernel itself, unflipped.",
        "A negative index does not raise an error in Python: it reads from the other end. "
        "Test both bounds, or pad.",
        "Count the pixels of the result, and the multiplications that one pixel needs. "
        "Compare with len(pairs).",
    ],
    judge=Items({"result": Value(), "pairs": SamePairs(padding=True)}),
    forbid=[
        *(f"scipy.signal.{name}" for name in ("convolve", "convolve2d", "correlate", "correlate2d")),
        *(f"scipy.signal.{name}" for name in ("fftconvolve", "oaconvolve")),
    ],
)
convolution_cost_target = convolution_problem.also(operation_counts.convolution_cost, sealed=True)


@convolution_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for m, n, k in ((2, 3, 3), (4, 3, 1), (5, 5, 3), (6, 8, 5)):
        kernel = np.abs(generate_operands(rng, k, k))
        yield case("symmetric kernels", generate_operands(rng, m, n), kernel + np.flip(kernel))
    for m, n, k in ((3, 3, 3), (7, 4, 3), (6, 7, 5), (1, 6, 3), (3, 2, 7), (1, 5, 7), (6, 1, 5)):
        yield case("asymmetric kernels", generate_operands(rng, m, n), generate_operands(rng, k, k))


def correlate_windows(padded_image: np.ndarray, weights: np.ndarray) -> ConvolutionResult:
    pairs = np.stack(np.broadcast_arrays(sliding_window_view(padded_image, weights.shape), weights), axis=-1)
    return pairs.prod(axis=-1).sum(axis=(2, 3)), pairs.reshape(-1, 2)


def convolve_with_padding(
    mode: Literal["wrap", "edge"], image: np.ndarray, kernel: np.ndarray
) -> ConvolutionResult:
    return correlate_windows(np.pad(image, len(kernel) // 2, mode), np.flip(kernel))


@convolution_problem.mistake(
    "You do not flip the kernel, so this is a correlation. Look at the signs in the formula."
)
def omit_kernel_flip(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    return operation_counts.direct_convolution(image, np.flip(kernel))


@convolution_problem.mistake("You flip the kernel upside down, but not from left to right. It needs both.")
def flip_one_axis(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    return operation_counts.direct_convolution(image, np.fliplr(kernel))


@convolution_problem.mistake(
    "Your result is shifted: you put a corner of the kernel on the pixel, not its centre."
)
def anchor_kernel_at_corner(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    return correlate_windows(np.pad(image, (len(kernel) - 1, 0)), np.flip(kernel))


@convolution_problem.mistake("Your image wraps around at the border. Outside it, every pixel is zero.")
def wrap_border(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    return convolve_with_padding("wrap", image, kernel)


@convolution_problem.mistake("You repeat the border's pixels. Outside the image, every pixel is zero.")
def replicate_border(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    return convolve_with_padding("edge", image, kernel)


@convolution_problem.mistake("You pad by one pixel whatever the kernel. The padding must grow with its size.")
def pad_by_one_pixel(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    return correlate_windows(np.pad(image, 1), np.flip(kernel))


@convolution_problem.mistake(
    "You cut the kernel down to the image's shorter side. Its outer weights still reach along the other."
)
def crop_kernel_to_image(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    crop_width = max(0, len(kernel) // 2 - min(image.shape))
    crop = slice(crop_width, len(kernel) - crop_width)
    return operation_counts.direct_convolution(image, kernel[crop, crop])


@convolution_problem.alternative
def convolve_with_sliding_windows(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    return correlate_windows(np.pad(image, len(kernel) // 2), kernel[::-1, ::-1])


@convolution_problem.alternative
def scatter_without_padding(image: np.ndarray, kernel: np.ndarray) -> ConvolutionResult:
    (m, n), r = image.shape, len(kernel) // 2
    result, pairs = np.zeros((m, n)), []
    for i, j, a, b in product(range(m), range(n), range(-r, r + 1), range(-r, r + 1)):
        if 0 <= i + a < m and 0 <= j + b < n:
            pairs.append((image[i, j], kernel[r + a, r + b]))
            result[i + a, j + b] += pairs[-1][0] * pairs[-1][1]
    return result, pairs


@convolution_cost_target.cases
def _(rng: np.random.Generator) -> Cases:
    for k in (3, 5, 2 * int(rng.integers(3, 9)) + 1):
        yield case("the count", *rng.choice(np.arange(20, 500), 2, replace=False).tolist(), k)


@convolution_cost_target.mistake(
    "You count one row of the kernel for each pixel. The kernel is two-dimensional."
)
def count_one_kernel_row(m: int, n: int, k: int) -> int:
    return m * n * k


@convolution_cost_target.mistake(
    "You count only the pixels at which the whole kernel fits. The result is as large as the image."
)
def count_valid_region_only(m: int, n: int, k: int) -> int:
    return operation_counts.convolution_cost(m - k + 1, n - k + 1, k)


@convolution_cost_target.mistake(
    "You count the pixels of the padded image. The result is only as large as the image."
)
def count_padded_pixels(m: int, n: int, k: int) -> int:
    return operation_counts.convolution_cost(m + k - 1, n + k - 1, k)


@convolution_cost_target.alternative
def sum_over_kernel_offsets(m: int, n: int, k: int) -> int:
    return sum(m * n for _ in np.ndindex(k, k))


@convolution_cost_target.alternative
def compute_as_float(m: int, n: int, k: int) -> float:
    return np.prod([m, n, k, k], dtype=float)
