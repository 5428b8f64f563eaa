import math

import numpy as np

from assignments import samples
from assignments.neighbors.judges import NoAliasing, RightSize
from grader import Cases, case, problem
from grader.judges import Value
from solutions import reduction

downsampling = problem(
    "down_sample",
    reduction.DownSample,
    points=6,
    hint=[
        "Build one matrix of weights for the rows and one for the columns. Each of its rows sums to 1.",
        "The kernel is 0 once |u - j| exceeds 2 / ratio, so only those positions j matter.",
        "Near a border, several positions j mirror to the same pixel. Their weights add up.",
    ],
    judge=Value(rtol=1e-5, floor=1e-6),
    weights={"the bicubic filter": 3},
)


@downsampling.cases
def _(rng: np.random.Generator) -> Cases:
    # Each of `ratio * height` and `ratio * width` is an exact integer or far from one, so no output size
    # depends on a rounding error.
    for height, width, ratio in ((9, 13, 0.25), (11, 8, 0.3), (12, 7, 0.5), (14, 9, 0.8)):
        yield case("the size", samples.sample_grey_patch(rng, height, width), ratio, judge=RightSize())
    for shape, ratio in (((6, 8), 0.5), ((16, 12), 0.25), ((8, 12), 0.75)):
        yield case("flat images stay flat", np.full(shape, round(rng.uniform(0.2, 0.9), 2)), ratio)
    # The frequencies and phases are fixed, so that a filter's error is the same for every seed.
    for is_transposed, frequency, phase in ((False, 0.265, 0.1), (True, 0.275, 0.6)):
        x = np.arange(64)
        signal = np.cos(np.pi * x / 64) + np.cos(2 * np.pi * (frequency * x + phase))
        image = np.tile(0.5 + rng.choice([-0.25, 0.25]) * signal, (int(rng.choice([12, 16, 20, 24])), 1))
        yield case("fine stripes vanish", image.T if is_transposed else image, 0.25, judge=NoAliasing(0.1))
    yield case("the bicubic filter", rng.integers(0, 10, (6, 8)).astype(float), 0.5)
    for digit, ratio in zip(samples.sample_digits(rng, 3), (0.1, 0.4, 0.8), strict=True):
        yield case("the bicubic filter", digit, ratio)
    for height, width, ratio in (
        (31, 42, 0.3),
        (27, 19, 0.65),
        (14, 10, 1 / 3),
        (12, 10, 0.97),
        (9, 11, 1.0),
    ):
        yield case("the bicubic filter", samples.sample_grey_patch(rng, height, width), ratio)


def resample_bicubic(
    image: np.ndarray,
    ratio: float,
    *,
    antialias: bool = True,
    center_offset: float = 0.5,
    scale_by_size: bool = False,
    pad_mode: str = "symmetric",
    normalize: bool = True,
) -> np.ndarray:
    """Apply the statement's bicubic filter. Each non-default keyword argument introduces one mistake."""
    for _ in range(2):
        input_size = len(image)
        output_size = math.ceil(ratio * input_size)
        scale = output_size / input_size if scale_by_size else ratio
        pad_width = math.ceil(3 / ratio)
        centers = (np.arange(output_size) + center_offset) / scale - center_offset
        offsets = centers[:, None] - np.arange(-pad_width, input_size + pad_width)
        weights = reduction._cubic(offsets * (scale if antialias else 1))
        padded_image = np.pad(image, [(pad_width, pad_width), (0, 0)], mode=pad_mode)  # type: ignore[call-overload]
        weight_sums = weights.sum(axis=1, keepdims=True) if normalize else 1 / ratio
        image = (weights / weight_sums @ padded_image).T
    return image


@downsampling.mistake("You round the size down. A side of n pixels becomes ceil(ratio * n).")
def floor_output_size(image: np.ndarray, ratio: float) -> np.ndarray:
    return reduction.DownSample(image, ratio)[: int(ratio * image.shape[0]), : int(ratio * image.shape[1])]


@downsampling.mistake("You round the size to the nearest number. A side of n pixels becomes ceil(ratio * n).")
def round_output_size(image: np.ndarray, ratio: float) -> np.ndarray:
    return reduction.DownSample(image, ratio)[
        : round(ratio * image.shape[0]), : round(ratio * image.shape[1])
    ]


@downsampling.mistake("You keep every few pixels and drop the rest. Each output pixel is a weighted average.")
def subsample_with_stride(image: np.ndarray, ratio: float) -> np.ndarray:
    return image[:: round(1 / ratio), :: round(1 / ratio)]


@downsampling.mistake(
    "You interpolate without antialiasing: the kernel's argument is ratio * (u - j), not u - j."
)
def omit_antialiasing(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio, antialias=False)


@downsampling.mistake(
    "Your result is shifted: output i is centred at (i + 1/2) / ratio - 1/2, not at i / ratio."
)
def omit_half_pixel_offset(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio, center_offset=0)


@downsampling.mistake(
    "You scale by output size over input size. Use `ratio` itself: the size was rounded up."
)
def scale_by_size_ratio(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio, scale_by_size=True)


@downsampling.mistake("Your mirror skips the edge pixel. Position -1 is pixel 0 again, not pixel 1.")
def reflect_without_edge_pixel(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio, pad_mode="reflect")


@downsampling.mistake("Beyond the border you repeat the last pixel for ever. Mirror the image there.")
def pad_with_edge_pixel(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio, pad_mode="edge")


@downsampling.mistake("Beyond the border you use zeros, which darkens the edges. Mirror the image there.")
def pad_with_zeros(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio, pad_mode="constant")


@downsampling.mistake(
    "You clip the result. The filter may overshoot the range of the input, and should be left to."
)
def clip_output(image: np.ndarray, ratio: float) -> np.ndarray:
    return reduction.DownSample(image, ratio).clip(0, 255)


@downsampling.mistake(
    "You scale the weights by `ratio`, so they sum only roughly to 1. Divide them by their sum."
)
def scale_weights_by_ratio(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio, normalize=False)


def compute_filter_taps(i: int, input_size: int, ratio: float) -> list[tuple[int, float]]:
    u = (i + 0.5) / ratio - 0.5
    taps = []
    for j in range(math.ceil(u - 2 / ratio), math.floor(u + 2 / ratio) + 1):
        t = abs(ratio * (u - j))
        weight = (1.5 * t - 2.5) * t * t + 1 if t <= 1 else ((-0.5 * t + 2.5) * t - 4) * t + 2
        taps.append((min(j % (2 * input_size), (-1 - j) % (2 * input_size)), weight))
    return taps


@downsampling.alternative
def filter_per_pixel(image: np.ndarray, ratio: float) -> np.ndarray:
    height, width = image.shape
    output = np.zeros((math.ceil(ratio * height), math.ceil(ratio * width)))
    for row, column in np.ndindex(output.shape):
        weight_sum = 0.0
        for y, weight_y in compute_filter_taps(row, height, ratio):
            for x, weight_x in compute_filter_taps(column, width, ratio):
                output[row, column] += weight_y * weight_x * image[y, x]
                weight_sum += weight_y * weight_x
        output[row, column] /= weight_sum
    return output


@downsampling.alternative
def filter_separably_with_padding(image: np.ndarray, ratio: float) -> np.ndarray:
    return resample_bicubic(image, ratio).astype(np.float32)
